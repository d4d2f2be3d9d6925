"""JSON Schema validation over the schemas folder. Nothing is ever fetched from a network."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jsonschema_rs

from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonPath
from stationcheck.spec.documents import Document
from stationcheck.spec.folders import Folders
from stationcheck.spec.schema_file import SchemaFile
from stationcheck.spec.schema_set import Dangling, SchemaSet, inside
from stationcheck.spec.violations import Explainer, Violation

BASE = "https://stationcheck.invalid/"


@dataclass(frozen=True)
class Schema:
    """A compiled schema, such as `schemas/time.schema.json#/$defs/timestamp`."""

    reference: str
    supplied: bool
    """Whether its file came through --spec."""
    validator: jsonschema_rs.Validator
    _explainer: Explainer

    def violation(self, value: Any) -> Violation | None:
        """The first thing wrong with `value`. The message names members but shows no value."""
        if self.validator.is_valid(value):
            return None
        return next(self.violations(value))

    def violations(self, value: Any) -> Iterator[Violation]:
        return self._explainer.explain_all(self.validator.iter_errors(value))

    def require(self, document: Document, value: Any, at: JsonPath = ()) -> None:
        """Raises an error at the offending line unless `value`, found `at`, is valid."""
        if violation := self.violation(value):
            path = (*at, *violation.path)
            raise document.error(path, str(Violation(path, violation.message)))

    def fold_case(self, value: Any) -> None:
        """Respells, in place, each word that differs from an allowed one only in letter case."""
        for error in list(self.validator.iter_errors(value)):
            options = error.kind.as_dict().get("options", ())
            word = str(error.instance).lower()
            if word in options and error.instance_path:
                *parents, last = error.instance_path
                container = value
                for part in parents:
                    container = container[part]
                container[last] = word


class Schemas:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._compiled: dict[str, Schema] = {}
        self.set = SchemaSet(self._document_at)
        supplied = [d for d in folders.supplied if d.name.lower().startswith("schemas/")]
        self._supplied = [self.set.add(document, BASE + document.name) for document in supplied]
        self._supplied_bases = {file.root.base.rpartition("/")[0] for file in self._supplied}
        for file in self._supplied:
            for flaw in self.set.metaschema_flaws(file):
                raise flaw.error

    def get(self, reference: str) -> Schema:
        if reference not in self._compiled:
            file, fragment = self.locate(reference)
            validator = self.set.compile(file, fragment)
            for needed in self.set.reachable_from(file):
                self._folders.find(needed.document.name)  # which notes that it is used
            supplied = not file.document.bundled
            self._compiled[reference] = Schema(reference, supplied, validator, self.set.explainer)
        return self._compiled[reference]

    def locate(self, reference: str) -> tuple[SchemaFile, str]:
        name, _, fragment = reference.partition("#")
        document = self._folders.find(name)
        if document is None:
            raise UsageError(f"there is no schema {name}")
        root = self.set.resolve(BASE + document.name)
        try:
            inside(root, fragment)
        except Dangling:
            if document.bundled:
                raise UsageError(f"{name} has no #{fragment}") from None
            raise document.error((), f"#{fragment} is needed, but this schema lacks it") from None
        return root.file, fragment

    def _document_at(self, uri: str) -> Document | None:
        """Supplied files are known by `$id` already. Others go by name, beside any of those."""
        if uri.startswith(BASE):
            return self._folders.find(uri.removeprefix(BASE))
        folder, _, file = uri.rpartition("/")
        return self._folders.find(f"schemas/{file}") if folder in self._supplied_bases else None
