"""Keywords of one schema that rule each other out."""

from collections.abc import Iterator

import jsonschema_rs

from stationcheck.jsondata import JsonObject, JsonPath, elements, members, show_json
from stationcheck.lint.absences import slip_of
from stationcheck.lint.registries import texts
from stationcheck.lint.tree import Tree
from stationcheck.spec.schema_file import SchemaFile, Subschema

_LIMITED = ("imum", "Length", "Items", "Properties", "Contains")
_OF_A_SCALAR = ("type", "minimum", "maximum", "minLength", "maxLength", "pattern")


def check_contradictions(tree: Tree, file: SchemaFile) -> None:
    for schema in file.subschemas.values():
        for at, message in _contradictions(schema.keywords):
            tree.report("schema-contradiction", file.document, (*schema.path, *at), message)
        for at, message in _misspelt_members(schema):
            tree.report("schema-contradiction", file.document, at, message, doubtful=True)
    name = str(file.root.keywords.get("$id", "")).rpartition("/")[2].removesuffix("#")
    own = file.document.file.name
    if name.endswith(".schema.json") and name.lower() != own.lower() and own.endswith(".json"):
        message = f"the $id of {own} ends in {name}"
        tree.report("schema-contradiction", file.document, ("$id",), message, doubtful=True)


def _misspelt_members(schema: Subschema) -> Iterator[tuple[JsonPath, str]]:
    """Of a closed object's conditions. One about a member that cannot be there never holds."""
    declared = members(schema.keywords.get("properties"))
    if schema.keywords.get("additionalProperties") is not False:
        return
    for part in (parts := [schema]):
        parts += [each for name in ("allOf", "anyOf", "oneOf") for each in part.children(name)]
        parts += [part.child(name) for name in ("if", "then", "else") if name in part.keywords]
        own = members(part.keywords.get("properties"))
        named: list[tuple[JsonPath, str]] = [(("properties", name), name) for name in own]
        if "if" in part.path[len(schema.path) :]:  # elsewhere it is an error of schema-required
            named += texts(("required",), part.keywords.get("required"))
        for at, name in named:
            is_forbidden = own.get(name) is False
            if name not in declared and not is_forbidden and (meant := slip_of(name, declared)):
                yield (*part.path, *at), f'the object allows no "{name}". Did you mean {meant}?'


def _contradictions(keywords: JsonObject) -> Iterator[tuple[JsonPath, str]]:
    for what in _LIMITED:
        least, most = keywords.get(f"min{what}"), keywords.get(f"max{what}")
        if isinstance(least, int | float) and isinstance(most, int | float) and least > most:
            yield (f"min{what}",), f"min{what} is above max{what}, so nothing fits"
    listed = [(("enum", n), value) for n, value in enumerate(elements(keywords.get("enum")))]
    shown = [show_json(value) for _, value in listed]
    for index, text in enumerate(shown):
        if shown.index(text) < index:
            yield ("enum", index), f"{text[:200]} is listed twice"
    beside = {name: keywords[name] for name in _OF_A_SCALAR if name in keywords}
    fixed = [*listed, *([(("const",), keywords["const"])] if "const" in keywords else [])]
    if beside and fixed:
        validator = jsonschema_rs.validator_for(beside)
        for at, value in fixed:
            if error := next(validator.iter_errors(value), None):
                yield at, f"{show_json(value)[:200]} is ruled out by {error.kind.name} beside it"
