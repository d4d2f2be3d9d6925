"""Patterns and examples, tried on both jsonschema-rs and Python's jsonschema."""

import re
import warnings
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from stationcheck.jsondata import JsonPath, elements
from stationcheck.lint.schema_folder import SchemaFolder
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document
from stationcheck.spec.patterns import is_regex, matcher, patterns_of
from stationcheck.spec.schema_file import Subschema

_ATOM = re.compile(r"\[\^?(?:[^\]\\]|\\.)*\]|\\.", re.DOTALL)
_DEPENDS_ON_SCRIPT = re.compile(r"(?<!\\)(?:\\\\)*\\[dDwWbB]")
_PROBES = {"\u0663": "the digit U+0663", "\u00e9": "the letter é"}


class PythonCannotRun(Exception):
    """As for a pattern that Python's jsonschema cannot compile, which is reported itself."""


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
        violation = folder.violation(schema, example)
    except ValueError as error:
        tree.report("schema-invalid", document, schema.path, f"it cannot be compiled: {error}")
        return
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
    is_valid = folder.is_plainly_valid(schema, value)
    try:
        if is_valid == (next(python_errors(folder, schema, value), None) is None):
            return False
    except PythonCannotRun:
        return False
    taker = "jsonschema-rs" if is_valid else "Python's jsonschema"
    tree.report("schema-engines", *place, f"this is valid only in {taker}")
    return True


def python_errors(folder: SchemaFolder, schema: Subschema, value: Any) -> Iterator[str]:
    """As Arkret's lint words them, one by one. Raises PythonCannotRun."""
    from referencing.exceptions import Unresolvable

    errors = folder.second_opinion(schema).iter_errors(value)
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):
                found = list(islice(errors, 1))
        except (re.error, Unresolvable, RecursionError, OverflowError):
            raise PythonCannotRun from None
        if not found:
            return
        for error in found:
            found += error.context or ()
            yield f"{error.json_path}: {error.message}"
