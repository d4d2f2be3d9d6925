"""What the scripted Station has made up. Whatever else it says of itself is true."""

from dataclasses import dataclass, field
from typing import Any

from stationcheck.jsondata import JsonObject, JsonPath, json_bytes, same_json, show_json
from stationcheck.suites.client.actors.scripted_station.calls import Call


@dataclass(frozen=True)
class Flaw:
    what: str
    at: str = ""
    """The way from the forged object to what is wrong in it, with a slash between its steps."""


@dataclass
class Planted:
    """It is only for the report: no verdict rests on it."""

    flaw: Flaw
    path: JsonPath
    since: int
    """The number of requests that had been answered before."""
    parts: list[object] = field(default_factory=list)
    """The objects that have the flaw."""
    leads: list[object] = field(default_factory=list)
    """Those that rest on them. They are cited to a client that has not fetched the former."""


@dataclass(eq=False)
class Lie:
    clause: str
    """The one that a client breaks by believing it."""
    flaw: Flaw
    traces: list[bytes] = field(default_factory=list)

    @property
    def what(self) -> str:
        return self.flaw.what

    def shows_as(self, *told: object) -> None:
        self.traces += map(json_bytes, told)

    def is_in(self, call: Call) -> bool:
        return any(trace in call.answer for trace in self.traces)


@dataclass
class Lies:
    """Each is filed under that by which a client's state would show it."""

    rows: dict[str, Lie] = field(default_factory=dict)
    """By Commit id. A true row may have the same."""
    snapshots: set[str] = field(default_factory=set)
    drafts: dict[str, Lie] = field(default_factory=dict)
    notifications: dict[str, Lie] = field(default_factory=dict)
    realms: set[str] = field(default_factory=set)
    """Those that a client has reason to stop following."""
    values: dict[str, list[tuple[Any, Lie]]] = field(default_factory=dict)
    _others: dict[str, Lie] = field(default_factory=dict)
    newest: Planted | None = None
    """Until the client has got over it, every failure names it."""

    def __bool__(self) -> bool:
        return any((self.rows, self.snapshots, self.drafts, self.realms, self.values, self._others))

    def add_value(self, key: str, value: Any, lie: Lie) -> None:
        self.values.setdefault(key, []).append((value, lie))

    def about_value(self, key: str, value: Any) -> Lie | None:
        return next((lie for own, lie in self.values.get(key, ()) if same_json(own, value)), None)

    def add(self, told: JsonObject, lie: Lie) -> None:
        """A delivery, a member, or the value of a current result."""
        self._others[show_json(told)] = lie

    def about(self, told: object) -> Lie | None:
        return self._others.get(show_json(told)) if self._others else None
