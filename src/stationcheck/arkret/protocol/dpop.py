"""DPoP proofs (RFC 9449) with Arkret's algorithm name."""

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, from_b64u, sha256
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey, jws_segment, verifies
from stationcheck.jsondata import JsonObject, parse_json


def thumbprint(public_key: bytes) -> str:
    """RFC 7638."""
    return b64u(sha256(encode(_jwk(public_key))))


def grant_hash(grant: str) -> str:
    return b64u(sha256(grant.encode()))


def make_proof(key: SigningKey, grant: str, claims: JsonObject) -> str:
    header = {"typ": "dpop+jwt", "alg": ALGORITHM, "jwk": _jwk(key.public)}
    signed = f"{jws_segment(header)}.{jws_segment({**claims, 'ath': grant_hash(grant)})}"
    return f"{signed}.{key.sign(signed.encode())}"


def read_proof(proof: str) -> tuple[str, JsonObject]:
    """The thumbprint of the key that signed, and the claims. Raises ValueError if none did."""
    header, claims, signature = proof.split(".")
    match parse_json(from_b64u(header)), parse_json(from_b64u(claims)):
        case {
            "typ": "dpop+jwt",
            "alg": "Ed25519",
            "jwk": {"kty": "OKP", "crv": "Ed25519", "x": str(x)},
        }, dict(claimed) if verifies(from_b64u(x), f"{header}.{claims}".encode(), signature):
            return thumbprint(from_b64u(x)), claimed
    raise ValueError("not a signed DPoP proof")


def _jwk(public_key: bytes) -> JsonObject:
    return {"kty": "OKP", "crv": "Ed25519", "x": b64u(public_key)}
