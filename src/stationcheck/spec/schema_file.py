"""One schema document, with its subschemas and the names by which a $ref can reach them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin, urlsplit

from stationcheck.jsondata import JsonObject, JsonPath, members
from stationcheck.spec.documents import Document
from stationcheck.spec.drafts import (
    DEFAULT_DRAFT,
    NOT_IN_DRAFT,
    REF_STANDS_ALONE,
    draft_of,
    id_keyword,
)

BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies")
DEFINITIONS = ("$defs", "definitions")
# A schema, or a list of them.
DIRECT = (
    *("allOf", "anyOf", "oneOf", "not", "if", "then", "else"),
    *("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema"),
)


@dataclass(frozen=True)
class Subschema:
    file: "SchemaFile"
    path: JsonPath
    value: Any = field(compare=False)
    base: str = field(compare=False)
    """The URI against which its references resolve."""
    resource_path: JsonPath = field(compare=False)
    draft: str = field(compare=False)
    """The nearest `$schema`, less its `#`. It may be one that we do not know."""

    @property
    def keywords(self) -> JsonObject:
        return members(self.value)

    @property
    def resource(self) -> "Subschema":
        """What `#` means here: the nearest schema that an `$id` names, or else the root."""
        return self.file.subschemas.get(self.resource_path, self.file.root)

    @property
    def is_indexed(self) -> bool:
        """False for a boolean, and for what stands under no keyword, as in `#/components/a`."""
        return self.path in self.file.subschemas

    @property
    def is_schema(self) -> bool:
        """`#/$defs` is an object too, and read as a schema it would take anything."""
        is_in_a_schema = bool(self.path) and self.path[:-1] in self.file.subschemas
        is_a_map = is_in_a_schema and self.path[-1] in (*BY_NAME, *DEFINITIONS)
        return isinstance(self.value, dict | bool) and not is_a_map

    def child(self, *steps: str | int) -> "Subschema":
        path = (*self.path, *steps)
        if indexed := self.file.subschemas.get(path):
            return indexed
        value = self.value
        for step in steps:
            value = value[step]
        draft = draft_of(members(value), self.draft)
        return Subschema(self.file, path, value, self.base, self.resource_path, draft)

    def children(self, keyword: str) -> list["Subschema"]:
        """The branches of allOf and its kin."""
        branches = self.keywords.get(keyword)
        count = len(branches) if isinstance(branches, list) else 0
        return [self.child(keyword, index) for index in range(count)]

    def walk(self) -> Iterator["Subschema"]:
        """Itself, and every schema within it."""
        yield self
        for steps, _ in direct_subschemas(self.keywords):
            yield from self.child(*steps).walk()


class SchemaFile:
    def __init__(self, document: Document, uri: str, draft: str = DEFAULT_DRAFT) -> None:
        """`draft` holds unless the file has a `$schema`."""
        self.document, self.uri = document, uri
        self.subschemas: dict[JsonPath, Subschema] = {}
        self.names = defaultdict[str, list[Subschema]](list)
        """By `$id`. Copying leaves schemas that claim the same one."""
        self.anchors = defaultdict[tuple[JsonPath, str], list[Subschema]](list)
        """By the path of the resource, and their name within it."""
        self.root = Subschema(self, (), document.value, uri, (), draft)
        if isinstance(document.value, dict):
            self.root = self._index((), document.value, self.root)
        if self.root not in self.names[uri]:
            self.names[uri].append(self.root)

    def _index(self, path: JsonPath, value: JsonObject, parent: Subschema) -> Subschema:
        draft = draft_of(value, parent.draft)
        base, resource_path = parent.base, parent.resource_path
        lacking = NOT_IN_DRAFT.get(draft, ())
        anchors = [value.get(name) for name in ("$anchor", "$dynamicAnchor") if name not in lacking]
        # A file keeps its name even beside a $ref that stands alone.
        is_passed_over = draft in REF_STANDS_ALONE and "$ref" in value and path
        name, declared = "", value.get(id_keyword(value, draft))
        if isinstance(declared, str) and not is_passed_over:
            name, _, anchor = declared.partition("#")
            anchors.append(anchor)  # as drafts up to 7 write one
        if name:
            base, resource_path = join(base, name), path
        self.subschemas[path] = own = Subschema(self, path, value, base, resource_path, draft)
        if name:
            self.names[base].append(own)
        for anchor in {each for each in anchors if each and isinstance(each, str)}:
            self.anchors[resource_path, anchor].append(own)
        for steps, child in direct_subschemas(value):
            self._index((*path, *steps), child, own)
        return own


def direct_subschemas(schema: JsonObject) -> Iterator[tuple[JsonPath, JsonObject]]:
    """Those that are objects, each with the steps that lead to it."""
    for keyword, value in schema.items():
        if keyword in BY_NAME or keyword in DEFINITIONS:
            named = members(value).items()
            yield from (((keyword, n), child) for n, child in named if isinstance(child, dict))
        elif keyword in DIRECT and isinstance(value, list):
            listed = enumerate(value)
            yield from (((keyword, i), child) for i, child in listed if isinstance(child, dict))
        elif keyword in DIRECT and isinstance(value, dict):
            yield (keyword,), value


@lru_cache(maxsize=4096)
def join(base: str, reference: str) -> str:
    """urljoin knows only some schemes, and refuses what the metaschema check will report."""
    if not reference or reference.startswith("#"):
        return base + reference
    try:
        scheme = urlsplit(base).scheme
        if urlsplit(reference).scheme or not base.startswith("/", len(scheme) + 1):
            return urljoin(base, reference)
        return scheme + urljoin(f"file{base[len(scheme) :]}", reference).removeprefix("file")
    except ValueError:
        return reference
