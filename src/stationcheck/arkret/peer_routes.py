"""The operations between Stations. They are other chapters', and so are not in our registry."""

from dataclasses import dataclass

from stationcheck.arkret.protocol import http_signatures
from stationcheck.arkret.registry import OPERATION_HEADER, Op

REPLICATION = "committed_replication"
"""The branch of a submission that carries Commits."""


@dataclass(frozen=True)
class PeerRoute:
    """Each is a POST."""

    operation: str
    path: str


@dataclass(frozen=True)
class Party:
    service_id: str
    trust_domain: str


SUBMIT = PeerRoute("ak.peer.events.command.submit.v1", "/_arkret/peer/events")
SCAN = PeerRoute("ak.peer.committed_event.read.scan.v1", "/_arkret/peer/streams/scan")
BOOTSTRAP = PeerRoute("ak.peer.realm_join.read.bootstrap.v1", "/_arkret/peer/realm-joins/bootstrap")
BUNDLE = PeerRoute(Op.AUTHORITY_BUNDLE.value, "/_arkret/open/realm-authority/bundle")


def headers_of(route: PeerRoute, source: Party, destination: Party) -> dict[str, str]:
    """Before they are signed."""
    return {
        OPERATION_HEADER: route.operation,
        "Content-Type": "application/json",
        http_signatures.SOURCE: source.service_id,
        http_signatures.DESTINATION: destination.service_id,
        http_signatures.SOURCE_DOMAIN: source.trust_domain,
        http_signatures.DESTINATION_DOMAIN: destination.trust_domain,
    }


def nonce_of(request_id: str) -> str:
    """That to which the bundle in a bootstrap's answer is bound."""
    return request_id.removeprefix("ak:request:")
