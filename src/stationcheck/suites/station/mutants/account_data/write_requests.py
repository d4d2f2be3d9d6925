"""Faults that `scenarios/account_data/write_requests.py` must catch."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from stationcheck.arkret.protocol.events import identify, proof_verifies
from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.records import Write
from stationcheck.suites.station.reference.account_data.write_requests import SetEvents
from stationcheck.suites.station.reference.messages import Refusal, Request

REVISION = "expected_server_revision"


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


def _admit_repaired(
    part: SetEvents, request: Request, verb: Verb, repair: Callable[[JsonObject], JsonObject]
) -> Write:
    """Verifies the Event as it was signed, then goes on with a repaired payload."""
    try:
        signed = request.body["set_event"]["event"]
        repaired = {"event": signed | {"payload": repair(signed["payload"])}}
    except (KeyError, TypeError):
        raise Refusal("schema_violation", "the body carries no Event") from None
    event = part.unwrap(replace(request, body=request.body | {"set_event": repaired}), verb)
    part.verify(signed, request.caller)
    return part.to_write(event, request)


@mutant(breaks="AD-5.1-6")
class MissingRevisionIsZero(SetEvents):
    """Lets the missing member take its type's default."""

    def admit(self, request: Request, verb: Verb) -> Write:
        return _admit_repaired(self, request, verb, lambda payload: {REVISION: 0} | payload)


@mutant(breaks="AD-5.1-12")
class RevisionAliasAccepted(SetEvents):
    """Renames expected_revision to expected_server_revision once the signature is verified."""

    def admit(self, request: Request, verb: Verb) -> Write:
        def rename(payload: JsonObject) -> JsonObject:
            return {REVISION if n == "expected_revision" else n: v for n, v in payload.items()}

        return _admit_repaired(self, request, verb, rename)
