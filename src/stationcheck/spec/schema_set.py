"""Schemas that refer to each other, and where a $ref leads."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from urllib.parse import unquote

from stationcheck.errors import did_you_mean
from stationcheck.jsondata import members, pointer, same_json
from stationcheck.spec.documents import Document
from stationcheck.spec.drafts import BUILT_IN, DEFAULT_DRAFT, DRAFTS, as_published
from stationcheck.spec.schema_file import DEFINITIONS, SchemaFile, Subschema, join

Find = Callable[[str], Document | None]
"""Given an absolute URI without a fragment. It must never use a network."""
HomeOf = Callable[[Document], str | None]
"""The one URI against which a file's references resolve, by whatever name it was found."""


class Dangling(LookupError):
    """A reference leads nowhere. Its text completes a sentence about that reference."""


class Absent(Dangling):
    """It names a whole file or definition that is not there, as in a part of a checkout."""

    def __init__(self, words: str, definition: str = "", beside: Iterable[str] = ()) -> None:
        super().__init__(words)
        self.definition, self.beside = definition, beside


class SchemaSet:
    def __init__(self, find: Find, home_of: HomeOf = lambda _: None) -> None:
        self._find, self._home_of = find, home_of
        self._given: set[SchemaFile] = set()
        self._files: dict[str, SchemaFile | None] = {}
        self._names = defaultdict[str, list[Subschema]](list)

    def add(self, document: Document, uri: str) -> SchemaFile:
        file = self._load(document, uri, DEFAULT_DRAFT)
        self._given.add(file)
        return file

    def resolve(self, reference: str, draft: str = DEFAULT_DRAFT) -> Subschema:
        """An absolute reference. A new file without `$schema` is in `draft`. Raises Dangling."""
        uri, _, fragment = reference.partition("#")
        return inside(self._resource(uri, draft), fragment)

    def target(self, subschema: Subschema, reference: str) -> Subschema | None:
        """Of a reference that it holds. None stands for a metaschema. Raises Dangling."""
        name, _, fragment = reference.partition("#")
        if not name:
            return inside(subschema.resource, fragment)
        uri = join(subschema.base, name)
        if own := subschema.file.names.get(uri):
            return inside(_the_one(own), fragment)
        if as_published(uri).startswith(BUILT_IN):
            return None
        draft = subschema.draft if subschema.draft in DRAFTS else DEFAULT_DRAFT
        return inside(self._resource(uri, draft), fragment)

    def follow(self, subschema: Subschema, keyword: str = "$ref") -> Subschema | None:
        """Where its reference leads, if it has one that leads to a file of this set."""
        reference = subschema.keywords.get(keyword)
        try:
            return self.target(subschema, reference) if isinstance(reference, str) else None
        except Dangling:
            return None

    def dangles(self, subschema: Subschema) -> bool:
        if isinstance(reference := subschema.keywords.get("$ref"), str):
            try:
                self.target(subschema, reference)
            except Dangling:
                return True
        return False

    def custom_metaschema(self, subschema: Subschema) -> Subschema | None:
        try:
            return None if "json-schema.org" in subschema.draft else self.resolve(subschema.draft)
        except Dangling:
            return None

    def _load(self, document: Document, uri: str, draft: str) -> SchemaFile:
        self._files[uri] = file = SchemaFile(document, uri, draft)
        for name, subschemas in file.names.items():
            self._names[name] += subschemas
        return file

    def _resource(self, uri: str, draft: str) -> Subschema:
        """The file that stands at a URI goes before another that has copied its `$id`."""
        claims = self._names[uri]
        is_settled = len(claims) == 1 and claims[0].file in self._given
        if uri not in self._files and not is_settled:
            self._files[uri] = None
            document = self._find(uri)
            if document and (home := self._home_of(document)) and home != uri:
                self._files[uri] = self._resource(home, draft).file
            elif document:
                known = next((c.file for c in claims if c.file.document is document), None)
                self._files[uri] = known or self._load(document, uri, draft)
        if file := self._files.get(uri):
            return file.root
        if not claims:
            raise Absent("names no file that we can find")
        return _the_one(claims)


def inside(resource: Subschema, fragment: str) -> Subschema:
    """By JSON pointer or anchor. Raises Dangling."""
    file, found, fragment = resource.file, resource, unquote(fragment)
    if fragment and not fragment.startswith("/"):
        if anchored := file.anchors.get((resource.resource_path, fragment)):
            return _the_one(anchored)
        raise Dangling(f"names no anchor in {file.document.file.name}")
    for escaped in fragment.split("/")[1:]:
        part, value = escaped.replace("~1", "/").replace("~0", "~"), found.value
        if isinstance(value, list) and part in map(str, range(len(value))):
            found = found.child(int(part))
        elif part in members(value):
            found = found.child(part)
        else:
            hint = did_you_mean(part, members(value))
            words = f"points at nothing in {file.document.file.name}{hint and '.'}{hint}"
            steps = (*found.path, part)
            if steps[0] in DEFINITIONS and len(steps) <= 2:
                raise Absent(words, part, members(value))
            raise Dangling(words)
    return found


def _the_one(claims: Sequence[Subschema]) -> Subschema:
    first, *others = claims
    for other in others:
        if not same_json(first.value, other.value):
            both = (f"{each.file.document.file}#{pointer(each.path)}" for each in (first, other))
            raise Dangling(f"is the name of two schemas: {' and '.join(both)}")
    return first
