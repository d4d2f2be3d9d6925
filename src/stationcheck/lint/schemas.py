"""The rules that read a schema without running it."""

from posixpath import normpath

import jsonschema_rs

from stationcheck.errors import did_you_mean
from stationcheck.lint.closed_objects import check_required
from stationcheck.lint.contradictions import check_contradictions
from stationcheck.lint.paths import report_dangling
from stationcheck.lint.schema_folder import SchemaFolder
from stationcheck.lint.tree import ARTIFACTS, Tree
from stationcheck.spec.drafts import known_formats
from stationcheck.spec.keywords import idle_keywords, unknown_formats
from stationcheck.spec.schema_file import SchemaFile

_is_uri = jsonschema_rs.validator_for({"format": "uri-reference"}, validate_formats=True).is_valid


def check_schemas(tree: Tree, folder: SchemaFolder) -> None:
    for flaw in folder.flaws:
        rule = "schema-ref" if flaw.referrer else "schema-invalid"
        if flaw.absent and flaw.referrer:
            reference = flaw.referrer.keywords[str(flaw.path[-1])]
            home = normpath(f"{ARTIFACTS}{flaw.document.name}/..")
            name, place = reference.partition("#")[0], (flaw.document, flaw.path)
            target = f"{home}/{name.rpartition('/')[2] or flaw.document.file.name}"
            report_dangling(tree, rule, place, flaw.cause, target, flaw.absent)
        else:
            tree.report(rule, flaw.document, flaw.path, flaw.cause)
    ids: dict[str, SchemaFile] = {}
    for file in folder.files:
        if (first := ids.setdefault(file.root.base, file)) is not file:
            message = f"{first.document.name} has this $id too"
            tree.report("id-duplicate", file.document, ("$id",), message)
        for path, message in idle_keywords(file.subschemas.values()):
            tree.report("schema-keyword", file.document, path, message)
        check_required(tree, folder.set, file)
        _check_uris(tree, file)
        if file in folder.sound:
            check_contradictions(tree, file)
    _check_formats(tree, folder.files)


def _check_uris(tree: Tree, file: SchemaFile) -> None:
    """We follow `#/$defs/List<T>`, but other validators refuse it."""
    for schema in file.subschemas.values():
        for keyword in ("$id", "$ref", "$dynamicRef"):
            if isinstance(text := schema.keywords.get(keyword), str) and not _is_uri(text):
                message = f'"{text}" is not a URI reference'
                tree.report("schema-invalid", file.document, (*schema.path, keyword), message)


def _check_formats(tree: Tree, files: list[SchemaFile]) -> None:
    uses = [use for file in files for use in unknown_formats(file.subschemas.values())]
    arkrets = [use for use in uses if use[1].startswith("arkret-")]
    for schema, name in uses:
        if not name.startswith("arkret-"):
            hint = did_you_mean(name, known_formats(schema.draft))
            message = f'the format "{name}" is unknown, and asserts nothing.{hint}'
            tree.report("schema-format", schema.file.document, (*schema.path, "format"), message)
    if arkrets:
        schema, _ = arkrets[0]
        names = ", ".join(sorted({name for _, name in arkrets}))
        message = f"Arkret's own formats are not checked: {names}"
        at = (*schema.path, "format")
        tree.report("schema-format-unchecked", schema.file.document, at, message)
