"""DPoP proofs (RFC 9449) with Arkret's algorithm name."""

import re
from functools import lru_cache
from urllib.parse import quote, unquote_to_bytes, urlsplit

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, from_b64u, sha256
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey, jws_segment, verifies
from stationcheck.jsondata import JsonObject, members, parse_json

NONCE_HEADER = "DPoP-Nonce"

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def thumbprint(public_key: bytes) -> str:
    """RFC 7638."""
    return b64u(sha256(encode(jwk(public_key))))


def grant_hash(grant: str) -> str:
    return b64u(sha256(grant.encode()))


def normal_url(url: str) -> str:
    """The form in which `htu` is sent and compared (§4.3), without query and fragment.

    Raises ValueError for a malformed URL.
    """
    scheme, authority, path, _, _ = urlsplit(url)
    host = authority.lower().removesuffix(_DEFAULT_PORTS.get(scheme, "")).removesuffix(":")
    path = re.sub("%[0-9A-Fa-f]{2}", lambda m: quote(unquote_to_bytes(m[0]), safe=""), path)
    return f"{scheme}://{host}{path or '/'}"


def make_proof(key: SigningKey, grant: str, claims: JsonObject, nonce: str | None = None) -> str:
    """`nonce` is the newest that the server has given (§9)."""
    claims = claims | {"htu": normal_url(claims["htu"]), "ath": grant_hash(grant)}
    if nonce is not None:
        claims["nonce"] = nonce
    signed = f"{_header(key.public)}.{jws_segment(claims)}"
    return f"{signed}.{key.sign(signed.encode())}"


def read_proof(proof: str) -> tuple[str, JsonObject]:
    """The thumbprint of the key that signed, and the claims. Raises ValueError if none did."""
    header, claims, signature = proof.split(".")
    (public_key, key_thumbprint), claimed = _signer(header), parse_json(from_b64u(claims))
    if not verifies(public_key, f"{header}.{claims}".encode(), signature):
        raise ValueError("the signature does not verify")
    return key_thumbprint, members(claimed)


# A session repeats one header in all its proofs.
@lru_cache(maxsize=1024)
def _header(public_key: bytes) -> str:
    return jws_segment({"typ": "dpop+jwt", "alg": ALGORITHM, "jwk": jwk(public_key)})


@lru_cache(maxsize=1024)
def _signer(header: str) -> tuple[bytes, str]:
    match parse_json(from_b64u(header)):
        case {
            "typ": "dpop+jwt",
            "alg": "Ed25519",
            "jwk": {"kty": "OKP", "crv": "Ed25519", "x": str(x)},
        }:
            return from_b64u(x), thumbprint(from_b64u(x))
    raise ValueError("not the header of a DPoP proof")


def jwk(public_key: bytes) -> JsonObject:
    return {"kty": "OKP", "crv": "Ed25519", "x": b64u(public_key)}
