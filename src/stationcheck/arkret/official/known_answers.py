"""Recomputes the specification's known answers, with the code that signs our own requests."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from stationcheck.arkret.official import exporter_keys
from stationcheck.arkret.protocol import cursor_form, data_keys, events, ids, signed_objects
from stationcheck.arkret.protocol.canonical import decode, encode
from stationcheck.arkret.protocol.encoding import b64u, digest, domain_separated, from_b64u, sha256
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey, jws_segment
from stationcheck.jsondata import JsonObject, members
from stationcheck.spec.editions import editions

_OF_A_RECEIVER = "it is about what a receiver refuses, and gives no input for that"
_SIGNED_FIELDS = ("context", "verification_method", "created_at")


@dataclass(frozen=True)
class Recipe:
    compute: Callable[[JsonObject], JsonObject]
    """Gives each answer under its path in the case, with dots."""
    inputs: tuple[str, ...]
    hidden: Mapping[str, str] = field(default_factory=dict)


def _domain_digest(case: JsonObject) -> JsonObject:
    canonical = encode(case["transcript"])
    hashed = domain_separated(case["domain"], canonical)
    return {
        "prefix_bytes_hex": domain_separated(case["domain"], b"").hex(),
        "canonical_transcript_utf8": canonical.decode(),
        "digest_input_hex": hashed.hex(),
        "expected_digest": digest(hashed),
    }


def _event_id(case: JsonObject) -> JsonObject:
    content = decode(case["digest_preimage_canonical_bytes_utf8"].encode())
    event_id, event_digest = events.identify(content)
    raw, kind = from_b64u(event_id.rpartition(":")[2]), content["kind"].split(".")[1]
    return {
        "digest_preimage_canonical_bytes_utf8": encode(content).decode(),
        "event_digest": event_digest,
        "suite_wire_code": raw[0],
        "event_id_bytes_hex": raw.hex(),
        "derived_event_id": event_id,
        "derived_realm_id": ids.renamed("realm", event_id),
        "derived_object_id": ids.renamed(kind, event_id),
        "envelope_omits": [name for name in ("event_id", "realm_id") if name not in content],
        "scope_ref": content["scope_ref"],
        "expected.realm_id_source": "derived_from_event_id",
        "expected.object_id_source": "retype(event_id)",
    }


def _event_proof(case: JsonObject) -> JsonObject:
    key, proof = SigningKey(from_b64u(case["test_private_key_jwk"]["d"])), case["proof"]
    actor_id, header = case["binding_object"]["actor_id"], {"alg": ALGORITHM}
    bound = events.binding(actor_id, proof)

    def verifies(**changes: str) -> bool:
        event = {"actor_id": actor_id, "producer_proof": proof | changes}
        return events.proof_verifies(event, key.public)

    attached = proof["jws"].replace("..", f".{jws_segment(bound)}.")
    return {
        "did_document_fragment.id": proof["verification_method"],
        "did_document_fragment.publicKeyJwk.x": b64u(key.public),
        "test_private_key_jwk.x": b64u(key.public),
        "binding_object": bound,
        "canonical_binding_payload": encode(bound).decode(),
        "binding_digest": digest(encode(bound)),
        "protected_header": header,
        "protected_header_canonical": encode(header).decode(),
        "jose_algorithm": ALGORITHM,
        "detached_payload_b64u": jws_segment(bound),
        "jws_signing_input": f"{jws_segment(header)}.{jws_segment(bound)}",
        "proof.jws": events.detached_jws(key, bound),
        "event_digest": proof["event_digest"],
        "expected.verification_result": "valid" if verifies() else "invalid",
        "expected.reject_if_event_digest_changes": not verifies(event_digest=digest(b"")),
        "expected.reject_if_jws_payload_segment_is_non_empty_for_detached_profile": not verifies(
            jws=attached
        ),
    }


def _object_signature(case: JsonObject) -> JsonObject:
    edition, host = editions()["2026-10"], case["host_object"]
    (seed,) = (k for k in case["test_keys"] if k["test_key_ref"] == case["test_key_ref"])
    key, given = SigningKey(bytes.fromhex(seed["private_seed_hex"])), host[case["signature_member"]]
    unsigned = {n: v for n, v in host.items() if n not in case["excluded_signature_members"]}
    fields = {name: given[name] for name in _SIGNED_FIELDS} | {"context": case["context"]}
    envelope = signed_objects.object_signature(edition, key, unsigned, fields)
    is_reproduced, signature = envelope == given, envelope.pop(edition.name("sig"))
    return {
        "unsigned_projection": unsigned,
        "unsigned_jcs_utf8_hex": encode(unsigned).hex(),
        "expected_signed_digest": envelope["signed_digest"],
        "signature_envelope_without_sig": envelope,
        "prefix_bytes_hex": domain_separated(case["context"], b"").hex(),
        "signature_input_hex": domain_separated(case["context"], encode(envelope)).hex(),
        "public_key_base64url": b64u(key.public),
        "expected_sig": signature,
        "expected_result": "accept" if is_reproduced else "reject",
    }


def _cursor_bytes(case: JsonObject) -> JsonObject:
    claims = cursor_form.claims_of(case["input_cursor"])
    return {
        "input_cursor": cursor_form.cursor_of(claims),
        "decoded_payload_canonical_bytes_utf8": encode(claims).decode(),
    }


def _draft_key(case: JsonObject) -> JsonObject:
    domains = {"agent": data_keys.AGENT_ID_DOMAIN, "draft": data_keys.DRAFT_ID_DOMAIN}
    literals = {part: case[f"{part}_component"]["canonical_literal"] for part in domains}
    key = data_keys.draft_key(literals["agent"], literals["draft"])
    answers: JsonObject = {
        "digest_construction": "domain_prefixed_utf8_literal_sha256",
        "algorithm": "SHA-256",
        "encoding": "base64url_no_pad",
        "account_data_key": key,
        "account_data_key_ascii_length": len(key),
    }
    for part, domain in domains.items():
        literal = literals[part].encode()
        own = {
            "domain": domain,
            "domain_utf8_lf_hex": domain_separated(domain, b"").hex(),
            "literal_utf8_hex": literal.hex(),
            "digest_hex": sha256(domain_separated(domain, literal)).hex(),
            "component": data_keys.draft_component(domain, literals[part]),
        }
        answers |= {f"{part}_component.{name}": value for name, value in own.items()}
    return answers


def _contact_key(case: JsonObject) -> JsonObject:
    name = encode([data_keys.CONTACT_FAMILY, case["peer_principal_id"]])
    secret = bytes.fromhex(case["account_data_namespace_key_hex"])
    segment = data_keys.namespace_segment(secret, name)
    return {
        "canonical_input_utf8": name.decode(),
        "expected_principal_key": segment,
        "expected_storage_key": f"{data_keys.CONTACT_FAMILY}.{segment}",
    }


def _of_input(compute: Callable[[JsonObject], JsonObject], *inputs: str) -> Recipe:
    """For a case that has only `input` and `expected`."""
    negatives = ("expected.negative_mutations", "expected.negative_decision")
    return Recipe(
        lambda case: compute(case["input"] | {"expected": members(case["expected"])}),
        inputs,
        dict.fromkeys(negatives, _OF_A_RECEIVER)
        | dict.fromkeys(exporter_keys.NO_PART_OF_A_KEY, "the derivation does not depend on it"),
    )


RECIPES = {
    "domain_digest": Recipe(_domain_digest, ("domain", "transcript")),
    "event_id": Recipe(_event_id, (), {"expected.outcome": "only a Station can accept an Event"}),
    "event_proof": Recipe(
        _event_proof,
        (
            *(f"test_private_key_jwk.{name}" for name in ("crv", "d", "kty", "note")),
            *(f"did_document_fragment.{name}" for name in ("type", "controller")),
            *(f"did_document_fragment.publicKeyJwk.{name}" for name in ("crv", "kty")),
            *(f"proof.{name}" for name in ("kind", "verification_method", "created_at", "domain")),
            "proof.event_digest",
        ),
        {
            "expected.reject_if_binding_is_not_canonical_json": _OF_A_RECEIVER,
            "expected.reject_if_verification_method_not_in_did_document": _OF_A_RECEIVER,
        },
    ),
    "object_signature": Recipe(
        _object_signature,
        (
            *("context", "schema_ref", "signature_member", "excluded_signature_members"),
            *("host_object", "test_keys", "test_key_ref"),
        ),
        {"authority_basis": "whose key it is takes a DID resolver"},
    ),
    "cursor_bytes": Recipe(_cursor_bytes, ()),
    "draft_key": Recipe(
        _draft_key, ("agent_component.canonical_literal", "draft_component.canonical_literal")
    ),
    "contact_key": Recipe(_contact_key, ("account_data_namespace_key_hex", "peer_principal_id")),
    "counter_nonce": _of_input(exporter_keys.counter_nonce, *exporter_keys.NONCE_INPUTS),
    "signal_key": _of_input(exporter_keys.signal_key, *exporter_keys.SIGNAL_INPUTS),
    "routing_tag": _of_input(exporter_keys.routing_tag, *exporter_keys.ROUTING_INPUTS),
}
