"""Checks a story's steps, says what they need and judge, and plays them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from stationcheck.engine.authoring.scenario import BadParameters, Demands
from stationcheck.errors import did_you_mean
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.stories import asking, lies, news, troubles
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.step import ACTIONS, Step

__all__ = ["asking", "news", "play", "story_demands", "typed"]

_STATION_KEYS = ("quarantine", "invites")
_ALWAYS = "CS-2.2-1"


def typed(step: JsonObject) -> Step:
    ways = ACTIONS[step["do"]].ways
    return replace(Step(step["do"], ways[0] if ways else ""), **step)


def needs_of(step: Step) -> frozenset[str]:
    own = lies.CARRIERS[step.about][step.carrier].needs if step.do == "lie" else ""
    at = troubles.MOMENTS[step.at][1] if "at" in ACTIONS[step.do].members else ""
    return ACTIONS[step.do].needs.union(own.split(), at.split())


def story_demands(steps: list[JsonObject]) -> Demands:
    """It answers for the clauses of the steps that need the most, and can fail any."""
    for number, step in enumerate(steps):
        for member, cause in _flaws(step):
            raise BadParameters(("steps", number, *member), cause)
    every = list(map(typed, steps))
    needs = frozenset[str]().union(*map(needs_of, every))
    clauses = {_ALWAYS: frozenset[str]()}
    for each in every:
        if clause := ACTIONS[each.do].clause:
            clauses[clause] = clauses.get(clause, frozenset()) | ACTIONS[each.do].needs
    most = max(map(len, clauses.values()))
    judges = [clause for clause, own in clauses.items() if len(own) == most]
    return Demands(tuple(sorted(judges)), needs, tuple(sorted(clauses.keys() - {*judges})))


def _flaws(step: JsonObject) -> Iterator[tuple[tuple[str, ...], str]]:
    yield from _choose(step, "do", ACTIONS)
    action = ACTIONS[step["do"]]
    for name in sorted(step.keys() - {"do", *action.members}):
        takes = ", ".join(action.members) or "no other member"
        yield (name,), f"{step['do']} takes {takes}"
    if "how" in step:
        yield from _choose(step, "how", action.ways)
    if "at" in step:
        yield from _choose(step, "at", troubles.MOMENTS)
    if step["do"] == "edit" and step.get("key") in _STATION_KEYS:
        yield ("key",), "only the Station writes that key"
    if step["do"] == "lie":
        yield from _choose(step, "about", lies.CARRIERS)
        yield from _choose(step, "carrier", lies.CARRIERS[step["about"]])
        yield from _choose(step, "forgery", lies.CARRIERS[step["about"]][step["carrier"]].forgeries)


def _choose(
    step: JsonObject, member: str, choices: Collection[str]
) -> Iterator[tuple[tuple[str, ...], str]]:
    if member not in step:
        yield (), f"it needs {member}, one of {', '.join(choices)}"
    elif step[member] not in choices:
        hint = did_you_mean(step[member], choices) or f" Choose from {', '.join(choices)}."
        yield (member,), f'{member} cannot be "{step[member]}".{hint}'


async def play(stage: Stage, steps: list[Step]) -> None:
    """To its end, or until the client is at fault or has failed closed."""
    for step in (*steps, Step("settle")):
        if step.do not in ("backfill", "lie"):
            stage.is_settled = False
        await ACTIONS[step.do].take(stage, step)
        # If a later failure named this step's flaw, shrinking could never drop the step.
        stage.station.lies.newest = None
        stage.case.end_at_breach(stage.client)
        if stage.has_stopped:
            return
