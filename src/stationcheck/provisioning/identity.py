"""A principal's did:webvh, and what its root key says of it."""

import secrets
from dataclasses import dataclass
from typing import Self

from stationcheck.arkret.protocol import ids, webvh
from stationcheck.arkret.protocol.canonical import digest_of, encode
from stationcheck.arkret.protocol.did_documents import normalized
from stationcheck.arkret.protocol.encoding import digest, domain_separated
from stationcheck.arkret.protocol.events import detached_jws
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject

_EVIDENCE_PROOF = "ak.registration_did_evidence_control_proof.v1"


def statement(key: SigningKey, domain: str, value: JsonObject) -> str:
    return key.sign(domain_separated(domain, encode(value)))


@dataclass(frozen=True)
class StationFacts:
    service_id: str
    trust_domain: str
    did_host: str
    """For new DIDs, as they spell it: with a dot, and any port behind %3A."""
    service_name: str
    """The fragment under which a principal's DID names this Station."""
    authority_origin: str


@dataclass(frozen=True)
class Identity:
    root: SigningKey
    next_root: SigningKey
    entry: JsonObject

    @classmethod
    def new(cls, station: StationFacts, at_ms: int, *more: tuple[str, str, JsonObject]) -> Self:
        """`more` are further services: fragment, type and endpoint."""
        did = f"did:webvh:{webvh.SCID}:{station.did_host}:webvh:{secrets.token_hex(12)}"
        url = f"https://{station.did_host.replace('%3A', ':')}/"
        services = [
            {"id": f"{did}#{name}", "type": kind, "serviceEndpoint": endpoint}
            for name, kind, endpoint in ((station.service_name, "ArkretStation", url), *more)
        ]
        context = ["https://www.w3.org/ns/did/v1"]
        document = {"@context": context, "id": did, "alsoKnownAs": [], "service": services}
        root, next_root = SigningKey.generate(), SigningKey.generate()
        return cls(root, next_root, webvh.inception(document, root, next_root.public, at_ms))

    @property
    def did(self) -> str:
        return str(self.entry["state"]["id"])

    @property
    def principal_id(self) -> str:
        return ids.core_id(self.did)

    @property
    def key_digest(self) -> str:
        """Of the raw key, as the SDK has it. The specification's fixture hashes the multikey."""
        return digest(self.root.public)

    @property
    def operation(self) -> JsonObject:
        return {"did": self.did, "did_method": "webvh", "seq": 1, "operation": self.entry}

    @property
    def anchor(self) -> JsonObject:
        return {
            "anchor_kind": "webvh_registration",
            "registration_did_operation": self.operation,
            "log_entries": [self.entry],
            "witness_records": [],
            "normalized_did_document": normalized(self.entry["state"]),
        }

    def evidence(self, at: str) -> tuple[JsonObject, ...]:
        """As an earlier SDK signs it, and as a later one does."""
        of_method = webvh.binding_evidence(self.entry)
        facts = webvh.resolution(self.entry) | {
            "principal_id": self.principal_id,
            "adapter_version": webvh.METHOD,
            "control_key_digest": self.key_digest,
        }
        proof = {"verification_method": f"{self.did}#registration-root", "created_at": at}
        bound = {"context": _EVIDENCE_PROOF, "method_evidence_digest": digest_of(of_method)}
        signed = facts | proof | bound
        forms = (statement(self.root, _EVIDENCE_PROOF, signed), detached_jws(self.root, signed))
        whole = facts | {"method_evidence": of_method, "accepted_at": at}
        return tuple(whole | {"control_proof": proof | {"jws": each}} for each in forms)
