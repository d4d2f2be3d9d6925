"""Patterns and examples, tried on both jsonschema-rs and Python's jsonschema."""

import re
import warnings
from functools import cache
from typing import Any

from stationcheck.jsondata import JsonPath, elements
from stationcheck.lint.schema_folder import SchemaFolder
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document
from stationcheck.spec.schema_file import Subschema
from stationcheck.spec.schema_set import is_regex, matcher, patterns_of

_ATOM = re.compile(r"\[\^?(?:[^\]\\]|\\.)*\]|\\.", re.DOTALL)
_DEPENDS_ON_SCRIPT = re.compile(r"(?<!\\)(?:\\\\)*\\[dDwWbB]")
_PROBES = {"\u0663": "the digit U+0663", "\u00e9": "the letter é"}


def check_engines(tree: Tree, folder: SchemaFolder) -> None:
    for file in folder.files:
        for subschema in file.subschemas.values():
            for path, pattern in patterns_of(subschema):
                if is_regex(pattern) and (how := _disagreement(pattern)):
                    tree.report("schema-engines", file.document, path, how)
            examples = elements(subschema.keywords.get("examples"))
            for index, example in enumerate(examples if file in folder.sound else ()):
                _check_example(
                    tree, folder, subschema, (*subschema.path, "examples", index), example
                )


@cache
def _disagreement(pattern: str) -> str | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            re.compile(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            return f"Python's jsonschema cannot compile this pattern: {error}"
        for atom in filter(_DEPENDS_ON_SCRIPT.search, _ATOM.findall(pattern)):
            for probe, name in _PROBES.items():
                in_python = bool(re.search(atom, probe))
                if is_regex(atom) and in_python != matcher(atom).is_valid(probe):
                    taker = "Python's jsonschema" if in_python else "jsonschema-rs"
                    return f"{atom} matches {name} only in {taker}"
    return None


def _check_example(
    tree: Tree, folder: SchemaFolder, schema: Subschema, at: JsonPath, example: Any
) -> None:
    document = schema.file.document
    try:
        errors = folder.validator(schema).iter_errors(example)
    except ValueError as error:
        tree.report("schema-invalid", document, schema.path, f"it cannot be compiled: {error}")
        return
    violation = next(folder.set.explainer.explain_all(errors), None)
    if not disagree(tree, folder, schema, example, (document, at)) and violation:
        message = f"this example is invalid: {violation}"
        tree.report("schema-example", document, (*at, *violation.path), message)


def disagree(
    tree: Tree,
    folder: SchemaFolder,
    schema: Subschema,
    value: Any,
    place: tuple[Document, JsonPath],
) -> bool:
    """Reports it if so. Formats and Arkret's size limit, which Python's lacks, are left aside."""
    theirs = python_errors(folder, schema, value)
    errors = folder.validator(schema, formats=False).iter_errors(value)
    is_valid = all(error.kind.name.startswith("x-") for error in errors)
    if theirs is None or is_valid != bool(theirs):
        return False
    taker = "jsonschema-rs" if is_valid else "Python's jsonschema"
    tree.report("schema-engines", *place, f"this is valid only in {taker}")
    return True


def python_errors(folder: SchemaFolder, schema: Subschema, value: Any) -> list[str] | None:
    """As Arkret's lint words them. None if it cannot run, for a pattern that is reported itself."""
    from referencing.exceptions import Unresolvable

    try:
        with warnings.catch_warnings(action="ignore"):
            errors = list(folder.second_opinion(schema).iter_errors(value))
    except (re.error, Unresolvable, RecursionError, OverflowError):
        return None
    for error in errors:
        errors += error.context or ()
    return [f"{error.json_path}: {error.message}" for error in errors]
