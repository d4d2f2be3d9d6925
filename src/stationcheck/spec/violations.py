"""Turns a validator's errors into messages about what the document's writer meant."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from jsonschema_rs import ValidationError
from jsonschema_rs import ValidationErrorKind as Kind

from stationcheck.errors import did_you_mean
from stationcheck.jsondata import JsonPath, members, pointer, show_json
from stationcheck.spec.patterns import as_written
from stationcheck.spec.schema_file import Subschema

Tags = dict[str, list[Any]]
"""The members that a schema holds to fixed values, with those values."""

MOST_OF_A_BRANCH = 200
"""Errors of one branch of a union that are looked at."""

_MOST_CHOICES = 12
_MOST_STEPS = 16  # of $ref and allOf, which may run in a circle


@dataclass(frozen=True)
class Violation:
    path: JsonPath
    message: str
    keyword: str = ""
    schema_path: str = field(default="", compare=False)
    """The file and the pointer of the keyword that is broken, where those are known."""

    def __str__(self) -> str:
        return f"{pointer(self.path)}: {self.message}" if self.path else self.message


@dataclass(frozen=True)
class Explainer:
    """Without the means to look into the schema, it goes by the errors alone."""

    _subschema_at: Callable[[str], Subschema | None] = lambda _: None
    _follow: Callable[[Subschema], Subschema | None] = lambda _: None

    def explain_all(self, errors: Iterable[ValidationError]) -> Iterator[Violation]:
        seen = set()
        for error in errors:
            for violation in self._explain(error):
                if violation not in seen:
                    seen.add(violation)
                    yield replace(
                        violation, schema_path=violation.schema_path or self._path_of(error)
                    )

    def _path_of(self, error: ValidationError) -> str:
        place = self._subschema_at(error.absolute_keyword_location or "")
        return f"{place.file.document.name}#{pointer(place.path)}" if place else ""

    def _explain(self, error: ValidationError) -> Iterable[Violation]:
        path, keyword = tuple(error.instance_path), error.kind.name
        match error.kind:
            case Kind.AdditionalProperties(names) | Kind.UnevaluatedProperties(names):
                owner = self._owner(error)
                declared = members(owner.keywords.get("properties")) if owner else {}
                absent = declared.keys() - members(error.instance).keys()
                return (
                    _not_allowed((*path, n), keyword, did_you_mean(n[:80], absent)) for n in names
                )
            case Kind.PropertyNames(inner):
                cause = f"this member's name is not allowed: {as_written(inner.message)}"
                return [
                    Violation(
                        (*path, str(inner.instance)), cause.replace("the value", "it", 1), keyword
                    )
                ]
            case Kind.Not(linked):
                owner = self._owner(error)
                schema = owner.keywords.get("not", linked) if owner else linked
                cause = f'the value fits what "not" rules out: {show_json(schema)[:200]}'
                return [Violation(path, cause, keyword)]
            case Kind.BacktrackLimitExceeded(_):
                cause = "the value could not be checked: its pattern backtracks too much"
                return [Violation(path, cause, keyword)]
            case Kind.FalseSchema() if path and isinstance(path[-1], str):
                return [_not_allowed(path, keyword)]
            case Kind.AnyOf(branches) | Kind.OneOfNotValid(branches) if branches:
                return self._union(error, branches)
            case Kind.OneOfMultipleValid(_):
                return [Violation(path, "the value fits more than one branch of oneOf", keyword)]
            case Kind.Enum(options):
                return [_must_be(path, error.instance, options, keyword)]
            case Kind.Constant(value):
                return [_must_be(path, error.instance, [value], keyword)]
        return [Violation(path, as_written(error.message), keyword)]

    def _owner(self, error: ValidationError) -> Subschema | None:
        location = error.absolute_keyword_location
        return self._subschema_at(location.rpartition("/")[0]) if location else None

    def _union(
        self, error: ValidationError, branches: list[list[ValidationError]]
    ) -> Iterable[Violation]:
        path, keyword, instance = tuple(error.instance_path), error.kind.name, error.instance
        wrong_type = [[e for e in errors if _is_of_type(e, path)] for errors in branches]
        meant = [index for index, errors in enumerate(wrong_type) if not errors]
        others = (errors[0].kind.as_dict()["types"] for errors in wrong_type if errors)
        types = " or ".join(dict.fromkeys(name for names in others for name in names))
        if not meant:
            return [Violation(path, f"the value is not of type {types}", "type")]
        owner = self._owner(error)
        schemas = owner.children(keyword) if owner else []
        if len(meant) > 1 and isinstance(instance, dict) and len(schemas) == len(branches):
            tags = {index: self._tags(schemas[index]) for index in meant}
            for name in _keys_of(list(tags.values())):
                choices = [choice for index in meant for choice in tags[index][name]]
                if name not in instance and all(_misses(branches[i], path, name) for i in meant):
                    cause = f'"{name}" is required: one of {_listed(choices)}'
                    return [Violation(path, cause, "required")]
                if name in instance:
                    meant = [
                        i for i in meant if any(_equal(instance[name], c) for c in tags[i][name])
                    ]
                    if not meant:
                        return [_must_be((*path, name), instance[name], choices, "enum")]
                if len(meant) == 1:
                    break
        found = [list(islice(self.explain_all(branches[i]), MOST_OF_A_BRANCH)) for i in meant]
        firsts = [branches[index][0] for index in meant]
        are_brief = all(len(each) == 1 and each[0].path == path for each in found)
        summary = _summary(firsts, path, instance, types) if are_brief else None
        if summary and (len(found) > 1 or (types and summary.keyword == "enum")):
            return [summary]
        if len(found) == 1:
            return found[0]
        # Nothing tells them apart, so the one that the document follows furthest stands for all.
        nearest = min(found, key=lambda each: (-min(len(v.path) for v in each), len(each)))
        remark = f" (in the nearest of {len(found)} alternatives)"
        return [replace(v, message=v.message.removesuffix(remark) + remark) for v in nearest]

    def _tags(self, schema: Subschema, steps: int = _MOST_STEPS) -> Tags:
        if not steps:
            return {}
        tags: Tags = {}
        for keyword in ("oneOf", "anyOf"):
            inner = [self._tags(branch, steps // 2) for branch in schema.children(keyword)]
            shared = set.intersection(*map(set, inner)) if inner else ()
            tags |= {name: [value for each in inner for value in each[name]] for name in shared}
        for part in filter(None, (self._follow(schema), *schema.children("allOf"))):
            tags |= self._tags(part, steps - 1 if part.path[-2:-1] != ("allOf",) else steps // 2)
        for name in members(schema.keywords.get("properties")):
            if values := self._fixed_values(schema.child("properties", name)):
                tags[name] = values
        return tags

    def _fixed_values(self, schema: Subschema | None) -> list[Any]:
        for _ in range(_MOST_STEPS):
            if schema is None:
                break
            if "const" in schema.keywords:
                return [schema.keywords["const"]]
            if isinstance(schema.keywords.get("enum"), list):
                return list(schema.keywords["enum"])
            schema = self._follow(schema)
        return []


def _keys_of(tags: list[Tags]) -> list[str]:
    """Members that every branch fixes, and not all alike. The one that says most comes first."""
    shared = [name for name in tags[0] if all(name in each for each in tags)]
    variety = {name: len({repr(each[name]) for each in tags}) for name in shared}
    breadth = {name: sum(len(each[name]) for each in tags) for name in shared}
    return sorted((n for n in shared if variety[n] > 1), key=lambda n: (-variety[n], breadth[n]))


def _equal(left: Any, right: Any) -> bool:
    """As JSON Schema has it: 1.0 is 1, and true is not."""
    return isinstance(left, bool) == isinstance(right, bool) and bool(left == right)


def _is_of_type(error: ValidationError, path: JsonPath) -> bool:
    return error.kind.name == "type" and tuple(error.instance_path) == path


def _misses(errors: list[ValidationError], path: JsonPath, name: str) -> bool:
    own = (error.kind for error in errors if tuple(error.instance_path) == path)
    return any(kind.name != "required" or kind.as_dict()["property"] == name for kind in own)


def _summary(
    errors: list[ValidationError], path: JsonPath, instance: Any, types: str
) -> Violation | None:
    """For branches that each have one complaint, all of a kind. The others take `types`."""
    kinds, details = {e.kind.name for e in errors}, [e.kind.as_dict() for e in errors]
    if kinds == {"required"}:
        names = dict.fromkeys(f'"{each["property"]}"' for each in details)
        return Violation(path, f"{' or '.join(names)} is a required property", "required")
    if kinds <= {"const", "enum"}:
        choices = [c for each in details for c in each.get("options", [each.get("expected_value")])]
        return _must_be(path, instance, choices, "enum", types and f"of type {types}, or ")
    return None


def _not_allowed(path: JsonPath, keyword: str, hint: str = "") -> Violation:
    return Violation(path, f"this member is not allowed here{hint and '.'}{hint}", keyword)


def _must_be(
    path: JsonPath, instance: Any, choices: list[Any], keyword: str, besides: str = ""
) -> Violation:
    words = [choice for choice in choices if isinstance(choice, str)]
    if len(choices) == 1:
        return Violation(path, f"must be {besides}{show_json(choices[0])[:200]}", keyword)
    hint = did_you_mean(instance[:80], words) if isinstance(instance, str) else ""
    return Violation(path, f"must be {besides}one of {_listed(choices)}.{hint}", keyword)


def _listed(choices: list[Any]) -> str:
    """Words go bare, unless they could be taken for another kind of value."""
    names = list(
        dict.fromkeys(choice if _is_word(choice) else show_json(choice)[:200] for choice in choices)
    )
    rest = f" and {len(names) - _MOST_CHOICES} more" if len(names) > _MOST_CHOICES else ""
    return ", ".join(names[:_MOST_CHOICES]) + rest


def _is_word(value: object) -> bool:
    return isinstance(value, str) and value[:1].isalpha() and value not in ("true", "false", "null")
