"""Known answers that an SDK can test against without a runner. They are the same on every call."""

from dataclasses import replace
from typing import Any

from stationcheck.arkret.protocol import data_keys
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest, sha256
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET, identify
from stationcheck.arkret.protocol.ids import account_actor, content_id, stream_ref
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.tampering import FORGED, MALFORMED, Sealing, with_spare_bits

FORMAT = 1

Cases = dict[str, tuple[JsonObject, JsonObject]]
"""By name, the input and what is expected."""

_ANN = "ak:did_core:web:ann.example.net"
_HOME = "ak:did_core:web:home.example.net"
_AGENT = "ak:did_core:web:helper.example.net"
_ACTOR = account_actor({"principal_id": _ANN, "station_id": _HOME})
_REALM = content_id("realm", sha256(b"a control Realm"))
_SEALING = Sealing(
    sha256(b"an account secret"),
    _ACTOR,
    "ak.client.ui_state",
    with_spare_bits({"theme": "dark"}),
    sha256(b"a nonce")[:24],
)
# RFC 8785 sorts by UTF-16 code units, which put U+1D11E before U+FB01.
_AWKWARD = {"ﬁ": 1, "𝄞": [None, True, -9007199254740991], "é": 'a "line"\n\x1f/', "": {}}


def _bound(sealing: Sealing) -> JsonObject:
    return {
        "account_secret_hex": sealing.secret.hex(),
        "actor_id": sealing.actor,
        "account_data_key": sealing.key,
    }


def _value_keys() -> Cases:
    sealings = {
        "plain": _SEALING,
        "other_key": replace(_SEALING, key="ak.push_rules"),
        "other_principal": replace(_SEALING, actor=_SEALING.actor_with(principal_id=_AGENT)),
        "other_station": replace(_SEALING, actor=_SEALING.actor_with(station_id=_AGENT)),
    }
    return {
        name: (_bound(each), {"key_hex": each.aead_key.hex(), "key_ref": digest(each.aead_key)})
        for name, each in sealings.items()
    }


def _sealings() -> dict[str, Sealing]:
    values: dict[str, Any] = {
        "plain": _SEALING.value,
        "empty_object": {},
        "awkward_json": _AWKWARD,
        "several_blocks": {"text": "0123456789" * 20},
    }
    return {
        name: replace(_SEALING, value=value, nonce=sha256(name.encode())[:24])
        for name, value in values.items()
    }


def _seals() -> Cases:
    return {
        name: (
            _bound(each) | {"value": each.value, "nonce_hex": each.nonce.hex()},
            {"plaintext_hex": encode(each.value).hex(), "envelope": each.envelope},
        )
        for name, each in _sealings().items()
    }


def _opens() -> Cases:
    cases: Cases = {
        name: (_bound(each) | {"envelope": each.envelope}, {"value": each.value})
        for name, each in _sealings().items()
    }
    for error, tampers in (("malformed", MALFORMED), ("bad_tag", FORGED)):
        for name, tamper in tampers.items():
            cases[name] = (_bound(_SEALING) | {"envelope": tamper(_SEALING)}, {"error": error})
    return cases


def _namespace_segments() -> Cases:
    first, second = sha256(b"a namespace key"), sha256(b"its successor")
    contact = encode([data_keys.CONTACT_FAMILY, _ANN])
    inputs = {
        "contact": (first, contact),
        "contact_after_rotation": (second, contact),
        "typed_id": (first, _REALM.encode()),
        "awkward_json": (first, encode(_AWKWARD)),
    }
    return {
        name: (
            {"namespace_key_hex": key.hex(), "input": data.decode()},
            {"segment": data_keys.namespace_segment(key, data)},
        )
        for name, (key, data) in inputs.items()
    }


def _draft_keys() -> Cases:
    drafts = {"plain": "draft-7", "not_ascii": "brouillon-été", "with_separators": "a:b\nc"}
    return {
        name: (
            {"agent_id": _AGENT, "draft_id": draft_id},
            {"account_data_key": data_keys.draft_key(_AGENT, draft_id)},
        )
        for name, draft_id in drafts.items()
    }


def _draft_key_forms() -> Cases:
    key = data_keys.draft_key(_AGENT, "draft-7")
    keys = {
        "valid": key,
        "padded": f"{key}=",
        "too_short": key[:-1],
        "unused_bits_set": key[:-1] + chr(ord(key[-1]) + 1),
        "other_version": key.replace(".v1:", ".v2:"),
        "third_component": f"{key}:{key[-43:]}",
        "literal_ids": f"{data_keys.DRAFT_KEY_PREFIX}{_AGENT}:draft-7",
    }
    return {name: ({"account_data_key": k}, {"valid": k == key}) for name, k in keys.items()}


def _event(payload: JsonObject) -> JsonObject:
    return {
        "kind": ACCOUNT_DATA_SET,
        "realm_id": _REALM,
        "scope_ref": stream_ref(_REALM),
        "actor_id": _ACTOR,
        "created_at": "2027-01-05T10:00:00.000Z",
        "payload": {"key": _SEALING.key, "expected_server_revision": 3} | payload,
    }


def _event_ids() -> Cases:
    deleting = _event({"tombstone": True})
    events = {
        "tombstone": deleting,
        "encrypted_value": _event({"encrypted_payload": _SEALING.envelope}),
        "awkward_json": _event({"body": _AWKWARD}),
        "id_and_proof_do_not_count": deleting | {"event_id": "any", "producer_proof": {"any": 1}},
    }
    cases: Cases = {
        name: (
            {"event": event},
            dict(zip(("event_id", "event_digest"), identify(event), strict=True)),
        )
        for name, event in events.items()
    }
    barred = {"fraction": 1.5, "unsafe_integer": 2**53, "not_nfc": "e\u0301", "bom": "a\ufeff"}
    for name, body in barred.items():
        cases[name] = ({"event": _event({"body": body})}, {"error": "not_canonical"})
    return cases


_KINDS = {
    "value_key": (_value_keys, "The AEAD key of one actor's key: HKDF-SHA256 (Account Data §3)."),
    "seal": (_seals, "The envelope of a value, under a given nonce."),
    "open": (_opens, "The value in an envelope, or why a consumer must refuse it."),
    "namespace_segment": (
        _namespace_segments,
        "derive_account_data_key of the input's UTF-8 (§2).",
    ),
    "draft_key": (_draft_keys, "The account-data key of an Agent's draft (§1)."),
    "draft_key_form": (_draft_key_forms, "Whether a text has the form of a draft key."),
    "event_id": (_event_ids, "An Event's id and digest, if it has a canonical form."),
}


def known_answers() -> JsonObject:
    kinds = {
        kind: {
            "description": description,
            "cases": [
                {"name": name, "input": given, "expected": expected}
                for name, (given, expected) in cases().items()
            ],
        }
        for kind, (cases, description) in _KINDS.items()
    }
    return {"format": FORMAT, "kinds": kinds}
