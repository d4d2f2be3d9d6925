"""Ed25519 keys, and the JWS signatures that Events and DPoP proofs share."""

import secrets
from typing import Self

import nacl.exceptions
import nacl.signing

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.jsondata import JsonObject

ALGORITHM = "Ed25519"  # Arkret does not take JOSE's older name, EdDSA


class SigningKey:
    def __init__(self, seed: bytes) -> None:
        self.seed = seed
        self._key = nacl.signing.SigningKey(seed)
        self.public = bytes(self._key.verify_key)

    @classmethod
    def generate(cls) -> Self:
        return cls(secrets.token_bytes(32))

    def sign(self, message: bytes) -> str:
        return b64u(self._key.sign(message).signature)


def verifies(public_key: bytes, message: bytes, signature: str) -> bool:
    try:
        nacl.signing.VerifyKey(public_key).verify(message, from_b64u(signature))
    except (ValueError, nacl.exceptions.CryptoError):
        return False
    return True


def jws_segment(value: JsonObject) -> str:
    return b64u(encode(value))
