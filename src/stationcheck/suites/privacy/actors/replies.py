"""The service's answers, read through the user's names for their members."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from typing import Any

from stationcheck.engine.http.responses import Response
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import STATUS, Exchange
from stationcheck.jsondata import elements, members
from stationcheck.suites.privacy.actors.options import Names
from stationcheck.suites.privacy.terms import CATEGORIES, COMPLETED, DONE, FAILED, PARTIAL_FAILED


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

    def expect(self, held: object, expected: str, actual: str) -> Expectation:
        return Expectation(bool(held), expected, actual, (self.exchange,))

    def answered(self, code: int, what: str) -> Expectation:
        return Expectation(
            self.code == code, f"{code} for {what}", str(self.code), (self.exchange,), STATUS
        )

    def accepted(self, what: str) -> Expectation:
        return Expectation(self.ok, f"{what} to succeed", str(self.code), (self.exchange,), STATUS)

    def refused(self, what: str, error: str | None = None) -> Expectation:
        """The text does not say which member holds an error's code, so any may."""
        if self.ok:
            return Expectation(
                False, f"a refusal of {what}", str(self.code), (self.exchange,), STATUS
            )
        named = error is None or any(
            error in str(v).upper() for _, v in pairs_in(self.response.json)
        )
        expected = f"{error} for {what}" if error else f"a refusal of {what}"
        return self.expect(named, expected, f"{self.code} without it")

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
