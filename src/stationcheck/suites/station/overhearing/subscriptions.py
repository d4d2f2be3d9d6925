"""Carries the account stream's monitor from one subscription to the next, by their cursors."""

from dataclasses import dataclass, field, replace

from stationcheck.arkret.registry import Channel, Registry
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.jsondata import show_json
from stationcheck.suites.station.actors.stream_monitors import Progress, StreamMonitor
from stationcheck.suites.station.model.cursors import presented_by
from stationcheck.suites.station.model.frames import TERMINAL_KINDS, Frame, Item
from stationcheck.suites.station.model.traffic import Call

_LATE = Progress(intent_position=None)


@dataclass
class _Place:
    progress: Progress
    told: set[int] = field(default_factory=set, compare=False)
    """Hashes of the intents that have come on the way here, or on a branch."""


Chains = dict[tuple[object, str, str], _Place]
"""By the caller, its filter and the cursor."""


class Subscription:
    def __init__(self, recorder: Recorder, registry: Registry, call: Call, chains: Chains) -> None:
        self.monitor = StreamMonitor(recorder, registry)
        self._call, self._chains = call, chains
        self._in_round = call.query.get("catchup") == "true"
        self._last: Frame | None = None
        cursor = presented_by(call)
        place = _Place(Progress()) if cursor is None else chains.get(self._key(cursor))
        self.monitor.progress, self._told = (
            (place.progress, place.told) if place else (_LATE, set())
        )

    def rejoin(self, chains: Chains) -> None:
        """What came before has been forgotten."""
        self._chains, self.monitor.progress, self._told = chains, _LATE, set()
        self._in_round, self._last = False, None

    def take(self, frame: Frame) -> None:
        monitor = self.monitor
        snapshot = frame.part("baseline", "snapshot_cursor")
        is_whole = len(monitor.progress.completed) == len(Channel)
        if snapshot not in (None, monitor.progress.snapshot) and is_whole:
            monitor.progress = _LATE  # a Station may start a new baseline
        monitor.watch(frame, list(filter(self._is_news, frame.items)), in_round=self._in_round)
        self._last = frame if self._in_round else None
        if frame.kind in ("catchup_complete", *TERMINAL_KINDS):
            self.end()
        if frame.kind in TERMINAL_KINDS:
            monitor.progress = _LATE
        if isinstance(cursor := frame.body.get("cursor"), str):
            place = _Place(monitor.progress, self._told)
            # Of two places with one cursor, a reader may resume from either.
            if self._chains.setdefault(self._key(cursor), place) != place:
                self._chains[self._key(cursor)] = replace(place, progress=_LATE)

    def end(self) -> None:
        """The Station has ended the round, or its answer."""
        if self._last:
            self.monitor.end_round(self._last)
        self._in_round, self._last = False, None

    def _is_news(self, item: Item) -> bool:
        if item.channel != Channel.INTENTS:
            return False
        digest = hash(show_json([item.value, item.removes]))
        is_news = digest not in self._told
        self._told.add(digest)
        return is_news

    def _key(self, cursor: str) -> tuple[object, str, str]:
        return self._call.caller, show_json(self._call.chosen), cursor
