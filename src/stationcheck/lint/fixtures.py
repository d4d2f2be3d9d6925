"""Runs the portable part of a fixture: its schema_validation_cases."""

from stationcheck.jsondata import JsonObject, JsonPath, elements, members
from stationcheck.lint import registries
from stationcheck.lint.engines import python_errors
from stationcheck.lint.schema_folder import SchemaFolder
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document
from stationcheck.spec.schema_file import Subschema

_CASES = "schema_validation_cases"
_SHAPE = {"name": str, "schema_ref": str, "expect_valid": bool, "instance": object}
_PART = "contains:"


def check_fixtures(tree: Tree, folder: SchemaFolder) -> None:
    rows = registries.rows_of(tree, registries.SCHEMAS)
    by_id = {r.id: f"{r.members.get('file')}{r.members.get('fragment') or ''}" for r in rows}
    for document in tree.within("fixtures"):
        cases = members(document.value).get(_CASES, [])
        if not isinstance(cases, list):
            tree.report("fixture-case", document, (_CASES,), f"{_CASES} must be a list")
        for index, case in enumerate(map(members, elements(cases))):
            at = (_CASES, index)
            lacks = [
                n for n, kind in _SHAPE.items() if n not in case or not isinstance(case[n], kind)
            ]
            if lacks:
                tree.report(
                    "fixture-case", document, (*at, lacks[0]), f"a case needs {', '.join(lacks)}"
                )
                continue
            schema = folder.named_by(by_id.get(case["schema_ref"]) or case["schema_ref"])
            if schema and schema.file in folder.sound:
                _run(tree, folder, schema, case, (document, at))


def _run(
    tree: Tree,
    folder: SchemaFolder,
    schema: Subschema,
    case: JsonObject,
    place: tuple[Document, JsonPath],
) -> None:
    (document, at), name, instance = place, case["name"], case["instance"]
    try:
        errors = folder.validator(schema).iter_errors(instance)
    except ValueError as error:
        tree.report(
            "fixture-case", document, (*at, "schema_ref"), f"it cannot be compiled: {error}"
        )
        return
    violation = next(folder.set.explainer.explain_all(errors), None)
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
        given = python_errors(folder, schema, instance)
        # Python's validator is given no formats here, so it cannot word an error about one.
        is_about_format = " is not a '" in expected or violation.keyword == "format"
        if given and not is_about_format and not any(_is_meant(each, expected) for each in given):
            message = f"{name} gets another error: {given[0]}"
            tree.report("fixture-message", document, (*at, "first_expected_error"), message)


def _is_meant(error: str, expected: str) -> bool:
    return (
        expected.removeprefix(_PART).strip() in error
        if expected.startswith(_PART)
        else error == expected
    )
