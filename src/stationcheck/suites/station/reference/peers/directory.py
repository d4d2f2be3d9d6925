"""The peers that this Station knows. A real Station resolves their DIDs. Ours is told."""

from dataclasses import astuple, dataclass

from stationcheck.arkret.peer_routes import Party
from stationcheck.arkret.protocol import http_signatures
from stationcheck.arkret.protocol.http_signatures import DESTINATION, SOURCE, BadSignature, Post
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import Refusal


@dataclass(frozen=True)
class Peer(Party):
    url: str
    verification_method: str
    public_key: bytes


@dataclass
class Directory:
    database: Database
    accounts: Accounts
    clock: Clock

    def trust(self, peer: Peer) -> None:
        self.clock.add_to_run(peer.service_id)
        self.database.execute("REPLACE INTO peers VALUES (?, ?, ?, ?, ?)", astuple(peer))

    def find(self, service_id: str) -> Peer | None:
        query = "SELECT * FROM peers WHERE service_id = ?"
        row = self.database.execute(query, (service_id,)).fetchone()
        return Peer(*row) if row else None

    def admit(self, post: Post) -> Peer:
        """The peer that has signed the request. Nothing in the body is looked at before."""
        source = post.headers.get(SOURCE, "")
        peer = self.find(source) if source.isascii() else None
        if peer is None or post.headers.get(DESTINATION) != self.accounts.station_id:
            raise Refusal("signature_invalid", "that is no request of a known peer to this Station")
        self.clock.use_time_of(peer.service_id)
        try:
            now_ms = self.clock.now_ms()
            http_signatures.verify(post, peer.public_key, peer.verification_method, now_ms)
        except BadSignature as error:
            raise Refusal("signature_invalid", str(error)) from None
        return peer
