"""A holder's devices: they seal, sign, write and read."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any

from stationcheck.arkret.protocol import encrypted_value
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import from_timestamp, timestamp
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET, content_of, sign_event
from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import Op, Verb
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import given
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.jsondata import JsonObject
from stationcheck.spec.schemas import Schema
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.sessions import NOBODY, Session
from stationcheck.suites.station.actors.wire import Wire
from stationcheck.suites.station.model.replies import Listing, Reading, Reply
from stationcheck.suites.station.model.traffic import Caller
from stationcheck.suites.station.model.values import State

REVISION = "expected_server_revision"


@dataclass
class Account:
    id: JsonObject
    control_realm_id: str
    secret: bytes = field(default_factory=lambda: secrets.token_bytes(32), repr=False)
    last_signed_ms: int = 0

    @property
    def actor_id(self) -> JsonObject:
        return account_actor(self.id)


@dataclass(frozen=True)
class HpkeKey:
    private: bytes = field(repr=False)
    digest: str


@dataclass(frozen=True)
class Write:
    """A signed write, ready to be sent any number of times."""

    verb: Verb
    key: str
    expecting: int
    content: Any
    event: JsonObject

    @property
    def outcome(self) -> State:
        """What the register holds once the write is accepted."""
        return State(self.key, self.expecting + 1, self.content)

    @property
    def request(self) -> Request:
        return Request(self.verb.op, self.key, encode(carrying(self.event)))


def carrying(event: JsonObject) -> JsonObject:
    return {"set_event": {"event": event}}


def ensure_valid(schema: Schema | None, value: object) -> None:
    """A Station could rightly refuse what the run's own schemas forbid, and we would blame it."""
    if schema and (violation := schema.violation(value)):
        raise Blocked(f"stationcheck cannot build what {schema.reference} demands: {violation}")


def _may_have_met_itself(write: Write, reply: Reply) -> bool:
    """cas_conflict is a valid answer to the exact retry of an accepted write."""
    if not reply.response.maybe_repeated or reply.code != "cas_conflict":
        return False
    state = write.outcome
    return bool(
        reply.reports(state) and (reply.carries_entry(state) if state.live else reply.omits_entry())
    )


@dataclass(frozen=True)
class Device:
    name: str
    account: Account
    verification_method: str
    signing_key: SigningKey = field(repr=False)
    session: Session
    wire: Wire
    random: Random
    id: str | None = None
    """An Agent's runtime has none."""
    hpke_key: HpkeKey | None = None

    @property
    def caller(self) -> Caller:
        return self.session.caller or NOBODY

    def seal(self, key: str, value: Any = None) -> JsonObject:
        plaintext = {"note": self.random.randbytes(12).hex()} if value is None else value
        nonce = self.random.randbytes(encrypted_value.NONCE_BYTES)
        account = self.account
        return encrypted_value.seal(account.secret, account.actor_id, key, plaintext, nonce)

    def unseal(self, key: str, envelope: Any) -> Any:
        return encrypted_value.unseal(self.account.secret, self.account.actor_id, key, envelope)

    def sign(self, payload: JsonObject, **envelope: Any) -> JsonObject:
        # Two devices' tombstones of one millisecond would otherwise be one and the same Event.
        account = self.account
        account.last_signed_ms = max(self.wire.link.now_ms(), account.last_signed_ms + 1)
        content = {
            "kind": ACCOUNT_DATA_SET,
            "actor_id": account.actor_id,
            "realm_id": account.control_realm_id,
            "scope_ref": {"kind": "realm", "realm_id": account.control_realm_id},
            "created_at": timestamp(account.last_signed_ms),
            "payload": payload,
        }
        return sign_event(content | envelope, self.signing_key, self.verification_method)

    def sign_again(self, event: JsonObject) -> JsonObject:
        """The same content, and so the same id, under a proof that is dated a moment later."""
        later = timestamp(from_timestamp(event["producer_proof"]["created_at"]) + 1)
        return sign_event(content_of(event), self.signing_key, self.verification_method, later)

    def prepare(
        self,
        verb: Verb,
        key: str,
        expecting: int,
        content: Any = None,
        changes: Mapping[str, Any] | None = None,
    ) -> Write:
        """`changes` sets members of the payload before it is signed; `...` removes one."""
        registry = self.wire.link.registry
        payload: JsonObject = {"key": key, REVISION: expecting}
        if verb is Verb.PUT:
            if content is None:
                content = self.seal(key)
                ensure_valid(registry.envelope, content)
            self.wire.values.add(
                content, f"the value that {self.name} sent for revision {expecting + 1}"
            )
            payload["encrypted_payload"] = content
        else:
            payload["tombstone"] = True
        payload.update(changes or {})
        event = self.sign({name: value for name, value in payload.items() if value is not ...})
        if not changes:
            ensure_valid(registry.set_payload, event["payload"])
            ensure_valid(registry.operations[verb.op].request, carrying(event))
        return Write(verb, key, expecting, content, event)

    async def send(self, what: Write | Request, gate: StartingGate | None = None) -> Reply:
        request = what.request if isinstance(what, Write) else what
        reply = await self.wire.call(Reply, request, self.session, by_holder=True, gate=gate)
        if isinstance(what, Write) and _may_have_met_itself(what, reply):
            reason = (
                "a write that got 503 may have taken effect: sent again, it met its own outcome"
            )
            self.wire.recorder.doubt(Inconclusive(reason, reply.exchange))
        return reply

    async def read(self, key: str) -> Reading:
        reading = await self.wire.call(Reading, Request(Op.GET, key), self.session, by_holder=True)
        reading.ensure_served()
        return reading

    async def list_keys(self) -> Listing:
        listing = await self.wire.call(Listing, Request(Op.LIST), self.session, by_holder=True)
        listing.ensure_served()
        await self.get_mislisted()
        return listing

    async def get_mislisted(self) -> None:
        """After a wrong list, a get tells whether the list is to blame."""
        for key in self.wire.world.registers.mislisted(self.caller.account):
            await self.send(Request(Op.GET, key, flawless=True))

    def evidence_of(self, state: State) -> list[Exchange]:
        """The write that brought it about, or else the first answer that showed it."""
        register = self.wire.world.registers.register(self.caller.account, state.key)
        return register.history.evidence_of(state.revision) if register else []

    async def given_accepted(self, verb: Verb, before: State) -> State:
        write = self.prepare(verb, before.key, before.revision)
        given((await self.send(write)).accepted())
        return write.outcome

    async def given_written(self, verb: Verb, before: State) -> State:
        """Reads the write back, so that a faulty read is not blamed on whatever comes next."""
        return await self.given_shown(await self.given_accepted(verb, before))

    async def given_value(self, key: str) -> State:
        return await self.given_written(Verb.PUT, State(key))

    async def given_tombstone(self, key: str) -> State:
        return await self.given_written(
            Verb.DELETE, await self.given_accepted(Verb.PUT, State(key))
        )

    async def given_shown(self, state: State) -> State:
        given((await self.read(state.key)).shows(state))
        return state

    async def given_current(self, key: str) -> State:
        """Whatever the key holds now, for keys that only the Station writes."""
        return self.given_state(key, await self.read(key))

    def given_state(self, key: str, reading: Reading) -> State:
        state = State(key, reading.revision or 0, reading.body.get("content"))
        self.wire.values.add(state.content, f"the Station's value at revision {state.revision}")
        given(reading.shows(state))
        return state
