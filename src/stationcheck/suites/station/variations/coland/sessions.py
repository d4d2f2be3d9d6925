"""Opaque grants, about which the Account Authority is asked."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import aiohttp

from stationcheck.arkret.protocol import dpop
from stationcheck.arkret.protocol.encoding import from_timestamp
from stationcheck.jsondata import JsonObject, parse_json
from stationcheck.suites.station.reference.messages import Device, Refusal
from stationcheck.suites.station.reference.sessions import Sessions
from stationcheck.suites.station.variations.coland.agent_grants import runtime_of
from stationcheck.suites.station.variations.coland.checks import (
    CORE_ID,
    DEVICE_ID,
    closed,
    demand,
    matching,
    need,
    refusing,
)
from stationcheck.suites.station.variations.coland.devices import GENERATION
from stationcheck.suites.station.variations.coland.settings import read_settings
from stationcheck.suites.station.variations.coland.store import Facts

_CACHE_SECONDS, _CACHE_ENTRIES, _TIMEOUT_SECONDS = 120, 4096, 10
_GRANT = (
    "id issuer_id account_id audience_id scopes expires_at revocation_ref credential_class"
    " cnf_jkt session_public_key holder_binding"
)


class IntrospectedSessions(Sessions):
    _clients: ClassVar[list[aiohttp.ClientSession]] = []
    """At most one, which outlives a restart within the process."""

    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        self._settings = read_settings()
        self._cache: dict[str, tuple[float, JsonObject]] = {}

    async def admit(self, method: str, url: str, headers: Mapping[str, str]) -> Device:
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        if (
            not self._settings.authority_url
            or scheme.lower() != "dpop"
            or not self._is_foreign(token)
        ):
            return await super().admit(method, url, headers)
        grant = await self._grant(token, fresh=method != "GET")
        account_id, holder = grant["account_id"], grant["holder_binding"]
        ours = account_id["station_id"] == grant["audience_id"] == self.accounts.station_id
        demand(ours, "unauthenticated", "the grant is for another Station")
        binding = grant.get("device_binding") or {}
        named = binding.get("device_id")
        bound = (
            named
            and holder["kind"] == "human_device"
            and named == holder["device_binding"] == grant.get("device_id")
        )
        is_agent = holder["kind"] == "agent_runtime" and not binding and not grant.get("device_id")
        demand(
            bound or is_agent, "unauthenticated", "the grant does not name one device throughout"
        )
        demand(
            from_timestamp(grant["expires_at"]) > self.clock.now_ms(),
            "auth_expired",
            "the grant has expired",
        )
        self.check_proof(headers.get("DPoP", ""), token, grant["cnf_jkt"], method, url)
        if is_agent:
            return replace(
                runtime_of(self.accounts, grant, method, url), session=dpop.grant_hash(token)
            )
        device = self.accounts.active_devices(account_id["principal_id"]).get(str(named))
        if not device:
            raise Refusal("device_unauthorized", "the grant's device is not authorized")
        current = (binding["authorization_event_id"], binding["model_generation_ref"]) == (
            device.authorization_event_id,
            GENERATION,
        )
        demand(current, "auth_expired", "the grant names another authorization of its device")
        demand(
            Facts(self.database).get("row", device.account),
            "unauthenticated",
            "the account has no row here",
        )
        demand(
            grant["credential_class"] == "standard",
            "not_implemented",
            "the stand-in takes standard grants only",
        )
        return replace(device, session=dpop.grant_hash(token))

    async def close(self) -> None:
        while self._clients:
            await self._clients.pop().close()

    def _is_foreign(self, token: str) -> bool:
        query = "SELECT 1 FROM sessions WHERE grant_hash = ?"
        return (
            bool(token)
            and token.isascii()
            and not self.database.value(query, dpop.grant_hash(token))
        )

    async def _grant(self, token: str, *, fresh: bool) -> JsonObject:
        kept = self._cache.get(token)
        if kept and not fresh and time.monotonic() < kept[0]:
            return kept[1]
        data = await self._ask(token)
        with refusing("temporarily_unavailable"):
            grant = _active_grant(parse_json(data))
        self._cache.pop(token, None)
        self._cache[token] = (time.monotonic() + _CACHE_SECONDS, grant)
        if len(self._cache) > _CACHE_ENTRIES:
            del self._cache[next(iter(self._cache))]
        return grant

    async def _ask(self, token: str) -> bytes:
        url, secret = self._settings.introspection_url, self._settings.secret
        if not url or not secret:
            raise Refusal("internal_error", "introspection is not configured")
        if not self._clients:
            self._clients.append(
                aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(_TIMEOUT_SECONDS))
            )
        body = {"grant_jwt": token, "audience_id": self.accounts.station_id}
        headers = {"Authorization": f"Bearer {secret}"}
        for _ in range(2):  # a kept connection may have been closed
            try:
                async with self._clients[0].post(
                    url, json=body, headers=headers, allow_redirects=False
                ) as reply:
                    demand(
                        200 <= reply.status < 300,
                        "temporarily_unavailable",
                        f"introspection answered {reply.status}",
                    )
                    return await reply.read()
            except (aiohttp.ClientError, TimeoutError):
                continue
        raise Refusal("temporarily_unavailable", "the Account Authority cannot be reached")


def _active_grant(given: object) -> JsonObject:
    answer = closed(given, "active status proof_required one_time_use_consumed", "grant")
    demand(
        answer["active"] is True and answer["status"] == "active",
        "unauthenticated",
        "the grant is not active",
    )
    grant = closed(answer["grant"], _GRANT, "revoked_at device_id device_binding")
    matching(grant, r"ak:session_grant:[\w-]{44}", "id")
    matching(grant, CORE_ID, "issuer_id audience_id")
    matching(grant, DEVICE_ID, "device_id")
    matching(grant, ".*", "cnf_jkt revocation_ref credential_class")
    matching(
        closed(grant["account_id"], "principal_id station_id"), CORE_ID, "principal_id station_id"
    )
    need(isinstance(grant["scopes"], list), "scopes is no list")
    need(parse_json(grant["session_public_key"].encode())["x"], "session_public_key is no JWK")
    from_timestamp(grant["expires_at"])
    if grant["holder_binding"]["kind"] == "human_device":
        closed(grant["holder_binding"], "kind device_binding")
    if grant["holder_binding"]["kind"] == "agent_runtime":
        names = "kind agent_id agent_key_authorization_ref verification_method"
        matching(closed(grant["holder_binding"], names), ".+", names)
    if grant.get("device_binding") is not None:
        closed(grant["device_binding"], "device_id authorization_event_id model_generation_ref")
    return grant
