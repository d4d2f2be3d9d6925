"""A client's state as its driver reports it, and what can be expected of it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.jsondata import JsonObject, same_json, show_json
from stationcheck.suites.client.actors.evidence import (
    END,
    Cited,
    Shown,
    call_of,
    difference,
    expect,
    first_to_tell,
)
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Row, id_of, position_of
from stationcheck.suites.client.actors.scripted_station.intents import Intent
from stationcheck.suites.client.actors.scripted_station.queue import Delivery
from stationcheck.suites.client.actors.scripted_station.registers import Entry

SHOWN = "the client shows it"

_HELD = Expectation(True, "", "")
_LISTS = {
    "handled": "the jobs that the client has handled",
    "intents": "the client's intents",
    "current": "the client's current results",
    "members": "the client's members",
}


def positions(rows: Iterable[Row]) -> str:
    return ", ".join(str(row["commit"]["stream_position"]) for row in rows)


@dataclass(frozen=True)
class View:
    state: JsonObject
    cited: tuple[Cited, ...]
    """What led to it."""
    calls: Sequence[Call]
    """All of the case's."""

    def expect(
        self, held: object, expected: str, actual: str, shown: Shown, about: object = None
    ) -> Expectation:
        """`about` is something that our Station has sent. The frame that had it is cited too."""
        cited = self.cited if held or about is None else self._citing(about)
        return expect(held, expected, actual, *cited, shown)

    def _citing(self, part: object) -> Sequence[Cited]:
        own = [call for call in map(call_of, self.cited) if call]
        if not (told := first_to_tell(reversed([*self.calls, *own]), part)):
            return self.cited
        others = (each for each in self.cited if not told.shows_as_much_as(each))
        return sorted((told, *others), key=_time_of)

    def in_value(self, key: str, *path: str | int) -> Shown:
        name, found = "the client's account data", self.value(key)
        return Shown(name, {key: found}, (key, *path)) if found else Shown(name, {}, (key,))

    def in_list(self, member: str, *path: str, **fitting: object) -> Shown:
        """The last item that has these members, or else the end of the list."""
        items = self.state.get(member, [])
        fit = [at for at, item in enumerate(items) if fitting.items() <= item.items()]
        return Shown(_LISTS[member], items, (fit[-1], *path) if fit else (END,))

    def missing_from(self, member: str, due: str) -> Shown:
        return Shown(f"{_LISTS[member]}, without {due}", self.state.get(member, []), (END,))

    def in_timeline(self, ref: JsonObject, commit_id: str | None = None) -> Shown:
        """The row, or else where it is missing."""
        streams = self.state.get("streams", [])
        stream = next((each for each in streams if each["stream_ref"] == ref), None)
        if stream is None:
            refs = [each["stream_ref"] for each in streams]
            return Shown(f"the client's streams, without {show_json(ref)}", refs, (END,))
        name = f"the client's {ref['kind']} stream"
        if commit_id in stream["timeline"]:
            return Shown(name, stream, ("timeline", stream["timeline"].index(commit_id)))
        return Shown(f"{name}, without {commit_id}", stream, ("timeline", END))

    def out_of_order(self, chain: Chain, rows: Iterable[Row]) -> Shown:
        """The first of these that stands twice, or after a later one."""
        timeline, ranks = self.timeline(chain) or [], {id_of(r): n for n, r in enumerate(rows)}
        own = [(at, ranks[each]) for at, each in enumerate(timeline) if each in ranks]
        at = next((at for (_, before), (at, rank) in pairwise(own) if rank <= before), END)
        known = {id_of(row): position_of(row) for row in chain.rows}
        name = f"the positions in the client's {chain.ref['kind']} timeline"
        return Shown(name, [known.get(each, each) for each in timeline], (at,))

    def value(self, key: str) -> JsonObject | None:
        found: JsonObject | None = self.state["account_data"].get(key)
        return found

    def shows(self, *entries: Entry) -> Expectation:
        return first_broken(map(self._shows, entries))

    def _shows(self, entry: Entry) -> Expectation:
        found, live = self.value(entry.key), entry.content is not None
        due = {"revision": entry.revision, "value": entry.value} if live else None
        expected = f"{entry.key} " + (f"as of revision {entry.revision}" if live else "deleted")
        if same_json(found, due):
            return expect(True, expected, "", *self.cited)
        actual = "the client has no value for it"
        if found:
            actual = f"the client shows revision {found['revision']}: {show_json(found['value'])}"
        shown = self.in_value(entry.key, *difference(found, due)[:1])
        return self.expect(False, expected, actual, shown, entry.told)

    def hides(self, entry: Entry, what: str) -> Expectation:
        """That the client does not use this value, whatever else it shows for the key."""
        found = self.value(entry.key)
        if not found or not any(same_json(found["value"], v) for v in (entry.value, entry.content)):
            return _HELD
        shown = self.in_value(entry.key, "value")
        return self.expect(False, f"{what} not to be used", SHOWN, shown, entry.content)

    def has_intent(self, intent: Intent, *states: str) -> Expectation:
        """One that is not listed is "gone"."""
        listed = self.state.get("intents", [])
        found = [each["state"] for each in listed if each["draft_id"] == intent.draft_id]
        if (actual := " and ".join(found) or "gone") in states:
            return _HELD
        expected = f"the intent {intent.draft_id} {' or '.join(states)}"
        shown = self.in_list("intents", "state", draft_id=intent.draft_id)
        return self.expect(False, expected, f"it is {actual}", shown, intent.draft_id)

    def handled(self, kind: str, name: str | None = None) -> int:
        jobs = self.state.get("handled", [])
        return sum(job["kind"] == kind and name in (None, job["id"]) for job in jobs)

    def ran(self, delivery: Delivery, times: int, what: str) -> Expectation:
        if (found := self.handled(delivery.kind, delivery.id)) == times:
            return _HELD
        expected, actual = f"{what} to be {_handled(times)}", f"it was {_handled(found)}"
        shown = self.missing_from("handled", f"a run for {delivery.id}")
        if found > times:
            shown = self.in_list("handled", kind=delivery.kind, id=delivery.id)
        return self.expect(False, expected, actual, shown, delivery.id)

    def timeline(self, chain: Chain) -> list[str] | None:
        streams = (s for s in self.state.get("streams", ()) if s["stream_ref"] == chain.ref)
        return next((list(stream["timeline"]) for stream in streams), None)

    def holds(self, chain: Chain, rows: Collection[Row], what: str) -> Expectation:
        """All of them, once each and in their order."""
        timeline, due = self.timeline(chain) or [], list(map(id_of, rows))
        if [commit_id for commit_id in timeline if commit_id in due] == due:
            return _HELD
        expected = f"{what} in the {chain.ref['kind']}'s timeline"
        if missing := [row for row in rows if id_of(row) not in timeline]:
            shown = self.in_timeline(chain.ref, id_of(missing[0]))
            actual = f"it lacks position {positions(missing)}"
            return self.expect(False, expected, actual, shown, missing[0])
        actual = "it has them in another order, or twice"
        return self.expect(False, expected, actual, self.out_of_order(chain, rows))

    def lacks(self, rows: Collection[Row], what: str) -> Expectation:
        streams = self.state.get("streams", [])
        refs = {each: stream["stream_ref"] for stream in streams for each in stream["timeline"]}
        if not (kept := [row for row in rows if id_of(row) in refs]):
            return _HELD
        actual = f"the client shows position {positions(kept)}"
        shown = self.in_timeline(refs[id_of(kept[0])], id_of(kept[0]))
        return self.expect(False, f"{what} in no timeline", actual, shown, kept[0])

    def current(self, realm_id: str, selector: JsonObject) -> Any:
        for result in self.state.get("current", ()):
            if (result["realm_id"], result["selector"]) == (realm_id, selector):
                return result["value"]
        return None

    def has_current(self, result: JsonObject, what: str) -> Expectation:
        realm_id, selector = result["source_stream_ref"]["realm_id"], result["selector"]
        if same_json(found := self.current(realm_id, selector), result["value"]):
            return _HELD
        expected = f"{what} as the current result, {show_json(result['value'])}"
        actual = "the client has no such result" if found is None else show_json(found)
        shown = self.in_list("current", "value", realm_id=realm_id, selector=selector)
        return self.expect(False, expected, actual, shown, result)

    def lacks_current(self, value: JsonObject, what: str) -> Expectation:
        if not any(same_json(result["value"], value) for result in self.state.get("current", [])):
            return _HELD
        shown = self.in_list("current", "value", value=value)
        return self.expect(False, f"{what} in no current result", SHOWN, shown, value)

    def has_member(self, actor: JsonObject, who: str, *, joined: bool = True) -> Expectation:
        if any(member["actor_id"] == actor for member in self.state.get("members", [])) == joined:
            return _HELD
        if joined:
            shown = self.missing_from("members", show_json(actor))
            actual = "the client does not list them"
            return self.expect(False, f"{who} among the members", actual, shown, actor)
        shown = self.in_list("members", "actor_id", actor_id=actor)
        return self.expect(False, f"{who} to be no member", "the client lists them", shown, actor)


def _time_of(cited: Cited) -> float:
    return call.started if (call := call_of(cited)) else 0


def _handled(times: int) -> str:
    words = {0: "left unhandled", 1: "handled once", 2: "handled twice"}
    return words.get(times, f"handled {times} times")
