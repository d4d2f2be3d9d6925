"""A client's request, and what the scripted Station answers."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from stationcheck.arkret.other_chapters import Route
from stationcheck.arkret.registry import Op
from stationcheck.engine.http.responses import excerpt
from stationcheck.engine.verdicts.records import IN_REQUEST, TARGET, Exchange, Headers
from stationcheck.jsondata import JsonObject, members, pointer
from stationcheck.spec.violations import Violation


class Refusal(Exception):
    def __init__(self, code: str, **members: Any) -> None:
        super().__init__(code)
        self.code, self.members = code, members


class HangUp(Exception):
    """The connection breaks before any answer."""


@dataclass(frozen=True)
class Stream:
    """An answer in NDJSON."""

    frames: list[JsonObject]
    cut: bool = False
    """The connection breaks halfway through the last frame."""


Answer = JsonObject | Stream


def content_of(payload: JsonObject) -> Any:
    return payload.get("encrypted_payload", payload.get("body"))


@dataclass(eq=False)
class Call:
    method: str
    url: str
    headers: Headers
    data: bytes
    op: Op | None = None
    """None for a path that is no operation's."""
    key: str = ""
    query: Mapping[str, str] = field(default_factory=dict)
    body: Any = None
    violations: tuple[Violation, ...] = ()
    status: int = 0
    answer: bytes = b""
    told: list[JsonObject] = field(default_factory=list)
    """The answer, or those of its frames that went out whole."""
    disrupted: bool = False
    """It met an outage or a dead cursor: no lie, but a reason to back off."""
    started: float = field(default_factory=time.time)
    seconds: float = 0

    @property
    def exchange(self) -> Exchange:
        asked, answered = excerpt(self.data), excerpt(self.answer)
        return Exchange(
            self.method, self.url, self.headers, asked, self.status, (), answered, TARGET
        )

    @property
    def path(self) -> str:
        return "/" + unquote(self.url.partition("?")[0].split("/", 3)[-1])

    def id_in(self, route: Route) -> str | None:
        """None if it is another route's, and empty if the route has no id."""
        found = re.fullmatch(route.path.format("([^/]+)"), self.path)
        return "".join(found.groups()) if found and self.method == route.method else None

    @property
    def accepted(self) -> bool:
        return 200 <= self.status < 300

    @property
    def event(self) -> JsonObject:
        """The one that its body carries, if any."""
        return members(members(members(self.body).get("set_event", self.body)).get("event"))

    @property
    def payload(self) -> JsonObject:
        """Of a replace or a delete."""
        return dict(self.event["payload"])

    @property
    def content(self) -> Any:
        return content_of(self.payload)

    def in_event(self, *path: str | int) -> str:
        """A place to mark."""
        wrapper = ("set_event",) if "set_event" in members(self.body) else ()
        return IN_REQUEST + pointer((*wrapper, "event", *path))

    def in_content(self, *path: str | int) -> str:
        """Likewise. A delete has none."""
        names = ("encrypted_payload", "body", "tombstone")
        name = next(filter(members(self.event.get("payload")).__contains__, names), names[0])
        return self.in_event("payload", name, *path)

    def header(self, name: str) -> str:
        return next((value for own, value in self.headers if own.lower() == name.lower()), "")


def give_cause_to_back_off(calls: list[Call]) -> bool:
    """A disruption of the stream is over once a later subscription has been served."""
    last = [call for call in calls if call.op is Op.SUBSCRIBE][-1:]
    return any(call.disrupted for call in calls if call.op is not Op.SUBSCRIBE or call in last)
