"""Pending intents. A state names no Agent, so those that share a draft's id are counted."""

from collections import Counter
from itertools import filterfalse

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.suites.client.actors.model.hearing import Findings, Hearing
from stationcheck.suites.client.actors.scripted_station.intents import (
    MEMBER,
    IntentKey,
    key_of,
    state_of,
)
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.view import View


def _available(view: View) -> Counter[str]:
    listed = view.state.get("intents", ())
    return Counter(each["draft_id"] for each in listed if each["state"] == "available")


def _offers(view: View, draft_id: str, expected: str) -> Expectation:
    shown = view.in_list("intents", "state", draft_id=draft_id, state="available")
    return view.expect(False, expected, "the client shows one as available", shown, draft_id)


class Drafts:
    def __init__(self, station: ScriptedStation) -> None:
        self._station = station
        self._ended: dict[IntentKey, str] = {}
        """Those whose end lies behind a cursor, each with the clause that says so."""

    def breaches(self, view: View) -> Findings:
        for draft_id, count in _available(view).items():
            keys = [key for key in self._station.intents.items if key[1] == draft_id]
            ended = [self._ended[key] for key in keys if key in self._ended]
            if lie := self._station.lies.drafts.get(draft_id):
                yield lie.clause, _offers(view, draft_id, f"no intent from {lie.what}")
            elif count > len(keys) - len(ended):
                expected = "no intent available that has ended"
                yield min(ended, default="CS-3.3-8"), _offers(view, draft_id, expected)

    def debts(self, view: View, hearing: Hearing) -> Findings:
        truth = {key: state_of(item) for key, item in self._station.intents.items.items()}
        heard: dict[IntentKey, str] = {}
        for frame in filterfalse(hearing.is_abandoned, hearing.frames):
            for item in frame.get(MEMBER, {}).get("items", ()):
                heard[key_of(item)] = "CS-3.3-8" if "baseline" in frame else hearing.if_lost(frame)
                if state_of(item) != "available":
                    self._ended[key_of(item)] = "CS-3.3-15"
        for key in truth.keys() - heard.keys():
            if key in hearing.place.track.removed:
                self._ended.setdefault(key, "CS-3.3-8")
        yield from self.breaches(view)
        due = [key for key in heard if truth.get(key) == "available"]
        lacking = Counter(draft_id for _, draft_id in due) - _available(view)
        for key in (each for each in due if each[1] in lacking and "intents" in view.state):
            expected = "each available intent behind the client's cursor, of each Agent"
            shown = view.missing_from("intents", f"an available {key[1]}")
            yield heard[key], view.expect(False, expected, "the client lacks one", shown, key[1])
