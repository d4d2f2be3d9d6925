"""The protocol core against values that others computed."""

import json
from dataclasses import replace

import pytest

from stationcheck.arkret.protocol import (
    canonical,
    data_keys,
    dpop,
    events,
    handoff,
    ids,
    signed_objects,
)
from stationcheck.arkret.protocol.encoding import b64u, digest, domain_separated, from_b64u
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import Registry
from stationcheck.spec.editions import BASE
from stationcheck.suites.station.reference.account_data.key_policy import KeyPolicy
from support.harness import SPEC
from support.outside import outside, outside_json


def key_of(given):
    return SigningKey(bytes.fromhex(given["seed_hex"]))


def canonical_json(given):
    encoded = canonical.encode(given["value"])
    return {"canonical": encoded.decode(), "digest": digest(encoded)}


def strict_parse(given):
    try:
        canonical.decode(bytes.fromhex(given["hex"]))
    except canonical.NotCanonical:
        return {"accepted": False}
    return {"accepted": True}


def did_key(given):
    return {"did": ids.did_key(bytes.fromhex(given["public_key_hex"]))}


def event_id(given):
    identifier, event_digest = events.identify(given["event"])
    realm_id = ids.content_id("realm", bytes.fromhex(event_digest.removeprefix("sha256:")))
    return {"event_id": identifier, "event_digest": event_digest, "realm_id": realm_id}


def signed_event(given):
    assert given["proof_created_at"] == given["event"]["created_at"]
    signed = events.sign_event(given["event"], key_of(given), given["verification_method"])
    assert events.proof_verifies(signed, key_of(given).public)
    return event_id(given) | signed["producer_proof"] | {"event_id": signed["event_id"]}


def proof_jws(given):
    bound = events.binding(given["binding"]["actor_id"], given["binding"])
    jws = events.detached_jws(key_of(given), bound)
    return {"binding_digest": digest(canonical.encode(bound)), "jws": jws}


def domain_digest(given):
    return {"digest": digest(domain_separated(given["domain"], canonical.encode(given["value"])))}


def dpop_proof(given):
    proof = dpop.make_proof(key_of(given), given["token"], given["claims"])
    thumbprint, claims = dpop.read_proof(proof)
    return {"jkt": thumbprint, "ath": claims["ath"], "signature": proof.split(".")[2]}


def draft_key_component(given):
    component = data_keys.draft_component(given["domain"], given["literal"])
    return {"component": component, "digest_hex": from_b64u(component).hex()}


def is_draft_key(key):
    """The form is the reference Station's to check, and upstream's answers pin that too."""
    return KeyPolicy(Registry(SPEC)).is_draft_key(key)


def draft_key(given):
    key = data_keys.draft_key(given["agent_id"], given["draft_id"])
    assert is_draft_key(key)
    return {"account_data_key": key, "length": len(key)}


def draft_key_parse(given):
    return {"valid": is_draft_key(given["account_data_key"])}


def namespace_key(given):
    secret = bytes.fromhex(given["namespace_key_hex"])
    segment = data_keys.namespace_segment(secret, canonical.encode(given["json_input"]))
    return {"segment": segment, "account_data_key": f"{given['json_input'][0]}.{segment}"}


def object_signature(given):
    return signed_objects.object_signature(
        BASE, key_of(given), given["unsigned_object"], given["signature_fields"]
    )


def from_hex(given, *names):
    return [bytes.fromhex(given[f"{name}_hex"]) for name in names]


def hpke_seal(given):
    names = ("recipient_public_key", "ephemeral_private_key", "info", "aad", "plaintext")
    enc, ciphertext = handoff.seal(*from_hex(given, *names))
    return {"enc_hex": enc.hex(), "ciphertext_hex": ciphertext.hex()}


def hpke_open(given):
    names = ("recipient_private_key", "enc", "info", "aad", "ciphertext")
    return {"plaintext_hex": handoff.unseal(*from_hex(given, *names)).hex()}


FORMS = {
    form.context: form
    for form in vars(signed_objects).values()
    if isinstance(form, signed_objects.Form)
}


def detached_signature(given):
    form, key = FORMS[given["context"]], SigningKey(bytes.fromhex(given["private_seed_hex"]))
    # Some of these bodies hold a placeholder for their id, which must stay as it is.
    signed = replace(form, id_member="").sign(
        BASE, given["unsigned_object"], key, given["verification_method"], given["created_at"]
    )
    assert form.fault(BASE, signed, key.public) is None
    return signed[form.signature_member] | {"public_key_b64u": b64u(key.public)}


def content_id(given):
    assert given["id_prefix"] == f"ak:{signed_objects.COMMIT.id_kind}:"
    return {"id": signed_objects.COMMIT.id_of(given["body"] | {"commit_id": "", "signature": {}})}


def body_digest(given):
    return {"digest": digest(canonical.encode(given["body"]))}


body_digest.__name__ = "digest"

KINDS = [
    detached_signature,
    content_id,
    body_digest,
    object_signature,
    hpke_seal,
    hpke_open,
    canonical_json,
    strict_parse,
    did_key,
    event_id,
    signed_event,
    proof_jws,
    domain_digest,
    dpop_proof,
    draft_key_component,
    draft_key,
    draft_key_parse,
    namespace_key,
]
NOT_IMPLEMENTED = {"cursor"}  # the inside of a cursor is each Station's own affair
INSIDE_HPKE = {"shared_secret_hex", "key_hex", "base_nonce_hex"}  # the ciphertext rests on these


def known_answers():
    files = ("foundations.json", "account-data.json", "realm-streams.json")
    return [case for file in files for case in outside_json(f"wire/known-answers/{file}")["cases"]]


@pytest.mark.parametrize("compute", KINDS)
def test_known_answers_hold(compute):
    cases = [case for case in known_answers() if case["kind"] == compute.__name__]
    assert cases
    for case in cases:
        computed = compute(case["input"])
        expected = {name: v for name, v in case["expected"].items() if name not in INSIDE_HPKE}
        assert {name: computed[name] for name in expected} == expected, case["name"]


def test_a_published_commit_is_reproduced_whole_and_any_change_to_it_is_seen():
    case = next(c for c in known_answers() if c["name"] == "realm_commit_signature_over_real_id")
    given, form = case["input"], signed_objects.COMMIT
    key = SigningKey(bytes.fromhex(given["private_seed_hex"]))
    body = {name: v for name, v in given["unsigned_object"].items() if name != "commit_id"}
    commit = form.sign(BASE, body, key, given["verification_method"], given["created_at"])
    assert commit["commit_id"] == given["unsigned_object"]["commit_id"]
    assert commit["signature"]["sig"] == case["expected"]["sig"]
    for name in commit:
        assert form.fault(BASE, commit | {name: "x"}, key.public), name
    for name in commit["signature"]:
        assert form.fault(
            BASE, commit | {"signature": commit["signature"] | {name: "x"}}, key.public
        )
    assert form.fault(BASE, commit, SigningKey(bytes(32)).public)
    assert signed_objects.SNAPSHOT.fault(BASE, commit, key.public)


def test_no_kind_of_known_answer_is_overlooked():
    kinds = {case["kind"] for case in known_answers()}
    assert kinds == {compute.__name__ for compute in KINDS} | NOT_IMPLEMENTED


def test_the_published_example_of_a_set_event_is_reproduced():
    notes = outside("wire/foundations.md").read_text(encoding="utf-8")
    example = json.loads(notes.split("```json")[1].split("```")[0])
    content = {n: v for n, v in example.items() if n not in ("event_id", "producer_proof")}
    method = example["producer_proof"]["verification_method"]
    assert events.sign_event(content, SigningKey(b"\x11" * 32), method) == example


@pytest.mark.parametrize("name", ["arrays", "french", "structures", "unicode", "values", "weird"])
def test_plain_rfc_8785(name):
    expected = outside(f"jcs-testdata/output/{name}.json").read_bytes()
    assert canonical.jcs(outside_json(f"jcs-testdata/input/{name}.json")) == expected
