"""What a failure cites: the one frame that matters, cut around the value that matters."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.abridging import around
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence, Exchange, Observation
from stationcheck.jsondata import (
    JsonPath,
    innermost,
    json_bytes,
    parse_json,
    pointer,
    same_json,
    show_json,
)
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.feed import Frame, Subscription
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

END = "-"
"""In a path, the place of an item that a list lacks."""


@dataclass(frozen=True)
class Shown:
    """Something that the client has reported or done, and the place at which it is wrong."""

    name: str
    value: Any
    path: JsonPath = ()


@dataclass(frozen=True)
class Told:
    """A place in an answer of ours, or in one frame of it."""

    call: Call
    answer: Any
    path: JsonPath = ()

    @property
    def exchange(self) -> Exchange:
        return replace(self.call.exchange, response_body=around(self.answer, pointer(self.path)))

    def shows_as_much_as(self, other: "Cited") -> bool:
        """Another frame of the same answer may be the one that misled the client."""
        is_apart = isinstance(other, Frame) and not same_json(other.line, self.answer)
        return call_of(other) is self.call and not is_apart


Cited = Evidence | Shown | Told | Call | Frame | Subscription | None


def expect(
    held: object, expected: str, actual: str, *cited: Cited, at: str | None = None
) -> Expectation:
    """`at` is the offending place in the last that is cited. A `Shown` has its own."""
    if held:
        return Expectation(True, expected, actual, evidence_of(*map(call_of, cited)))
    if cited and isinstance(cited[-1], Shown):
        at = pointer(cited[-1].path)
    return Expectation(False, expected, actual, evidence_of(*cited), at)


def evidence_of(*cited: Cited) -> tuple[Evidence, ...]:
    return tuple(filter(None, map(_as_evidence, cited)))


def _as_evidence(cited: Cited) -> Evidence | None:
    match cited:
        case Shown():
            return Observation(cited.name, show_json(cited.value))
        case Frame():
            return Told(cited.call, cited.line).exchange if cited.call else None
        case Subscription():
            return _as_evidence(cited.call)
        case Call():
            news = [frame for frame in cited.told if frame.get("kind") == "delta"]
            is_one_frame = len(news) == 1 and not cited.disrupted
            return (Told(cited, news[0]) if is_one_frame else cited).exchange
        case Told():
            return cited.exchange
    return cited


def call_of(cited: Cited) -> Call | None:
    if isinstance(cited, Told | Frame | Subscription):
        return cited.call
    return cited if isinstance(cited, Call) else None


def first_to_tell(calls: Iterable[Call], part: object) -> Told | None:
    """Where the first of these that has such a value in its answer has it last."""
    text = json_bytes(part)
    for call in (each for each in calls if text in each.answer):
        for answer in reversed(call.told or _refusal_of(call)):
            if text in json_bytes(answer):
                return Told(call, answer, innermost(answer, lambda v: text in json_bytes(v)))
    return None


def _refusal_of(call: Call) -> list[Any]:
    with suppress(ValueError):
        return [parse_json(call.answer)]
    return []


def difference(found: Any, due: Any) -> JsonPath:
    """The first member that is extra, missing or different."""
    if isinstance(found, dict) and isinstance(due, dict):
        for name in sorted(found.keys() | due.keys()):
            if name not in found or name not in due:
                return (name,)
            if not same_json(found[name], due[name]):
                return (name, *difference(found[name], due[name]))
    return ()


def requests_after(station: ScriptedStation, call: Call | None) -> Shown:
    """For a request that is not among them."""
    later = station.calls(lambda _: True, since=call)
    asked = dict.fromkeys(f"{each.method} {each.path}" for each in later)
    return Shown("all that the client has requested since", [*asked], (END,))


def naming_the_lie(station: ScriptedStation, expectation: Expectation) -> Expectation:
    """A failure that follows a flaw of ours names it, and cites the answer that had it."""
    planted = station.lies.newest
    if expectation or not planted:
        return expectation
    calls = station.server.calls[planted.since :]
    flawed = _first_of(calls, planted.parts)
    if not (told := flawed or _first_of(calls, planted.leads)):
        return expectation
    cited: tuple[Cited, ...] = (told,)
    if flawed:
        cited = _with_its_value(replace(told, path=(*told.path, *planted.path)))
    *earlier, last = expectation.evidence or (None,)
    others: list[Cited] = [
        each
        for each in earlier
        if not (isinstance(each, Exchange) and each.request_headers is told.call.headers)
    ]
    if not any(isinstance(each, Exchange) for each in (*others, last)):
        # Its cursor shows whether the client went on. Without it, the engine would guess another.
        others += station.calls(Op.SUBSCRIBE, since=told.call)[:1]
    what, expected = planted.flaw.what, expectation.expected
    return replace(
        expectation,
        expected=expected if what in expected else f"{expected}, after our Station offered {what}",
        evidence=evidence_of(*cited, *others, last),
    )


def _first_of(calls: Sequence[Call], parts: Iterable[object]) -> Told | None:
    return next(filter(None, (first_to_tell(calls, part) for part in parts)), None)


def _with_its_value(told: Told) -> tuple[Told, Observation]:
    """By itself too, as an outline of the answer would leave it out."""
    name, value = f"what our Station planted at {pointer(told.path)}", told.answer
    try:
        for step in told.path:
            value = value[step]
    except (LookupError, TypeError):
        return told, Observation(name, "(it is left out)")
    return told, Observation(name, around(value, ""))
