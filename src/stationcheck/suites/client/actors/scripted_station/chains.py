"""One stream's chain of signed Commits."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from stationcheck.arkret import payloads
from stationcheck.arkret.editions import SIGNER_FACTS
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.protocol.signed_objects import COMMIT
from stationcheck.jsondata import JsonObject, present
from stationcheck.suites.client.actors.scripted_station.cast import Cast, now
from stationcheck.suites.client.actors.scripted_station.signer_keys import fact_digest

SCAN_ROWS = 3

Row = JsonObject
Notarize = Callable[[Cast, JsonObject, JsonObject], Row]
"""From a Commit's body and its Event to the row."""


def honestly(cast: Cast, body: JsonObject, event: JsonObject) -> Row:
    return {"commit": cast.notarize(COMMIT, body), "event": event}


def position_of(row: Row) -> int:
    return int(row["commit"]["stream_position"])


def generation_of(row: Row) -> int:
    return int(row["commit"]["governance_generation"])


def id_of(row: Row) -> str:
    return str(row["commit"]["commit_id"])


@dataclass(eq=False)
class Chain:
    cast: Cast
    ref: JsonObject
    authority_ref: str
    generation: int = 0
    """Like `authority_ref`, that of the next Commit."""
    rows: list[Row] = field(default_factory=list)
    floor: int = 0
    told: int = 0
    """The first position that no window has held yet."""
    snapshot_lag: int = 0
    """How many Commits the newest snapshot is behind."""
    in_scans: dict[int, Row | None] = field(default_factory=dict)
    """What a scan gives at a position in place of the true row. None leaves it out."""
    floor_lie: JsonObject = field(default_factory=dict)
    """Members of readable_floor that are told in place of the true ones."""

    has_wild_clock: bool = False
    """Every other message is dated a minute before the one that it follows."""

    @property
    def top(self) -> int:
        return len(self.rows) - 1

    def commit(
        self, event: JsonObject, notarize: Notarize = honestly, committed_at: str | None = None
    ) -> Row:
        body = {
            "realm_id": self.ref["realm_id"],
            "stream_ref": self.ref,
            "stream_position": self.rows[-1]["commit"]["stream_position"] + 1 if self.rows else 0,
            "previous_commit_ref": id_of(self.rows[-1]) if self.rows else None,
            "event_ref": event["event_id"],
            "governance_generation": self.generation,
            "authority_ref": self.authority_ref,
            "committed_at": committed_at or now(),
        }
        if self.cast.edition in SIGNER_FACTS:
            body |= present(producer_signer_fact_digest=fact_digest(self.cast, event))
        self.rows.append(row := notarize(self.cast, body, event))
        self.cast.notarized.setdefault(id_of(row), row)
        return row

    def message(self, created_at: str | None = None) -> JsonObject:
        payload = payloads.message(self.ref["realm_id"], secrets.token_hex(6))
        return self.cast.peer.event(MESSAGE_CREATE, self.ref, payload, created_at)

    def post(self, number: int) -> list[Row]:
        return [self._post() for _ in range(number)]

    def _post(self) -> Row:
        at = now(-60_000 if self.has_wild_clock and len(self.rows) % 2 else 0)
        return self.commit(self.message(at), committed_at=at)

    @contextmanager
    def fork(self, length: int | None = None) -> Iterator[None]:
        """What is committed within, after that many rows, never becomes part of the chain."""
        rows, told = self.rows, self.told
        self.rows = rows[:length]
        yield
        self.rows, self.told = rows, told

    def head_at(self, position: int) -> JsonObject:
        row = self.rows[position]
        return {
            "stream_ref": self.ref,
            "stream_position": position_of(row),
            "commit_id": id_of(row),
        }

    @property
    def anchor(self) -> JsonObject:
        last = self.rows[-1]["commit"]
        following = last["stream_position"] + 1
        return {
            "stream_ref": self.ref,
            "head_commit_ref": last["commit_id"],
            "next_position": following,
        }

    @property
    def readable_floor(self) -> JsonObject:
        return {
            "oldest_position": self.floor,
            "floor_commit_id": id_of(self.rows[self.floor]),
            "floor_reason": "membership_join" if self.floor else "stream_start",
        } | self.floor_lie

    def scan(self, asked: JsonObject) -> JsonObject:
        positions = list(range(self.floor, len(self.rows)))
        if "before_position" in asked:
            positions.reverse()
        if (bound := asked.get("after_position")) is not None:
            positions = [position for position in positions if position > bound]
        if (bound := asked.get("before_position")) is not None:
            positions = [position for position in positions if position < bound]
        rows = [row for at in positions if (row := self.in_scans.get(at, self.rows[at]))]
        page = rows[: min(int(asked["limit"]), SCAN_ROWS)]
        return {
            "committed_events": page,
            "truncated": len(page) < len(rows),
            "readable_floor": self.readable_floor,
        }
