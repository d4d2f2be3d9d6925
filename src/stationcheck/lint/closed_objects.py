"""Required members that a closed object forbids."""

from collections.abc import Iterator

from stationcheck.errors import did_you_mean
from stationcheck.jsondata import elements, members
from stationcheck.lint.tree import Tree
from stationcheck.spec.drafts import REF_STANDS_ALONE
from stationcheck.spec.patterns import is_regex, matcher
from stationcheck.spec.schema_file import BY_NAME, DEFINITIONS, SchemaFile, Subschema
from stationcheck.spec.schema_set import SchemaSet

_MAY_EVALUATE = ("anyOf", "oneOf", "if", "dependentSchemas", "$dynamicRef", "additionalProperties")


def check_required(tree: Tree, schemas: SchemaSet, file: SchemaFile) -> None:
    reported = set()
    for subschema in file.subschemas.values():
        keywords = subschema.keywords
        if not ({"required", "allOf", "$ref", "oneOf", "anyOf", "then"} & keywords.keys()):
            continue
        if keywords.keys() == {"$ref"} or _is_a_condition(subschema):
            continue
        parts = _conjuncts(schemas, subschema)
        for demanding in (*parts, *_branches(subschema)):
            for index, name in enumerate(elements(demanding.keywords.get("required"))):
                closed = next(
                    (p for p in parts if isinstance(name, str) and _forbids(schemas, p, name)), None
                )
                # What stands wholly behind a $ref is reported where it stands.
                if closed is None or not any(_is_within(p, subschema) for p in (closed, demanding)):
                    continue
                is_local = _is_within(demanding, subschema)
                at = (*demanding.path, "required", index) if is_local else closed.path
                if (at, name) not in reported:
                    reported.add((at, name))
                    hint = did_you_mean(
                        name, members(closed.keywords.get("properties")).keys() - {name}
                    )
                    message = f'"{name}" is required, but the object does not allow it.{hint}'
                    tree.report("schema-required", file.document, at, message)


def _is_within(part: Subschema, whole: Subschema) -> bool:
    steps = part.path[len(whole.path) :]
    is_below = part.file is whole.file and part.path[: len(whole.path)] == whole.path
    return is_below and not any(step in DEFINITIONS for step in steps)


def _is_a_condition(subschema: Subschema) -> bool:
    """Under `not` or `if`, a schema that nothing meets may be just what is meant."""
    names_next = False
    for step in subschema.path:
        if not names_next and step in ("not", "if"):
            return True
        names_next = not names_next and step in (*BY_NAME, *DEFINITIONS)
    return False


def _conjuncts(schemas: SchemaSet, subschema: Subschema) -> list[Subschema]:
    """All that an instance must meet at once."""
    parts, seen = [], set()
    for part in (queue := [subschema]):
        if (part.file, part.path) in seen:
            continue
        seen.add((part.file, part.path))
        queue += filter(None, [schemas.follow(part)])
        if "$ref" not in part.keywords or part.draft not in REF_STANDS_ALONE:
            parts.append(part)
            queue += part.children("allOf")
    return parts


def _branches(subschema: Subschema) -> Iterator[Subschema]:
    yield from (*subschema.children("oneOf"), *subschema.children("anyOf"))
    yield from (subschema.child(name) for name in ("then", "else") if name in subschema.keywords)


def _forbids(schemas: SchemaSet, part: Subschema, name: str) -> bool:
    keywords = part.keywords
    if members(keywords.get("properties")).get(name) is False:
        return True
    if keywords.get("additionalProperties") is False:
        return not _declares(part, name)
    if keywords.get("unevaluatedProperties") is not False:
        return False
    return not any(
        _declares(each, name) or any(keyword in each.keywords for keyword in _MAY_EVALUATE)
        for each in _conjuncts(schemas, part)
    )


def _declares(part: Subschema, name: str) -> bool:
    patterns = members(part.keywords.get("patternProperties"))
    return name in members(part.keywords.get("properties")) or any(
        not is_regex(pattern) or matcher(pattern).is_valid(name) for pattern in patterns
    )
