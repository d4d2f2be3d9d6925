"""Faults in admitting a session, or a write's Event."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from stationcheck.arkret.protocol.dpop import read_proof
from stationcheck.arkret.protocol.events import identify, proof_verifies
from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.arkret.registry import Verb
from stationcheck.arkret.station.messages import Device, Refusal, Request
from stationcheck.arkret.station.records import Write
from stationcheck.arkret.station.sessions import Sessions
from stationcheck.arkret.station.set_events import SetEvents
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject

REVISION = "expected_server_revision"


@mutant(breaks="AD-1-2")
class SignatureReplacesSession(SetEvents):
    """Trusts the holder's signature, whoever's session delivers the Event."""

    def check_author(self, event: JsonObject, caller: Device) -> None:
        signer = self.accounts.device(event["producer_proof"]["verification_method"])
        super().check_author(event, signer or caller)


@mutant(breaks="AD-1-2")
class ProofNeverRead(Sessions):
    """Takes a DPoP grant as it would a Bearer token."""

    def check_proof(self, proof: str, grant: str, bound_key: str, method: str, url: str) -> None:
        pass


@mutant(breaks="AD-1-2")
class AnyKeyProves(Sessions):
    """Verifies a DPoP proof under the key that it carries, whichever the grant is bound to."""

    def check_proof(self, proof: str, grant: str, bound_key: str, method: str, url: str) -> None:
        with suppress(ValueError):
            bound_key = read_proof(proof)[0]
        super().check_proof(proof, grant, bound_key, method, url)


@mutant(breaks="AD-1-2")
class ProofsCanBeReplayed(Sessions):
    """Checks a DPoP proof's iat, but remembers no jti."""

    def check_freshness(self, key: str, claims: JsonObject) -> None:
        super().check_freshness(key, claims | {"jti": secrets.token_hex(16)})


@mutant(breaks="AD-1-2")
class DelegationTakenOnTrust(SetEvents):
    """Lets whoever executed_by names sign for the actor, and never looks the authorization up."""

    def verify(self, event: JsonObject, caller: Device) -> None:
        is_delegate = event.get("executed_by") == account_actor(caller.account_id)
        if is_delegate and proof_verifies(event, caller.public_key):
            self.check_id(event)
        else:
            super().verify(event, caller)


@mutant(breaks="AD-1-2")
class StreamSkipsProof(Sessions):
    """Guards the account stream with a check of its own, which reads only the grant."""

    def check_proof(self, proof: str, grant: str, bound_key: str, method: str, url: str) -> None:
        if not url.endswith("/account/subscribe"):
            super().check_proof(proof, grant, bound_key, method, url)


@mutant(breaks="AD-1-2")
class IgnoresActor(SetEvents):
    """Takes the account from the session, and never compares the Event's actor_id with it."""

    def admit(self, request: Request, verb: Verb) -> Write:
        event, caller = self.unwrap(request, verb), request.caller
        self.check_id(event)
        signer = self.accounts.device(event["producer_proof"]["verification_method"])
        if not signer or signer.account != caller.account or not signer.active:
            raise Refusal("signature_invalid", "the signer is no active device of the session's")
        if not proof_verifies(event, signer.public_key):
            raise Refusal("signature_invalid", "the producer proof does not verify")
        self.check_author(event | {"actor_id": account_actor(caller.account_id)}, caller)
        return replace(self.to_write(event, request), account=caller.account)


@mutant(breaks="AD-5.1-8")
class DeleteSkipsProof(SetEvents):
    """Verifies the signature of a value, but not that of a tombstone."""

    def check_proof(self, event: JsonObject) -> None:
        if "tombstone" not in event["payload"]:
            super().check_proof(event)


@mutant(breaks="AD-5.1-8", also=["CS-15-10", "AD-1-6"])
class AnyDeviceMaySign(SetEvents):
    """Verifies the signature without asking whose device made it."""

    def check_proof(self, event: JsonObject) -> None:
        signer = self.accounts.device(event["producer_proof"]["verification_method"])
        if signer is None or not proof_verifies(event, signer.public_key):
            super().check_proof(event)


@mutant(breaks="AD-5.1-8")
class TrustsClaimedDigest(SetEvents):
    """Recomputes the Event's id, but verifies the proof over the digest that the proof claims."""

    def check_id(self, event: JsonObject) -> None:
        if identify(event)[0] != event["event_id"]:
            super().check_id(event)


@mutant(breaks="AD-5.1-8")
class IgnoresExtraMembers(SetEvents):
    """Picks set_event out of the body, and overlooks what stands beside it."""

    def unwrap(self, request: Request, verb: Verb) -> JsonObject:
        with suppress(KeyError, TypeError):
            request = replace(request, body={"set_event": request.body["set_event"]})
        return super().unwrap(request, verb)


@mutant(breaks="AD-5.1-9")
class DeleteReadsQuery(SetEvents):
    """Still honours the query parameter of a delete that once had no body."""

    def to_write(self, event: JsonObject, request: Request) -> Write:
        write = super().to_write(event, request)
        if write.is_tombstone and request.query.get(REVISION, "").isdecimal():
            return replace(write, expecting=int(request.query[REVISION]))
        return write


def _admit_mended(
    part: SetEvents, request: Request, verb: Verb, mend: Callable[[JsonObject], JsonObject]
) -> Write:
    """Verifies the Event as it was signed, then goes on with a mended payload."""
    try:
        signed = request.body["set_event"]["event"]
        mended = {"event": signed | {"payload": mend(signed["payload"])}}
    except (KeyError, TypeError):
        raise Refusal("schema_violation", "the body carries no Event") from None
    event = part.unwrap(replace(request, body=request.body | {"set_event": mended}), verb)
    part.verify(signed, request.caller)
    return part.to_write(event, request)


@mutant(breaks="AD-5.1-6")
class MissingRevisionIsZero(SetEvents):
    """Lets the missing member take its type's default."""

    def admit(self, request: Request, verb: Verb) -> Write:
        return _admit_mended(self, request, verb, lambda payload: {REVISION: 0} | payload)


@mutant(breaks="AD-5.1-12")
class RevisionAliasAccepted(SetEvents):
    """Renames expected_revision to expected_server_revision once the signature is verified."""

    def admit(self, request: Request, verb: Verb) -> Write:
        def rename(payload: JsonObject) -> JsonObject:
            return {REVISION if n == "expected_revision" else n: v for n, v in payload.items()}

        return _admit_mended(self, request, verb, rename)


@mutant(breaks="AD-5.3-5", also=["AD-5.1-7"])
class PutTakesTombstone(SetEvents):
    """Lets the payload, not the operation, decide that a write is a deletion."""

    def unwrap(self, request: Request, verb: Verb) -> JsonObject:
        try:
            return super().unwrap(request, verb)
        except Refusal:
            return super().unwrap(request, Verb.DELETE)


@mutant(breaks="AD-3-9")
class RepairsEnvelope(SetEvents):
    """Reads the envelope into a struct, which drops the members that it does not know."""

    def to_write(self, event: JsonObject, request: Request) -> Write:
        write = super().to_write(event, request)
        if not isinstance(write.content, dict):
            return write
        known = {n: v for n, v in write.content.items() if not n.endswith("_digest")}
        return replace(write, content=known)
