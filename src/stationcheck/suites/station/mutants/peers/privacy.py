"""Faults that `scenarios/peers/privacy.py` must catch."""

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, parse_json
from stationcheck.suites.station.reference.messages import Answer
from stationcheck.suites.station.reference.peers.directory import Peer
from stationcheck.suites.station.reference.peers.exports import Exports
from stationcheck.suites.station.reference.peers.reads import PeerReads


@mutant(breaks="CS-3.3-18")
class IntentsGoWithTheirRealm(Exports):
    """Sends a Realm's peers the intents that are meant for it, along with its Commits."""

    def item(self, commit: JsonObject, event: JsonObject) -> JsonObject:
        query = "SELECT value FROM intents WHERE instr(value, ?)"
        found = [value for (value,) in self.database.execute(query, (commit["realm_id"],))]
        return super().item(commit, event) | ({"pending_intents": found} if found else {})


@mutant(breaks="CS-3.3-18", also=["CS-3-1"])
class PeerScansControlRealm(PeerReads):
    """Answers a peer's scan of an account's control Realm with that account's own Events."""

    async def scan(self, peer: Peer, body: JsonObject) -> Answer:
        query = (
            "SELECT item FROM changes JOIN accounts USING (account)"
            " WHERE control_realm_id = ? AND channel = ?"
        )
        found = self.access.database.execute(query, (body.get("realm_id"), Channel.EVENTS))
        rows = [{"event": parse_json(item.encode())} for (item,) in found]
        page = Answer({"committed_events": rows, "truncated": False})
        return page if rows else await super().scan(peer, body)
