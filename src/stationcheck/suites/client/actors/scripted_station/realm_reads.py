"""The operations on Realms, and a note of the rows that they have handed out."""

from dataclasses import dataclass, field

from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.scripted_station.calls import Call, Refusal, Stream
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Row, id_of
from stationcheck.suites.client.actors.scripted_station.feed import new_cursor
from stationcheck.suites.client.actors.scripted_station.realm import Realm

_STREAMS = 2  # on a page of their list
_EVENT_PATH = "/_arkret/self/committed-events/"


@dataclass
class RealmReads:
    realms: list[Realm] = field(default_factory=list)
    handed_out: set[str] = field(default_factory=set)
    """The Commits that a scan or a baseline has carried."""
    has_empty_pages: bool = False
    """The list of streams then begins with one."""
    _places: dict[str, int] = field(default_factory=dict)
    """Of the stream list's cursors."""

    def first_buckets(self) -> JsonObject:
        buckets = {realm.id: realm.bucket(anew=True) for realm in self.realms}
        for bucket in buckets.values():
            self.handed_out.update(map(id_of, bucket.get("committed_events", ())))
        return buckets

    def list_streams(self, call: Call) -> JsonObject:
        realm = self._realm(call.key, "not_found")
        first = self._places.get(call.query["cursor"]) if "cursor" in call.query else 0
        if first is None:
            raise Refusal("cursor_integrity_invalid")
        chains = realm.chains[first:]
        room = 0 if self.has_empty_pages and "cursor" not in call.query else _STREAMS
        rows = [each.anchor | {"readable_floor": each.readable_floor} for each in chains[:room]]
        page = {"realm_id": realm.id, "streams": rows, "has_more": len(rows) < len(chains)}
        self._places[cursor := new_cursor()] = first + len(rows)
        return page | {"next_cursor": cursor} if page["has_more"] else page

    def scan(self, call: Call) -> JsonObject:
        page = self._chain(call.body["stream_ref"]).scan(call.body)
        self.handed_out.update(map(id_of, page["committed_events"]))
        return page

    def follow(self, call: Call) -> Stream:
        """It starts at the heads, and no Commit lands while a round is open."""
        kinds = ["checkpoint"]
        if call.query.get("catchup") == "true":
            kinds.append("catchup_complete")
        return Stream([{"kind": kind, "cursor": new_cursor()} for kind in kinds])

    def snapshot_head(self, call: Call) -> JsonObject:
        return self._realm(call.query.get("realm_id"), "not_found").newest_snapshot()

    def snapshot_by_ref(self, call: Call) -> JsonObject:
        kept = self._realm(call.query.get("realm_id"), "capability_denied").snapshots
        if call.key not in kept:
            raise Refusal("realm_state_snapshot_unavailable")
        return kept[call.key]

    def dependency(self, call: Call) -> Row | None:
        """One row by its Event's id, if a basis rests on it. No other is to be had this way."""
        event_id = call.path.removeprefix(_EVENT_PATH)
        for realm in self.realms:
            if realm.joined and (row := realm.dependencies.get(event_id)):
                self.handed_out.add(id_of(row))
                return row
        return None

    def bundle(self, call: Call) -> JsonObject:
        return self._realm(call.body["realm_id"], "not_found").bundle(call.body["nonce"])

    def submit(self, call: Call) -> JsonObject:
        if "event" not in call.body:
            raise Refusal("not_implemented")
        event = call.body["event"]
        chain = self._chain(event["scope_ref"])
        for row in chain.rows:
            if row["commit"]["event_ref"] == event["event_id"]:
                return {"status": "duplicate", "commit": row["commit"]}
        return {"status": "committed", "commit": chain.commit(event)["commit"]}

    def _realm(self, realm_id: str | None, otherwise: str) -> Realm:
        for realm in self.realms:
            if realm.id == realm_id and realm.joined:
                return realm
        raise Refusal(otherwise)

    def _chain(self, ref: JsonObject) -> Chain:
        for chain in self._realm(ref.get("realm_id"), "capability_denied").chains:
            if chain.ref == ref:
                return chain
        raise Refusal("capability_denied")
