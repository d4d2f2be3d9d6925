"""What is known of one stream: its members, what they did, and its Commits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from stationcheck.arkret.registry import History
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.model.moments import Period, Rising, Standing
from stationcheck.suites.station.model.realms.rows import Row
from stationcheck.suites.station.model.traffic import Caller


@dataclass(eq=False)
class Act:
    """An Event that was committed, or may have been."""

    period: Period
    event_id: str | None = None
    position: int | None = None
    is_message: bool = False
    joins: bool | None = None
    """For a change of membership."""


@dataclass(eq=False)
class Stream:
    ref: JsonObject
    history: History | None
    """None for a stream that was only overheard. Who may read it is then not known either."""
    born: Period
    realm: "Stream | None" = None
    """Around a Circle or a Sidecar."""
    inner: list["Stream"] = field(default_factory=list)
    members: defaultdict[str, Standing] = field(
        default_factory=partial(defaultdict, partial(Standing, at_first=False))
    )
    moves: defaultdict[str, list[Act]] = field(default_factory=partial(defaultdict, list))
    """Each account's joins and leaves, where the adapter has named their Events."""
    acts: dict[str, Act] = field(default_factory=dict)
    mls_submissions: int = 0
    """Of a Genesis or a Commit, that may have been accepted."""
    unplaced: list[Act] = field(default_factory=list)
    length: Rising[None] = field(default_factory=Rising)
    rows: dict[int, Row] = field(default_factory=dict)
    positions: dict[str, int] = field(default_factory=dict)
    """Of the Events that rows have named."""

    def __post_init__(self) -> None:
        self.key = show_json(self.ref)
        self.id = str(self.ref[f"{self.ref['kind']}_id"])

    @property
    def is_overheard(self) -> bool:
        return self.history is None

    @property
    def family(self) -> Iterator["Stream"]:
        yield self
        yield from self.inner

    def admits(self, reader: Caller, since: float) -> bool:
        """For certain, all that time."""
        return bool(self._standing(reader.account, since) and reader.active.since(since))

    def has_served(self, reader: Caller, since: float) -> bool:
        """For an answer with some of it: whether that must be all that a member gets."""
        return self.is_overheard or self.admits(reader, since)

    def bars(self, reader: Caller, since: float) -> bool:
        """For certain, all that time. What an Agent may read for its controller is not said."""
        accounts = filter(None, (reader.account, reader.controller))
        return not self.is_overheard and all(
            self._standing(account, since) is False for account in accounts
        )

    def is_before_joining(self, period: Period, reader: Caller) -> bool:
        """Whether it lies under the reader's floor. No text says that a Circle has one."""
        standing = self.members.get(reader.account)
        if (
            self.history is not History.SINCE_JOIN
            or self.realm
            or reader.controller
            or not standing
        ):
            return False
        return standing.during(period) is False

    def name(self, act: Act, event_id: str) -> None:
        """Once it is known to be committed."""
        act.event_id, act.position = event_id, self.positions.get(event_id)
        self.acts[event_id] = act
        if act.position is None:
            self.unplaced.append(act)

    def place(self, row: Row, now: float) -> None:
        self.rows.setdefault(row.position, row)
        self.positions[row.event_id] = row.position
        self.length.rise(row.position + 1, now)
        if act := self.acts.get(row.event_id):
            act.position = row.position

    def _standing(self, account: str, since: float) -> bool | None:
        standing = self.members.get(account)
        return standing.since(since) if standing else False
