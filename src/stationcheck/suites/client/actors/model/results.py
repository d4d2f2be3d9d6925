"""Current results and members: the Station's word, and never an older word after a newer."""

from collections import defaultdict

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject, parse_json, show_json
from stationcheck.suites.client.actors.model.hearing import Findings, Hearing
from stationcheck.suites.client.actors.model.timelines import Timelines, has_context, windows_in
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.view import SHOWN, View

Slot = tuple[str, str]
"""A Realm, and a selector."""


def _slot(realm_id: str, result: JsonObject) -> Slot:
    return realm_id, show_json(result["selector"])


def _joined(roster: JsonObject) -> set[str]:
    return {show_json(e["actor_id"]) for e in roster["entries"] if e["membership"] == "join"}


def _shows_result(view: View, result: JsonObject, expected: str, actual: str) -> Expectation:
    shown = view.in_list("current", "value", **result)
    return view.expect(False, expected, actual, shown, result["value"])


def _lists_member(
    view: View, member: JsonObject, expected: str, roster: JsonObject | None = None
) -> Expectation:
    shown, about = view.in_list("members", "actor_id", **member), roster or member["actor_id"]
    return view.expect(False, expected, "the client lists one", shown, about)


class Results:
    def __init__(self, station: ScriptedStation, timelines: Timelines) -> None:
        self._station, self._timelines = station, timelines
        self._shown: dict[Slot, int] = {}
        self._least: dict[Slot, int] = {}
        self._listed = defaultdict[str, set[str]](set)

    def take(self, frame: JsonObject) -> None:
        for realm_id, bucket in frame.get("realms", {}).items():
            if "member_roster" in bucket:
                self._listed[realm_id] |= _joined(bucket["member_roster"])
            entries = bucket.get("current", {}).get("entries", ())
            if any(self._position(realm_id, entry) is None for entry in entries):
                self._timelines.doubt(realm_id)

    def breaches(self, view: View) -> Findings:
        self._shown = {}
        for result in view.state.get("current", ()):
            slot, position = (
                _slot(result["realm_id"], result),
                self._position(result["realm_id"], result),
            )
            if lie := self._station.lies.about(result["value"]):
                expected = f"nothing of {lie.what} as a current result"
                yield lie.clause, _shows_result(view, result, expected, SHOWN)
            elif position is None:
                expected = "only the Station's word as a current result"
                actual = "the client shows one that the Station never gave as current"
                yield "CS-5.1-3", _shows_result(view, result, expected, actual)
            elif position < self._least.get(slot, position):
                expected, actual = "no older result after a newer", "the client went back to one"
                yield "CS-2.3-2", _shows_result(view, result, expected, actual)
            else:
                self._shown[slot] = self._least[slot] = position
        for member in view.state.get("members", ()):
            if lie := self._station.lies.about(member["actor_id"]):
                yield lie.clause, _lists_member(view, member, f"no member from {lie.what}")
            elif show_json(member["actor_id"]) not in self._listed[member["realm_id"]]:
                expected = "no member whom that Realm's roster has not listed"
                yield "CS-5.2-18", _lists_member(view, member, expected)

    def debts(self, view: View, hearing: Hearing) -> Findings:
        if self._timelines.was_interrupted and not hearing.is_final:
            return
        for frame in hearing.frames:
            if all(has_context(*each) for each in windows_in(frame)):
                for realm_id, bucket in frame.get("realms", {}).items():
                    if not self._timelines.is_in_doubt(realm_id):
                        yield from self._lacking(view, realm_id, bucket, hearing.if_lost(frame))
        if hearing.is_final and "members" in view.state:
            yield from self._judge_members(view, hearing)

    def _lacking(self, view: View, realm_id: str, bucket: JsonObject, clause: str) -> Findings:
        for entry in bucket.get("current", {}).get("entries", ()):
            if self._shown.get(_slot(realm_id, entry), -1) < entry["revision"]["stream_position"]:
                is_sidecars = entry["source_stream_ref"]["kind"] == "sidecar"
                expected = "each current result behind the client's cursor"
                shown = view.in_list(
                    "current", "value", realm_id=realm_id, selector=entry["selector"]
                )
                actual = "the client shows an older one, or none"
                missing = view.expect(False, expected, actual, shown, entry)
                yield "CS-5.0-2" if is_sidecars else clause, missing

    def _judge_members(self, view: View, hearing: Hearing) -> Findings:
        due, whole = defaultdict[str, set[str]](set), dict[str, JsonObject]()
        for frame in hearing.frames:
            for realm_id, bucket in frame.get("realms", {}).items():
                if roster := bucket.get("member_roster"):
                    due[realm_id] = _joined(roster) | (
                        due[realm_id] if roster["limited"] else set()
                    )
                    whole |= {} if roster["limited"] else {realm_id: roster}
        for realm_id in (each for each in due if not self._timelines.is_in_doubt(each)):
            own = [each for each in view.state["members"] if each["realm_id"] == realm_id]
            shown = {show_json(each["actor_id"]): each for each in own}
            for actor in sorted(due[realm_id] - shown.keys())[:1]:
                expected = "each whom a roster lists, until a whole one does not"
                missing, about = view.missing_from("members", actor), parse_json(actor.encode())
                yield "CS-8-1", view.expect(False, expected, "the client lacks one", missing, about)
            for actor in sorted(shown.keys() - due[realm_id])[:1] if realm_id in whole else ():
                expected = "no member whom a whole roster has left out"
                yield "CS-5.2-18", _lists_member(view, shown[actor], expected, whole[realm_id])

    def _position(self, realm_id: str, result: JsonObject) -> int | None:
        """Of the newest true result that it may be."""
        true = (
            r for realm in self._station.reads.realms if realm.id == realm_id for r in realm.results
        )
        alike = (
            r for r in true if (r["value"], r["selector"]) == (result["value"], result["selector"])
        )
        return max((each["revision"]["stream_position"] for each in alike), default=None)
