"""A scope's MLS group. The adapter builds each Event, and the runner decides when to submit it."""

import secrets
from dataclasses import dataclass, field, replace
from typing import Self

from stationcheck.arkret.protocol.canonical import NotCanonical, encode
from stationcheck.arkret.protocol.encoding import from_timestamp
from stationcheck.arkret.protocol.events import MLS_COMMIT, content_of, sign_event
from stationcheck.arkret.protocol.ids import uuid7_id
from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.arkret.registry import Op
from stationcheck.engine.adapters.calls import Method
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import JsonObject, members, parse_json, show_json
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import Letter
from stationcheck.suites.station.actors.realms.reads import history
from stationcheck.suites.station.actors.realms.streams import Stream
from stationcheck.suites.station.model.realms.rows import Row
from stationcheck.suites.station.model.replies import Reply


class Outcome(Reply):
    """The answer to a submission. A refusal is a Problem, or a 200 that says so."""

    @property
    def is_committed(self) -> bool:
        return self.ok and self.body.get("status") != "rejected"

    @property
    def summary(self) -> str:
        said = (self.body.get("status") if self.ok else None, self.body.get("reason_code"))
        return " ".join([super().summary, *(str(word) for word in said if word)])

    def says(self, held: bool, expected: str) -> Expectation:
        """Marks the status that tells the outcome, which in a 2xx is that of the body."""
        return self.expect(held, expected, at=(self.body, ("status",)) if self.ok else None)

    def committed(self, what: str = "a flawless submission") -> Expectation:
        self.ensure_served()
        return self.says(self.is_committed, f"{what} to be committed")


@dataclass(frozen=True)
class Submission:
    scope: Stream
    author: Device
    event: JsonObject
    welcomes: list[Letter] = field(default_factory=list)
    entropy: bytes = field(default_factory=lambda: secrets.token_bytes(10))
    """Of its idempotency key, so that a retry repeats the request byte for byte."""

    @property
    def event_id(self) -> str:
        return str(self.event["event_id"])

    def anew(self, welcomes: list[Letter] | None = None) -> Self:
        """The same Commit under another idempotency key."""
        kept = self.welcomes if welcomes is None else welcomes
        return replace(self, welcomes=kept, entropy=secrets.token_bytes(10))

    def citing(self, new: "Submission", instead_of: "Submission") -> Self | None:
        """Signed again, with one Event's id put for another's. None if its payload has neither."""
        payload = show_json(self.event["payload"])
        if instead_of.event_id not in payload:
            return None
        content = content_of(self.event)
        content["payload"] = parse_json(payload.replace(instead_of.event_id, new.event_id).encode())
        author = self.author
        return replace(
            self, event=sign_event(content, author.signing_key, author.verification_method)
        )

    def with_members(self, **more: object) -> Self:
        """Signed again, with these in its Event."""
        return replace(self, event=self.event | more).signed_by(self.author)

    def with_welcome(self, recipient: Device, **changes: object) -> Self:
        """Its one Welcome, changed and signed again."""
        (welcome,), author = self.welcomes, self.author
        body = welcome.value | changes
        del body["producer_proof"]
        created_at = self.event["created_at"]
        signed = WELCOME.sign(
            author.wire.edition, body, author.signing_key, author.verification_method, created_at
        )
        return self.anew([replace(welcome, recipient=recipient, value=signed)])

    def signed_by(self, signer: Device) -> Self:
        """Still in its actor's name."""
        event = sign_event(content_of(self.event), signer.signing_key, signer.verification_method)
        return replace(self, event=event, author=signer)

    async def send(self, by: Device | None = None, gate: StartingGate | None = None) -> Outcome:
        body: JsonObject = {"event": self.event}
        if self.event.get("kind") == MLS_COMMIT:
            created_ms = from_timestamp(self.event["created_at"])
            key = uuid7_id("key", created_ms, self.entropy).rpartition(":")[2]
            values = [welcome.value for welcome in self.welcomes]
            body = {"commit_event": self.event, "welcomes": values, "idempotency_key": key}
        sender = by or self.author
        request = Request(Op.SUBMIT_EVENT, body=encode(body), expected_refusal="quota_exceeded")
        outcome = await sender.wire.call(
            Outcome, request, sender.session, by_holder=False, gate=gate
        )
        if outcome.is_committed:
            commit = members(outcome.body.get("commit"))
            if commit.get("event_ref") != self.event_id:
                reason = f"a submission got {outcome.summary}: neither its Commit nor a refusal"
                raise Inconclusive(reason, outcome.exchange)
            # The body itself, so that a fault can be marked in it. An echoed Event is not judged.
            row = {"commit": commit} if "event" in outcome.body else outcome.body
            sender.wire.ledger.enter(outcome, [row])
        return outcome

    async def given_committed(self) -> Self:
        given((await self.send()).committed())
        return self

    async def row_in_stream(self) -> Row | None:
        rows = await history(self.scope.host, self.scope)
        return next((row for row in rows if row.event_id == self.event_id), None)

    async def is_turned_down(self, what: str, by: Device | None = None) -> Expectation:
        outcome = await self.send(by)
        refused = outcome.is_refusal or (outcome.ok and not outcome.is_committed)
        answer = outcome.says(refused, f"{what} to be refused")
        if answer and (row := await self.row_in_stream()):
            return committed_anyway(row, outcome, answer.expected)
        return answer


def committed_anyway(row: Row, refusal: Outcome, expected: str) -> Expectation:
    actual = f"{refusal.summary}, and yet a Commit for it in a scan"
    return row.expect(False, expected, actual, "commit", "event_ref").after(refusal.exchange)


async def _built(method: Method, scope: Stream, author: Device, **more: object) -> JsonObject:
    built = await author.wire.hook(method, stream_ref=scope.ref, **_endpoint(author), **more)
    try:
        encode(built)
    except NotCanonical as error:
        raise Inconclusive(
            f"adapter call {method.__name__} gave an unusable result: {error}"
        ) from None
    return built


def _endpoint(device: Device) -> JsonObject:
    return {"account_id": device.account.id, "verification_method": device.verification_method}


async def genesis(scope: Stream) -> Submission:
    built = await _built(adapter.Mls.build_genesis, scope, scope.host)
    scope.host.wire.encrypted.add(scope.key)
    return Submission(scope, scope.host, built["event"])


async def given_active(scope: Stream) -> Submission:
    return await (await genesis(scope)).given_committed()


async def commit(scope: Stream, *added: Device, by: Device | None = None) -> Submission:
    author, endpoints = by or scope.host, [_endpoint(device) for device in added]
    built = await _built(adapter.Mls.build_commit, scope, author, added=endpoints)
    letters = [
        Letter(device, "mls_welcome", welcome)
        for welcome in built["welcomes"]
        for device in added
        if (device.id or device.verification_method) in welcome["recipient_endpoint"].values()
    ]
    if not len(letters) == len(added) == len(built["welcomes"]):
        raise Inconclusive("adapter call build_commit did not give one Welcome for each endpoint")
    return Submission(scope, author, built["commit_event"], letters)


async def given_commit(scope: Stream, *added: Device) -> Submission:
    return await (await commit(scope, *added)).given_committed()


async def message(scope: Stream, by: Device | None = None, *, encrypted: bool) -> Submission:
    author, text = by or scope.host, secrets.token_hex(12)
    built = await _built(adapter.Mls.build_message, scope, author, text=text, encrypted=encrypted)
    return Submission(scope, author, built["event"])
