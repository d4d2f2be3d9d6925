"""JSON Schema validation over the schemas folder. Nothing is ever fetched from a network."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

import jsonschema_rs

from stationcheck.errors import UsageError, did_you_mean
from stationcheck.jsondata import JsonPath, pointer
from stationcheck.spec.documents import Document
from stationcheck.spec.folders import Folders

_BASE = "https://stationcheck.invalid/"
_DEFAULT_DRAFT = "https://json-schema.org/draft/2020-12/schema"
_DRAFTS = (
    _DEFAULT_DRAFT,
    "https://json-schema.org/draft/2019-09/schema",
    "http://json-schema.org/draft-07/schema",
)
_HOLD_SCHEMAS_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_HOLD_INSTANCES = ("const", "enum", "default", "examples")


@dataclass(frozen=True)
class Violation:
    path: JsonPath
    message: str

    def __str__(self) -> str:
        return f"{pointer(self.path)}: {self.message}" if self.path else self.message


@dataclass(frozen=True)
class Schema:
    """A compiled schema, such as `schemas/time.schema.json#/$defs/timestamp`."""

    reference: str
    supplied: bool
    """Whether its file came through --spec."""
    _validator: jsonschema_rs.Validator

    def violation(self, value: Any) -> Violation | None:
        """The first thing wrong with `value`. The message names members but shows no value."""
        if self._validator.is_valid(value):
            return None
        return _explain(next(self._validator.iter_errors(value)))

    def count_violations(self, value: Any) -> int:
        return sum(1 for _ in self._validator.iter_errors(value))

    def require(self, document: Document, value: Any, at: JsonPath = ()) -> None:
        """Raises an error at the offending line unless `value`, found `at`, is valid."""
        if violation := self.violation(value):
            path = (*at, *violation.path)
            raise document.error(path, str(Violation(path, violation.message)))

    def fold_case(self, value: Any) -> None:
        """Respells, in place, each word that differs from an allowed one only in letter case."""
        for error in list(self._validator.iter_errors(value)):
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
        self._followed: set[str] = set()
        self._names_by_id: dict[str, str] = {}
        for document in folders.supplied:
            if document.name.lower().startswith("schemas/"):
                _check_against_metaschema(document)
                self._names_by_id[_base_uri(document)] = document.name

    def get(self, reference: str) -> Schema:
        if reference not in self._compiled:
            self._compiled[reference] = self._compile(reference)
        return self._compiled[reference]

    def _compile(self, reference: str) -> Schema:
        name, fragment = urldefrag(reference)
        document = self._folders.find(name)
        if document is None:
            raise UsageError(f"there is no schema {name}")
        if not _has_fragment(document.value, fragment):
            if document.bundled:
                raise UsageError(f"{name} has no #{fragment}")
            raise document.error((), f"#{fragment} is needed, but this schema lacks it")
        self._follow_references(document)
        try:
            validator = jsonschema_rs.validator_for(
                {"$ref": _BASE + reference},
                retriever=self._retrieve,
                validate_formats=True,
                mask="the value",
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            cause = str(error).partition("\n")[0]
            raise document.error((), f"this schema cannot be used: {cause}") from None
        return Schema(reference, not document.bundled, validator)

    def _follow_references(self, document: Document) -> None:
        """Finds what the compiler would trip over, since its own errors have no position."""
        if document.name in self._followed:
            return
        self._followed.add(document.name)
        for path, keyword, text in _keywords(document.value, ()):
            if keyword == "pattern" and not _is_regex(text):
                raise document.error(path, f'"{text}" is not a regular expression')
            if keyword == "$ref":
                uri, fragment = urldefrag(urljoin(_base_uri(document), text))
                target = document if text.startswith("#") else self._document_at(uri)
                if target is None:
                    raise document.error(path, f'$ref "{text}" names no file under schemas/')
                if not _has_fragment(target.value, fragment):
                    raise document.error(path, f'$ref "{text}" points at nothing in {target.file}')
                self._follow_references(target)

    def _document_at(self, uri: str) -> Document | None:
        """By `$id`, or else by file name beside any supplied `$id`."""
        if uri in self._names_by_id:
            return self._folders.find(self._names_by_id[uri])
        if uri.startswith(_BASE):
            return self._folders.find(uri.removeprefix(_BASE))
        folder, _, file = uri.rpartition("/")
        beside = any(known.rpartition("/")[0] == folder for known in self._names_by_id)
        return self._folders.find(f"schemas/{file}") if beside else None

    def _retrieve(self, uri: str) -> Any:
        document = self._document_at(uri)
        if document is None:
            raise LookupError("it is no file under schemas/")
        return document.value


def _base_uri(document: Document) -> str:
    declared = document.value.get("$id", "") if isinstance(document.value, dict) else ""
    return urldefrag(urljoin(_BASE + document.name, str(declared))).url


def _check_against_metaschema(document: Document) -> None:
    members = document.value if isinstance(document.value, dict) else {}
    draft = members.get("$schema", _DEFAULT_DRAFT)
    # The library would download a metaschema that it does not know.
    if str(draft).removesuffix("#") not in _DRAFTS:
        raise document.error(("$schema",), f"$schema must be one of {', '.join(_DRAFTS)}")
    metaschema = jsonschema_rs.validator_for({"$schema": draft, "$ref": draft}, offline=True)
    for error in metaschema.iter_errors(document.value):
        violation = _explain(error)
        raise document.error(violation.path, f"not a valid JSON Schema: {violation}")
    for path, keyword, text in _keywords(document.value, ()):
        if keyword in ("$id", "$ref") and not _is_uri(text):
            raise document.error(path, f'"{text}" is not a URI reference')


def _keywords(schema: Any, path: JsonPath) -> Iterator[tuple[JsonPath, str, str]]:
    """Every keyword with a text value, at any depth, leaving out data that looks like one."""
    if isinstance(schema, list):
        for index, item in enumerate(schema):
            yield from _keywords(item, (*path, index))
    elif isinstance(schema, dict):
        for keyword, value in schema.items():
            if isinstance(value, str):
                yield (*path, keyword), keyword, value
            elif keyword in _HOLD_SCHEMAS_BY_NAME and isinstance(value, dict):
                for name, inner in value.items():
                    yield from _keywords(inner, (*path, keyword, name))
            elif keyword not in _HOLD_INSTANCES and not keyword.startswith("x-"):
                yield from _keywords(value, (*path, keyword))


def _has_fragment(value: Any, fragment: str) -> bool:
    if not fragment.startswith("/"):
        return True  # the whole document, or an anchor, which the compiler resolves
    for escaped in unquote(fragment).split("/")[1:]:
        part = escaped.replace("~1", "/").replace("~0", "~")
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict) or part not in value:
            return False
        value = value[part]
    return True


_is_regex = jsonschema_rs.validator_for({"format": "regex"}, validate_formats=True).is_valid
_is_uri = jsonschema_rs.validator_for({"format": "uri-reference"}, validate_formats=True).is_valid


def _explain(error: jsonschema_rs.ValidationError) -> Violation:
    path, details = tuple(error.instance_path), error.kind.as_dict()
    kinds = jsonschema_rs.ValidationErrorKind
    match error.kind:
        case kinds.AdditionalProperties(unexpected):
            return Violation((*path, unexpected[0]), "this member is not allowed here")
        case kinds.PropertyNames(inner):
            return Violation((*path, str(inner.instance)), "this member is not allowed here")
        case kinds.AnyOf(branches):
            return _explain(branches[0][0]) if branches[0] else Violation(path, error.message)
        case kinds.Enum():
            words = [str(option) for option in details["options"]]
            hint = did_you_mean(str(error.instance)[:80], words)
            return Violation(path, f"must be one of {', '.join(words)}.{hint}")
    return Violation(path, error.message)
