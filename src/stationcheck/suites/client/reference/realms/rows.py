"""Verifies a stream's rows, from a frame or from a scan (Client Sync §5.1 and §6)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from stationcheck.arkret.protocol.events import identify
from stationcheck.arkret.protocol.signed_objects import COMMIT
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import Jump, demand
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.wire import Wire

_PAGE_ROWS = 200


class Link(NamedTuple):
    """A place in a stream's chain."""

    position: int
    commit_id: str | None


BEFORE_GENESIS = Link(-1, None)


def link_of(row: JsonObject) -> Link:
    return Link(row["commit"]["stream_position"], row["commit"]["commit_id"])


def link_before(row: JsonObject) -> Link:
    return Link(row["commit"]["stream_position"] - 1, row["commit"]["previous_commit_ref"])


@dataclass(frozen=True)
class Page:
    rows: list[JsonObject]
    """Verified, unbroken, and the oldest first."""
    truncated: bool
    floor: Link | None


@dataclass
class Rows:
    wire: Wire
    authority: Authority

    def check_run(self, ref: JsonObject, rows: Sequence[JsonObject]) -> None:
        for row in rows:
            self.check(ref, row)
        for earlier, later in pairwise(rows):
            self.check_link(ref, link_of(earlier), link_before(later))

    def check(self, ref: JsonObject, row: JsonObject) -> None:
        self.check_place(ref, row["commit"])
        self.authority.check(ref["realm_id"], COMMIT, row["commit"])
        if "event" in row:
            self.check_binding(row["commit"], row["event"])
            self.check_event(row["event"])

    def check_place(self, ref: JsonObject, commit: JsonObject) -> None:
        here = (commit["realm_id"], commit["stream_ref"]) == (ref["realm_id"], ref)
        demand(here, "a Commit belongs to another Realm or stream")

    def check_binding(self, commit: JsonObject, event: JsonObject) -> None:
        demand(commit["event_ref"] == event["event_id"], "a Commit names another Event")

    def check_event(self, event: JsonObject) -> None:
        demand(identify(event)[0] == event["event_id"], "an Event's id is not that of its content")

    def check_link(self, ref: JsonObject, held: Link, named: Link) -> None:
        """That a row names, as its predecessor, the Commit that we hold."""
        if named.position != held.position:
            raise Jump(ref)
        demand(named == held, "a Commit names another predecessor")

    def scan(self, ref: JsonObject, **bound: int | None) -> Page:
        asking = {"realm_id": ref["realm_id"], "stream_ref": ref, "limit": _PAGE_ROWS, **bound}
        answer = self.ask(asking)
        rows, floor = sorted(answer["committed_events"], key=link_of), answer.get("readable_floor")
        self.check_scanned(ref, rows)
        lowest = Link(floor["oldest_position"], floor["floor_commit_id"]) if floor else None
        return Page(rows, answer["truncated"] and bool(rows), lowest)

    def ask(self, asking: JsonObject) -> JsonObject:
        return self.wire.call(Op.SCAN, body=asking)

    def check_scanned(self, ref: JsonObject, rows: Sequence[JsonObject]) -> None:
        self.check_run(ref, rows)
