"""Makes a failing list of steps shorter and plainer.

Hypothesis would try one candidate after another, and a missing delta takes seconds to prove. Here
many are played at once.
"""

from collections.abc import Iterator
from itertools import combinations

from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.actors.steps.step import MAIN_KEY

Steps = list[JsonObject]

_DEFAULTS = {"device": "phone", "key": MAIN_KEY}
_ALWAYS_NAMED = ("propose", "realm", "circle")
_MOST_FOR_PAIRS = 12


def tidied(steps: Steps) -> Steps:
    """Without defaults, unused names, and the steps that refer to one that is gone."""
    kept, names = [], set[str]()
    drafts = {step["of"] for step in steps if step["do"] == "consume"}
    for step in steps:
        needed = {step.get("of"), step.get("key") if step.get("key") in drafts else None} - {None}
        if needed <= names:
            kept.append(step)
            names.add(step.get("name", ""))
    used = {step.get("of") for step in kept}
    return [
        {
            member: value
            for member, value in step.items()
            if _DEFAULTS.get(member) != value
            and (member != "name" or value in used or step["do"] in _ALWAYS_NAMED)
        }
        for step in kept
    ]


def size_of(steps: Steps) -> tuple[int, int, int]:
    numbers = sum(step.get("expecting", 0) for step in steps)
    return (
        len(steps),
        sum(map(len, steps)) + sum(s.get("to", "phone") != "phone" for s in steps),
        numbers,
    )


def simpler(steps: Steps) -> list[Steps]:
    """Each once, the simplest first."""
    distinct = {show_json(each): each for each in map(tidied, _edits(steps))}
    return sorted(
        (each for each in distinct.values() if each and size_of(each) < size_of(steps)), key=size_of
    )


def _edits(steps: Steps) -> Iterator[Steps]:
    places = range(len(steps))
    for index in places:
        yield steps[:index]
        yield steps[index:]
        yield _without(steps, {index, index + 1, index + 2})
    for kind in {step["do"] for step in steps}:
        yield [step for step in steps if step["do"] != kind]
    pairs = combinations(places, 2) if len(steps) <= _MOST_FOR_PAIRS else ()
    for gone in (*({index} for index in places), *map(set, pairs)):
        yield (rest := _without(steps, gone))
        # A write that goes takes a revision with it.
        yield [_lowered(step, len(gone)) for step in rest]
    yield [{n: "phone" if n in ("device", "to") else v for n, v in step.items()} for step in steps]
    yield [{n: v for n, v in step.items() if n != "key"} for step in steps]
    for index, step in enumerate(steps):
        for member in step.keys() & {"device", "key", "expecting", "agent", "odd", "since_join"}:
            yield [
                *steps[:index],
                {n: v for n, v in step.items() if n != member},
                *steps[index + 1 :],
            ]


def _without(steps: Steps, places: set[int]) -> Steps:
    return [step for index, step in enumerate(steps) if index not in places]


def _lowered(step: JsonObject, by: int) -> JsonObject:
    return step | {"expecting": max(step["expecting"] - by, 0)} if "expecting" in step else step
