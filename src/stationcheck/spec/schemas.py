"""JSON Schema validation over the schemas folder. Nothing is ever fetched from a network."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

import jsonschema_rs

from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonPath
from stationcheck.spec.compiler import Compiler
from stationcheck.spec.documents import Document
from stationcheck.spec.error_search import errors_in, violations_in
from stationcheck.spec.folders import Folders
from stationcheck.spec.gaps import Gaps
from stationcheck.spec.schema_file import Subschema
from stationcheck.spec.schema_set import Dangling, SchemaSet, inside
from stationcheck.spec.violations import Violation

SUPPLIED = "https://stationcheck.invalid/"
_BUNDLED = "https://bundled.stationcheck.invalid/"


@dataclass(frozen=True)
class Schema:
    """A compiled schema, such as `schemas/time.schema.json#/$defs/timestamp`."""

    reference: str
    supplied: bool
    """Whether its file came through --spec."""
    validator: jsonschema_rs.Validator
    _compiler: Compiler
    _subschema: Subschema
    gaps: tuple[str, ...] = ()
    """The targets of its references that lead nowhere. What they would demand goes unchecked."""
    beside: "Schema | None" = None
    """Ours for the same value, which judges too if this one has gaps."""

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


class _Linked:
    """Supplied schemas, and the bundled ones behind them. Beside a checkout, which has files of
    the same names, those refer only to each other.
    """

    def __init__(self, folders: Folders, supplied: Iterable[Document]) -> None:
        self._folders = folders
        self.set = SchemaSet(self._document_at, self._home_of)
        self.compiler = Compiler(self.set)
        self.files = {d.name: self.set.add(d, SUPPLIED + quote(d.name)) for d in supplied}
        self._bases = {file.root.base.rpartition("/")[0] for file in self.files.values()}

    def root_of(self, document: Document) -> Subschema:
        return self.set.resolve(self._home_of(document) or SUPPLIED + quote(document.name))

    def _home_of(self, document: Document) -> str | None:
        is_apart = document.bundled and self._folders.supplied.is_checkout
        return _BUNDLED + quote(document.name) if is_apart else None

    def _document_at(self, uri: str) -> Document | None:
        """Supplied files are known by `$id` already. Others go by name, beside any of those."""
        folder, _, file = uri.rpartition("/")
        if uri.startswith(_BUNDLED):
            return self._folders.find_bundled(unquote(uri.removeprefix(_BUNDLED)))
        if uri.startswith(SUPPLIED):
            return self._named(unquote(uri.removeprefix(SUPPLIED)))
        return self._named(f"schemas/{unquote(file)}") if folder in self._bases else None

    def _named(self, name: str) -> Document | None:
        supplied = self._folders.supplied.named(name)
        if supplied and supplied.name in self.files:
            return self.files[supplied.name].document
        return self._folders.find(name)


class Schemas:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._compiled: dict[tuple[str, bool], Schema] = {}
        self._as_written = linked = _Linked(folders, folders.supplied.schemas)
        self.set = linked.set
        for file in linked.files.values():
            if flaw := next(linked.compiler.flaws.by_metaschema(file.root), None):
                raise flaw.error

    def get(self, reference: str, *, bundled: bool = False) -> Schema:
        """With `bundled`, ours even if another of its name is supplied."""
        if (reference, bundled) not in self._compiled:
            self._compiled[reference, bundled] = self._compile(reference, bundled=bundled)
        return self._compiled[reference, bundled]

    def is_supplied(self, reference: str) -> bool:
        name, _, fragment = reference.partition("#")
        document = self._folders.supplied.named(name)
        try:
            return bool(document and inside(self._as_written.root_of(document), fragment))
        except Dangling:
            return False

    def locate(self, reference: str) -> Subschema:
        return self._locate(self._as_written, reference)

    def _compile(self, reference: str, *, bundled: bool) -> Schema:
        schema = self._locate(self._as_written, reference, bundled=bundled)
        supplied, compiler = not schema.file.document.bundled, self._as_written.compiler
        gaps: tuple[str, ...] = ()
        if supplied and self._folders.supplied.is_checkout:
            gaps = tuple(self._gaps.behind(schema))
            schema, compiler = self._locate(self._bridged, reference), self._bridged.compiler
        validator = compiler.compile(schema)
        for needed in compiler.flaws.reachable_from(schema.file.root, schema):
            if not needed.file.document.bundled:
                self._folders.find(needed.file.document.name)  # which notes that it is used
        return Schema(reference, supplied, validator, compiler, schema, gaps)

    @cached_property
    def _gaps(self) -> Gaps:
        return Gaps(self.set, self._as_written.files.values())

    @cached_property
    def _bridged(self) -> _Linked:
        linked, gaps = self._as_written, self._gaps
        while gaps:
            linked = _Linked(self._folders, map(gaps.bridged, linked.files.values()))
            gaps = Gaps(linked.set, linked.files.values())
        return linked

    def _locate(self, linked: _Linked, reference: str, *, bundled: bool = False) -> Subschema:
        name, _, fragment = reference.partition("#")
        document = self._folders.find_bundled(name) if bundled else self._folders.find(name)
        if document is None:
            raise UsageError(f"there is no schema {name}")
        try:
            return inside(linked.root_of(document), fragment)
        except Dangling:
            if document.bundled:
                raise UsageError(f"{name} has no #{fragment}") from None
            raise document.error((), f"#{fragment} is needed, but this schema lacks it") from None
