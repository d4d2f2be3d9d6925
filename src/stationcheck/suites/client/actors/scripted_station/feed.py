"""The account stream: frames on tracks, and cursors that remember which frames led to them."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from stationcheck.arkret.protocol.cursor_form import (
    LONGEST_TTL_MS,
    cursor_of,
    new_handle,
    stream_claims,
)
from stationcheck.arkret.protocol.encoding import now_ms
from stationcheck.arkret.registry import Channel
from stationcheck.jsondata import JsonObject, elements, members, parse_json
from stationcheck.suites.client.actors.scripted_station import narration
from stationcheck.suites.client.actors.scripted_station.calls import Call, Refusal, Stream

RESYNC = "resync_required"

_ROUND_FRAMES = 15


def new_cursor() -> str:
    now = now_ms()
    return cursor_of(stream_claims(new_handle(), now, now + LONGEST_TTL_MS))


@dataclass(eq=False)
class Frame:
    data: JsonObject
    times: float = math.inf
    """How often it is sent at most, each time at the end of a round.

    A lie comes twice and then no more, so that a client's retry cannot hide what it kept.
    """
    must_fail: str | None = None
    """What is in it for which all of it must be refused."""
    cut: bool = False
    """Its first sending breaks off halfway."""
    call: Call | None = None
    """The subscription that first carried it whole."""
    line: JsonObject | None = None
    """As that subscription had it."""
    sendings: int = 0


@dataclass(eq=False)
class Track:
    """What follows one subscription without `after`: a baseline, and the deltas since."""

    frames: list[Frame] = field(default_factory=list)
    snapshot_cursor: str = field(default_factory=new_cursor)
    completed: set[Channel] = field(default_factory=set)
    refusal: str | None = None
    """What its cursors now meet: an error code, or RESYNC."""
    deleted: frozenset[str] = frozenset()
    """The keys that had no value when its baseline was cut."""
    removed: frozenset[tuple[str, str]] = frozenset()
    """The intents that had been removed by then."""
    is_scripted: bool = False
    """The case writes its baseline page by page."""

    def page(
        self, data: JsonObject, channels: Iterable[Channel], completes: Iterable[Channel] = ()
    ) -> Frame:
        done = [*completes]
        self.completed.update(done)
        segment = {
            "snapshot_cursor": self.snapshot_cursor,
            "channels": [*dict.fromkeys([*channels, *done])],
            "completed_channels": done,
        }
        self.frames.append(frame := Frame(data | {"baseline": segment}))
        if self.is_scripted:
            ending = f", which completes {', '.join(done)}" if done else ""
            narration.tell(f"adds a baseline page with {narration.news_in(data)}{ending}")
        return frame


@dataclass(frozen=True, eq=False)
class Place:
    track: Track
    index: int = 0
    behind: Mapping[Frame, JsonObject] = field(default_factory=dict)
    """The frames on the way here, each as the filter left it."""


@dataclass
class Subscription:
    call: Call
    place: Place | None
    """None if it came without a cursor, or with one that was never issued."""
    reached: list[Place] = field(default_factory=list)
    """After each frame that it was sent."""
    is_refused_for_its_cursor: bool = False

    @property
    def after(self) -> str | None:
        return self.call.query.get("after")

    def is_past(self, frame: Frame) -> bool:
        return bool(self.place and frame in self.place.behind)


class Feed:
    def __init__(self, fill_baseline: Callable[[Track], object]) -> None:
        self._fill_baseline = fill_baseline
        self._tracks: list[Track] = []
        self._prepared: Track | None = None
        self._places: dict[str, Place] = {}
        self.subscriptions: list[Subscription] = []
        self.new_cursor: Callable[[], str] = new_cursor
        self.has_lied = False
        self.drained = False
        """The last round had room for all that there was."""
        self.left_out: list[JsonObject] = []
        """Streams for which a bucket has no room, unless the filter selects them."""

    def lie(self, data: JsonObject) -> Frame:
        self.has_lied = True
        return self.push(data, times=2)

    def push(self, data: JsonObject, times: float = math.inf, *, is_echo: bool = False) -> Frame:
        """An echo of the client's own write is no step of its own."""
        if not is_echo:
            narration.tell(f"publishes a frame with {narration.news_in(data)}")
        frame = Frame(data, times)
        for track in self._tracks:
            track.frames.append(frame)
        return frame

    def invalidate(self, refusal: str = "cursor_expired") -> None:
        """Ends every cursor that has been issued."""
        narration.tell(f"ends every cursor, and will answer one with {refusal}")
        for track in self._tracks:
            track.refusal = refusal
        self._tracks = []

    def prepare(self) -> Track:
        """An empty track for the next baseline, which the case then writes page by page."""
        self._prepared = Track(is_scripted=True)
        self._tracks.append(self._prepared)
        return self._prepared

    def note(self, call: Call) -> Subscription:
        subscription = Subscription(call, self._places.get(call.query.get("after", "")))
        self.subscriptions.append(subscription)
        self.drained = False
        return subscription

    def round(self, call: Call) -> Stream:
        subscription, chosen = self.note(call), _filter_of(call)
        place = self._start() if subscription.after is None else subscription.place
        subscription.is_refused_for_its_cursor = bool(place and place.track.refusal)
        if place is None or place.track.refusal not in (None, RESYNC):
            raise Refusal((place and place.track.refusal) or "cursor_integrity_invalid")
        if place.track.refusal:
            return Stream([{"kind": RESYNC}])
        lines: list[JsonObject] = []
        for frame in place.track.frames[place.index :][:_ROUND_FRAMES]:
            if frame.sendings >= frame.times:
                place = Place(place.track, place.index + 1, place.behind)
                continue
            data = self._narrowed(frame, chosen)
            place = Place(place.track, place.index + 1, {**place.behind, frame: data})
            subscription.reached.append(place)
            lines.append({"kind": "delta", "cursor": self._cursor(place)} | data)
            if frame.cut:
                frame.cut = False
                narration.tell("cuts the connection halfway through a frame")
                return Stream(lines, cut=True)
            frame.call, frame.sendings = frame.call or call, frame.sendings + 1
            frame.line = frame.line or lines[-1]
            if frame.times < math.inf:
                break
        self.drained = place.index == len(place.track.frames)
        lines = lines or [{"kind": "checkpoint", "cursor": self._cursor(place)}]
        if call.query.get("catchup") == "true" and lines[-1]["kind"] != "dropped":
            lines.append({"kind": "catchup_complete", "cursor": self._cursor(place)})
        return Stream(lines)

    def cursor_past_all(self, call: Call) -> str:
        """One that works, and leads past frames which the caller has not been sent."""
        place = self._places[call.query["after"]]
        return self._cursor(replace(place, index=len(place.track.frames)))

    def _narrowed(self, frame: Frame, chosen: JsonObject) -> JsonObject:
        """To what the filter selects. A lie is told whether it was asked for or not."""
        if frame.times < math.inf or "realms" not in frame.data:
            return frame.data
        realm_ids, refs = elements(chosen.get("realm_ids")), elements(chosen.get("stream_refs"))
        buckets = {name: own for name, own in frame.data["realms"].items() if name in realm_ids}
        for name, bucket in buckets.items():
            if "streams" in bucket and refs:
                buckets[name] = _only(bucket, refs.__contains__)
            elif "streams" in bucket and self.left_out:
                buckets[name] = _only(bucket, lambda ref: ref not in self.left_out)
                buckets[name]["streams_limited"] = True
        return frame.data | {"realms": buckets}

    def _start(self) -> Place:
        track, self._prepared = self._prepared, None
        if track is None:
            self._fill_baseline(track := Track())
            self._tracks.append(track)
        return Place(track)

    def _cursor(self, place: Place) -> str:
        self._places[cursor := self.new_cursor()] = place
        return cursor


def _filter_of(call: Call) -> JsonObject:
    try:
        return members(parse_json(call.query.get("filter", "{}").encode(errors="replace")))
    except ValueError:
        raise Refusal("param_invalid") from None


def _only(bucket: JsonObject, is_shown: Callable[[JsonObject], bool]) -> JsonObject:
    current = bucket["current"]
    return bucket | {
        "streams": [window for window in bucket["streams"] if is_shown(window["stream_ref"])],
        "committed_events": [
            row for row in bucket["committed_events"] if is_shown(row["commit"]["stream_ref"])
        ],
        "current": current
        | {
            "stream_heads": [h for h in current["stream_heads"] if is_shown(h["stream_ref"])],
            "entries": [e for e in current["entries"] if is_shown(e["source_stream_ref"])],
        },
    }
