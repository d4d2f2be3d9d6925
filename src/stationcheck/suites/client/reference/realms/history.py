"""Older history, on demand: down the chain from the verified head (Client Sync §5.2)."""

from dataclasses import dataclass

from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import demand
from stationcheck.suites.client.reference.realms.rows import (
    BEFORE_GENESIS,
    Link,
    Rows,
    link_before,
    link_of,
)
from stationcheck.suites.client.reference.realms.timelines import Timelines


@dataclass
class History:
    rows: Rows
    timelines: Timelines

    def backfill(self, ref: JsonObject) -> None:
        head = self.timelines.head(ref)
        demand(head, "the stream has no verified head yet")
        assert head
        rows, floor = self.descend(ref, head)
        if rows:
            self.check_floor(link_of(rows[0]), floor)
            self.timelines.add(ref, rows, preview=self.stays_preview(ref, link_before(rows[0])))

    def descend(self, ref: JsonObject, head: Link) -> tuple[list[JsonObject], Link | None]:
        pages, floor, more = [], None, head != BEFORE_GENESIS
        while more:
            page = self.rows.scan(ref, before_position=head.position + 1)
            if page.rows:
                self.rows.check_link(ref, link_of(page.rows[-1]), head)
                pages.append(page.rows)
                head = link_before(page.rows[0])
            floor, more = page.floor or floor, page.truncated
        return [row for rows in reversed(pages) for row in rows], floor

    def check_floor(self, oldest: Link, floor: Link | None) -> None:
        demand(oldest == floor, "history ends elsewhere than at its floor")

    def stays_preview(self, ref: JsonObject, below: Link) -> bool:
        """Only the whole chain, from position 0, lifts a preview."""
        return self.timelines.has_previews(ref) and below != BEFORE_GENESIS
