"""Follows each chain of cursors, of the account stream and of the committed-event subscription."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from stationcheck.arkret.registry import Channel, Op
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.model.cursors import presented_by
from stationcheck.suites.station.model.frames import Frame
from stationcheck.suites.station.model.moments import EVER
from stationcheck.suites.station.model.queue import UNKNOWN_REACH, Reach
from stationcheck.suites.station.model.traffic import Call, Caller


@dataclass(frozen=True)
class Trail:
    """All that has been told on the way to one cursor."""

    call: Call
    """The first that the model has seen."""
    reader: Caller
    began: float
    """EVER if the model has not seen its start."""
    is_unbroken: bool
    """From its start, with no gap admitted. Only then can anything be missed in it."""
    mail: Reach
    first_answered: float = EVER
    last_answered: float = EVER
    parted: frozenset[str] = frozenset()
    """Streams of which a window has come in several segments."""
    met_unavailable: bool = False
    """Whether a bucket has said that its Realm is unavailable."""
    frame: Frame | None = None
    before: "Trail | None" = field(default=None, repr=False)

    @property
    def op(self) -> Op:
        return self.call.op

    @property
    def chosen(self) -> JsonObject:
        return self.call.chosen

    @property
    def frames(self) -> list[Frame]:
        """Oldest first."""
        frames, trail = [], self
        while trail.frame and trail.before:
            frames.append(trail.frame)
            trail = trail.before
        return frames[::-1]

    @property
    def completed(self) -> set[Channel]:
        named = [name for f in self.frames for name in f.rows("baseline", "completed_channels")]
        return {channel for channel in Channel if channel in named}


class Trails:
    def __init__(self) -> None:
        self._by_cursor: dict[tuple[Caller, str], Trail] = {}
        self._oldest: dict[Caller, tuple[str, Trail]] = {}
        self._of_call: dict[Call, Trail] = {}
        self._newest: dict[tuple[Caller, Op, str], str] = {}

    def at(self, reader: Caller, cursor: str | None) -> Trail | None:
        return self._by_cursor.get((reader, cursor or ""))

    def newest(self, reader: Caller) -> Iterator[tuple[str, Trail]]:
        """For each filter that it has subscribed with: the last cursor, and the way there."""
        for (owner, _, _), cursor in self._newest.items():
            if owner is reader:
                yield cursor, self._by_cursor[reader, cursor]

    def oldest(self, reader: Caller) -> list[tuple[str, Trail]]:
        """The first cursor of the account stream with which it had a whole baseline."""
        return [self._oldest[reader]] if reader in self._oldest else []

    def before(self, call: Call, reader: Caller, now: float) -> Trail:
        """The trail that the call's next frame goes on."""
        if call not in self._of_call:
            chosen, cursor = call.chosen, presented_by(call)
            trail = self.at(reader, cursor)
            if cursor is None:
                trail = Trail(call, reader, call.start, True, Reach(), now, now)
            elif not trail or (trail.op, trail.chosen) != (call.op, chosen):
                trail = Trail(call, reader, EVER, False, UNKNOWN_REACH)
            self._of_call[call] = trail
        return self._of_call[call]

    def join(self, call: Call, reader: Caller) -> None:
        """For a call of which earlier frames have been missed."""
        self._of_call[call] = Trail(call, reader, EVER, False, UNKNOWN_REACH)

    def extend(self, call: Call, before: Trail, frame: Frame, mail: Reach, now: float) -> None:
        if frame.kind == "heartbeat" and "cursor" not in frame.body:  # there may be no end of them
            self._of_call[call] = replace(before, mail=mail, last_answered=now)
            return
        is_unbroken = before.is_unbroken and frame.kind != "dropped"
        is_unbroken &= not frame.part("realm_invalidations")
        trail = replace(
            before,
            is_unbroken=is_unbroken,
            mail=mail,
            last_answered=now,
            parted=before.parted | parted_in(frame),
            met_unavailable=before.met_unavailable or any(b.is_unavailable for b in frame.buckets),
            frame=frame,
            before=before,
        )
        self._of_call[call] = trail
        if isinstance(cursor := frame.body.get("cursor"), str):
            self._by_cursor[trail.reader, cursor] = trail
            self._newest[trail.reader, trail.op, show_json(trail.chosen)] = cursor
            if trail.reader not in self._oldest and len(trail.completed) == len(Channel):
                self._oldest[trail.reader] = (cursor, trail)


def parted_in(frame: Frame) -> frozenset[str]:
    windows = (window for bucket in frame.buckets for window in bucket.windows)
    return frozenset(each.stream for each in windows if each.value.get("complete") is not True)
