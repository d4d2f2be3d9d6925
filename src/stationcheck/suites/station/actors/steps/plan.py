"""Rehearses a vector's steps without a Station, to check them and learn what they judge."""

from itertools import product

from stationcheck.arkret.registry import KeyRow
from stationcheck.engine.authoring.scenario import BadParameters, Demands
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.steps.rehearsal import Rehearsal
from stationcheck.suites.station.actors.steps.step import NEEDS, Step, device_names

MAX_DEVICES = 8
HOOK_CLAUSES = {
    "gc": {"AD-5.1-5", "AD-5.3-2", "AD-5.3-6"},
    "restart": {"AD-5.3-3"},
    "kill": {"AD-5.3-3"},
}


def step_demands(row: KeyRow, steps: list[JsonObject]) -> Demands:
    typed = [Step(**step) for step in steps]
    if len(device_names(typed)) > MAX_DEVICES:
        raise BadParameters(("steps",), f"a case has at most {MAX_DEVICES} devices")
    # A Station may refuse to delete a key that is unwritten, or deleted already. Only what is
    # judged on every one of those paths can be promised.
    paths = [Rehearsal(row, *choice).play(typed) for choice in product((True, False), repeat=2)]
    needs = frozenset(NEEDS[step.do] for step in typed if step.do in NEEDS)
    clauses = set.intersection(*paths)
    by_hook = (clauses & HOOK_CLAUSES[need] for need in sorted(needs & HOOK_CLAUSES.keys()))
    judges = next(filter(None, by_hook), clauses)
    return Demands(tuple(sorted(judges)), needs, tuple(sorted(clauses - judges)))
