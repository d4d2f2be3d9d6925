"""What every part of the model knows: the time, the actors, and what befell the Station."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.engine.verdicts.records import Observation
from stationcheck.spec.editions import BASE, Edition
from stationcheck.suites.station.model.findings import Findings
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.traffic import Caller

RESTARTS = ("restart", "kill")
COLLECT, CLOCK = "collect", "clock"


@dataclass(frozen=True)
class Upheaval:
    kind: str
    period: Period
    ms: int = 0
    """By how much the clock was moved, or the collector was told to look ahead."""
    account: str | None = None
    """The collector runs over one."""
    station_ms: int = 0

    @property
    def evidence(self) -> Observation:
        if self.kind in RESTARTS:
            return Observation(f"the {self.kind} hook", "restarted the Station")
        if self.kind == CLOCK:
            return Observation("the clock hook", f"moved the Station's time by {self.ms} ms")
        return Observation("the gc hook", f"collected as if {self.ms} ms had passed")


@dataclass
class Setting:
    limits: Mapping[str, int] = field(default_factory=dict)
    edition: Edition = BASE
    is_partial: bool = False
    """The traffic is other people's: any of it may be missing, and no hook is known of."""
    findings: Findings = field(default_factory=Findings)
    now: float = 0
    station_ms: int = 0
    """The Station's time is at least this."""
    callers: dict[tuple[str, str], Caller] = field(default_factory=dict)
    """By account and endpoint."""
    whole: set[str] = field(default_factory=set)
    """Accounts of which the model has seen all that was ever done."""
    upheavals: list[Upheaval] = field(default_factory=list)

    def move_to(self, moment: float) -> float:
        """Events come in order, even where the clock is too coarse to tell them apart."""
        self.now = max(moment, math.nextafter(self.now, math.inf))
        return self.now

    def upheavals_since(self, moment: float, account: str | None = None) -> list[Upheaval]:
        return [
            each
            for each in self.upheavals
            if each.period.end >= moment and (account is None or each.account in (None, account))
        ]

    def aged_ms(self, moment: float, account: str | None = None) -> int:
        """By how much the hooks have aged what was there at that moment."""
        since = self.upheavals_since(moment, account)
        collected = max((each.ms for each in since if each.kind == COLLECT), default=0)
        return collected + sum(each.ms for each in since if each.kind == CLOCK)

    def horizon_ms(self, account: str, since: float) -> int:
        """The latest time by which the Station, or a collection since then, has had to go."""
        collections = (u for u in self.upheavals_since(since, account) if u.kind == COLLECT)
        return max((self.station_ms, *(each.station_ms + each.ms for each in collections)))

    def may_be_over(self, limit: str, from_ms: int, account: str, since: float) -> bool:
        """Whether one of the Station's limits, counted from that time of its own, may be over."""
        if limit not in self.limits:
            return self.aged_ms(since, account) > 0
        lifetime = self.limits[limit]
        return self.horizon_ms(account, since) + _margin(lifetime) >= from_ms + lifetime

    def may_have_outlived(self, limit: str, moment: float, account: str) -> bool:
        """Whether what dates from that moment may be older than one of the Station's limits."""
        aged = self.aged_ms(moment, account)
        if limit not in self.limits:
            return aged > 0
        lifetime = self.limits[limit]
        return aged + 1000 * (self.now - moment) + _margin(lifetime) >= lifetime


def _margin(lifetime_ms: int) -> int:
    """Real time passes too, and the Station's clock may lead ours."""
    return min(HOUR_MS // 2, lifetime_ms // 4)
