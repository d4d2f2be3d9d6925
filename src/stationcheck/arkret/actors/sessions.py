"""How a request proves who sends it."""

import secrets
from dataclasses import dataclass, field
from typing import Protocol

from stationcheck.arkret.protocol.dpop import make_proof
from stationcheck.arkret.protocol.signing import SigningKey


class Credentials(Protocol):
    def headers(self, method: str, url: str, now_ms: int) -> dict[str, str]: ...


@dataclass(frozen=True)
class Session:
    """A DPoP grant with its key or, for a server in development, a Bearer token."""

    token: str = field(repr=False)
    proof_key: SigningKey | None = field(repr=False)

    def headers(self, method: str, url: str, now_ms: int) -> dict[str, str]:
        if self.proof_key is None:
            return {"Authorization": f"Bearer {self.token}"}
        claims = {
            "jti": secrets.token_urlsafe(16),
            "htm": method,
            "htu": url,
            "iat": now_ms // 1000,
        }
        proof = make_proof(self.proof_key, self.token, claims)
        return {"Authorization": f"DPoP {self.token}", "DPoP": proof}


@dataclass(frozen=True)
class FixedHeaders:
    """Whatever an intruder has got hold of, or nothing."""

    fixed: dict[str, str] = field(default_factory=dict, repr=False)

    def headers(self, method: str, url: str, now_ms: int) -> dict[str, str]:
        return self.fixed
