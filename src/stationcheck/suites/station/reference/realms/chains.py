"""One chain of signed Commits for each Realm, Circle and Sidecar (Client Sync §6)."""

from collections.abc import Iterator
from dataclasses import dataclass

import orjson

from stationcheck.arkret.protocol.ids import renamed
from stationcheck.arkret.protocol.signed_objects import COMMIT
from stationcheck.jsondata import JsonObject, json_text
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.realms.notary import GENERATION, Notary


def stream_key(stream_ref: JsonObject) -> str:
    """Its canonical JSON, so that keys sort as §4 wants streams sorted."""
    return json_text(stream_ref)


@dataclass(frozen=True)
class Stored:
    commit: JsonObject
    event: JsonObject
    audience: str | None
    """A stream whose members alone, with the author, may see the Event."""
    size: int


@dataclass
class Chains:
    database: Database
    notary: Notary

    def open(self, stream_ref: JsonObject, creator: str) -> None:
        row = (stream_key(stream_ref), stream_ref["realm_id"], creator)
        self.database.execute("INSERT INTO streams VALUES (?, ?, ?, 0, NULL)", row)

    def append(self, stream_ref: JsonObject, event: JsonObject, audience: str | None) -> JsonObject:
        """Call it inside a transaction. Returns the Commit."""
        stream, realm_id = stream_key(stream_ref), stream_ref["realm_id"]
        position, previous = self.tip(stream)
        body = {
            "realm_id": realm_id,
            "stream_ref": stream_ref,
            "stream_position": position,
            "previous_commit_ref": previous,
            "event_ref": event["event_id"],
            "governance_generation": GENERATION,
            "authority_ref": renamed("event", realm_id),
            "committed_at": self.notary.clock.timestamp(),
        }
        commit = self.notary.sign(COMMIT, body)
        self.keep(commit, event, audience)
        return commit

    def resume(self, commit: JsonObject) -> None:
        """Has another Station's stream go on with this Commit, whatever came before it."""
        place = (commit["stream_position"], commit["previous_commit_ref"])
        row = (stream_key(commit["stream_ref"]), commit["realm_id"], *place)
        self.database.execute("REPLACE INTO streams VALUES (?, ?, '', ?, ?)", row)

    def keep(self, commit: JsonObject, event: JsonObject, audience: str | None) -> None:
        stream, position = stream_key(commit["stream_ref"]), commit["stream_position"]
        self.database.execute(
            "INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?)",
            (stream, position, event["event_id"], audience, json_text(commit), json_text(event)),
        )
        self.database.execute(
            "UPDATE streams SET next_position = ?, head = ? WHERE stream = ?",
            (position + 1, commit["commit_id"], stream),
        )

    def tip(self, stream: str) -> tuple[int, str | None]:
        """The position and the predecessor of the next Commit."""
        query = "SELECT next_position, head FROM streams WHERE stream = ?"
        position, head = self.database.execute(query, (stream,)).fetchone()
        return position, head

    def read(self, stream: str, positions: range) -> Iterator[Stored]:
        """In the range's own direction, and no further than the caller reads on."""
        if not positions:
            return
        rows = self.database.execute(
            "SELECT commit_json, event, audience FROM commits"
            " WHERE stream = ? AND position BETWEEN ? AND ?"
            f" ORDER BY position {'DESC' if positions.step < 0 else 'ASC'}",
            (stream, *sorted((positions[0], positions[-1]))),
        )
        for commit, event, audience in rows:
            size = len(commit) + len(event.encode())
            yield Stored(orjson.loads(commit), orjson.loads(event), audience, size)

    def at(self, stream: str, position: int) -> Stored:
        return next(self.read(stream, range(position, position + 1)))

    def commit_of(self, event_id: str) -> JsonObject | None:
        found = self.database.value("SELECT commit_json FROM commits WHERE event_id = ?", event_id)
        commit: JsonObject | None = found and orjson.loads(found)
        return commit
