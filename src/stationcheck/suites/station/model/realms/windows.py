"""A frame's Realm buckets and their windows, read without trusting their shape."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.station.model.realms.rows import Row, key_of, rows_in
from stationcheck.suites.station.model.replies import Reply, is_revision


@dataclass(frozen=True)
class Bucket:
    realm_id: str
    value: JsonObject
    frame: Reply

    @cached_property
    def rows(self) -> list[Row]:
        return rows_in(self.frame, elements(self.value.get("committed_events")))

    @cached_property
    def windows(self) -> list["Window"]:
        return [
            Window(header, [row for row in self.rows if row.stream == key], self)
            for header in map(members, elements(self.value.get("streams")))
            for key in (key_of(header),)
        ]

    @property
    def is_unavailable(self) -> bool:
        return "unavailable" in self.value

    def listed(self, member: str, inner: str) -> list[Any]:
        return elements(members(self.value.get(member)).get(inner))


@dataclass(frozen=True)
class Window:
    """One frame's part of a stream's window."""

    value: JsonObject
    rows: list[Row]
    bucket: Bucket

    @cached_property
    def stream(self) -> str:
        return key_of(self.value)

    @property
    def start(self) -> int | None:
        return min((row.position for row in self.rows), default=None)

    @property
    def begins(self) -> int:
        """With no rows, above its head."""
        end = self.value.get("next_position")
        return self.start if self.start is not None else end if is_revision(end) else 0

    @property
    def is_empty_by_wish(self) -> bool:
        return self.value.get("window_limit") == 0

    @property
    def basis(self) -> JsonObject:
        return members(self.value.get("window_start_basis"))

    @property
    def head(self) -> str:
        return str(self.value.get("head_commit_ref"))

    @property
    def is_limited(self) -> bool:
        return self.value.get("limited") is True

    @property
    def is_preview(self) -> bool:
        return self.value.get("preview_only") is True

    def expect(self, held: bool, expected: str, actual: str, *at: str) -> Expectation:
        return self.bucket.frame.expect(held, expected, actual, (self.value, at))
