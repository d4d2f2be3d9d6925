"""From what the user gives as --schema to a compiled schema."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jsonschema_rs

from stationcheck.errors import UsageError, did_you_mean
from stationcheck.jsondata import elements, members
from stationcheck.spec.compiler import Compiler
from stationcheck.spec.error_search import violations_in
from stationcheck.spec.keywords import ASSERTING, KEYWORDS, idle_keywords, unknown_formats
from stationcheck.spec.schema_file import DEFINITIONS, SchemaFile, Subschema
from stationcheck.spec.schema_set import Dangling, SchemaSet, inside
from stationcheck.spec.violations import Violation
from stationcheck.validate.schema_finder import SchemaFinder

if TYPE_CHECKING:
    from stationcheck.spec.bundle import Spec


@dataclass(frozen=True)
class Chosen:
    validator: jsonschema_rs.Validator
    violations: Callable[[Any], Iterator[Violation]]
    remarks: list[str]
    """On what the schema seems to demand, and does not."""


def choose_schema(
    given: str, references: Sequence[str], load_spec: Callable[[], "Spec"], *, formats: bool
) -> Chosen:
    """Raises UsageError for a schema that is missing or broken."""
    name, hash_mark, fragment = (given, "", "") if _exists(given) else given.partition("#")
    if _exists(name):
        schemas, file = _from_disk(Path(name), references)
    else:
        spec = load_spec()
        path, _, registered = _registered(name, spec).partition("#")
        schemas, file = spec.schemas.set, spec.schemas.locate(path).file
        fragment = fragment if hash_mark else registered
    try:
        target = inside(file.root, fragment)
    except Dangling as dangling:
        raise UsageError(f"--schema: #{fragment} {dangling}{_hint_at(file, fragment)}") from None
    if not target.is_schema or _is_a_map_of_schemas(target):
        raise UsageError(f"--schema: {file.document.file}{hash_mark}{fragment} is no schema.")
    if not hash_mark and not fragment:
        _refuse_a_toothless_root(file)
    compiler = Compiler(schemas, formats=formats)
    validator = compiler.compile(target)
    remarks = _remarks(compiler.flaws.reachable_from(file.root, target), formats=formats)
    return Chosen(validator, partial(violations_in, compiler, target), remarks)


def _remarks(parts: list[Subschema], *, formats: bool) -> list[str]:
    remarks = [
        str(part.file.document.error(*found))
        for part in parts
        for found in idle_keywords(part.walk())
    ]
    unchecked = sorted({name for part in parts for _, name in unknown_formats(part.walk())})
    if formats and unchecked:
        remarks.append(f"These formats are unknown, and not checked: {', '.join(unchecked)}")
    return remarks


def _is_a_map_of_schemas(target: Subschema) -> bool:
    """Such as OpenAPI's `#/components/schemas`, which everything would pass."""
    return not target.is_indexed and bool(target.keywords) and KEYWORDS.isdisjoint(target.keywords)


def _exists(name: str) -> bool:
    return os.path.exists(name)  # noqa: PTH110 - Path's own raises for a name that is too long


def _from_disk(path: Path, references: Sequence[str]) -> tuple[SchemaSet, SchemaFile]:
    folders, mounts = [path.parent], {}
    for reference in references:
        prefix, _, folder = ("", "", reference) if _exists(reference) else reference.rpartition("=")
        if not folder or not Path(folder).is_dir():
            raise UsageError(f"--ref: {folder} is not a folder.")
        if prefix:
            mounts[f"{prefix.rstrip('/')}/"] = Path(folder)
        else:
            folders.append(Path(folder))
    finder = SchemaFinder(folders, mounts)
    schemas, document = SchemaSet(finder.find), finder.read(path)
    return schemas, schemas.add(document, Path(os.path.abspath(path)).as_uri())  # noqa: PTH100


def _registered(name: str, spec: "Spec") -> str:
    """As a reference within the specification's folders."""
    registry = spec.folders.get("registry/schema-registry.json")
    rows = {
        str(row.get("schema_id")): row
        for row in map(members, elements(members(registry.value).get("schemas")))
    }
    if name in rows:
        if not isinstance(rows[name].get("file"), str):
            raise UsageError(f"stationcheck holds no schema for {name}. Give a checkout as --spec.")
        return f"{rows[name]['file']}{rows[name].get('fragment', '')}"
    if name.startswith("schemas/") and spec.folders.find(name):
        return name
    try:
        return spec.schemas.set.resolve(name).file.document.name  # by $id
    except Dangling:
        hint = did_you_mean(name, rows)
        raise UsageError(f'--schema: "{name}" is no file, and no registered id.{hint}') from None


def _hint_at(file: SchemaFile, fragment: str) -> str:
    """For `#name`, where `#/$defs/name` was meant."""
    known = [
        f"#/{group}/{n}" for group in DEFINITIONS for n in members(file.root.keywords.get(group))
    ]
    return "".join(f". Did you mean {each}?" for each in known if each.endswith(f"/{fragment}"))


def _refuse_a_toothless_root(file: SchemaFile) -> None:
    """Any document at all would pass it."""
    keywords, name = file.root.keywords, file.document.file
    if ASSERTING & keywords.keys():
        return
    for group in DEFINITIONS:
        if definitions := list(members(keywords.get(group))):
            raise UsageError(
                f"{name} only holds definitions, so everything would pass. Add a fragment, such "
                f"as #/{group}/{definitions[0]}, or just # if you mean its root."
            )
    if keywords and "$schema" not in keywords:
        raise UsageError(
            f"{name} has neither $schema nor a keyword that asserts, so everything would pass. "
            "If it is the schema that you mean, add # to its name."
        )
