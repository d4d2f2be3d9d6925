"""The rules that read a schema without running it."""

from stationcheck.errors import did_you_mean
from stationcheck.lint.closed_objects import check_required
from stationcheck.lint.schema_folder import SchemaFolder
from stationcheck.lint.tree import Tree
from stationcheck.spec.keywords import ASSERTING, misspellings
from stationcheck.spec.schema_file import SchemaFile
from stationcheck.spec.schema_set import draft_of, known_formats, unknown_formats

_BESIDE_A_REF = ASSERTING - {"$ref"}
_ONLY_2020 = ("prefixItems", "$dynamicRef", "$dynamicAnchor")
_NOT_IN_DRAFT = {
    "2020-12": ("additionalItems", "dependencies", "$recursiveRef", "$recursiveAnchor"),
    "2019-09": ("dependencies", *_ONLY_2020),
    "draft-07": (
        *_ONLY_2020,
        *("$anchor", "$recursiveRef", "dependentRequired", "dependentSchemas"),
        *("unevaluatedItems", "unevaluatedProperties", "minContains", "maxContains"),
    ),
}


def check_schemas(tree: Tree, folder: SchemaFolder) -> None:
    ids: dict[str, SchemaFile] = {}
    for file in folder.files:
        for flaw in folder.set.flaws_of(file):
            if not (flaw.is_reference and folder.is_into_unread_file(flaw, file)):
                rule = "schema-ref" if flaw.is_reference else "schema-invalid"
                tree.report(rule, flaw.document, flaw.path, flaw.cause)
        if (first := ids.setdefault(file.root.base, file)) is not file:
            message = f"{first.document.name} has this $id too"
            tree.report("id-duplicate", file.document, ("$id",), message)
        _check_keywords(tree, file)
        check_required(tree, folder.set, file)
    _check_formats(tree, folder.files)


def _check_keywords(tree: Tree, file: SchemaFile) -> None:
    draft = next((name for name in _NOT_IN_DRAFT if name in (draft_of(file) or "")), "")
    foreign = _NOT_IN_DRAFT.get(draft, ())
    for path, subschema in file.subschemas.items():
        for name in subschema.keywords:
            if name in foreign:
                message = f"{name} is no keyword of {draft}"
                tree.report("schema-keyword", file.document, (*path, name), message)
            elif draft == "draft-07" and "$ref" in subschema.keywords and name in _BESIDE_A_REF:
                message = f"{draft} passes over {name} beside $ref. Put both into an allOf"
                tree.report("schema-keyword", file.document, (*path, name), message)
    for path, message in misspellings(file):
        tree.report("schema-keyword", file.document, path, message)


def _check_formats(tree: Tree, files: list[SchemaFile]) -> None:
    uses = [(file, path, name) for file in files for path, name in unknown_formats(file)]
    arkrets = [use for use in uses if use[2].startswith("arkret-")]
    for file, path, name in uses:
        if not name.startswith("arkret-"):
            hint = did_you_mean(name, known_formats(file))
            message = f'the format "{name}" is unknown, and asserts nothing.{hint}'
            tree.report("schema-format", file.document, path, message)
    for file, path, _ in arkrets[:1]:
        names = ", ".join(sorted({name for _, _, name in arkrets}))
        message = f"Arkret's own formats are not checked: {names}"
        tree.report("schema-format-unchecked", file.document, path, message)
