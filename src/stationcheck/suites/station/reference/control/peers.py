"""The hooks that introduce another Station, and its members."""

from stationcheck.arkret import payloads
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.events import sign_event
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.engine.hosting.control_routes import BadCall
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station import adapter
from stationcheck.suites.station.reference.control.realms import RealmControl
from stationcheck.suites.station.reference.peers.directory import Peer
from stationcheck.suites.station.reference.realms.governance import MEMBER_STATE


class PeerControl(RealmControl, adapter.Peers, adapter.RemoteMembers):
    async def trust_peer(
        self,
        service_id: str,
        trust_domain: str,
        url: str,
        verification_method: str,
        public_key: str,
        did_log: list[JsonObject],
    ) -> JsonObject:
        peer = Peer(service_id, trust_domain, url, verification_method, _key(public_key))
        self.station.directory.trust(peer)
        return {}

    async def join_remote_member(
        self, realm_id: str, account_id: JsonObject, device: JsonObject, station: JsonObject
    ) -> JsonObject:
        ref, actor = stream_ref(realm_id), account_actor(account_id)
        self._stream(ref)
        self._demand_governed(ref)
        if not self.station.directory.find(account_id["station_id"]):
            raise BadCall("that account's Station is no peer of this one")
        content = {
            "kind": MEMBER_STATE["realm"],
            "realm_id": realm_id,
            "scope_ref": ref,
            "actor_id": actor,
            "created_at": self.station.clock.timestamp(),
            "payload": payloads.membership(ref, actor, "join"),
        }
        key = SigningKey(_key(device["signing_key"]))
        event = sign_event(content, key, device["verification_method"])
        with self.station.database.transaction():
            self.station.governance.commit(event)
        return {"event_id": event["event_id"]}


def _key(text: str) -> bytes:
    try:
        return from_b64u(text)
    except ValueError:
        raise BadCall("a key is not canonical base64url") from None
