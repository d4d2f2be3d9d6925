"""JSON Schema validation over the schemas folder. Nothing is ever fetched from a network."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, unquote

import jsonschema_rs

from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonPath
from stationcheck.spec.compiler import Compiler
from stationcheck.spec.documents import Document
from stationcheck.spec.error_search import errors_in, violations_in
from stationcheck.spec.folders import Folders
from stationcheck.spec.schema_file import Subschema
from stationcheck.spec.schema_set import Dangling, SchemaSet, inside
from stationcheck.spec.violations import Violation

BASE = "https://stationcheck.invalid/"


@dataclass(frozen=True)
class Schema:
    """A compiled schema, such as `schemas/time.schema.json#/$defs/timestamp`."""

    reference: str
    supplied: bool
    """Whether its file came through --spec."""
    validator: jsonschema_rs.Validator
    _compiler: Compiler
    _subschema: Subschema

    def violation(self, value: Any) -> Violation | None:
        """The first thing wrong with `value`. The message names members but shows no value."""
        if self.validator.is_valid(value):
            return None
        return next(self.violations(value))

    def violations(self, value: Any) -> Iterator[Violation]:
        return violations_in(self._compiler, self._subschema, value)

    def require(self, document: Document, value: Any, at: JsonPath = ()) -> None:
        """Raises an error at the offending line unless `value`, found `at`, is valid."""
        if violation := self.violation(value):
            path = (*at, *violation.path)
            raise document.error(path, str(Violation(path, violation.message)))

    def fold_case(self, value: Any) -> None:
        """Respells, in place, each word that differs from an allowed one only in letter case."""
        respelt = []
        for error in errors_in(self._compiler, self._subschema, value):
            options = error.kind.as_dict().get("options", ())
            word = error.instance.lower() if isinstance(error.instance, str) else None
            if word and word in options and error.instance_path:
                respelt.append((error.instance_path, word))
        for (*parents, last), word in respelt:
            container = value
            for part in parents:
                container = container[part]
            container[last] = word


class Schemas:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._compiled: dict[str, Schema] = {}
        self.set = SchemaSet(self._document_at)
        self._compiler = Compiler(self.set)
        supplied = [d for d in folders.supplied if d.name.lower().startswith("schemas/")]
        self._supplied = [self.set.add(each, BASE + quote(each.name)) for each in supplied]
        self._supplied_bases = {file.root.base.rpartition("/")[0] for file in self._supplied}
        for file in self._supplied:
            if flaw := next(self._compiler.flaws.by_metaschema(file.root), None):
                raise flaw.error

    def get(self, reference: str) -> Schema:
        if reference not in self._compiled:
            schema, compiler = self.locate(reference), self._compiler
            validator = compiler.compile(schema)
            for needed in compiler.flaws.reachable_from(schema.file.root, schema):
                self._folders.find(needed.file.document.name)  # which notes that it is used
            supplied = not schema.file.document.bundled
            self._compiled[reference] = Schema(reference, supplied, validator, compiler, schema)
        return self._compiled[reference]

    def locate(self, reference: str) -> Subschema:
        name, _, fragment = reference.partition("#")
        document = self._folders.find(name)
        if document is None:
            raise UsageError(f"there is no schema {name}")
        root = self.set.resolve(BASE + quote(document.name))
        try:
            return inside(root, fragment)
        except Dangling:
            if document.bundled:
                raise UsageError(f"{name} has no #{fragment}") from None
            raise document.error((), f"#{fragment} is needed, but this schema lacks it") from None

    def _document_at(self, uri: str) -> Document | None:
        """Supplied files are known by `$id` already. Others go by name, beside any of those."""
        if uri.startswith(BASE):
            return self._folders.find(unquote(uri.removeprefix(BASE)))
        folder, _, file = uri.rpartition("/")
        is_beside = folder in self._supplied_bases
        return self._folders.find(f"schemas/{unquote(file)}") if is_beside else None
