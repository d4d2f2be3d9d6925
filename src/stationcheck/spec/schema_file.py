"""One schema document, with its subschemas and the names by which a $ref can reach them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import urljoin

from stationcheck.jsondata import JsonObject, JsonPath, members
from stationcheck.spec.documents import Document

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
    value: Any
    base: str
    """The URI against which its references resolve."""

    @property
    def keywords(self) -> JsonObject:
        return members(self.value)

    @property
    def is_schema(self) -> bool:
        """`#/$defs` is an object too, and read as a schema it would take anything."""
        is_in_a_schema = bool(self.path) and self.path[:-1] in self.file.subschemas
        is_a_map = is_in_a_schema and self.path[-1] in (*BY_NAME, *DEFINITIONS)
        return isinstance(self.value, dict | bool) and not is_a_map

    def child(self, *path: str | int) -> "Subschema":
        value = self.value
        for part in path:
            value = value[part]
        return self.file.at((*self.path, *path), value, self.base)

    def children(self, keyword: str) -> list["Subschema"]:
        """The branches of allOf and its kin."""
        branches = self.keywords.get(keyword)
        count = len(branches) if isinstance(branches, list) else 0
        return [self.child(keyword, index) for index in range(count)]


class SchemaFile:
    def __init__(self, document: Document, uri: str) -> None:
        self.document, self.uri = document, uri
        self.subschemas: dict[JsonPath, Subschema] = {}
        self.names: dict[str, Subschema] = {}
        """By `$id`, and by anchor as `<$id>#<anchor>`."""
        self._index((), document.value, uri)
        self.root = self.at((), document.value, uri)
        self.names.setdefault(uri, self.root)

    def at(self, path: JsonPath, value: Any, base: str) -> Subschema:
        return self.subschemas.get(path) or Subschema(self, path, value, base)

    def _index(self, path: JsonPath, value: Any, base: str) -> None:
        if not isinstance(value, dict):
            return
        anchors = [value.get("$anchor"), value.get("$dynamicAnchor")]
        is_named = isinstance(value.get("$id"), str)
        if is_named:
            base, _, anchor = join(base, value["$id"]).partition("#")
            anchors.append(anchor)  # as draft 7 writes one
        self.subschemas[path] = own = Subschema(self, path, value, base)
        if is_named:
            self.names.setdefault(base, own)
        self.names |= {f"{base}#{name}": own for name in anchors if name and isinstance(name, str)}
        for steps, child in _direct_subschemas(value):
            self._index((*path, *steps), child, base)


def _direct_subschemas(schema: JsonObject) -> Iterator[tuple[JsonPath, Any]]:
    for keyword, value in schema.items():
        if keyword in BY_NAME or keyword in DEFINITIONS:
            yield from (((keyword, name), child) for name, child in members(value).items())
        elif keyword in DIRECT and isinstance(value, list):
            yield from (((keyword, index), child) for index, child in enumerate(value))
        elif keyword in DIRECT:
            yield (keyword,), value


@lru_cache(maxsize=4096)
def join(base: str, reference: str) -> str:
    """urljoin knows nothing of `urn:`, and refuses what the metaschema check will report."""
    if reference.startswith("#"):
        return base + reference
    try:
        return urljoin(base, reference)
    except ValueError:
        return reference
