"""The reference client's own checks of an envelope, each of which comes before decryption."""

import pytest

from stationcheck.arkret.client import Identity, Keyring
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.registry import Registry
from stationcheck.suites.client.reference.account_data.vault import Vault
from stationcheck.suites.client.reference.failures import Unreadable
from support.harness import SPEC

KEY = "ak.push_rules"
ACCOUNT = {"principal_id": "ak:did_core:web:ann.example", "station_id": "ak:did_core:web:example"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda e: [e], "exactly the members"),
        (lambda e: e | {"aad_digest": "sha256:0"}, "exactly the members"),
        (lambda e: e | {"version": "2.0"}, "unknown"),
        (lambda e: e | {"aad": e["aad"] | {"more": 1}}, "aad"),
        (lambda e: e | {"aad": e["aad"] | {"account_data_key": "ak.dnd_schedule"}}, "aad"),
        (lambda e: e | {"nonce": e["nonce"][4:]}, "length"),
        (lambda e: e | {"nonce": None}, "base64url"),
        (lambda e: e | {"ciphertext": b64u(bytes(15))}, "length"),
        (lambda e: e | {"ciphertext": b64u(bytes(16))}, "tag"),
    ],
)
def test_a_spoilt_envelope_does_not_open(change, cause):
    identity = Identity("", ACCOUNT, "", "", b"", "", None)
    vault = Vault(Registry(SPEC), identity, Keyring(bytes(32)))
    envelope = vault.seal(KEY, ["value"])
    assert vault.open(KEY, envelope) == ["value"]
    with pytest.raises(Unreadable, match=cause):
        vault.open(KEY, change(envelope))
