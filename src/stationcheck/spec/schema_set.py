"""Schemas that refer to each other: where a $ref leads, and what keeps them from compiling."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import unquote

import jsonschema_rs

from stationcheck.errors import FileError, did_you_mean
from stationcheck.jsondata import JsonPath, members
from stationcheck.spec.canonical_size import KEYWORD, MaxCanonicalBytes, is_limit
from stationcheck.spec.documents import Document
from stationcheck.spec.schema_file import SchemaFile, Subschema, join
from stationcheck.spec.violations import Explainer

DRAFTS = {
    "https://json-schema.org/draft/2020-12/schema": jsonschema_rs.Draft202012,
    "https://json-schema.org/draft/2019-09/schema": jsonschema_rs.Draft201909,
    "http://json-schema.org/draft-07/schema": jsonschema_rs.Draft7,
}
DEFAULT_DRAFT = next(iter(DRAFTS))

_LONGEST_CIRCLE = 32
_BUILT_IN = (*(draft.removesuffix("schema") for draft in DRAFTS),)

Find = Callable[[str], Document | None]
"""Given an absolute URI without a fragment. It must never use a network."""


class Dangling(LookupError):
    """A reference leads nowhere. Its text completes a sentence about that reference."""


@dataclass(frozen=True)
class Flaw:
    document: Document
    path: JsonPath
    cause: str
    is_reference: bool = False

    @property
    def error(self) -> FileError:
        return self.document.error(self.path, self.cause)


class SchemaSet:
    def __init__(self, find: Find) -> None:
        self._find = find
        self._files: dict[str, SchemaFile | None] = {}
        self._names: dict[str, Subschema] = {}
        self._flaws: dict[SchemaFile, list[Flaw]] = {}
        self._neighbours = defaultdict[SchemaFile, dict[SchemaFile, None]](dict)
        self.explainer = Explainer(self._subschema_at, self.follow)

    def add(self, document: Document, uri: str) -> SchemaFile:
        self._files[uri] = file = SchemaFile(document, uri)
        for name, subschema in file.names.items():
            self._names.setdefault(name, subschema)
        return file

    def resolve(self, reference: str, within: SchemaFile | None = None) -> Subschema:
        """An absolute reference. Raises Dangling."""
        uri, _, fragment = reference.partition("#")
        own = within.names if within else {}
        if uri not in own and uri not in self._names and uri not in self._files:
            self._files[uri] = None
            if document := self._find(uri):
                self.add(document, uri)
        resource = own.get(uri) or self._names.get(uri)
        if resource is None:
            raise Dangling("names no file that we can find")
        return inside(resource, fragment)

    def follow(self, subschema: Subschema, keyword: str = "$ref") -> Subschema | None:
        """Where its reference leads, if it has one that leads anywhere."""
        reference = subschema.keywords.get(keyword)
        try:
            usable = isinstance(reference, str)
            return self.resolve(join(subschema.base, reference), subschema.file) if usable else None
        except Dangling:
            return None

    def flaws_of(self, file: SchemaFile) -> list[Flaw]:
        if file not in self._flaws:
            checked = () if file.document.bundled else self.metaschema_flaws(file)
            found = {(flaw.path, flaw.cause): flaw for flaw in (*checked, *self._own_flaws(file))}
            self._flaws[file] = list(found.values())
        return self._flaws[file]

    def neighbours_of(self, file: SchemaFile) -> Iterable[SchemaFile]:
        """The files that it refers to."""
        self.flaws_of(file)
        return self._neighbours[file]

    def reachable_from(self, *files: SchemaFile) -> list[SchemaFile]:
        found, seen = list(files), set(files)
        for each in found:
            found += [other for other in self.neighbours_of(each) if other not in seen]
            seen.update(self.neighbours_of(each))
        return found

    def compile(
        self, file: SchemaFile, fragment: str = "", *, formats: bool = True
    ) -> jsonschema_rs.Validator:
        """Raises FileError at the first flaw of any file that it needs."""
        for needed in self.reachable_from(file):
            for flaw in self.flaws_of(needed):
                raise flaw.error
        try:
            return jsonschema_rs.validator_for(
                {"$schema": draft_of(file) or DEFAULT_DRAFT, "$ref": f"{file.uri}#{fragment}"},
                retriever=self._retrieve,
                **compile_options(formats=formats),
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            cause = str(error).partition("\n")[0]
            raise file.document.error((), f"this schema cannot be used: {cause}") from None

    def _retrieve(self, uri: str) -> Any:
        return self.resolve(uri).value

    def _subschema_at(self, location: str) -> Subschema | None:
        try:
            return self.resolve(location)
        except Dangling:
            return None

    def metaschema_flaws(self, file: SchemaFile) -> Iterator[Flaw]:
        document, draft = file.document, draft_of(file)
        if draft is None:
            # The library would download a metaschema that it does not know.
            declared = str(file.root.keywords["$schema"])
            custom = None if "json-schema.org" in declared else self._subschema_at(declared)
            if custom is None:
                yield Flaw(document, ("$schema",), f"$schema must be one of {', '.join(DRAFTS)}")
            else:
                self._neighbours[file][custom.file] = None
            return
        if not _metaschema(draft).is_valid(document.value):
            errors = _metaschema(draft).iter_errors(document.value)
            for violation in Explainer().explain_all(errors):
                yield Flaw(document, violation.path, f"not a valid JSON Schema: {violation}")

    def _own_flaws(self, file: SchemaFile) -> Iterator[Flaw]:
        """What the compiler would trip over or pass by, since its own errors have no position."""
        for path, subschema in file.subschemas.items():
            keywords = subschema.keywords
            for at, pattern in patterns_of(subschema):
                if not is_regex(pattern):
                    cause = f'"{pattern}" is not a regular expression of ECMA-262'
                    yield Flaw(file.document, at, cause)
            if KEYWORD in keywords and not is_limit(keywords[KEYWORD]):
                yield Flaw(file.document, (*path, KEYWORD), f"{KEYWORD} must be a whole number")
            for keyword in ("$id", "$ref", "$dynamicRef"):
                text = keywords.get(keyword)
                if isinstance(text, str) and not _is_uri(text):
                    yield Flaw(file.document, (*path, keyword), f'"{text}" is not a URI reference')
                elif isinstance(text, str) and keyword != "$id":
                    yield from self._reference_flaws(subschema, keyword, text)

    def _reference_flaws(self, subschema: Subschema, keyword: str, text: str) -> Iterator[Flaw]:
        file, reference = subschema.file, join(subschema.base, text)
        if reference.startswith(_BUILT_IN):
            return
        try:
            target = self.resolve(reference, file)
            self._neighbours[file][target.file] = None
            if not target.is_schema:
                raise Dangling("points at something that is no schema")
            if keyword == "$ref" and self._leads_back(subschema):
                raise Dangling("leads back to itself")
        except Dangling as dangling:
            cause = f'{keyword} "{text}" {dangling}'
            yield Flaw(file.document, (*subschema.path, keyword), cause, is_reference=True)

    def _leads_back(self, start: Subschema) -> bool:
        reached: Subschema | None = start
        for _ in range(_LONGEST_CIRCLE):
            reached = reached and self.follow(reached)
            if reached is None or reached is start:
                break
        return reached is start


def inside(resource: Subschema, fragment: str) -> Subschema:
    """By JSON pointer or anchor. Raises Dangling."""
    file, found = resource.file, resource
    if fragment and not fragment.startswith("/"):
        if anchored := file.names.get(f"{resource.base}#{fragment}"):
            return anchored
        raise Dangling(f"names no anchor in {file.document.file.name}")
    for escaped in unquote(fragment).split("/")[1:]:
        part, value = escaped.replace("~1", "/").replace("~0", "~"), found.value
        if isinstance(value, list) and part in map(str, range(len(value))):
            found = found.child(int(part))
        elif part in members(value):
            found = found.child(part)
        else:
            hint = did_you_mean(part, members(value))
            raise Dangling(f"points at nothing in {file.document.file.name}{hint and '.'}{hint}")
    return found


def draft_of(file: SchemaFile) -> str | None:
    declared = str(file.root.keywords.get("$schema", DEFAULT_DRAFT)).removesuffix("#")
    return declared if declared in DRAFTS else None


def patterns_of(subschema: Subschema) -> Iterator[tuple[JsonPath, str]]:
    keywords = subschema.keywords
    if isinstance(keywords.get("pattern"), str):
        yield (*subschema.path, "pattern"), keywords["pattern"]
    for pattern in members(keywords.get("patternProperties")):
        yield (*subschema.path, "patternProperties", pattern), pattern


def unknown_formats(file: SchemaFile) -> Iterator[tuple[JsonPath, str]]:
    known = known_formats(file)
    for path, subschema in file.subschemas.items():
        name = subschema.keywords.get("format")
        if isinstance(name, str) and name not in known:
            yield (*path, "format"), name


def known_formats(file: SchemaFile) -> list[str]:
    return jsonschema_rs.known_formats(DRAFTS[draft_of(file) or DEFAULT_DRAFT])


def compile_options(*, formats: bool = True) -> dict[str, Any]:
    """Messages name members, but show no value: it may be large, or a secret."""
    return {
        "validate_formats": formats,
        "mask": "the value",
        "keywords": {KEYWORD: MaxCanonicalBytes},
    }


@cache
def matcher(pattern: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for({"pattern": pattern})


@cache
def _metaschema(draft: str) -> jsonschema_rs.Validator:
    return jsonschema_rs.validator_for(
        {"$schema": draft, "$ref": draft}, offline=True, validate_formats=False, mask="the value"
    )


is_regex = cache(jsonschema_rs.validator_for({"format": "regex"}, validate_formats=True).is_valid)
_is_uri = jsonschema_rs.validator_for({"format": "uri-reference"}, validate_formats=True).is_valid
