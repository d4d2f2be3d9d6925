"""What a client has heard on the way to a cursor. By presenting it, it claims to have kept that."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from stationcheck.arkret.registry import Channel
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.scripted_station.feed import Place

Finding = tuple[str, Expectation]
"""A clause, and what broke it."""
Findings = Iterator[Finding]


@dataclass(frozen=True)
class Hearing:
    place: Place
    is_final: bool = False
    """The client has had the time to do what it had put off."""

    @cached_property
    def frames(self) -> list[JsonObject]:
        return list(self.place.behind.values())

    def if_lost(self, frame: JsonObject) -> str:
        """The clause that has a client keep what this frame brings."""
        if "baseline" in frame:
            return "CS-2.2-1"
        return "CS-2.3-2" if id(frame) in self._overtaking else "AD-5.5-8"

    @cached_property
    def _overtaking(self) -> set[int]:
        """The frames before the last page of a baseline."""
        pages = (at for at, frame in enumerate(self.frames) if "baseline" in frame)
        return set(map(id, self.frames[: max(pages, default=0)]))

    def is_abandoned(self, frame: JsonObject) -> bool:
        """Whether it is a page of a baseline that another has replaced."""
        return "baseline" in frame and frame["baseline"]["snapshot_cursor"] != self._label

    @cached_property
    def _label(self) -> str:
        pages = (frame for frame in reversed(self.frames) if "baseline" in frame)
        return str(next(pages)["baseline"]["snapshot_cursor"])

    @property
    def has_whole_baseline(self) -> bool:
        """Before that, a client may keep its pages out of sight."""
        segments = (frame["baseline"] for frame in self.frames if "baseline" in frame)
        return {name for each in segments for name in each["completed_channels"]} >= {*Channel}


@dataclass(frozen=True)
class Lately:
    """What has befallen the client since its state was last read."""

    was_killed: bool = False
    lost_its_cursor: bool = False
