"""What one subscription has been shown of its Realms, with the rules that every bucket keeps."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.jsondata import JsonObject, elements, members, show_json
from stationcheck.suites.station.actors.frames import Frame
from stationcheck.suites.station.actors.monitors import watch_shapes
from stationcheck.suites.station.actors.realms.ledger import Ledger
from stationcheck.suites.station.actors.realms.rows import Row, key_of
from stationcheck.suites.station.actors.realms.streams import Stream


@dataclass(frozen=True)
class Bucket:
    value: JsonObject
    frame: Frame

    def listed(self, member: str, inner: str) -> list[Any]:
        return elements(members(self.value.get(member)).get(inner))


@dataclass(frozen=True)
class Window:
    """One frame's part of a stream's window."""

    value: JsonObject
    rows: list[Row]
    bucket: Bucket

    @property
    def stream(self) -> str:
        return key_of(self.value)

    @property
    def start(self) -> int | None:
        return min((row.position for row in self.rows), default=None)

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


@dataclass
class Buckets:
    ledger: Ledger
    frames: list[Frame] = field(default_factory=list)
    """Every frame that could speak of a Realm."""
    buckets: list[Bucket] = field(default_factory=list)
    windows: list[Window] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    _told: set[str] = field(default_factory=set)

    @property
    def news(self) -> int:
        """Rises with each row, window or roster entry that is no replay."""
        return len(self._told)

    def of(self, stream: Stream) -> list[Window]:
        return [window for window in self.windows if window.stream == stream.key]

    def is_complete(self, stream: Stream) -> bool:
        return any(window.value.get("complete") is True for window in self.of(stream))

    def openings(self, stream: Stream) -> list[Window]:
        """For each head that the stream has had: the part of its window with the oldest row."""
        by_head: dict[str, list[Window]] = {}
        for window in self.of(stream):
            by_head.setdefault(window.head, []).append(window)
        return [
            min(parts, key=lambda part: (part.start is None, part.start or 0))
            for parts in by_head.values()
        ]

    def take(self, frame: Frame) -> None:
        if any(name.startswith(("realm", "notifications")) for name in frame.body):
            self.frames.append(frame)
        for _realm_id, value in members(frame.part("realms")).items():
            bucket = Bucket(members(value), frame)
            rows = self.ledger.enter(frame, elements(bucket.value.get("committed_events")))
            windows = [
                Window(header, [row for row in rows if row.stream == key], bucket)
                for header in map(members, elements(bucket.value.get("streams")))
                for key in (key_of(header),)
            ]
            self._watch(bucket, windows)
            self.buckets.append(bucket)
            self.windows += windows
            self.rows += rows
            self._told.update(f"{row.stream} {row.position}" for row in rows)
            self._told.update(f"{w.stream} {w.value.get('next_position')}" for w in windows)
            self._told.update(map(show_json, bucket.listed("member_roster", "entries")))

    def _watch(self, bucket: Bucket, windows: list[Window]) -> None:
        recorder, frame = self.ledger.recorder, bucket.frame
        headers = [window.value for window in windows]
        for clause, shape, values in (
            ("CS-4-1", "window", headers),
            ("CS-4.1-15", "window_head", headers),
            ("CS-5.2-3", "window_start_basis", [each.basis for each in windows if each.basis]),
            ("CS-8.1-4", "roster_entry", bucket.listed("member_roster", "entries")),
        ):
            watch_shapes(recorder, self.ledger.registry, clause, frame, shape, values)
        self.ledger.results(frame, bucket.listed("current", "entries"))
        for name, value in bucket.value.items():
            if "position" in name or (isinstance(value, bool) and name != "streams_limited"):
                expected = "no position or window boundary for the bucket as a whole"
                recorder.watch(
                    "CS-4-2", frame.expect(False, expected, name, (bucket.value, (name,)))
                )
        recorder.watch("CS-4.1-4", each_stream_once(windows))


def each_stream_once(windows: list[Window]) -> Expectation:
    """In each of their buckets."""
    counts = Counter((id(window.bucket), window.stream) for window in windows)
    return first_broken(
        window.expect(False, "one window for a stream", str(count))
        for window in windows
        if (count := counts[id(window.bucket), window.stream]) > 1
    )
