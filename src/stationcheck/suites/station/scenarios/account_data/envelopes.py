"""Account Data §1 and §3: the Station keeps an envelope as it came, and never looks inside."""

from collections.abc import Callable
from typing import Any

from stationcheck.arkret.protocol.encoding import b64u, digest
from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import still_shows, stored_or_refused
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.model.values import State

_ENVELOPE_OVERHEAD = 1536  # bytes beside the ciphertext, with room for long ids
_LARGEST_TRIED = 65536


def _large(case: StationCase, device: Device, key: str) -> JsonObject:
    room = min(case.connection.limit("max_value_bytes"), _LARGEST_TRIED) - _ENVELOPE_OVERHEAD
    return device.seal(key, "x" * (room * 3 // 4))


def _with_ciphertext(ciphertext: str) -> Callable[[StationCase, Device, str], JsonObject]:
    return lambda _, device, key: device.seal(key) | {"ciphertext": ciphertext}


# All are well-formed. That some would not decrypt is nothing a Station can know.
_OPAQUE: dict[str, Callable[[StationCase, Device, str], JsonObject]] = {
    "large": _large,
    "tag_only": _with_ciphertext(b64u(bytes(range(16)))),
    "url_safe_alphabet": _with_ciphertext("-_" * 16),
    "digits_only": _with_ciphertext("0123456789" * 4),
    "zero_bytes": _with_ciphertext(b64u(bytes(47))),
    "looks_like_json": _with_ciphertext(b64u(b'{"status":"deleted","tombstone":true}')),
    "new_key_ref": lambda _, device, key: device.seal(key) | {"key_ref": digest(b"rotated")},
}


@scenario(
    vector="encrypted_values", judges=["AD-1-3", "AD-5-1"], variants=for_each("make", _OPAQUE)
)
async def opaque_value(
    case: StationCase, row: KeyRow, make: Callable[[StationCase, Device, str], JsonObject]
) -> None:
    """A well-formed envelope comes back unchanged, and the next write leaves nothing of it."""
    phone = await case.device()
    state = await phone.given_written(Verb.PUT, await phone.given_value(case.fresh_key(row)))
    given((await phone.list_keys()).agrees_with(state))

    write = phone.prepare(Verb.PUT, state.key, state.revision, make(case, phone, state.key))
    reply = await phone.send(write)
    state = write.outcome
    case.require("AD-1-3", reply.accepted() and reply.echoes(state.content))
    case.require("AD-1-3", await still_shows(phone, state, reply))
    case.check("AD-1-3", (await phone.list_keys()).agrees_with(state))
    conflict = await phone.send(phone.prepare(Verb.PUT, state.key, 0))
    given(conflict.refused())
    if conflict.code == "cas_conflict":
        case.recorder.watch("AD-5.2-3", conflict.carries_entry(state))

    await _replace_wholly(case, phone, state)


@scenario(vector="encrypted_values", judges=["AD-1-3", "AD-5-1"])
async def value_as_body(case: StationCase, row: KeyRow) -> None:
    """An envelope sent as `body` replaces one sent as `encrypted_payload`, and the reverse."""
    phone = await case.device()
    state = await phone.given_written(Verb.PUT, await phone.given_value(case.fresh_key(row)))
    envelope = phone.seal(state.key)

    as_body = {"encrypted_payload": ..., "body": envelope}
    write = phone.prepare(Verb.PUT, state.key, state.revision, envelope, as_body)
    reply = await phone.send(write)
    case.require("AD-1-3", await stored_or_refused(phone, write, reply, state))
    await _replace_wholly(case, phone, write.outcome if reply.ok else state)


def _in_aad(**members: Any) -> Callable[[JsonObject], Any]:
    return lambda envelope: envelope | {"aad": envelope["aad"] | members}


_SOMEONE = {"kind": "service", "service_id": "ak:did_core:web:elsewhere.invalid"}
_MALFORMED: dict[str, Callable[[JsonObject], Any]] = {
    "extra_member": lambda e: e | {"ciphertext_digest": digest(e["ciphertext"].encode())},
    "extra_in_aad": _in_aad(device="phone"),
    "no_nonce": lambda e: {name: value for name, value in e.items() if name != "nonce"},
    "short_nonce": lambda e: e | {"nonce": e["nonce"][:16]},
    "short_ciphertext": lambda e: e | {"ciphertext": "AAAA"},
    "padded": lambda e: e | {"ciphertext": b64u(bytes(17)) + "="},
    "not_base64": lambda e: e | {"ciphertext": "\N{SNOWMAN} \N{GRINNING FACE}"},
    "wrong_types": lambda e: e | {"nonce": 24, "aad": None},
    "other_key": _in_aad(account_data_key="ak.push_rules"),
    "other_actor": _in_aad(actor_id=_SOMEONE),
    "other_profile": lambda e: e | {"aead_profile": "ak.aead.aes_256_gcm.v1"},
}


@scenario(
    vector="encrypted_values", judges=["AD-3-9", "AD-5-1"], variants=for_each("spoil", _MALFORMED)
)
async def malformed_envelope(
    case: StationCase, row: KeyRow, spoil: Callable[[JsonObject], Any]
) -> None:
    """A malformed envelope is stored as it is, or refused with no effect. It is never repaired."""
    phone = await case.device()
    state = await phone.given_written(Verb.PUT, await phone.given_value(case.fresh_key(row)))

    write = phone.prepare(Verb.PUT, state.key, state.revision, spoil(phone.seal(state.key)))
    narrate(phone.name, "seals a malformed envelope, which a Station must keep as it is, or refuse")
    reply = await phone.send(write)
    case.require("AD-3-9", await stored_or_refused(phone, write, reply, state))
    # Well-formed envelopes all have the same members, so only here could a merge show.
    await _replace_wholly(case, phone, write.outcome if reply.ok else state)


async def _replace_wholly(case: StationCase, device: Device, state: State) -> None:
    write = device.prepare(Verb.PUT, state.key, state.revision)
    reply = await device.send(write)
    case.check("AD-5-1", reply.accepted() and await still_shows(device, write.outcome, reply))
