"""What the client holds of each stream: its rows, and the head from which it goes on."""

from collections.abc import Sequence
from dataclasses import dataclass

from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.failures import demand
from stationcheck.suites.client.reference.realms.rows import Link, link_of
from stationcheck.suites.client.reference.store import Store


def committed_event_ref(commit: JsonObject) -> JsonObject:
    place = {name: commit[name] for name in ("commit_id", "stream_ref", "stream_position")}
    return place | {"event_id": commit["event_ref"]}


@dataclass
class Timelines:
    store: Store

    def head(self, ref: JsonObject) -> Link | None:
        query = "SELECT position, commit_id FROM heads WHERE stream = ?"
        found = self.store.execute(query, (show_json(ref),)).fetchone()
        return Link(*found) if found else None

    def move_head(self, ref: JsonObject, head: Link) -> None:
        self.store.execute("REPLACE INTO heads VALUES (?, ?, ?)", (show_json(ref), *head))

    def commit_at(self, ref: JsonObject, position: int) -> str | None:
        query = "SELECT commit_id FROM stream_rows WHERE stream = ? AND position = ?"
        found: str | None = self.store.value(query, show_json(ref), position)
        return found

    def check_unforked(self, ref: JsonObject, rows: Sequence[JsonObject]) -> None:
        for position, commit_id in map(link_of, rows):
            known = self.commit_at(ref, position)
            demand(known in (None, commit_id), "a stream has two Commits at one position")

    def add(self, ref: JsonObject, rows: Sequence[JsonObject], *, preview: bool = False) -> None:
        """A verified row never becomes a preview again, nor a disclosed one withheld."""
        self.check_unforked(ref, rows)
        for row in rows:
            self.store.execute(
                "INSERT INTO stream_rows VALUES (?, ?, ?, ?, ?, ?)"
                " ON CONFLICT (stream, position) DO UPDATE"
                " SET preview = preview AND excluded.preview,"
                " body = iif(event_id IS NULL, excluded.body, body),"
                " event_id = coalesce(event_id, excluded.event_id)",
                (show_json(ref), *link_of(row), self.event_in(row), preview, show_json(row)),
            )
        if rows:
            self.check_terms(ref, link_of(rows[0]).position - 1, link_of(rows[-1]).position + 1)

    def check_terms(self, ref: JsonObject, first: int, last: int) -> None:
        """A stream never returns to an earlier term."""
        query = (
            "SELECT body FROM stream_rows"
            " WHERE stream = ? AND position BETWEEN ? AND ? ORDER BY position"
        )
        rows = self.store.documents(query, show_json(ref), first, last)
        terms = [int(row["commit"]["governance_generation"]) for row in rows]
        demand(terms == sorted(terms), "a Commit is of an earlier term than the one before it")

    def event_in(self, row: JsonObject) -> str | None:
        """A withheld row has no producer's envelope to verify, so it resolves nothing."""
        return row["event"]["event_id"] if "event" in row else None

    def has_previews(self, ref: JsonObject) -> bool:
        query = "SELECT 1 FROM stream_rows WHERE stream = ? AND preview"
        return bool(self.store.value(query, show_json(ref)))

    def streams(self) -> list[JsonObject]:
        return self.store.documents("SELECT stream FROM heads ORDER BY stream")

    def verified(self, ref: JsonObject) -> list[JsonObject]:
        query = "SELECT body FROM stream_rows WHERE stream = ? AND NOT preview ORDER BY position"
        return self.store.documents(query, show_json(ref))

    def resolve(self, event_id: str) -> JsonObject | None:
        query = "SELECT body FROM stream_rows WHERE event_id = ? AND NOT preview"
        rows = self.store.documents(query, event_id)
        return committed_event_ref(rows[0]["commit"]) if rows else None
