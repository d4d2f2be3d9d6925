"""Commits, snapshots, authority assertions and Welcomes: content ids and detached signatures."""

from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest, domain_separated, sha256
from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey, verifies
from stationcheck.jsondata import JsonObject, members
from stationcheck.spec.editions import Edition


def object_signature(
    edition: Edition, key: SigningKey, unsigned: JsonObject, fields: JsonObject
) -> JsonObject:
    """`fields` holds context, verification_method and created_at."""
    signed = fields | {"signature_algorithm": ALGORITHM, "signed_digest": digest(encode(unsigned))}
    proof = key.sign(domain_separated(fields["context"], encode(signed)))
    return signed | {edition.name("sig"): proof}


@dataclass(frozen=True)
class Form:
    """How one kind of object is signed and named."""

    context: str
    id_kind: str = ""
    id_member: str = ""
    """Only if its id is the digest of its content."""
    signature_member: str = "signature"

    def id_of(self, value: JsonObject) -> str:
        content = _without(value, self.id_member, self.signature_member)
        return content_id(self.id_kind, sha256(encode(content)))

    def sign(
        self, edition: Edition, body: JsonObject, key: SigningKey, method: str, created_at: str
    ) -> JsonObject:
        """The body is spelt as the edition has it. The signature covers the id."""
        spelt = edition.spell(body)
        named = spelt | {self.id_member: self.id_of(spelt)} if self.id_member else spelt
        fields = {"context": self.context, "verification_method": method, "created_at": created_at}
        return named | {self.signature_member: object_signature(edition, key, named, fields)}

    def signer(self, value: JsonObject) -> str:
        return str(members(value.get(self.signature_member)).get("verification_method"))

    def fault(self, edition: Edition, value: JsonObject, public_key: bytes) -> str | None:
        """Why the signature does not hold, if it does not."""
        signature = members(value.get(self.signature_member))
        if signature.get("context") != self.context:
            return f"no signature in the context {self.context}"
        if signature.get("signed_digest") != digest(encode(_without(value, self.signature_member))):
            return "a signed_digest of other content"
        message = domain_separated(self.context, encode(_without(signature, edition.name("sig"))))
        if not verifies(public_key, message, str(edition.get(signature, "sig"))):
            return "a signature that the Station's key did not make"
        return None


COMMIT = Form("ak.realm_commit_signature.v1", "realm_commit", "commit_id")
SNAPSHOT = Form("ak.realm_snapshot_signature.v1", "realm_snapshot", "snapshot_id")
ASSERTION = Form("ak.realm_authority_current_assertion_signature.v1")
WELCOME = Form("ak.mls_welcome_delivery_signature.v1", signature_member="producer_proof")


def _without(value: JsonObject, *names: str) -> JsonObject:
    return {name: member for name, member in value.items() if name not in names}
