"""Our wrapper of ts-mls, held to the working group's vectors and to a second library."""

import pytest
from rfc9420 import DefaultCryptoProvider, ProtocolMLSGroup
from rfc9420.extensions.extensions import parse_capabilities_data
from rfc9420.group.mls_group import processing
from rfc9420.messages.data_structures import Commit, Welcome
from rfc9420.messages.key_packages import KeyPackage as TheirKeyPackage
from rfc9420.messages.messages import MLSCiphertext, MLSPlaintext

from stationcheck.arkret.mls import extra
from stationcheck.arkret.mls.helper import Helper, Invalid, Unavailable
from stationcheck.arkret.mls.library import SHARED, KeyPackage, Library
from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.errors import UsageError
from support.mls import needs_mls
from support.outside import outside_json

SCOPE = {"kind": "realm", "realm_id": "ak:realm:one"}
FRAMING = 4  # an MLSMessage's version and wire format


def unhex(text, start=0):
    return text and b64u(bytes.fromhex(text)[start:])


@needs_mls
@pytest.mark.parametrize("name", ["welcome", "handling-commit"])
def test_the_passive_client_vectors_pass(name):
    every = outside_json(f"mls-test-vectors/passive-client-{name}.json")
    vectors = [each for each in every if each["cipher_suite"] == 1]
    assert len(vectors) >= 8
    for vector in vectors:
        keys = (unhex(vector[f"{key}_priv"]) for key in ("init", "encryption", "signature"))
        own = KeyPackage(unhex(vector["key_package"], FRAMING), *keys)
        psks = [(unhex(each["psk_id"]), unhex(each["psk"])) for each in vector["external_psks"]]
        group = SHARED.join(own, unhex(vector["welcome"]), unhex(vector["ratchet_tree"]), psks)
        assert group.authenticator == unhex(vector["initial_epoch_authenticator"])
        for epoch in vector["epochs"]:
            for message in (*epoch["proposals"], epoch["commit"]):
                group = SHARED.follow(group, unhex(message), psks)
            assert group.authenticator == unhex(epoch["epoch_authenticator"])


def founded():
    """A founder's Commit that adds a second member, and that one's KeyPackage."""
    first, second = (SHARED.key_package({"n": n}, SigningKey.generate()) for n in range(2))
    group = SHARED.create(first, mls.group_id(SCOPE), mls.binding(SCOPE, None, 0, 0)).group
    return SHARED.commit(group, mls.binding(SCOPE, "genesis", 0, 0), [second.public]), second


def unframed(message):
    return from_b64u(message)[FRAMING:]


@needs_mls
def test_a_second_library_opens_our_welcome_commits_and_messages(monkeypatch):
    added, own = founded()
    package = TheirKeyPackage.deserialize(from_b64u(own.public))
    # It asks what its own leaf supports before it has found that leaf, so we point it there.
    supported = set(parse_capabilities_data(package.leaf_node.capabilities)["extensions"])
    usual = processing.leaf_supports_group_extension
    monkeypatch.setattr(
        processing, "leaf_supports_group_extension", lambda _, kind: usual(supported, kind)
    )
    theirs = ProtocolMLSGroup.from_welcome(
        welcome=Welcome.deserialize(unframed(added.welcome)),
        hpke_private_key=from_b64u(own.init_key),
        crypto_provider=DefaultCryptoProvider(1),
        key_package=package,
        encryption_private_key=from_b64u(own.encryption_key),
    )
    group, message = SHARED.encrypt(added.group, b"first", b"a header")
    assert theirs.unprotect(MLSCiphertext.deserialize(unframed(message))) == (0, b"first")

    following = SHARED.commit(group, mls.binding(SCOPE, "commit", 1, 0))
    theirs.process_commit(MLSPlaintext.deserialize(unframed(following.commit)), 0)
    _, message = SHARED.encrypt(following.group, b"second", b"a header")
    assert theirs.unprotect(MLSCiphertext.deserialize(unframed(message))) == (0, b"second")


@needs_mls
def test_a_commit_that_changes_the_binding_has_a_path():
    """RFC 9420 §17.4. Without our correction, ts-mls leaves it out."""
    content = MLSPlaintext.deserialize(unframed(founded()[0].commit)).auth_content.tbs
    assert Commit.deserialize(content.framed_content.content).path


@needs_mls
def test_a_message_opens_only_under_its_own_header():
    added, own = founded()
    group, (_, message) = SHARED.join(own, added.welcome), SHARED.encrypt(added.group, b"hi", b"a")
    assert SHARED.decrypt(group, message, b"a")[1] == b"hi"
    with pytest.raises(Invalid, match="other authenticated data"):
        SHARED.decrypt(group, message, b"b")


@needs_mls
def test_a_helper_that_dies_is_no_refusal():
    class Broken(Helper):
        def options(self):
            return ["--no-such-option"]

    with pytest.raises(Unavailable, match="no-such-option"):
        Library(Broken()).key_package({}, SigningKey.generate())


@pytest.mark.parametrize(
    ("value", "encoded"),
    [
        (23, "17"),
        (24, "1818"),
        (1000, "1903e8"),
        (1000000, "1a000f4240"),
        (2**64 - 1, "1bffffffffffffffff"),
        (None, "f6"),
        ("ü", "62c3bc"),
        ({"b": [2, 3], "a": 1}, "a26161016162820203"),
    ],
)
def test_cbor_is_that_of_rfc_8949_appendix_a(value, encoded):
    assert mls.cbor(value).hex() == encoded


def test_a_binding_has_its_keys_in_the_order_of_the_specification():
    due = "next_epoch previous_epoch effective_scope key_access_revision base_group_state_ref"
    binding = mls.binding(SCOPE, None, 0, 0)
    assert sorted(binding, key=lambda name: mls.cbor(binding).index(name.encode())) == due.split()


def test_another_releases_extra_counts_as_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(extra, "folder", lambda: tmp_path)
    (tmp_path / "installed.json").write_text('{"format": 0}')
    with pytest.raises(Unavailable, match="stationcheck install mls"):
        Library(Helper()).key_package({}, SigningKey.generate())


def test_installing_without_node_says_what_it_takes(tmp_path, monkeypatch):
    monkeypatch.setattr(extra, "folder", lambda: tmp_path / "mls")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UsageError, match=r"Node\.js 20"):
        extra.install()
