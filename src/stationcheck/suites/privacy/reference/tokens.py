"""Bearer JWTs: a stand-in for the OIDC provider, and the check against its JWKS."""

import time
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from stationcheck.jsondata import JsonObject
from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.messages import Refusal

ISSUER, AUDIENCE, ALGORITHM = "urn:stationcheck:issuer", "privacy-requests", "ES256"

_KEY_ID = "1"
_LIFETIME_SECONDS = 12 * 3600


class Issuer:
    def __init__(self, database: Database) -> None:
        if database.value("SELECT pem FROM issuer_key") is None:
            pem = ec.generate_private_key(ec.SECP256R1()).private_bytes(
                serialization.Encoding.PEM,
                serialization.PrivateFormat.PKCS8,
                serialization.NoEncryption(),
            )
            database.insert("issuer_key", pem=pem.decode())
        pem = database.value("SELECT pem FROM issuer_key").encode()
        self._key: Any = serialization.load_pem_private_key(pem, None)

    @property
    def jwks(self) -> JsonObject:
        public = jwt.algorithms.ECAlgorithm.to_jwk(self._key.public_key(), as_dict=True)
        return {"keys": [public | {"kid": _KEY_ID, "alg": ALGORITHM, "use": "sig"}]}

    def token(self, account_id: str, **changes: object) -> str:
        expiry = int(time.time()) + _LIFETIME_SECONDS
        claims = {"iss": ISSUER, "aud": AUDIENCE, "sub": account_id, "exp": expiry} | changes
        return jwt.encode(claims, self._key, ALGORITHM, {"kid": _KEY_ID})


class Tokens:
    def __init__(self, jwks: JsonObject) -> None:
        self._keys = jwt.PyJWKSet.from_dict(jwks)

    def account_of(self, authorization: str) -> str:
        scheme, _, token = authorization.partition(" ")
        try:
            if scheme.lower() == "bearer" and token.isascii():
                return str(self.claims(token)["sub"])
        except (jwt.PyJWTError, KeyError):
            pass
        raise Refusal(401, "UNAUTHENTICATED")

    def claims(self, token: str) -> JsonObject:
        key = self._keys[jwt.get_unverified_header(token)["kid"]]
        return jwt.decode(
            token,
            key.key,
            [ALGORITHM],
            {"require": ["exp", "sub"]},
            audience=AUDIENCE,
            issuer=ISSUER,
        )
