"""Plays Coland's Account Authority, on its private routes."""

import secrets
import ssl
import sys
from collections.abc import Mapping
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from yarl import URL

from stationcheck.arkret.protocol.encoding import digest, now_ms, timestamp
from stationcheck.coland import COMMIT, environment
from stationcheck.coland.environment import AUTHORITY_URL, REGISTRATION_BEARER, SHARED_SECRET
from stationcheck.coland.link import Link, Refused
from stationcheck.coland.listener import listen
from stationcheck.engine.adapters.calls import StepFailed
from stationcheck.engine.http.client import HttpClient
from stationcheck.engine.http.transport import Transport, origin_of
from stationcheck.engine.processes.started_server import free_port
from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning import (
    SUBMIT_DID,
    AgentHooks,
    Genesis,
    RealmHooks,
    RevocationHooks,
    StationFacts,
    Submission,
    further_device,
    new_account,
)

HOOKS = ("agents", "circles", "realms", "revocation")

_DESCRIBE = ("ak.server.read.describe.v1", "/_arkret/describe")
_NOT_COLAND = f"Is this Coland, at or near commit {COMMIT}?"
_SESSION_ADVICE = {
    503: f"It may not reach this adapter at {environment.INTROSPECTION_URL}",
    401: f"Its {environment.PUBLIC_URL} must be the run's URL",
}


class ColandAdapter(AgentHooks, RealmHooks, RevocationHooks):
    def __init__(
        self,
        url: str,
        *,
        ssl_context: ssl.SSLContext,
        headers: Mapping[str, str],
        settings_folder: Path,
        env_file: str | None = None,
        listen_on: str = "127.0.0.1",
    ) -> None:
        print(
            f"The Coland adapter has not been run against Coland itself. It was written from its "
            f"source at commit {COMMIT}.",
            file=sys.stderr,
        )
        super().__init__()
        try:
            given = environment.given_variables(settings_folder / env_file if env_file else None)
        except UsageError as error:
            raise StepFailed("read env_file", str(error)) from None
        self._variables = environment.completed(given, url, free_port())
        transport = Transport(ssl_context, headers, origin_of(URL(url, encoded=True)))
        # No connection is kept, since a restart would end it unseen.
        self._link = Link(HttpClient(transport, pooling=False), url)
        self._listen_on, self._stack = listen_on, AsyncExitStack()
        self._station: StationFacts | None = None
        self._form = 0

    async def start(self) -> dict[str, str]:
        await self._stack.enter_async_context(self._link.http)
        asked_at = self._variables[environment.INTROSPECTION_URL]
        try:
            at, secret = URL(asked_at), self._variables[SHARED_SECRET]
            listener = await listen(self._listen_on, at.port or 0, at.path, secret, self.by_grant)
        except (OSError, ValueError) as error:
            raise StepFailed(f"listen for Coland at {asked_at}", str(error)) from None
        self._stack.push_async_callback(listener.cleanup)
        return self._variables

    async def stop(self) -> None:
        await self._stack.aclose()

    async def capabilities(self) -> JsonObject:
        capacity = self._variables[environment.QUEUE_CAPACITY]
        limits = {"queue_capacity": int(capacity)} if capacity.isdecimal() else {}
        return {"hooks": list(HOOKS), "now": timestamp(now_ms()), "limits": limits}

    async def create_device(self, account_id: JsonObject | None = None) -> JsonObject:
        if account_id is None:
            return await self._new_account()
        device, event = further_device(self.device_of(account_id))
        step, key = "admit a further device", event["event_id"]
        admitted = await self._relay(step, "events", {"event": event}, key, "commit.commit_id")
        return self.admitted(device, admitted["commit"]["commit_id"])

    async def submit(self, submission: Submission) -> JsonObject:
        advice = _SESSION_ADVICE if submission.device else {404: _NOT_COLAND}
        return await self._link.send(submission, advice)

    async def station(self) -> StationFacts:
        if self._station is None:
            needs = ("service_id", "trust_domain")
            told = await self.submit(
                Submission("describe", None, *_DESCRIBE, None, "GET", needs=needs)
            )
            self._station = StationFacts(
                told["service_id"],
                told["trust_domain"],
                _did_host(self._link.url),
                "coland",
                str(URL(self._variables[AUTHORITY_URL]).origin()),
            )
        return self._station

    async def _new_account(self) -> JsonObject:
        genesis = new_account(await self.station())
        await self.submit(Submission("publish the DID", None, *SUBMIT_DID, genesis.did_operation))
        admitted = await self._admit(genesis)
        row = {"principal_id": genesis.device.principal_id, "did": genesis.device.did}
        project = Submission("make the account row", None, "", "/_coland/gate/account/project", row)
        await self._privately(project, REGISTRATION_BEARER)
        return self.admitted(genesis.device, admitted["commits"][-1]["commit_id"])

    async def _admit(self, genesis: Genesis) -> JsonObject:
        """Which SDK Coland links is not known, and it checks the evidence before it writes."""
        refusals = []
        for form in sorted(range(len(genesis.admissions)), key=lambda each: each != self._form):
            key = secrets.token_hex(16)
            body = genesis.admissions[form] | {
                "account_authority_id": genesis.device.account_id["station_id"],
                "idempotency_key": key,
                "registration_request_digest": digest(secrets.token_bytes(32)),
            }
            try:
                step = "admit the genesis unit"
                admitted = await self._relay(step, "principal-genesis", body, key, "commits")
            except Refused as refusal:
                refusals.append(refusal)
            else:
                self._form = form
                return admitted
        raise refusals[0]

    async def _relay(
        self, step: str, what: str, body: JsonObject, key: str, need: str
    ) -> JsonObject:
        path, headers = f"/_coland/account-authority/{what}/admit", {"Idempotency-Key": key}
        request = Submission(step, None, "", path, body, headers=headers, needs=(need,))
        return await self._privately(request, SHARED_SECRET)

    async def _privately(self, request: Submission, secret: str) -> JsonObject:
        headers = {**request.headers, "Authorization": f"Bearer {self._variables[secret]}"}
        same = "Coland and the adapter must have the same"
        advice = dict.fromkeys((401, 403), f"{same} {secret}")
        advice |= {404: _NOT_COLAND, 409: f"{same} {AUTHORITY_URL}"}
        return await self._link.send(replace(request, headers=headers), advice)


def _did_host(url: str) -> str:
    at = URL(url)
    return str(at.raw_host) if at.is_default_port() else f"{at.raw_host}%3A{at.port}"
