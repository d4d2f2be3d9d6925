"""How one Station signs a request to another: RFC 9421, with Arkret's components and lifetime.

The library is imported on first use, as few runs need it.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from stationcheck.arkret.protocol.signing import SigningKey

SOURCE = "Source-Service-ID"
DESTINATION = "Destination-Service-ID"
SOURCE_DOMAIN = "Source-Trust-Domain"
DESTINATION_DOMAIN = "Destination-Trust-Domain"

_ALWAYS = (
    *("@method", "@target-uri", "@authority"),
    *("arkret-operation", "content-digest", SOURCE.lower(), DESTINATION.lower()),
)
_IF_SENT = (SOURCE_DOMAIN.lower(), DESTINATION_DOMAIN.lower(), "idempotency-key")
_LIFETIME_SECONDS = 300
_SKEW_SECONDS = 30


class BadSignature(Exception):
    pass


@dataclass(frozen=True)
class Post:
    url: str
    headers: Mapping[str, str]
    body: bytes
    method: str = "POST"

    @property
    def components(self) -> list[str]:
        sent = {name.lower() for name in self.headers}
        return [*_ALWAYS, *(name for name in _IF_SENT if name in sent)]


def signed_headers(post: Post, key: SigningKey, key_id: str, now_ms: int) -> dict[str, str]:
    """The request's own, with Content-Digest, Signature-Input and Signature."""
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from http_message_signatures import HTTPMessageSigner, MappingKeyResolver, algorithms

    private = Ed25519PrivateKey.from_private_bytes(key.seed)
    keys = MappingKeyResolver(public_keys={}, private_keys={key_id: private})
    headers, created = dict(post.headers), datetime.fromtimestamp(now_ms // 1000, UTC)
    HTTPMessageSigner(signature_algorithm=algorithms.ED25519, key_resolver=keys).sign(
        replace(post, headers=headers),
        key_id=key_id,
        created=created,
        expires=created + timedelta(seconds=_LIFETIME_SECONDS),
        label="sig1",
        covered_component_ids=post.components,
        body=post.body if "content-digest" in post.components else None,
    )
    return headers


def verify(post: Post, public_key: bytes, key_id: str, now_ms: int) -> None:
    """Raises BadSignature unless that key has signed all that it must, and lately."""
    import http_message_signatures as library
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

    class ByGivenTime(library.HTTPMessageVerifier):
        def validate_created_and_expires(self, sig_input: Any, max_age: Any = None) -> None:
            _check_window(sig_input.params, now_ms // 1000)

    public = Ed25519PublicKey.from_public_bytes(public_key)
    keys = library.MappingKeyResolver(public_keys={key_id: public}, private_keys={})
    verifier = ByGivenTime(signature_algorithm=library.algorithms.ED25519, key_resolver=keys)
    try:
        verifier.verify(post, require_components=post.components, body=post.body)
    except library.HTTPMessageSignaturesException as error:
        raise BadSignature(str(error) or "the signature does not verify") from None


def _check_window(parameters: Mapping[str, Any], now: int) -> None:
    if not {"created", "expires", "alg"} <= parameters.keys():
        raise BadSignature("a signature has created, expires and alg")
    created, expires = parameters["created"], parameters["expires"]
    if abs(now - created) > _SKEW_SECONDS or not now < expires <= created + _LIFETIME_SECONDS:
        raise BadSignature("the signature is not of this moment")
