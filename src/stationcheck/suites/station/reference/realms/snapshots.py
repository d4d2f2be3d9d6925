"""Signed snapshots: issued to one account, and kept while a window may cite them (§5.2)."""

from dataclasses import dataclass

import orjson

from stationcheck.arkret.protocol.signed_objects import SNAPSHOT
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, json_text
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request
from stationcheck.suites.station.reference.peers.bootstraps import Bootstraps
from stationcheck.suites.station.reference.realms.access import Access, Replica, View
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.current import Current
from stationcheck.suites.station.reference.realms.notary import GENERATION, Notary
from stationcheck.suites.station.reference.routing import serves
from stationcheck.suites.station.reference.stream.cursors import Cursors

_SLACK_MS = 60_000  # the frame's cursor is issued a moment after its windows are cut


@dataclass
class Snapshots:
    database: Database
    access: Access
    current: Current
    notary: Notary
    cursors: Cursors
    bootstraps: Bootstraps

    @serves(Op.SNAPSHOT_HEAD)
    async def head(self, request: Request) -> Answer:
        account, realm_id = request.caller.account, _realm_of(request)
        views = self.access.demand_realm(account, realm_id, "not_found")
        if replica := self.access.replica(realm_id):
            return Answer(await self.relayed(replica, views[0]))
        with self.database.transaction():
            return Answer(self.issue(account, self.cut(realm_id, views)))

    @serves(Op.SNAPSHOT_BY_REF)
    async def by_ref(self, request: Request) -> Answer:
        account, realm_id = request.caller.account, _realm_of(request)
        self.access.demand_realm(account, realm_id, "capability_denied")
        snapshot = self.find(account, request.key)
        if not snapshot or snapshot["realm_id"] != realm_id or not self.may_see(account, snapshot):
            raise Refusal("realm_state_snapshot_unavailable", "no such snapshot is kept for you")
        return Answer(snapshot)

    async def relayed(self, replica: Replica, view: View) -> JsonObject:
        """Only the governing Station can sign one."""
        join = self.access.chains.at(view.stream, view.floor).commit
        account_id = self.notary.accounts.account_id(view.account)
        return await self.bootstraps.snapshot(replica.governor, account_id, join)

    def cut(self, realm_id: str, views: list[View]) -> JsonObject:
        floors = [{"stream_ref": view.ref, "oldest_position": view.floor} for view in views]
        return {
            "realm_id": realm_id,
            "governance_generation": GENERATION,
            "visible_stream_heads": [view.stream_head for view in views],
            "current_state_entries": self.current.of(views),
            "retention_and_history_floor": {
                "history_access": self.access.history(realm_id).value,
                "stream_floors": floors,
            },
            "created_at": self.notary.clock.timestamp(),
        }

    def issue(self, account: str, cut: JsonObject) -> JsonObject:
        snapshot = self.notary.sign(SNAPSHOT, cut)
        snapshot_id = snapshot["snapshot_id"]
        if earlier := self.find(account, snapshot_id):
            return earlier
        row = (account, snapshot_id, self.keep_until_ms(), json_text(snapshot))
        self.database.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?)", row)
        for head in self.anchors_in(snapshot):
            at = (account, stream_key(head["stream_ref"]), head["stream_position"], snapshot_id)
            self.database.execute("REPLACE INTO snapshot_heads VALUES (?, ?, ?, ?)", at)
        return snapshot

    def anchors_in(self, snapshot: JsonObject) -> list[JsonObject]:
        """The heads at which it holds all of a stream's state."""
        return list(snapshot["visible_stream_heads"])

    def keep_until_ms(self) -> int:
        return self.notary.clock.now_ms() + self.cursors.ttl_ms + _SLACK_MS

    def find(self, account: str, snapshot_id: str) -> JsonObject | None:
        query = "SELECT body FROM snapshots WHERE account = ? AND snapshot_id = ? AND until_ms > ?"
        found = self.database.value(query, account, snapshot_id, self.notary.clock.now_ms())
        snapshot: JsonObject | None = found and orjson.loads(found)
        return snapshot

    def may_see(self, account: str, snapshot: JsonObject) -> bool:
        """Whether the account may still read all that it could when it was given this."""
        for floor in snapshot["retention_and_history_floor"]["stream_floors"]:
            view = self.access.view(account, stream_key(floor["stream_ref"]))
            if view is None or view.floor > floor["oldest_position"]:
                return False
        return True

    def at(self, view: View, position: int) -> JsonObject | None:
        """One that the reader was given, and can fetch again, with the stream's head there."""
        snapshot_id = self.database.value(
            "SELECT snapshot_id FROM snapshot_heads"
            " WHERE account = ? AND stream = ? AND position = ?",
            *(view.account, view.stream, position),
        )
        snapshot = self.find(view.account, snapshot_id) if snapshot_id else None
        basis = snapshot and self.as_basis(view, snapshot)
        return basis if basis and self.may_see(view.account, basis) else None

    def as_basis(self, view: View, snapshot: JsonObject) -> JsonObject:
        return snapshot

    def keep(self, account: str, snapshot_id: str) -> None:
        """For as long as a cursor that is issued now."""
        query = "UPDATE snapshots SET until_ms = ? WHERE account = ? AND snapshot_id = ?"
        self.database.execute(query, (self.keep_until_ms(), account, snapshot_id))

    def collect(self, account: str, as_of_ms: int) -> None:
        query = "DELETE FROM snapshots WHERE account = ? AND until_ms <= ?"
        self.database.execute(query, (account, as_of_ms))
        self.database.execute(
            "DELETE FROM snapshot_heads WHERE account = :account AND snapshot_id NOT IN"
            " (SELECT snapshot_id FROM snapshots WHERE account = :account)",
            {"account": account},
        )


def _realm_of(request: Request) -> str:
    if "realm_id" not in request.query:
        raise Refusal("param_missing", "send realm_id")
    return request.query["realm_id"]
