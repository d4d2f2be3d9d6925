"""Carries this Station's signed requests to its peers."""

from dataclasses import dataclass
from http import HTTPStatus

import aiohttp

from stationcheck.arkret.peer_routes import Party, PeerRoute, headers_of
from stationcheck.arkret.protocol.canonical import NotCanonical, decode, encode
from stationcheck.arkret.protocol.http_signatures import Post, signed_headers
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.accounts import HOST
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.peers.directory import Directory
from stationcheck.suites.station.reference.realms.notary import Notary

_TIMEOUT = aiohttp.ClientTimeout(total=60)
_MOST_ANSWER_BYTES = 16 * 2**20


def unavailable(detail: str) -> Refusal:
    """What a peer has told us is no fault of the request, which may be sent again."""
    return Refusal("temporarily_unavailable", detail)


@dataclass
class Courier:
    directory: Directory
    notary: Notary

    async def ask(
        self, service_id: str, route: PeerRoute, body: JsonObject, idempotency_key: str = ""
    ) -> JsonObject:
        peer, notary = self.directory.find(service_id), self.notary
        if peer is None:
            raise unavailable("there is no route to that Station")
        own = Party(notary.accounts.station_id, f"ak:trust_domain:{HOST}")
        keyed = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
        post = Post(peer.url + route.path, headers_of(route, own, peer) | keyed, encode(body))
        headers = signed_headers(post, notary.key, notary.method, notary.clock.now_ms())
        try:
            return members(decode(await _fetch(post, headers)))
        except (aiohttp.ClientError, TimeoutError, NotCanonical):
            raise unavailable(f"the peer gave no answer to {route.operation}") from None


async def _fetch(post: Post, headers: dict[str, str]) -> bytes:
    async with aiohttp.request(
        "POST", post.url, data=post.body, headers=headers, allow_redirects=False, timeout=_TIMEOUT
    ) as answer:
        if answer.status != HTTPStatus.OK:
            raise unavailable(f"the peer answered {answer.status}")
        data = bytearray()
        async for chunk in answer.content.iter_any():
            data += chunk
            if len(data) > _MOST_ANSWER_BYTES:
                raise unavailable("the peer's answer is too long")
        return bytes(data)
