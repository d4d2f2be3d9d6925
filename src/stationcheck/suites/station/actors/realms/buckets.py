"""What one subscription has been shown of its Realms, with the rules that every bucket keeps."""

from collections import Counter
from dataclasses import dataclass, field

from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.jsondata import elements, members, show_json
from stationcheck.suites.station.actors.monitors import watch_shapes
from stationcheck.suites.station.actors.realms.ledger import Ledger
from stationcheck.suites.station.actors.realms.streams import Stream
from stationcheck.suites.station.model.frames import Frame
from stationcheck.suites.station.model.realms.rows import Row
from stationcheck.suites.station.model.realms.windows import Bucket, Window


@dataclass
class Buckets:
    ledger: Ledger
    frames: list[Frame] = field(default_factory=list)
    """Every frame that could speak of a Realm."""
    buckets: list[Bucket] = field(default_factory=list)
    windows: list[Window] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    last_delta: Frame | None = None
    _told: set[str] = field(default_factory=set)

    @property
    def news(self) -> int:
        """Rises with each row, window, roster entry or unavailable Realm that is no replay."""
        return len(self._told)

    @property
    def unavailable(self) -> list[Bucket]:
        return [bucket for bucket in self.buckets if bucket.is_unavailable]

    def declined(self, code: str) -> Bucket | None:
        """The last bucket, if it is unavailable with that error code."""
        last = self.buckets[-1] if self.buckets else None
        said = members(last.value.get("unavailable")) if last else {}
        return last if said.get("error_code") == code else None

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
        if frame.kind == "delta":
            self.last_delta = frame
        if any(name.startswith(("realm", "notifications")) for name in frame.body):
            self.frames.append(frame)
        for bucket in frame.buckets:
            rows, windows = watch_bucket(self.ledger, bucket), bucket.windows
            self.buckets.append(bucket)
            self.windows += windows
            self.rows += rows
            self._told.update(f"{row.stream} {row.position}" for row in rows)
            self._told.update(f"{w.stream} {w.value.get('next_position')}" for w in windows)
            if bucket.is_unavailable:
                self._told.add(f"{bucket.realm_id} unavailable")
            self._told.update(map(show_json, bucket.listed("member_roster", "entries")))


def watch_bucket(ledger: Ledger, bucket: Bucket) -> list[Row]:
    recorder, frame, windows = ledger.recorder, bucket.frame, bucket.windows
    rows = ledger.enter(frame, elements(bucket.value.get("committed_events")))
    headers = [window.value for window in windows]
    for clause, shape, values in (
        ("CS-4-1", "window", headers),
        ("CS-4.1-15", "window_head", headers),
        ("CS-5.2-3", "window_start_basis", [each.basis for each in windows if each.basis]),
        ("CS-8.1-4", "roster_entry", bucket.listed("member_roster", "entries")),
    ):
        watch_shapes(recorder, ledger.registry, clause, frame, shape, values)
    ledger.results(frame, bucket.listed("current", "entries"))
    for name, value in bucket.value.items():
        if "position" in name or (isinstance(value, bool) and name != "streams_limited"):
            expected = "no position or window boundary for the bucket as a whole"
            recorder.watch("CS-4-2", bucket.expect(False, expected, f"a bucket with {name}", name))
    recorder.watch("CS-4.1-4", each_stream_once(windows))
    recorder.saw("CS-4-2", bool(windows))
    return rows


def each_stream_once(windows: list[Window]) -> Expectation:
    """In each of their buckets."""
    counts = Counter((id(window.bucket), window.stream) for window in windows)
    return first_broken(
        window.expect(
            False, "one window for a stream in a bucket", f"{count} windows", "stream_ref"
        )
        for window in windows
        if (count := counts[id(window.bucket), window.stream]) > 1
    )
