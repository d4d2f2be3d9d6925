"""Who asked the Station for what."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any

from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, members, parse_json
from stationcheck.suites.station.model.moments import Period, Standing
from stationcheck.suites.station.model.replies import Reply


class Role(Enum):
    HUMAN = auto()
    AGENT = auto()
    PEER = auto()
    NOBODY = auto()
    UNKNOWN = auto()


@dataclass(eq=False)
class Caller:
    """One endpoint: a human's device, or an Agent's runtime under one key."""

    name: str
    role: Role
    account_id: JsonObject = field(default_factory=dict)
    endpoint: str = ""
    """A device's id, or a runtime's verification method."""
    controller: str | None = None
    active: Standing = field(default_factory=lambda: Standing(at_first=True))
    is_session: bool = False
    """It stands for one grant. Its account and endpoint are empty until the wire has shown them."""

    @property
    def account(self) -> str:
        return str(self.account_id.get("principal_id", ""))

    def has_other_account_than(self, other: "Caller") -> bool:
        """For certain."""
        return Role.UNKNOWN not in (self.role, other.role) and self.account != other.account

    def is_other_than(self, other: "Caller") -> bool:
        """For certain. One endpoint may have several sessions."""
        if not self.is_session:
            return self is not other
        are_known = bool(self.endpoint and other.endpoint)
        return self.has_other_account_than(other) or (are_known and self.endpoint != other.endpoint)

    def is_revoked(self, since: float) -> bool:
        return self.active.since(since) is False


@dataclass(eq=False)
class Call:
    op: Op
    caller: Caller | None
    """None if it is not known whose session it is."""
    key: str = ""
    query: Mapping[str, Any] = field(default_factory=dict)
    body: JsonObject = field(default_factory=dict)
    station_ms: int = 0
    """The Station's time was at least this."""
    flawless: bool = False
    """Nothing can be wrong with it but a write's revision, or its verb for the key's row."""
    under_load: bool = False
    """A 5xx is no answer to it."""
    period: Period = field(default_factory=lambda: Period(0))

    @property
    def start(self) -> float:
        return self.period.start

    @property
    def is_by_active_device(self) -> bool:
        caller = self.caller
        return bool(caller and caller.role is Role.HUMAN and caller.active.since(self.start))

    def is_owed_more_than(self, reply: Reply) -> bool:
        """Whether it is a fault not to serve it."""
        return self.flawless and (reply.ok or reply.is_refusal or not self.under_load)

    @cached_property
    def chosen(self) -> JsonObject:
        """What a subscription of either kind selects."""
        if self.op is Op.FOLLOW_COMMITS:
            return {name: value for name, value in self.query.items() if name.endswith("_ids")}
        try:
            return members(parse_json(str(self.query.get("filter", "{}")).encode()))
        except ValueError:
            return {}
