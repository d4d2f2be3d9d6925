"""Makes validators of a set's schemas.

The library is given copies, in which each resource has an address of our making and each reference
names one. So a reference leads where `SchemaSet` says, for every command and for its messages.
"""

from collections.abc import Iterable
from itertools import count, pairwise
from typing import Any
from urllib.parse import quote

import jsonschema_rs

from stationcheck.jsondata import JsonObject, pointer
from stationcheck.spec.canonical_size import KEYWORD, MaxCanonicalBytes
from stationcheck.spec.drafts import DEFAULT_DRAFT, DRAFT_2019, DRAFTS, as_published
from stationcheck.spec.patterns import for_library
from stationcheck.spec.schema_file import Subschema, direct_subschemas, join
from stationcheck.spec.schema_flaws import Flaws
from stationcheck.spec.schema_set import Dangling, SchemaSet, inside
from stationcheck.spec.unknowns import UNKNOWN, Unknowns
from stationcheck.spec.violations import Explainer

Scope = tuple[tuple[str, Subschema], ...]
"""The outermost schema of each `$dynamicAnchor` on the way to a place. "" is `$recursiveAnchor`."""

_ADDRESS = "https://stationcheck.invalid/linked/"
_MOST_FLAWS = 100
# The names are ours to give. Under drafts 6 and 7 the library would assert the last two.
_LEFT_OUT = ("$id", "id", "$anchor", "$schema", "contentMediaType", "contentEncoding")


class Compiler:
    def __init__(
        self, schemas: SchemaSet, *, formats: bool = True, unknowns: Unknowns | None = None
    ) -> None:
        """Given `unknowns`, a `$ref` that leads nowhere is theirs to answer."""
        self._keywords: dict[str, Any] = {KEYWORD: MaxCanonicalBytes}
        if unknowns:
            self._keywords[UNKNOWN] = unknowns.keyword()
        self.schemas, self.flaws = schemas, Flaws(schemas)
        self.explainer = Explainer(self._subschema_at, schemas.follow)
        self._formats = formats
        self._numbers = count()
        self._addresses: dict[Subschema, str] = {}
        self._resources: dict[str, Subschema] = {}
        self._copies: dict[str, JsonObject] = {}
        self._validators: dict[tuple[Subschema, Scope], jsonschema_rs.Validator] = {}
        self._registry: jsonschema_rs.Registry | None = None

    def compile(self, subschema: Subschema) -> jsonschema_rs.Validator:
        """Raises FileError at the first flaw of any file that it needs, with the rest as notes."""
        parts = self.flaws.reachable_from(subschema.file.root, subschema)
        if flaws := [flaw for part in parts for flaw in self.flaws.of(part)]:
            first = flaws[0].error
            for flaw in flaws[1:_MOST_FLAWS]:
                first.add_note(str(flaw.error))
            if len(flaws) > _MOST_FLAWS:
                first.add_note(f"There are {len(flaws) - _MOST_FLAWS} more.")
            raise first
        try:
            return self.validator(subschema)
        except ValueError as error:
            cause = f"this schema cannot be used: {error}"
            raise subschema.file.document.error((), cause) from None

    def validator(self, subschema: Subschema, scope: Scope = ()) -> jsonschema_rs.Validator:
        """Raises ValueError if it does not compile."""
        if (subschema, scope) not in self._validators:
            self._validators[subschema, scope] = self.validator_for(self._entry(subschema, scope))
        return self._validators[subschema, scope]

    def validator_for(self, schema: JsonObject) -> jsonschema_rs.Validator:
        """Messages name members, but show no value: it may be large, or a secret."""
        try:
            return jsonschema_rs.validator_for(
                schema,
                registry=self._registry,
                retriever=self._retrieve,
                validate_formats=self._formats,
                mask="the value",
                keywords=self._keywords,
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise ValueError(str(error).partition("\n")[0]) from None

    def preload(self, parts: Iterable[Subschema]) -> None:
        """For many validators: without it, each one hands every file over again."""
        addresses = [self.address_of(part).partition("#")[0] for part in parts]
        resources = [(address, self._retrieve(address)) for address in addresses]
        self._registry = jsonschema_rs.Registry(resources, retriever=self._retrieve)

    def address_of(self, subschema: Subschema) -> str:
        resource = subschema.resource
        if not subschema.is_indexed or subschema.draft != resource.draft:
            resource = subschema
        if resource not in self._addresses:
            address = f"{_ADDRESS}{next(self._numbers)}"
            self._resources[address], self._addresses[resource] = resource, address
        way = pairwise(("", *subschema.path[len(resource.path) :]))
        steps = pointer(
            tuple(for_library(str(s)) if under == "patternProperties" else s for under, s in way)
        )
        return f"{self._addresses[resource]}#{quote(steps, safe='/$~')}"

    def _entry(self, subschema: Subschema, scope: Scope) -> JsonObject:
        """A schema that leads to this one, as if the way had come through `scope`."""
        held: JsonObject = {
            name: {"$dynamicAnchor": name, "$ref": self.address_of(outermost)}
            for name, outermost in scope
            if name
        }
        address = self.address_of(subschema)
        if recursive := dict(scope).get(""):
            held[""] = {
                "$schema": DRAFT_2019,
                "$id": "urn:recursive",
                "$recursiveAnchor": True,
                "$ref": self.address_of(recursive),
                "$defs": {"entry": {"$ref": address}},
            }
            address = "urn:recursive#/$defs/entry"
        return {"$schema": DEFAULT_DRAFT, "$id": "urn:entry", "$defs": held, "$ref": address}

    def _retrieve(self, address: str) -> Any:
        if address not in self._resources:
            raise LookupError("it names no file that we can find")
        resource = self._resources[address]
        if not isinstance(resource.value, dict):
            return resource.value
        if address not in self._copies:
            custom = None if resource.draft in DRAFTS else self.schemas.custom_metaschema(resource)
            draft = self.address_of(custom).removesuffix("#") if custom else resource.draft
            self._copies[address] = self._copy(resource) | {"$schema": draft}
        return self._copies[address]

    def _copy(self, schema: Subschema) -> JsonObject:
        copy = {n: v for n, v in schema.keywords.items() if n not in _LEFT_OUT}
        for keyword in ("$ref", "$dynamicRef"):
            if isinstance(copy.get(keyword), str):
                copy[keyword] = self._link(schema, keyword)
        if UNKNOWN in self._keywords and self.schemas.dangles(schema):
            copy[UNKNOWN] = copy.pop("$ref")
        for steps, _ in direct_subschemas(schema.keywords):
            keyword, child = str(steps[0]), schema.child(*steps)
            is_apart = child.resource_path != schema.resource_path or child.draft != schema.draft
            inner = {"$ref": self.address_of(child)} if is_apart else self._copy(child)
            if len(steps) == 1:
                copy[keyword] = inner
                continue
            if copy[keyword] is schema.value[keyword]:
                copy[keyword] = copy[keyword].copy()
            copy[keyword][steps[1]] = inner
        if isinstance(copy.get("pattern"), str):
            copy["pattern"] = for_library(copy["pattern"])
        if isinstance(patterns := copy.get("patternProperties"), dict):
            copy["patternProperties"] = {for_library(p): inner for p, inner in patterns.items()}
        return copy

    def _link(self, schema: Subschema, keyword: str) -> str:
        reference, target = schema.keywords[keyword], self.schemas.follow(schema, keyword)
        if target is None:
            uri, hash_mark, fragment = join(schema.base, reference).partition("#")
            return as_published(uri) + hash_mark + fragment
        if keyword == "$dynamicRef" and (name := dynamic_anchor(reference, target)):
            return f"{self.address_of(target).partition('#')[0]}#{name}"
        return self.address_of(target)

    def _subschema_at(self, location: str) -> Subschema | None:
        address, _, fragment = location.partition("#")
        try:
            return inside(self._resources[address], fragment)
        except (KeyError, Dangling):
            return None


def dynamic_anchor(reference: str, target: Subschema) -> str | None:
    """A `$dynamicRef` that names no `$dynamicAnchor` is a plain `$ref`."""
    name = reference.partition("#")[2]
    return name if target.keywords.get("$dynamicAnchor") == name else None
