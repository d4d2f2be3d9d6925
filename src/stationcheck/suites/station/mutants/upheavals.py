"""Faults that take two features, or a feature and an upheaval. No scenario is written for them."""

from collections.abc import Mapping

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.deliveries.queue import Queue
from stationcheck.suites.station.reference.messages import Answer, Device, Refusal, Request
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark
from stationcheck.suites.station.reference.realms.buckets import Buckets
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.discovery import Discovery
from stationcheck.suites.station.reference.realms.scans import Scans
from stationcheck.suites.station.reference.realms.snapshots import Snapshots
from stationcheck.suites.station.reference.sessions import Sessions
from stationcheck.suites.station.reference.tokens import Tokens
from stationcheck.suites.station.reference.wakeups import Wakeups


@mutant(breaks="AD-1-2")
class RevokedDeviceStillReads(Sessions):
    """Checks that a device is active for all but its list of account data."""

    def authenticate(self, method: str, url: str, headers: Mapping[str, str]) -> Device:
        self._is_list = (method, url.rpartition("/")[2]) == ("GET", "account_data")
        return super().authenticate(method, url, headers)

    def check_standing(self, device: Device) -> None:
        if not self._is_list:
            super().check_standing(device)


@mutant(breaks="CS-10.1-4", also=["CS-10.1-3", "CS-10-5"])
class PositionsRestart(Queue):
    """Counts each queue's positions in memory, and resumes from its last row after a restart."""

    def __init__(self, database: Database, tokens: Tokens, wakeups: Wakeups) -> None:
        super().__init__(database, tokens, wakeups)
        self._next: dict[str, int] = {}
        database.execute("CREATE TABLE IF NOT EXISTS places (position PRIMARY KEY, endpoint, own)")

    def enqueue(self, recipient: Device, kind: str, value: JsonObject) -> None:
        super().enqueue(recipient, kind, value)
        endpoint = self.endpoint(recipient)
        last = self._next.get(endpoint) or self.database.value(
            f"SELECT max(own) {_QUEUED}", endpoint
        )
        self._next[endpoint] = own = (last or 0) + 1
        query = "INSERT INTO places VALUES (last_insert_rowid(), ?, ?)"
        self.database.execute(query, (endpoint, own))

    def token(self, reader: Device, position: int) -> str:
        own = self.database.value("SELECT own FROM places WHERE position = ?", position)
        return super().token(reader, own)

    def remove(self, endpoint: str, up_to: int) -> int:
        position = self.database.value(
            f"SELECT max(position) {_QUEUED} AND own <= ?", endpoint, up_to
        )
        return super().remove(endpoint, position or 0)


_QUEUED = "FROM places JOIN deliveries USING (position, endpoint) WHERE endpoint = ?"


@mutant(breaks="CS-4.1-2")
class LaterPagesListHiddenStreams(Discovery):
    """Filters the first page of the stream list for its reader, and no other."""

    async def list_streams(self, request: Request) -> Answer:
        self._is_later = "cursor" in request.query
        return await super().list_streams(request)

    def known(self, account: str, realm_id: str) -> list[View]:
        own = super().known(account, realm_id)
        if not self._is_later:
            return own
        query = "SELECT stream, 0, next_position, head FROM streams"
        rows = self.access.database.execute(
            f"{query} WHERE realm_id = ? AND next_position", (realm_id,)
        )
        views = {row[0]: View(account, *row) for row in rows} | {view.stream: view for view in own}
        return [views[stream] for stream in sorted(views)]


@mutant(breaks="CS-4.1-11")
class DeltaHasOneRealm(Buckets):
    """With news in several Realms, sends a delta with the first, and moves its cursor past all."""

    def news(self, account: str, chosen: JsonObject, bookmark: Bookmark, room: int) -> JsonObject:
        is_delta, buckets = bool(bookmark.limited), super().news(account, chosen, bookmark, room)
        return dict(list(buckets.items())[:1]) if is_delta else buckets


@mutant(breaks="CS-1-3")
class RefusalCarriesHead(Scans):
    """Tells one who may not read a stream, in its 403, where the stream's head is."""

    async def scan(self, request: Request) -> Answer:
        try:
            return await super().scan(request)
        except Refusal as refusal:
            query, ref = "SELECT head FROM streams WHERE stream = ?", request.body.get("stream_ref")
            head = self.access.database.value(query, stream_key(ref or {}))
            raise Refusal(refusal.code, str(refusal), {"head_commit_ref": head}) from None


@mutant(breaks="CS-5.2-7", also=["CS-5.2-8", "CS-5.2-10"])
class SnapshotGoesWithAnyLeaver(Snapshots):
    """Serves a snapshot only until any member whom it lists has left."""

    def may_see(self, account: str, snapshot: JsonObject) -> bool:
        listed = (
            (result["selector"]["actor_id"]["account_id"], result["source_stream_ref"])
            for result in snapshot["current_state_entries"]
            if result["selector"]["kind"] == "member_state"
            and result["value"]["membership"] == "join"
        )
        is_current = all(
            self.access.view(who["principal_id"], stream_key(ref)) for who, ref in listed
        )
        return is_current and super().may_see(account, snapshot)


@mutant(breaks="CS-5.2-8")
class CollectionTakesEverySnapshot(Snapshots):
    """Its collector does not ask whether a cursor still names a snapshot."""

    def collect(self, account: str, as_of_ms: int) -> None:
        super().collect(account, 2**62)
