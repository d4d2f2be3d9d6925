"""The service's answers, read through the user's names for their members."""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from stationcheck.engine.http.responses import Response
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import STATUS, Exchange
from stationcheck.jsondata import elements, members, show_json
from stationcheck.suites.privacy.actors.options import Names
from stationcheck.suites.privacy.actors.places import Places
from stationcheck.suites.privacy.terms import (
    CATEGORIES,
    COMPLETED,
    DONE,
    FAILED,
    PARTIAL_FAILED,
    SUBSYSTEMS,
)


def pairs_in(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value at any depth, with the name of its member."""
    if isinstance(value, dict):
        for inner, member in value.items():
            yield from pairs_in(member, inner)
    elif isinstance(value, list):
        for item in value:
            yield from pairs_in(item, name)
    else:
        yield name, value


def _but_zeros(counts: Mapping[str, int]) -> dict[str, int]:
    return {category: count for category, count in counts.items() if count}


@dataclass(frozen=True)
class Reply:
    response: Response
    names: Names

    @property
    def exchange(self) -> Exchange:
        return self.response.exchange

    @property
    def code(self) -> int:
        return self.exchange.status

    @property
    def ok(self) -> bool:
        return self.code < 300

    @property
    def places(self) -> Places:
        return Places(self.response.json, self.names)

    def expect(
        self, held: object, expected: str, actual: str, at: str | Callable[[Places], str]
    ) -> Expectation:
        """`at` is where the answer is wrong. A function is called only if it is."""
        if held:
            return Expectation(True, expected, actual, (self.exchange,))
        place = at if isinstance(at, str) else at(self.places)
        whole = self.response.json if place.startswith("/") else None
        return Expectation(False, expected, actual, (self.exchange,), place, whole=whole)

    def answered(self, code: int, what: str) -> Expectation:
        return self.expect(self.code == code, f"{code} for {what}", str(self.code), STATUS)

    def accepted(self, what: str) -> Expectation:
        return self.expect(self.ok, f"{what} to succeed", str(self.code), STATUS)

    def refused(self, what: str, error: str | None = None, flaw: str | None = None) -> Expectation:
        """`flaw` is the member of the request, or the header, for which a refusal is due.

        The text does not say which member holds an error's code, so any may.
        """
        expected = f"a refusal of {what}"
        if self.ok:
            place = self.places.of_flaw(flaw) if flaw else STATUS
            return self.expect(False, expected, str(self.code), place)
        if error is None:
            return self.expect(True, expected, str(self.code), STATUS)
        named = any(error in str(v).upper() for _, v in pairs_in(self.response.json))
        actual = f"{self.code} without that code"
        return self.expect(named, f"{expected}, with {error}", actual, Places.of_error_code)

    def expect_id(self, held: object, expected: str, actual: str) -> Expectation:
        return self.expect(held, expected, actual, lambda at: at.of("id"))

    def expect_status(self, held: object, expected: str, actual: str = "") -> Expectation:
        """Of the request, not of HTTP."""
        return self.expect(held, expected, actual or self.status, lambda at: at.of("status"))

    def ended_as(self, status: str, what: str) -> Expectation:
        return self.expect_status(self.status == status, f"{what} to end {status}")

    def expect_subtask(self, held: object, subsystem: str, expected: str) -> Expectation:
        indexes = {name: index for index, (name, _) in enumerate(self.subtasks)}
        state = self.subtask(subsystem)
        return self.expect(held, expected, state, lambda at: at.of_subtask(indexes.get(subsystem)))

    def has_subtasks_in(self, states: Container[str], expected: str) -> Expectation:
        """It has one at least, and no other."""
        found = self.subtasks
        wrong = {n: f"{name} {s}" for n, (name, s) in enumerate(found) if s not in states}
        actual, first = ", ".join(wrong.values()) or "no subtask", next(iter(wrong), None)
        return self.expect(found and not wrong, expected, actual, lambda at: at.of_subtask(first))

    def has_none_unfinished(self) -> Expectation:
        expected = "each subtask of a COMPLETED request to be done"
        if self.unfinished:
            return self.has_subtasks_in(DONE, expected)
        return self.expect(True, expected, "", "")

    def has_the_six_subtasks(self) -> Expectation:
        names = [name for name, _ in self.subtasks]
        extra = (n for n, name in enumerate(names) if name not in SUBSYSTEMS or name in names[:n])
        return self.expect(
            sorted(names) == sorted(SUBSYSTEMS),
            f"the subtasks {', '.join(sorted(SUBSYSTEMS))}, once each",
            ", ".join(sorted(names)) or "no subtask",
            lambda at: at.of_subtask(next(extra, None), "subsystem"),
        )

    def expect_counts(
        self, held: object, found: Mapping[str, int], due: Mapping[str, int], whence: str
    ) -> Expectation:
        if held:
            return self.expect(True, "", "", "")
        ours, theirs = (
            show_json({name: count for name, count in one.items() if other.get(name) != count})
            for one, other in ((due, found), (found, due))
        )
        expected = f"the counts {whence}, with {ours}"
        return self.expect(False, expected, theirs, self.places.of_count(found, due))

    def has_categories(self, due: Collection[str]) -> Expectation:
        odd = sorted(self.counts.keys() ^ {*due})
        return self.expect(
            not odd,
            f"exactly the categories {', '.join(sorted(due))}",
            ", ".join(sorted(self.counts)) or "no category",
            lambda at: at.of_category(odd[0]),
        )

    def sums_up(self, request_id: str, detail: "Reply") -> Expectation:
        """Whether this list's counts of a request, if it has any, are those of its detail."""
        summary = self.summary(request_id)
        if summary is None:
            return self.expect(True, "", "", "")
        due = detail.counts
        same = self.expect(
            Counter(summary) == Counter(due),  # 0 may be left out
            f"the list to have the detail's counts, {show_json(due)}",
            show_json(summary),
            lambda at: at.of_count(_but_zeros(summary), _but_zeros(due), request_id),
        )
        return same.after(detail.exchange)

    def lists_none_of(self, ids: Collection[str], expected: str, actual: str) -> Expectation:
        return self.expect(not ids, expected, actual, lambda at: at.of_item(min(ids)))

    @property
    def _root(self) -> Any:
        return self.names.find(self.response.json, "envelope")

    def _need(self, within: Any, name: str, kind: type | tuple[type, ...]) -> Any:
        """A member that is not where we look may be elsewhere, so that is no fault."""
        found = self.names.find(within, name)
        if not isinstance(found, kind) or isinstance(found, bool):
            where = f'{self.exchange.request} has no usable "{self.names.paths[name]}"'
            flags = f"--member {name}=PATH"
            if within is self.response.json:
                flags += " or envelope=PATH"
            raise Blocked(f"{where}; say where it is with {flags}", self.exchange)
        return found

    @property
    def id(self) -> str:
        return str(self._need(self._root, "id", (str, int)))

    @property
    def status(self) -> str:
        return str(self._need(self._root, "status", str)).upper()

    @property
    def has_ended(self) -> bool:
        return self.status in (COMPLETED, PARTIAL_FAILED, FAILED)

    @property
    def subtasks(self) -> list[tuple[str, str]]:
        """Each one's subsystem and status."""
        return [
            (self._need(task, "subsystem", str), self._need(task, "subtask_status", str).upper())
            for task in self._need(self._root, "subtasks", list)
        ]

    def subtask(self, subsystem: str) -> str:
        return dict(self.subtasks).get(subsystem, "absent")

    @property
    def unfinished(self) -> str:
        return ", ".join(f"{name} {state}" for name, state in self.subtasks if state not in DONE)

    @property
    def counts(self) -> dict[str, int]:
        return self._counts(self._root, "counts")

    def _counts(self, within: Any, name: str, only: Container[str] | None = None) -> dict[str, int]:
        """From an object by category, or from a list of entries."""
        found = self._need(within, name, (dict, list))
        entries = [*members(found).items()]
        entries += [(self._need(entry, "category", str), entry) for entry in elements(found)]
        entries = [(n, entry) for n, entry in entries if only is None or n in only]
        return {n: e if type(e) is int else self._need(e, "count", int) for n, e in entries}

    @property
    def _items(self) -> dict[str, Any]:
        items = (
            self._root if isinstance(self._root, list) else self._need(self._root, "items", list)
        )
        return {str(self._need(item, "id", (str, int))): item for item in items}

    @property
    def listed(self) -> set[str]:
        return set(self._items)

    def summary(self, request_id: str) -> dict[str, int] | None:
        """Its counts by category, or None if it gives only totals."""
        item = self._items[request_id]
        found = self._need(item, "summary", (dict, list, int, str))
        counts = self._counts(item, "summary", CATEGORIES) if isinstance(found, dict | list) else {}
        return counts if counts or not found else None
