"""Finds the errors of a value one by one, in memory that does not grow with their number.

The library explains a small value. A large one is taken apart along its schema, down to pieces that
are small. Only the library says what is valid: this module asks it about each piece.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress, count, filterfalse, islice
from operator import not_
from typing import Any

from jsonschema_rs import ValidationError, Validator

from stationcheck.jsondata import JsonObject, JsonPath, elements, members
from stationcheck.spec.canonical_size import KEYWORD, MaxCanonicalBytes
from stationcheck.spec.compiler import Compiler, Scope, dynamic_anchor
from stationcheck.spec.drafts import DRAFTS, NOT_IN_DRAFT, REF_STANDS_ALONE
from stationcheck.spec.library_errors import Kind, count_values, errors_at_once, made, moved
from stationcheck.spec.patterns import for_library, matcher
from stationcheck.spec.schema_file import Subschema
from stationcheck.spec.violations import MOST_OF_A_BRANCH, Violation

Errors = Iterator[ValidationError]

# In values. Taking a document apart costs a validator for each subschema on the way.
_SMALL_DOCUMENT, _SMALL_PIECE = 5000, 200
_MOST_DEPTH = 100  # of schemas within schemas, for the sake of Python's stack

_COUNTS = ("minItems", "maxItems", "minProperties", "maxProperties")
_OF_THE_OUTLINE = ("type", "required", *_COUNTS, "minLength", "maxLength", "pattern", "format")


def errors_in(compiler: Compiler, schema: Subschema, value: Any) -> Errors:
    if count_values(value, _SMALL_DOCUMENT) <= _SMALL_DOCUMENT:
        return compiler.validator(schema).iter_errors(value)
    return _Search(compiler, schema, ()).errors(value, ())


def violations_in(compiler: Compiler, schema: Subschema, value: Any) -> Iterator[Violation]:
    return compiler.explainer.explain_all(errors_in(compiler, schema, value))


@dataclass
class _Search:
    compiler: Compiler
    schema: Subschema
    outer_scope: Scope
    depth: int = 0
    way: tuple[Subschema, ...] = ()
    """The schemas that led here with no step into the value."""

    def errors(self, value: Any, path: JsonPath) -> Errors:
        if self._validator.is_valid(value) or self.schema in self.way:
            return
        small = _SMALL_PIECE if self.depth < _MOST_DEPTH else _SMALL_DOCUMENT
        if count_values(value, small) <= small:
            yield from (moved(error, path) for error in self._validator.iter_errors(value))
            return
        if self.depth == _MOST_DEPTH:
            cause = "the value is not valid, and too large and deeply nested to say where"
            yield made(Kind.Custom("schema", cause), value, path, message=cause)
            return
        is_explained = False
        if self.schema.draft in DRAFTS:
            for error in self._taken_apart(value, path):
                is_explained = True
                yield error
        # What is left, such as unevaluatedProperties, depends on all the other keywords.
        if not is_explained:
            yield from (moved(error, path) for error in errors_at_once(self._validator, value))

    def _taken_apart(self, value: Any, path: JsonPath) -> Errors:
        if self.schema.value is False:
            message = "False schema does not allow the value"
            yield made(Kind.FalseSchema(), value, path, message=message)
        yield from self._of_the_outline(value, path)
        yield from self._of_the_whole(value, path)
        for schema in self._also_applying(value):
            yield from self._beside(schema).errors(value, path)
        yield from self._of_unions(value, path)
        if isinstance(value, dict):
            yield from self._of_members(value, path)
        elif isinstance(value, list):
            yield from self._of_items(value, path)

    @cached_property
    def _validator(self) -> Validator:
        return self.compiler.validator(self.schema, self.outer_scope)

    @cached_property
    def _keywords(self) -> JsonObject:
        """Those that count. The library applies `dependencies` in every draft."""
        keywords, draft = self.schema.keywords, self.schema.draft
        if draft in REF_STANDS_ALONE and "$ref" in keywords:
            return {"$ref": keywords["$ref"]}
        lacking = NOT_IN_DRAFT[draft] - {"dependencies"}
        return {name: value for name, value in keywords.items() if name not in lacking}

    @cached_property
    def _scope(self) -> Scope:
        resource = self.schema.resource
        own = {
            name: found[0]
            for (path, name), found in resource.file.anchors.items()
            if path == resource.path and found[0].keywords.get("$dynamicAnchor") == name
        }
        if resource.keywords.get("$recursiveAnchor") is True:
            own[""] = resource
        return tuple(sorted((own | dict(self.outer_scope)).items()))

    def _beside(self, schema: Subschema) -> "_Search":
        return _Search(self.compiler, schema, self._scope, self.depth + 1, (*self.way, self.schema))

    def _under(self, *steps: str | int) -> "_Search":
        return _Search(self.compiler, self.schema.child(*steps), self._scope, self.depth + 1)

    def _only(self, keywords: JsonObject) -> Validator:
        return self.compiler.validator_for({"$schema": self.schema.draft} | keywords)

    def _location(self, keyword: str) -> str:
        return f"{self.compiler.address_of(self.schema)}/{keyword}"

    def _of_the_outline(self, value: Any, path: JsonPath) -> Errors:
        """Its type, size and names, judged on a stand-in that is cheap to copy."""
        own = {name: self._keywords[name] for name in _OF_THE_OUTLINE if name in self._keywords}
        enough = 1 + max((int(own[name]) for name in _COUNTS if name in own), default=0)
        stand_in = value
        if isinstance(value, list):
            stand_in = [None] * min(len(value), enough)
        elif isinstance(value, dict):
            lists = (rule for _, _, rule in self._dependencies(value) if isinstance(rule, list))
            own["required"] = list(dict.fromkeys(chain(own.get("required", ()), *lists)))
            present = filter(value.__contains__, own["required"])
            stand_in = dict.fromkeys(chain(islice(value, min(len(value), enough)), present))
        if not own.get("required"):
            own.pop("required", None)  # draft 4 allows no empty list
        if "pattern" in own:
            own["pattern"] = for_library(own["pattern"])
        for error in self._only(own).iter_errors(stand_in):
            yield made(error.kind, value, path, message=error.message)

    def _of_the_whole(self, value: Any, path: JsonPath) -> Errors:
        keywords = self._keywords
        for name, kind in (("const", Kind.Constant), ("enum", Kind.Enum)):
            if name in keywords and not self._only({name: keywords[name]}).is_valid(value):
                yield made(kind(keywords[name]), value, path)
        if "not" in keywords and self._under("not")._validator.is_valid(value):
            yield made(Kind.Not(keywords["not"]), value, path)
        if keywords.get("uniqueItems") and not self._only({"uniqueItems": True}).is_valid(value):
            yield made(Kind.UniqueItems(), value, path, message="the value has non-unique elements")
        if KEYWORD in keywords:
            try:
                MaxCanonicalBytes(keywords, keywords[KEYWORD], []).validate(value)
            except ValueError as error:
                yield made(Kind.Custom(KEYWORD, str(error)), value, path, message=str(error))

    def _dependencies(self, value: Any) -> Iterator[tuple[str, str, Any]]:
        for keyword in ("dependencies", "dependentRequired", "dependentSchemas"):
            rules = members(self._keywords.get(keyword)).items()
            yield from ((keyword, name, rule) for name, rule in rules if name in members(value))

    def _also_applying(self, value: Any) -> Iterator[Subschema]:
        keywords, schema, scope = self._keywords, self.schema, dict(self._scope)
        follow = self.compiler.schemas.follow
        if target := follow(schema):
            yield target
        if "$dynamicRef" in keywords and (target := follow(schema, "$dynamicRef")):
            name = dynamic_anchor(keywords["$dynamicRef"], target)
            yield scope.get(name, target) if name else target
        if "$recursiveRef" in keywords:
            is_dynamic = schema.resource.keywords.get("$recursiveAnchor") is True
            yield scope[""] if is_dynamic else schema.resource
        yield from schema.children("allOf") if "allOf" in keywords else ()
        if "if" in keywords:
            outcome = "then" if self._under("if")._validator.is_valid(value) else "else"
            yield from [schema.child(outcome)] if outcome in keywords else ()
        for keyword, name, rule in self._dependencies(value):
            if not isinstance(rule, list):
                yield schema.child(keyword, name)

    def _of_unions(self, value: Any, path: JsonPath) -> Errors:
        for keyword, kind in (("anyOf", Kind.AnyOf), ("oneOf", Kind.OneOfNotValid)):
            if keyword not in self._keywords:
                continue
            branches = [self._beside(branch) for branch in self.schema.children(keyword)]
            fitting = sum(branch._validator.is_valid(value) for branch in branches)
            if fitting > 1 and keyword == "oneOf":
                yield made(Kind.OneOfMultipleValid([]), value, path)
            elif not fitting:
                found = [list(islice(b.errors(value, path), MOST_OF_A_BRANCH)) for b in branches]
                if all(found):
                    yield made(kind(found), value, path, location=self._location(keyword))

    def _of_members(self, value: JsonObject, path: JsonPath) -> Errors:
        keywords = self._keywords
        declared = members(keywords.get("properties"))
        patterns = members(keywords.get("patternProperties"))
        for name in filter(value.__contains__, declared):
            yield from self._under("properties", name).errors(value[name], (*path, name))
        others: Iterable[str] = filterfalse(declared.__contains__, value)
        for pattern in patterns:
            matching = filter(matcher(pattern).is_valid, value)
            yield from self._under("patternProperties", pattern)._of_each(value, matching, path)
            others = filterfalse(matcher(pattern).is_valid, others)
        if keywords.get("additionalProperties") is False:
            location = self._location("additionalProperties")
            for name in others:
                yield made(Kind.AdditionalProperties([name]), value, path, location=location)
        elif "additionalProperties" in keywords:
            yield from self._under("additionalProperties")._of_each(value, others, path)
        if "propertyNames" in keywords:
            names = self._under("propertyNames")._validator
            for name in filterfalse(names.is_valid, value):
                yield from (
                    made(Kind.PropertyNames(e), value, path) for e in names.iter_errors(name)
                )

    def _of_items(self, value: list[Any], path: JsonPath) -> Errors:
        keywords = self._keywords
        is_old_tuple = isinstance(keywords.get("items"), list)
        first, rest = ("items", "additionalItems") if is_old_tuple else ("prefixItems", "items")
        start = len(elements(keywords.get(first)))
        for index, item in enumerate(value[:start]):
            yield from self._under(first, index).errors(item, (*path, index))
        if rest in keywords:
            search = self._under(rest)
            verdicts = map(search._validator.is_valid, islice(value, start, None))
            yield from search._of_each(value, compress(count(start), map(not_, verdicts)), path)
        if "contains" in keywords:
            fitting = sum(map(self._under("contains")._validator.is_valid, value))
            limits = {n: keywords[n] for n in ("minContains", "maxContains") if n in keywords}
            stand_in = [None] * min(fitting, 1 + int(max(limits.values(), default=0)))
            for error in self._only({"contains": True} | limits).iter_errors(stand_in):
                yield made(error.kind, value, path, message=error.message)

    def _of_each(self, value: Any, steps: Iterable[str | int], path: JsonPath) -> Errors:
        for step in steps:
            yield from self.errors(value[step], (*path, step))
