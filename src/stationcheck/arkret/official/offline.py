"""Cases that need no target: instances against a checkout's schemas, and known answers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from stationcheck.arkret.official.instances import instance_named
from stationcheck.arkret.official.known_answers import RECIPES, Recipe
from stationcheck.arkret.official.layouts import SCHEMA_CASES
from stationcheck.arkret.official.playing import NotUnderstood, Observed, Player, Script, sort_out
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.engine.verdicts.records import Observation
from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject, elements, members, pointer, show_json
from stationcheck.spec.bundle import Spec
from stationcheck.spec.keywords import ASSERTING

_INPUTS = ("name", "schema_ref", "instance", "instance_from", "mutations", SCHEMA_CASES)
_VERDICTS = ("expect_valid", "semantic_outcome", "expected_reason_code")
_WORDING = {"first_expected_error": "it is one validator's wording, which `lint` checks"}


class Unsettled(Exception):
    """The checkout lacks what a case refers to."""


def offline_players(spec: Spec) -> dict[str, Player]:
    known = {name: Player(partial(read_answer, r), _compare) for name, r in RECIPES.items()}
    return known | {"schema_case": Player(partial(_read_instance, spec), _validate)}


def _read_instance(spec: Spec, case: JsonObject) -> Script:
    said = {name: value for name, value in case.items() if name not in _INPUTS}
    expected, unobserved = sort_out(said, _VERDICTS, _WORDING)
    if "expect_valid" not in case or not isinstance(case.get("schema_ref"), str):
        raise NotUnderstood("it lacks schema_ref or expect_valid")
    # Its own comes last, and so is found even if another has its name.
    instance = instance_named(case["name"], [*elements(case[SCHEMA_CASES]), case])
    reference = _path_of(spec, case["schema_ref"])
    if not spec.schemas.is_supplied(reference):
        raise Unsettled(f"The checkout lacks the schema {case['schema_ref']}.")
    located = spec.schemas.locate(reference)
    if located.value is not False and not ASSERTING & located.keywords.keys():
        raise Unsettled(f"In the checkout, {case['schema_ref']} asserts nothing.")
    arguments = {"spec": spec, "reference": reference, "instance": instance, "expected": expected}
    return Script(arguments, unobserved=unobserved)


def _path_of(spec: Spec, reference: str) -> str:
    """A case may name its schema by the id that the schema registry gives it."""
    registry = spec.folders.supplied.named("registry/schema-registry.json")
    for row in map(members, elements(members(registry and registry.value).get("schemas"))):
        if row.get("schema_id") == reference:
            return f"{row.get('file')}{row.get('fragment') or ''}"
    return reference


async def _validate(
    recorder: Recorder, spec: Spec, reference: str, instance: Any, expected: JsonObject
) -> None:
    try:
        schema = spec.schemas.get(reference)
    except UsageError as error:
        raise Blocked(f"its schema cannot be used: {error}") from None
    violation, observed = schema.violation(instance), Observed()
    why = Observation(reference, str(violation or "the instance is valid"))
    at = pointer(violation.path) if violation and violation.path else None
    told = (why, Observation("the instance", show_json(instance))) if at else (why,)
    observed.see("expect_valid", violation is None, *told, at=at)
    if violation:
        observed.see("semantic_outcome", "reject", *told, at=at)
        observed.see("expected_reason_code", "schema_violation", *told, at=at)
        observed.hold_to(expected, recorder.expect)
        return
    if schema.gaps:
        raise Blocked(f"the checkout lacks {schema.gaps[0]}, which might refuse the instance")
    observed.hold_to({"expect_valid": expected["expect_valid"]}, recorder.expect)
    if len(expected) > 1 and not recorder.has_failed():
        raise Blocked("the instance is valid, but its semantic rules are another chapter's")


def read_answer(recipe: Recipe, case: JsonObject) -> Script:
    observed = Observed()
    try:
        computed = recipe.compute(case)
    except (LookupError, TypeError, AttributeError) as error:
        raise NotUnderstood(f"it is not in the form of this known answer ({error})") from None
    except (ValueError, OverflowError) as error:
        observed.see("its inputs", f"unusable: {error}")
        return Script({"observed": observed, "expected": {"its inputs": "usable"}})
    for name, value in computed.items():
        observed.see(name, value)
    said = dict(_leaves(case, {*computed, *recipe.hidden}, recipe.inputs))
    expected, unobserved = sort_out(said, computed, recipe.hidden)
    return Script({"observed": observed, "expected": expected}, unobserved=unobserved)


def _leaves(
    value: JsonObject, known: set[str], inputs: tuple[str, ...], prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    """By their paths with dots, and as far down as a recipe speaks of them."""
    for name, member in value.items():
        if (path := prefix + name) in inputs:
            continue
        if isinstance(member, dict) and path not in known:
            yield from _leaves(member, known, inputs, f"{path}.")
        else:
            yield path, member


async def _compare(recorder: Recorder, observed: Observed, expected: JsonObject) -> None:
    observed.hold_to(expected, recorder.expect)
