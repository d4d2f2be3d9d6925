"""Faults that `scenarios/account_data/access.py` must catch."""

import secrets
from dataclasses import replace

from stationcheck.arkret.protocol.events import proof_verifies
from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.operations import AccountData
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.write_requests import SetEvents
from stationcheck.suites.station.reference.messages import Device, Refusal, Request
from stationcheck.suites.station.reference.sessions import Sessions


@mutant(breaks="AD-1-2")
class SignatureReplacesSession(SetEvents):
    """Trusts the holder's signature, whoever's session delivers the Event."""

    def check_author(self, event: JsonObject, caller: Device) -> None:
        signer = self.accounts.device(event["producer_proof"]["verification_method"])
        super().check_author(event, signer or caller)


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


@mutant(breaks="AD-1-2")
class ComparesBeforeAuthorising(AccountData):
    """Checks the revision first, so that a stranger's stale write gets the holder's value."""

    async def write(self, request: Request, verb: Verb) -> Register:
        try:
            return await super().write(request, verb)
        except Refusal as refusal:
            if refusal.code == "policy_violation":
                write = self.events.to_write(self.events.unwrap(request, verb), request)
                self.registers.compare(write, self.registers.read(write.account, write.key))
            raise
