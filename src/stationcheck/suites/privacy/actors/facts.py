"""What the adapter reads from the database, and what can be expected of that."""

from collections.abc import Callable
from dataclasses import dataclass

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence, Exchange, Observation
from stationcheck.jsondata import JsonObject, JsonPath, pointer, show_json
from stationcheck.suites.privacy.actors.places import narrowest
from stationcheck.suites.privacy.actors.residue.canaries import CanarySet


@dataclass(frozen=True)
class Facts:
    values: JsonObject
    subject_id: str
    past: tuple[Exchange, ...]
    """What should have brought them about, or left them alone."""

    def __getitem__(self, name: str) -> list[JsonObject]:
        return list(self.values[name])

    def observation(self, name: str) -> Observation:
        shown = show_json({name: self.values[name]})
        return Observation(f"what inspect says of subject {self.subject_id}", shown)

    def expect(
        self, held: object, expected: str, name: str, *inner: str | int, actual: str = ""
    ) -> Expectation:
        """`inner` leads to the fault within that member."""
        if held:
            return Expectation(True, expected, "")
        actual = actual or f"{name} {show_json(self.values[name])}"
        evidence: tuple[Evidence, ...] = (*self.past, self.observation(name))
        return Expectation(False, expected, actual, evidence, pointer((name, *inner)))

    def has(self, name: str, value: object, when: str) -> Expectation:
        return self.expect(self.values[name] == value, f"{name} {show_json(value)} {when}", name)

    def has_one_event(self, kind: str) -> Expectation:
        event = f"privacy.{kind.lower()}_requested"
        found = [index for index, each in enumerate(self.values["outbox"]) if each == event]
        place = found[-1] if found else "-"
        return self.expect(len(found) == 1, f"one {event} event", "outbox", place)

    def has_tombstone(self) -> Expectation:
        expected = "a tombstone once the DELETE is COMPLETED"
        return self.expect(self["tombstones"], expected, "tombstones", "-", actual="no tombstone")

    def has_distinct_subtasks(self) -> Expectation:
        rows = [(task["subsystem"], task["target"]) for task in self["subtasks"]]
        again = [index for index, row in enumerate(rows) if rows.index(row) < index]
        expected = "one subtask row for each subsystem and target"
        actual = f"a second row of {rows[again[0]][0]} for the same target" if again else ""
        return self.expect(not again, expected, "subtasks", *again[:1], actual=actual)

    def is_free_of(
        self, what: str, is_barred: Callable[[str], bool], name: str, canary_set: CanarySet
    ) -> Expectation:
        """`is_barred` takes a kind of text. The evidence names the column, and not what it has."""

        def kinds_in(value: object) -> list[str]:
            found = canary_set.found_in(show_json(value).encode())
            return sorted(filter(is_barred, {canary.kind for canary in found}))

        expected = f"no {what} in the {name}"
        if not (kinds := kinds_in(self[name])):
            return Expectation(True, expected, "")
        path: JsonPath = (name, *narrowest(self[name], kinds_in))
        actual = f"text of {', '.join(kinds)}"
        seen = Observation(f"where inspect shows it for subject {self.subject_id}", pointer(path))
        return Expectation(False, expected, actual, (*self.past, seen))
