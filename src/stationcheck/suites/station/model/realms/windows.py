"""A frame's Realm buckets and their windows, read without trusting their shape."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject, elements, members, pointer
from stationcheck.suites.station.model.realms.rows import Row, key_of, rows_in, stated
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

    def expect(self, held: bool, expected: str, actual: str, *at: str) -> Expectation:
        return self.frame.expect(
            held, expected, actual, (self.frame.body, ("realms", self.realm_id, *at))
        )


def end_of_list(realm_id: str, *path: str) -> str:
    """Where a frame would have one more item in a list of that Realm's bucket."""
    return pointer(("realms", realm_id, *path, "-"))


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

    def expect_member(self, held: bool, expected: str, name: str) -> Expectation:
        return self.expect(held, expected, f"a window with {stated(self.value, name)}", name)

    def expect_start(self, held: bool, expected: str) -> Expectation:
        """A failure says and marks what the window offers for the state at its start."""
        if self.basis:
            return self.expect(held, expected, "a window with a basis", "window_start_basis")
        actual = f"a window with no basis, and {stated(self.value, 'preview_only')}"
        return self.expect(held, expected, actual, "preview_only")

    def is_anchored_or_preview(self, why: str = "") -> Expectation:
        """Whether the basis holds is judged where it is fetched."""
        anchored = self.start is not None and self.basis.get("anchor_position") == self.start - 1
        held = self.is_preview or anchored
        expected = f"preview_only true, or a basis anchored just below the window's first row{why}"
        if held or not self.basis:
            return self.expect_start(held, expected)
        at = ("window_start_basis", "anchor_position")
        return self.expect(False, expected, "a basis anchored elsewhere", *at)
