"""Faults that `scenarios/account_data/envelopes.py` must catch."""

from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.account_data.write_requests import SetEvents
from stationcheck.suites.station.reference.messages import Request

_ENVELOPE_MEMBERS = ("schema", "version", "aead_profile", "key_ref", "nonce", "ciphertext", "aad")
_AAD_MEMBERS = ("actor_id", "account_data_key", "schema", "version")


def _only(value: JsonObject, names: tuple[str, ...]) -> JsonObject:
    return {name: member for name, member in value.items() if name in names}


@mutant(breaks="AD-3-9")
class RepairsEnvelope(SetEvents):
    """Reads the envelope into a struct, which drops the members that it does not know."""

    def to_write(self, event: JsonObject, request: Request) -> Write:
        write = super().to_write(event, request)
        if not isinstance(write.content, dict):
            return write
        known = _only(write.content, _ENVELOPE_MEMBERS)
        if isinstance(known.get("aad"), dict):
            known["aad"] = _only(known["aad"], _AAD_MEMBERS)
        return replace(write, content=known)


@mutant(breaks="AD-1-3")
class LongCiphertextCut(Registers):
    """Stores the ciphertext in a column of 16,384 characters."""

    def store(self, register: Register) -> None:
        if register.live and "ciphertext" in register.content:
            cut = register.content | {"ciphertext": register.content["ciphertext"][:16384]}
            register = replace(register, content=cut)
        super().store(register)
