"""The hook `agents`, through the public protocol alone."""

import asyncio

from stationcheck.arkret.protocol.ids import new_id
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.agents import OPERATIONS, SCOPE, Agent, new_slug, recovery_policy
from stationcheck.provisioning.devices import Device, new_uuid
from stationcheck.provisioning.hooks import SUBMIT_DID, Hooks, Submission
from stationcheck.provisioning.pairing import APPROVE, Pairing

_POLICY = (
    "ak.root.identity.recovery_policy.command.publish.v1",
    "/_arkret/root/identity/recovery-policy",
)
_PROVISION = ("ak.self.agent.command.provision.v1", "/_arkret/self/agents")
_OPEN = "/_arkret/open/agent-pairing"
_RESOLVE = ("ak.open.agent_pairing.read.resolve.v1", f"{_OPEN}/resolve")
_OFFER = (
    "ak.open.agent_pairing.command.submit_runtime_key_request.v1",
    f"{_OPEN}/runtime-key-requests",
)
_STATUS = (
    "ak.open.agent_pairing.read.runtime_key_request_status.v1",
    f"{_OPEN}/runtime-key-requests/status",
)
_OF_A_PAIRING = ("pairing_request_id", "pairing_code", "expires_at")
_POLL_SECONDS = 0.2


class AgentHooks(Hooks):
    def __init__(self) -> None:
        super().__init__()
        self._agents: dict[str, Agent] = {}
        self._with_policy: set[str] = set()

    async def create_agent(self, controller_account_id: JsonObject) -> JsonObject:
        station, controller = await self.station(), self.device_of(controller_account_id)
        async with self.accounts[controller.principal_id].changing:
            if controller.principal_id not in self._with_policy:
                body = {"event": recovery_policy(station, controller)}
                await self.submit(Submission("set a recovery policy", controller, *_POLICY, body))
                self._with_policy.add(controller.principal_id)
            agent = Agent.new(station, controller)
            self._agents[agent.id] = agent
            return await self._pair(agent, await self._provision(agent, controller))

    async def replace_agent_key(self, account_id: JsonObject) -> JsonObject:
        agent = self._agents[account_id["principal_id"]]
        renewal = Submission(
            "renew an Agent's pairing",
            self.device_of(agent.controller_id),
            "ak.self.agent.command.renew_pairing.v1",
            f"{_PROVISION[1]}/{agent.id}/renew-pairing",
            {},
            needs=_OF_A_PAIRING,
        )
        return await self._pair(agent, await self.submit(renewal))

    async def _provision(self, agent: Agent, controller: Device) -> JsonObject:
        """Returns the answer that opens its first pairing."""

        async def phase(step: str, body: JsonObject, *needs: str) -> JsonObject:
            return await self.submit(Submission(step, controller, *_PROVISION, body, needs=needs))

        inception, slug = agent.identity.operation, new_slug()
        await self.submit(Submission("publish an Agent's DID", None, *SUBMIT_DID, inception))
        asked = {
            "operation_id": new_id("operation"),
            "idempotency_key": new_uuid(),
            "did": agent.identity.did,
            "slug": slug,
            "requested_scope": SCOPE,
        }
        own = {"phase": "prepare", "controller_station_id": controller.account_id["station_id"]}
        prepared = await phase("prepare an Agent", asked | own, "allocation_handle")
        genesis = agent.genesis(await self.station(), controller)
        commit = asked | {
            "phase": "commit",
            "agent_id": agent.id,
            "principal_control_realm_id": agent.control_realm_id,
            "allocation_handle": prepared["allocation_handle"],
            "provision_event": {"event": agent.provision(controller, slug)},
        }
        await phase("commit an Agent", commit)
        await self.commit(controller, genesis)
        await self.submit(
            Submission("bind an Agent's DID", None, *SUBMIT_DID, agent.binding_operation())
        )
        return await phase("complete an Agent", commit, *_OF_A_PAIRING)

    async def _pair(self, agent: Agent, opened: JsonObject) -> JsonObject:
        pairing = Pairing(agent, *(opened[name] for name in _OF_A_PAIRING))
        controller = self.device_of(agent.controller_id)

        async def openly(
            step: str, route: tuple[str, str], body: JsonObject, *needs: str
        ) -> JsonObject:
            return await self.submit(Submission(step, None, *route, body, needs=needs))

        token, method = {"pairing_token": pairing.token}, "runtime_identity.verification_method"
        resolved = await openly("resolve a pairing", _RESOLVE, token, method)
        key = SigningKey.generate()
        runtime = Device(
            agent.account_id,
            agent.identity.did,
            agent.control_realm_id,
            id=resolved["runtime_identity"]["verification_method"].partition("#")[2],
            signing_key=key,
            proof_key=key,
            agent_scopes=OPERATIONS,
        )
        offer = pairing.offer(runtime)
        offered = await openly("offer a runtime key", _OFFER, offer, "approval_request_id")
        replaced = self.accounts.pop(agent.id).devices if agent.id in self.accounts else []
        approval = pairing.approval(controller, runtime, offered["approval_request_id"], replaced)
        await self.submit(
            Submission(
                "approve a runtime key",
                controller,
                APPROVE,
                "/_arkret/gate/account/agent-key-pair",
                approval,
                headers={"Idempotency-Key": runtime.authorization_event_id},
            )
        )
        # The question itself may be what activates the key. The call's deadline ends the wait.
        question = pairing.named | {"pairing_code": pairing.code}
        while True:
            status = await openly("activate a runtime key", _STATUS, question)
            if status.get("authorized_event_ref") == runtime.authorization_event_id:
                return self.admitted(runtime, "")
            await asyncio.sleep(_POLL_SECONDS)
