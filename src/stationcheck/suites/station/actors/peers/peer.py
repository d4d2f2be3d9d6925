"""A Station that the runner plays: it signs requests to the target, and hears the target's."""

import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from http import HTTPStatus

from aiohttp import web

from stationcheck.arkret import peer_routes
from stationcheck.arkret.peer_routes import Party, PeerRoute
from stationcheck.arkret.protocol import ids
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, timestamp
from stationcheck.arkret.protocol.http_signatures import DESTINATION, Post, signed_headers
from stationcheck.arkret.protocol.signed_objects import Form
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import OPERATION_HEADER, PROBLEM_TYPE_PREFIX
from stationcheck.arkret.station_log import KEY_NAME, StationLog
from stationcheck.engine.http.client import Outgoing
from stationcheck.engine.http.responses import LARGE_ANSWER_BYTES, Response
from stationcheck.engine.http.retries import open_with_retries
from stationcheck.engine.http.transcript import narrate
from stationcheck.jsondata import JsonObject, elements, members, parse_json
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.model.replies import problem_code

NOT_YET = "temporarily_unavailable"

_HOST = "peer.stationcheck.invalid"
_MOST_BODY_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Signer:
    """One device of an account."""

    account_id: JsonObject
    method: str
    key: SigningKey = field(repr=False)

    @classmethod
    def of(cls, device: Device) -> "Signer":
        return cls(device.account.id, device.verification_method, device.signing_key)

    @property
    def actor(self) -> JsonObject:
        return ids.account_actor(self.account_id)


@dataclass(frozen=True)
class Heard:
    """A request of the target's."""

    path: str
    text: str
    body: JsonObject

    @property
    def nonce(self) -> str:
        """That to which the bundle in the answer is bound, if there is one."""
        return peer_routes.nonce_of(str(self.body.get("nonce", self.body.get("request_id", ""))))


class Peer:
    def __init__(self, case: StationCase, name: str) -> None:
        self.name, self.link, self._case = name, case.wire.link, case
        self.key = SigningKey.generate()
        # An adapter may have to serve each log at its DID's host.
        self.log = StationLog.of(f"{secrets.token_hex(6)}.{_HOST}", self.key)
        self.id, self.method = ids.core_id(self.log.did), f"{self.log.did}#{KEY_NAME}"
        described = case.connection.description
        self._target = Party(described["service_id"], str(described.get("trust_domain")))
        # It stands in the target's trust domain, so that no policy between domains applies.
        self._party = Party(self.id, self._target.trust_domain)
        self.trust_domain = self._party.trust_domain
        self.heard: list[Heard] = []
        self.answers: dict[str, Callable[[JsonObject], JsonObject | None]] = {
            peer_routes.SUBMIT.path: _stores_all
        }
        """By path. None is `not_found`."""

    def now(self, later_by_ms: int = 0) -> str:
        return timestamp(self.link.now_ms() + later_by_ms)

    def sign(self, form: Form, body: JsonObject) -> JsonObject:
        return form.sign(self.link.registry.edition, body, self.key, self.method, self.now())

    def account(self, twin_of: Device | None = None) -> Signer:
        """One that this peer hosts, of a new principal or of that device's."""
        did = ids.webvh_did(secrets.token_bytes(32), _HOST)
        did = twin_of.verification_method.partition("#")[0] if twin_of else did
        account_id = {"principal_id": ids.core_id(did), "station_id": self.id}
        return Signer(account_id, f"{did}#{ids.new_id('device')}", SigningKey.generate())

    async def ask(self, route: PeerRoute, body: JsonObject) -> Response:
        headers = peer_routes.headers_of(route, self._party, self._target)
        if route is peer_routes.SUBMIT:
            headers["Idempotency-Key"] = secrets.token_hex(16)
        post = Post(self.link.url + route.path, headers, encode(body))

        def signed() -> dict[str, str]:
            return signed_headers(post, self.key, self.method, self.link.now_ms())

        outgoing = Outgoing(
            "POST", post.url, signed, post.body, LARGE_ANSWER_BYTES, sender=self.name
        )
        async with open_with_retries(
            self.link.http, outgoing, None, lambda busy: problem_code(busy.json) == NOT_YET
        ) as answer:
            return await answer.whole()

    async def introduce(self, url: str) -> None:
        await self._case.hook(
            adapter.Peers.trust_peer,
            service_id=self.id,
            trust_domain=self.trust_domain,
            url=url,
            verification_method=self.method,
            public_key=b64u(self.key.public),
            did_log=[self.log.entry],
        )

    async def hear(self, request: web.Request) -> web.Response:
        data, body, answer = await request.read(), {}, None
        with suppress(ValueError):
            body = members(parse_json(data))
        # An earlier peer may have had this port.
        if request.headers.get(DESTINATION, self.id) == self.id:
            self.heard.append(Heard(request.path, data.decode(errors="replace"), body))
            if respond := self.answers.get(request.path):
                narrate("the Station", f"asks {self.name} for {request.path}")
                answer = respond(body)
        if answer is None:
            problem = {
                "type": f"{PROBLEM_TYPE_PREFIX}not_found",
                "title": "Not found",
                "status": 404,
            }
            return web.json_response(
                problem, status=HTTPStatus.NOT_FOUND, content_type="application/problem+json"
            )
        echoed = {OPERATION_HEADER: request.headers.get(OPERATION_HEADER, "")}
        return web.Response(body=encode(answer), content_type="application/json", headers=echoed)


@asynccontextmanager
async def playing(case: StationCase, name: str = "the peer") -> AsyncIterator[Peer]:
    """A new peer, which the target trusts and can reach on our loopback."""
    case.ends_in_audit = False  # it would come after the peer has gone
    peer, app = Peer(case, name), web.Application(client_max_size=_MOST_BODY_BYTES)
    case.wire.ledger.keys[peer.method] = peer.key.public
    app.router.add_route("*", "/{path:.*}", peer.hear)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        await peer.introduce(f"http://127.0.0.1:{runner.addresses[0][1]}")
        yield peer
    finally:
        await runner.cleanup()


def _stores_all(body: JsonObject) -> JsonObject | None:
    outcomes = [{"status": "stored"} for _ in elements(body.get("replications"))]
    return {"branch": body.get("branch"), "replication_outcomes": outcomes} if outcomes else None
