"""ak.self.events.command.submit.v1, for messages and for MLS."""

from dataclasses import dataclass

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.events import MESSAGE_CREATE, MLS_COMMIT, MLS_GENESIS
from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.account_data.write_requests import SetEvents
from stationcheck.suites.station.reference.messages import (
    Answer,
    Device,
    Refusal,
    Request,
    require_event_size,
    require_valid,
)
from stationcheck.suites.station.reference.mls.welcomes import Welcomes
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.reference.routing import serves


@dataclass
class Submissions:
    registry: Registry
    events: SetEvents
    governance: Governance
    welcomes: Welcomes

    @serves(Op.SUBMIT_EVENT)
    async def submit(self, request: Request) -> Answer:
        body = request.body
        require_valid(self.registry.operations[Op.SUBMIT_EVENT].request, body)
        if "unit_kind" in body:
            raise Refusal("not_implemented", "this Station takes no atomic unit")
        event = body.get("commit_event") or body["event"]
        self.check_kind(
            event, (MLS_COMMIT,) if "welcomes" in body else (MESSAGE_CREATE, MLS_GENESIS)
        )
        require_event_size(encode(event))
        self.check_sender(event, request.caller)
        self.governance.access.demand(request.caller.account, stream_key(event["scope_ref"]))
        if self.governance.access.replica(event["scope_ref"]["realm_id"]):
            raise Refusal("not_implemented", "this Station forwards no Event to another")
        if "mentions" in members(event["payload"].get("content")):
            raise Refusal("param_invalid", "this Station takes mentions from its control API only")
        return Answer(self.accept(event, body.get("welcomes", [])))

    def check_kind(self, event: JsonObject, allowed: tuple[str, ...]) -> None:
        """Account-private Events never get a Commit (§9)."""
        if event["kind"] not in allowed:
            raise Refusal("unsupported_event_kind", f"this form takes {' or '.join(allowed)}")

    def check_sender(self, event: JsonObject, caller: Device) -> None:
        """The send gate: the signer must be active now, whoever carries its Event."""
        self.events.check_id(event)
        self.events.check_proof(event)
        self.events.check_actor(event, caller)

    def accept(self, event: JsonObject, welcomes: list[JsonObject]) -> JsonObject:
        if commit := self.governance.chains.commit_of(event["event_id"]):
            return {"status": "duplicate", "commit": commit}
        with self.governance.database.transaction():
            commit = self.commit(event)
            self.welcomes.deliver_all(event, welcomes)
        return {"status": "committed", "commit": commit}

    def commit(self, event: JsonObject) -> JsonObject:
        self.governance.groups.check(event)
        commit = self.governance.commit(event)
        self.governance.groups.advance(commit, event)
        return commit
