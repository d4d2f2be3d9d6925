"""Runs the portable part of a fixture: its schema_validation_cases."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from stationcheck.jsondata import JsonObject, JsonPath, elements, members
from stationcheck.lint import registries
from stationcheck.lint.engines import PythonCannotRun, python_errors
from stationcheck.lint.paths import CASES, case_lists_of
from stationcheck.lint.schema_folder import SchemaFolder
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document
from stationcheck.spec.keywords import ASSERTING
from stationcheck.spec.schema_file import Subschema

_SHAPE = {
    "name": (str, "name, as text"),
    "schema_ref": (str, "schema_ref, as text"),
    "expect_valid": (bool, "expect_valid, as true or false"),
    "instance": (object, "an instance"),
}
_PART = "contains:"


def check_fixtures(tree: Tree, folder: SchemaFolder) -> None:
    rows = registries.rows_of(tree, registries.SCHEMAS)
    by_id = {r.id: f"{r.members.get('file')}{r.members.get('fragment') or ''}" for r in rows}
    blamed = {(finding.file, finding.path) for finding in tree.findings}
    for document in tree.within("fixtures"):
        root = members(document.value)
        if "runner" in root and not isinstance(members(root["runner"]).get("kind"), str):
            tree.report("fixture-case", document, ("runner",), "runner needs kind, as text")
        for at, case in _cases_of(tree, document):
            reference, at_reference = case["schema_ref"], (*at, "schema_ref")
            if (str(document.file), at_reference) in blamed:
                continue
            path = by_id.get(reference) or reference
            schema = folder.named_by(path)
            if schema is None or not schema.is_schema:
                if not folder.is_unread(path):
                    message = f'the case cannot be run: "{reference}" leads to no schema'
                    tree.report("fixture-case", document, at_reference, message)
            elif not schema.path and schema.keywords and not ASSERTING & schema.keywords.keys():
                message = f"the root of {path} asserts nothing. Add a fragment"
                tree.report("fixture-case", document, at_reference, message)
            elif schema.file in folder.sound:
                _run(tree, folder, schema, case, (document, at))


def _cases_of(tree: Tree, fixture: Document) -> Iterator[tuple[JsonPath, JsonObject]]:
    """Those that are well formed. The others are reported."""
    for path, cases in case_lists_of(fixture):
        if not isinstance(cases, list):
            tree.report("fixture-case", fixture, path, f"{CASES} must be a list")
        for index, case in enumerate(map(members, elements(cases))):
            lacks = {
                name: words
                for name, (kind, words) in _SHAPE.items()
                if name not in case or not isinstance(case[name], kind)
            }
            if lacks:
                message = f"a case needs {'; '.join(lacks.values())}"
                tree.report("fixture-case", fixture, (*path, index, next(iter(lacks))), message)
            else:
                yield (*path, index), case


def _run(
    tree: Tree,
    folder: SchemaFolder,
    schema: Subschema,
    case: JsonObject,
    place: tuple[Document, JsonPath],
) -> None:
    (document, at), name, instance = place, f'the case "{case["name"]}"', case["instance"]
    try:
        violation = folder.violation(schema, instance)
    except ValueError as error:
        tree.report(
            "fixture-case", document, (*at, "schema_ref"), f"it cannot be compiled: {error}"
        )
        return
    expected = case.get("first_expected_error")
    if violation and case["expect_valid"]:
        message = f"{name} is to be valid, but is not: {violation}"
        tree.report("fixture-case", document, (*at, "instance", *violation.path), message)
    elif not violation and not case["expect_valid"]:
        tree.report(
            "fixture-case",
            document,
            (*at, "expect_valid"),
            f"{name} is to be invalid, but is valid",
        )
    elif violation and isinstance(expected, str):
        # Python's validator is given no formats here, so it cannot word an error about one.
        is_about_format = " is not a '" in expected or violation.keyword == "format"
        with suppress(PythonCannotRun):
            given = python_errors(folder, schema, instance)
            first = None if is_about_format else next(given, None)
            if first and not any(_is_meant(each, expected) for each in chain([first], given)):
                message = f"{name} gets another error: {first}"
                tree.report("fixture-message", document, (*at, "first_expected_error"), message)


def _is_meant(error: str, expected: str) -> bool:
    return (
        expected.removeprefix(_PART).strip() in error
        if expected.startswith(_PART)
        else error == expected
    )
