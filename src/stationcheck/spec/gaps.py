"""References that lead nowhere, and schemas that do without what these would have demanded.

To read such a reference as `true` is not enough: under `not`, `if` or `oneOf` that would refuse
valid values. The schemas made here accept every value that the whole ones could.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import reduce
from operator import getitem

from stationcheck.jsondata import JsonObject
from stationcheck.spec.documents import Document
from stationcheck.spec.schema_file import DEFINITIONS, SchemaFile, Subschema, direct_subschemas
from stationcheck.spec.schema_set import Dangling, SchemaSet

_IN_PLACE = {"$ref", "allOf", "anyOf", "oneOf", "if", "then", "else", "dependentSchemas"}

Edges = Mapping[Subschema, list[Subschema]]


class Gaps:
    def __init__(self, schemas: SchemaSet, files: Iterable[SchemaFile]) -> None:
        self._dangling: dict[Subschema, str] = {}
        self._uses = defaultdict[Subschema, list[tuple[str, Subschema]]](list)
        users = defaultdict[Subschema, list[Subschema]](list)
        for schema in (each for file in files for each in file.subschemas.values()):
            self._link(schemas, schema)
            for _, used in self._uses[schema]:
                users[used].append(schema)
        self._affected = _closure(self._dangling, users)

    def __bool__(self) -> bool:
        return bool(self._dangling)

    def behind(self, schema: Subschema) -> list[str]:
        """The missing targets that it needs."""
        if schema not in self._affected:
            return []
        uses = {each: [used for _, used in self._uses[each]] for each in self._affected}
        needed = _closure([schema], uses) & self._dangling.keys()
        return sorted({self._dangling[each] for each in needed})

    def bridged(self, file: SchemaFile) -> Document:
        """That may move a schema to which another refers, and so leave new gaps."""
        value = deepcopy(file.document.value)
        own = self._affected.intersection(file.subschemas.values())
        for schema in sorted(own, key=lambda each: -len(each.path)):
            self._loosen(schema, reduce(getitem, schema.path, value))
        return replace(file.document, value=value)

    def _link(self, schemas: SchemaSet, schema: Subschema) -> None:
        for steps, _ in direct_subschemas(schema.keywords):
            if steps[0] not in DEFINITIONS:
                self._uses[schema].append((str(steps[0]), schema.child(*steps)))
        if isinstance(reference := schema.keywords.get("$ref"), str):
            try:
                if target := schemas.target(schema, reference):
                    self._uses[schema].append(("$ref", target))
            except Dangling:
                own = schema.file.document.file.name if reference.startswith("#") else ""
                self._dangling[schema] = own + reference.removeprefix("./")

    def _loosen(self, schema: Subschema, copy: JsonObject) -> None:
        unsure = {keyword for keyword, used in self._uses[schema] if used in self._affected}
        dropped = ["not"] if "not" in unsure else []
        if schema in self._dangling:
            dropped.append("$ref")
            unsure.add("$ref")
        if "if" in unsure:
            dropped += ["if", "then", "else"]
        if "contains" in unsure:
            dropped.append("maxContains")
        if unsure & _IN_PLACE:
            dropped += ["unevaluatedProperties", "unevaluatedItems"]
        for keyword in dropped:
            copy.pop(keyword, None)
        if "oneOf" in unsure and "anyOf" in copy:
            copy["allOf"] = [*copy.get("allOf", ()), {"anyOf": copy.pop("oneOf")}]
        elif "oneOf" in unsure:
            copy["anyOf"] = copy.pop("oneOf")


def _closure(start: Iterable[Subschema], edges: Edges) -> set[Subschema]:
    found, waiting = set(start), list(start)
    while waiting:
        news = [each for each in edges.get(waiting.pop(), ()) if each not in found]
        found.update(news)
        waiting += news
    return found
