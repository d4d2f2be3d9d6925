"""Session grants, and the DPoP proof that must come with each request."""

import secrets
import time
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import unquote

from stationcheck.arkret.protocol import dpop
from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import Device, Refusal

_MAX_SKEW_SECONDS = 30
_GRANT_LIFETIME_MS = 12 * HOUR_MS


class SpentProofs:
    def __init__(self) -> None:
        self._kept_until: OrderedDict[tuple[str, str], float] = OrderedDict()

    def spend(self, key: str, jti: str) -> bool:
        """False if it is spent already."""
        now, kept = time.monotonic(), self._kept_until
        while kept and next(iter(kept.values())) < now:
            kept.popitem(last=False)
        if (key, jti) in kept:
            return False
        kept[key, jti] = now + 2 * _MAX_SKEW_SECONDS
        return True


class Sessions:
    def __init__(
        self, database: Database, clock: Clock, accounts: Accounts, spent: SpentProofs
    ) -> None:
        self.database = database
        self.clock = clock
        self.accounts = accounts
        self.spent = spent

    def open(self, device: Device) -> JsonObject:
        grant, key = secrets.token_urlsafe(32), SigningKey.generate()
        self.database.execute(
            "INSERT INTO sessions VALUES (?, ?, ?, ?)",
            (
                dpop.grant_hash(grant),
                device.verification_method,
                dpop.thumbprint(key.public),
                self.clock.now_ms() + _GRANT_LIFETIME_MS,
            ),
        )
        return {"scheme": "DPoP", "grant": grant, "proof_key": b64u(key.seed)}

    async def admit(self, method: str, url: str, headers: Mapping[str, str]) -> Device:
        """A Station whose grants come from elsewhere asks for them here."""
        return self.authenticate(method, url, headers)

    async def close(self) -> None:
        """Ends the connections that `admit` has kept."""

    def authenticate(self, method: str, url: str, headers: Mapping[str, str]) -> Device:
        scheme, _, grant = headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "dpop":
            raise _unauthenticated("send a session grant with the DPoP scheme")
        device, bound_key = self.find(grant)
        self.check_proof(headers.get("DPoP", ""), grant, bound_key, method, url)
        return device

    def check_proof(self, proof: str, grant: str, bound_key: str, method: str, url: str) -> None:
        try:
            key, claims = dpop.read_proof(proof)
        except ValueError:
            raise _unauthenticated("the DPoP proof is missing or is not validly signed") from None
        if key != bound_key or claims.get("ath") != dpop.grant_hash(grant):
            raise _unauthenticated("the DPoP proof does not belong to this grant")
        if claims.get("htm") != method or not _same_url(str(claims.get("htu")), url):
            raise _unauthenticated(f"the DPoP proof is not for {method} {url}")
        self.check_freshness(key, claims)

    def find(self, grant: str) -> tuple[Device, str]:
        """The grant's device, and the thumbprint of the key that it is bound to."""
        query = (
            "SELECT verification_method, key_thumbprint, expires_ms FROM sessions"
            " WHERE grant_hash = ?"
        )
        found = (
            grant.isascii() and self.database.execute(query, (dpop.grant_hash(grant),)).fetchone()
        )
        if not found or not (device := self.accounts.device(found[0])):
            raise _unauthenticated("the session grant is unknown")
        self.clock.use_time_of(device.account)
        if self.clock.now_ms() >= found[2]:
            raise Refusal("auth_expired", "the session grant has expired")
        self.check_standing(device)
        return replace(device, session=dpop.grant_hash(grant)), found[1]

    def check_standing(self, device: Device) -> None:
        if not device.active:
            raise Refusal("device_revoked", "this key's authorization has ended")

    def check_freshness(self, key: str, claims: JsonObject) -> None:
        now, issued, jti = self.clock.now_ms() / 1000, claims.get("iat"), claims.get("jti")
        earliest, latest = now - _MAX_SKEW_SECONDS, now + _MAX_SKEW_SECONDS
        if not isinstance(issued, int | float) or not earliest <= issued <= latest:
            raise _unauthenticated(f"the DPoP proof's iat is over {_MAX_SKEW_SECONDS} s off")
        if not isinstance(jti, str) or not jti or not self.spent.spend(key, jti):
            raise _unauthenticated("the DPoP proof's jti is missing or was used before")


def _same_url(one: str, other: str) -> bool:
    try:
        return unquote(dpop.normal_url(one)) == unquote(dpop.normal_url(other))
    except ValueError:
        return False


def _unauthenticated(detail: str) -> Refusal:
    return Refusal("unauthenticated", detail)
