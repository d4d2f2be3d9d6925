"""Arkret's narrowing of JSON, on bytes, and the parts for which nobody publishes answers."""

import hashlib
import hmac
import json
import struct

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from hypothesis import example, given
from hypothesis import strategies as st

from stationcheck.arkret.protocol import canonical, encrypted_value, ids
from stationcheck.arkret.protocol.encoding import b64u, from_b64u, from_timestamp, timestamp
from support.harness import SPEC


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"1.0", "fraction"),
        (b"1e0", "fraction"),
        (b"[1e999]", "fraction"),
        (b"-0", "-0"),
        (b'{"a\\"":[1, -0]}', "-0"),
        (b"9007199254740992", "2\\^53"),
        (b"-9007199254740992", "2\\^53"),
        (b"NaN", "strict"),
        (b"[Infinity]", "strict"),
        (b'{"a":1,"\\u0061":2}', "duplicate"),
        (b'"\\ud800"', "strict"),
        (b'"\xed\xa0\x80"', "strict"),
        (b"\xef\xbb\xbf{}", "strict"),
        (b'{"\\ufeff":1}', "FEFF"),
        (b'{"e\\u0301":1}', "NFC"),
        (b"[" * 65 + b"]" * 65, "nested"),
        (b"[" * 100_000, "strict"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_arkret_refuses(data, cause):
    with pytest.raises(canonical.NotCanonical, match=cause):
        canonical.decode(data)


@pytest.mark.parametrize(
    "data",
    [
        b"[9007199254740991,-9007199254740991,0,-10]",
        b'["-0","\\"-0",null,true]',
        b"[" * 64 + b"]" * 64,
        '{"\u00e9":"\U0001f600"}'.encode(),
    ],
)
def test_arkret_takes(data):
    assert canonical.encode(canonical.decode(data)) == data


@pytest.mark.parametrize("value", [1.0, 2**53, "e\u0301", "\ud800", {"a": ["\ufeff"]}], ids=ascii)
def test_nothing_is_repaired_on_the_way_out(value):
    with pytest.raises(canonical.NotCanonical):
        canonical.encode(value)


TEXTS = st.text(st.sampled_from('az"\\/\x00\x08\x1f\x7f\u00e9\u2028\uffff\U0001f600'), max_size=3)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53) + 1, 2**53 - 1) | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=10,
)


@given(VALUES)
@example([{"a": {"\uffff": 1, "\U0001f600": 2}}])
def test_the_quick_way_to_canonical_bytes_is_rfc_8785(value):
    assert canonical.encode(value) == canonical.jcs(value)


def test_an_x25519_key_is_spelt_as_devices_spell_it():
    assert ids.hpke_key_text(bytes(range(32))).startswith("z6LS")


@given(st.binary())
def test_base64url_round_trip(data):
    assert from_b64u(b64u(data)) == data


@pytest.mark.parametrize("text", ["AA==", "AB", "A", "+/+/", "AA AA", "\u00e9AAA"])
def test_base64url_has_one_spelling(text):
    with pytest.raises(ValueError, match=r"(?i)base64|ascii|padding"):
        from_b64u(text)


def test_timestamps():
    assert timestamp(1_000_000_000_000) == "2001-09-09T01:46:40.000Z"
    assert from_timestamp("2001-09-09T01:46:40.007Z") == 1_000_000_000_007


@given(st.integers(0, 2**48 - 1), st.binary(min_size=10, max_size=10))
def test_allocated_ids_are_version_7(epoch_ms, entropy):
    schema = SPEC.schemas.get("schemas/common-ids.schema.json#/$defs/device_id")
    assert schema.violation(ids.uuid7_id("device", epoch_ms, entropy)) is None


def test_core_ids():
    assert ids.core_id("did:webvh:QmS:host.example") == "ak:did_core:webvh:QmS"
    assert ids.core_id("did:web:host.example:ann") == "ak:did_core:web:host.example:ann"


SECRET, NONCE, KEY = bytes(range(32)), bytes(range(100, 124)), "ak.push_rules"
ACTOR = ids.account_actor({"principal_id": "ak:did_core:web:a", "station_id": "ak:did_core:web:s"})
ACTOR_JSON = (
    '{"account_id":{"principal_id":"ak:did_core:web:a","station_id":"ak:did_core:web:s"},'
    '"kind":"account"}'
)


def hchacha20(key, nonce):
    """From OpenSSL's ChaCha20 block, by taking the final addition back out."""
    block = Cipher(algorithms.ChaCha20(key, nonce), None).encryptor().update(bytes(64))
    start = struct.unpack("<16I", b"expand 32-byte k" + key + nonce)
    words = [
        (out - added) % 2**32
        for out, added in zip(struct.unpack("<16I", block), start, strict=True)
    ]
    return struct.pack("<8I", *words[:4], *words[12:])


def test_the_envelope_follows_section_3_when_built_from_other_primitives():
    common = f'{{"account_data_key":"{KEY}","actor_id":{ACTOR_JSON},'
    common += '"schema":"ak.schema.account_data_encrypted_value.v1"'
    info, aad = f"{common}}}".encode(), f'{common},"version":"1.0"}}'.encode()
    extracted = hmac.digest(b"arkret-account-data-value-hkdf-v1", SECRET, "sha256")
    key = hmac.digest(extracted, info + b"\x01", "sha256")
    aead = ChaCha20Poly1305(hchacha20(key, NONCE[:16]))
    ciphertext = aead.encrypt(bytes(4) + NONCE[16:], b'{"a":1,"b":2}', aad)

    assert encrypted_value.seal(SECRET, ACTOR, KEY, {"b": 2, "a": 1}, NONCE) == {
        "schema": "ak.schema.account_data_encrypted_value.v1",
        "version": "1.0",
        "aead_profile": "ak.aead.xchacha20_poly1305.v1",
        "key_ref": f"sha256:{hashlib.sha256(key).hexdigest()}",
        "nonce": b64u(NONCE),
        "ciphertext": b64u(ciphertext),
        "aad": json.loads(aad),
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda e: None, "no nonce"),
        (lambda e: e | {"nonce": None}, "no nonce"),
        (lambda e: e | {"nonce": e["nonce"][4:]}, "tag"),
        (lambda e: e | {"aad": e["aad"] | {"account_data_key": "ak.dnd_schedule"}}, "tag"),
        (lambda e: e | {"ciphertext": b64u(bytes(15))}, "tag"),
        (lambda e: e | {"ciphertext": "AAAA" + e["ciphertext"][4:]}, "tag"),
    ],
)
def test_a_spoilt_envelope_does_not_decrypt(change, cause):
    envelope = encrypted_value.seal(SECRET, ACTOR, KEY, ["value"], NONCE)
    assert encrypted_value.unseal(SECRET, ACTOR, KEY, envelope) == ["value"]
    with pytest.raises(encrypted_value.BadEnvelope, match=cause):
        encrypted_value.unseal(SECRET, ACTOR, KEY, change(envelope))
