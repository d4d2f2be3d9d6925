"""A client's state as its driver reports it, and what can be expected of it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence, Observation
from stationcheck.jsondata import JsonObject, same_json, show_json
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Row, id_of
from stationcheck.suites.client.actors.scripted_station.feed import Frame, Subscription
from stationcheck.suites.client.actors.scripted_station.intents import Intent
from stationcheck.suites.client.actors.scripted_station.queue import Delivery
from stationcheck.suites.client.actors.scripted_station.registers import Entry

Cited = Evidence | Call | Frame | Subscription | None


def evidence_of(*cited: Cited) -> tuple[Evidence, ...]:
    calls = (each.call if isinstance(each, Frame | Subscription) else each for each in cited)
    return tuple(each.exchange if isinstance(each, Call) else each for each in calls if each)


def expect(held: object, expected: str, actual: str, *cited: Cited) -> Expectation:
    return Expectation(bool(held), expected, actual, evidence_of(*cited))


def all_of(expectations: Iterable[Expectation]) -> Expectation:
    """The first that is broken, or else the last, whose evidence `explain` can show."""
    last = Expectation(True, "", "")
    for last in expectations:
        if not last:
            break
    return last


def positions(rows: Iterable[Row]) -> str:
    return ", ".join(str(row["commit"]["stream_position"]) for row in rows)


@dataclass(frozen=True)
class View:
    state: JsonObject
    cited: tuple[Cited, ...]
    """What led to it."""

    def expect(self, held: object, expected: str, actual: str, shown: object) -> Expectation:
        observed = Observation("the client's state", show_json(shown))
        return expect(held, expected, actual, *self.cited, observed)

    def value(self, key: str) -> JsonObject | None:
        found: JsonObject | None = self.state["account_data"].get(key)
        return found

    def shows(self, *entries: Entry) -> Expectation:
        return all_of(map(self._shows, entries))

    def _shows(self, entry: Entry) -> Expectation:
        found, live = self.value(entry.key), entry.content is not None
        due = {"revision": entry.revision, "value": entry.value} if live else None
        expected = f"{entry.key} " + (f"as of revision {entry.revision}" if live else "deleted")
        actual = f"revision {found['revision']}: {show_json(found['value'])}" if found else "none"
        return self.expect(same_json(found, due), expected, actual, {entry.key: found})

    def hides(self, entry: Entry, what: str) -> Expectation:
        """That the client does not use this value, whatever else it shows for the key."""
        found = self.value(entry.key)
        used = found and any(same_json(found["value"], v) for v in (entry.value, entry.content))
        return self.expect(not used, f"{what} not to be used", "it is shown", {entry.key: found})

    def has_intent(self, intent: Intent, *states: str) -> Expectation:
        """One that is not listed is "gone"."""
        listed = self.state.get("intents", [])
        found = [each["state"] for each in listed if each["draft_id"] == intent.draft_id]
        actual = " and ".join(found) or "gone"
        expected = f"the intent {intent.draft_id} {' or '.join(states)}"
        return self.expect(actual in states, expected, f"it is {actual}", listed)

    def handled(self, kind: str, name: str | None = None) -> int:
        jobs = self.state.get("handled", [])
        return sum(job["kind"] == kind and name in (None, job["id"]) for job in jobs)

    def ran(self, delivery: Delivery, times: int, what: str) -> Expectation:
        found = self.handled(delivery.kind, delivery.id)
        expected, actual = f"{what} to be handled {_times(times)}", f"handled {_times(found)}"
        return self.expect(found == times, expected, actual, self.state.get("handled", []))

    def timeline(self, chain: Chain) -> list[str] | None:
        streams = (s for s in self.state.get("streams", ()) if s["stream_ref"] == chain.ref)
        return next((list(stream["timeline"]) for stream in streams), None)

    def holds(self, chain: Chain, rows: Collection[Row], what: str) -> Expectation:
        """All of them, once each and in their order."""
        timeline, due = self.timeline(chain) or [], list(map(id_of, rows))
        missing = [row for row in rows if id_of(row) not in timeline]
        actual = f"it lacks position {positions(missing)}" if missing else "another order"
        held = [commit_id for commit_id in timeline if commit_id in due] == due
        return self.expect(held, f"{what} in the {chain.ref['kind']}'s timeline", actual, timeline)

    def lacks(self, rows: Collection[Row], what: str) -> Expectation:
        streams = self.state.get("streams", [])
        shown = {commit_id for stream in streams for commit_id in stream["timeline"]}
        kept = [row for row in rows if id_of(row) in shown]
        actual = f"one has position {positions(kept)}"
        return self.expect(not kept, f"{what} in no timeline", actual, streams)

    def current(self, realm_id: str, selector: JsonObject) -> Any:
        for result in self.state.get("current", ()):
            if (result["realm_id"], result["selector"]) == (realm_id, selector):
                return result["value"]
        return None

    def has_current(self, result: JsonObject, what: str) -> Expectation:
        found = self.current(result["source_stream_ref"]["realm_id"], result["selector"])
        expected = f"{what} as the current result, {show_json(result['value'])}"
        held = same_json(found, result["value"])
        return self.expect(held, expected, show_json(found), self.state.get("current", []))

    def lacks_current(self, value: JsonObject, what: str) -> Expectation:
        results = self.state.get("current", [])
        installed = any(same_json(result["value"], value) for result in results)
        return self.expect(not installed, f"{what} in no current result", "one has it", results)

    def has_member(self, actor: JsonObject, who: str, *, joined: bool = True) -> Expectation:
        members = self.state.get("members", [])
        found = any(member["actor_id"] == actor for member in members)
        expected = f"{who} {'among the members' if joined else 'to be no member'}"
        return self.expect(found == joined, expected, "listed" if found else "not listed", members)


def _times(number: int) -> str:
    return {0: "never", 1: "once", 2: "twice"}.get(number, f"{number} times")
