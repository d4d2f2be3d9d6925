"""How a request proves who sends it."""

import secrets
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Protocol

from stationcheck.arkret.protocol.dpop import NONCE_HEADER, make_proof
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.suites.station.model.traffic import Caller, Role

NOBODY = Caller("a caller with no session", Role.NOBODY)


class Credentials(Protocol):
    @property
    def caller(self) -> Caller | None:
        """Whom the Station must take for the sender. None if it may as well take another."""

    def headers(self, method: str, url: str, now_ms: int) -> dict[str, str]: ...

    def meets_challenge(self, answer: Exchange) -> bool:
        """Takes note of an answer. True if it asks for headers that can now be given."""


@dataclass
class Session:
    """A DPoP grant with its key or, for a server in development, a Bearer token."""

    token: str = field(repr=False)
    proof_key: SigningKey | None = field(repr=False)
    nonce: str | None = None
    """The newest that the Station has given (RFC 9449 §9)."""
    caller: Caller | None = NOBODY

    def renew(self, newer: "Session") -> None:
        self.token, self.proof_key, self.nonce = newer.token, newer.proof_key, None

    def headers(self, method: str, url: str, now_ms: int) -> dict[str, str]:
        if self.proof_key is None:
            return {"Authorization": f"Bearer {self.token}"}
        claims = {
            "jti": secrets.token_urlsafe(16),
            "htm": method,
            "htu": url,
            "iat": now_ms // 1000,
        }
        proof = make_proof(self.proof_key, self.token, claims, self.nonce)
        return {"Authorization": f"DPoP {self.token}", "DPoP": proof}

    def meets_challenge(self, answer: Exchange) -> bool:
        nonce = answer.header(NONCE_HEADER)
        if not nonce or not nonce.isascii() or self.proof_key is None:
            return False
        self.nonce = nonce
        return answer.status == HTTPStatus.UNAUTHORIZED and any(
            name.lower() == "www-authenticate" and "use_dpop_nonce" in value
            for name, value in answer.response_headers
        )


@dataclass(frozen=True)
class FixedHeaders:
    """Whatever an intruder has got hold of, or nothing."""

    fixed: dict[str, str] = field(default_factory=dict, repr=False)
    caller: Caller | None = NOBODY

    def headers(self, method: str, url: str, now_ms: int) -> dict[str, str]:
        return self.fixed

    def meets_challenge(self, answer: Exchange) -> bool:
        return False
