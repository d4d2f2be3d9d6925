"""/_arkret/self/events, for an account that came by a genesis unit."""

from stationcheck.arkret.protocol.events import MESSAGE_CREATE, MLS_GENESIS, REALM_CREATE
from stationcheck.arkret.protocol.ids import renamed
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.messages import Answer, Device, Request
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.reference.realms.submissions import Submissions
from stationcheck.suites.station.variations.coland.agents import Agents
from stationcheck.suites.station.variations.coland.backups import POINTER, Backups
from stationcheck.suites.station.variations.coland.bootstrap import UNIT_KIND, parse_unit
from stationcheck.suites.station.variations.coland.checks import demand, refusing, submitted_event
from stationcheck.suites.station.variations.coland.rules import Admission
from stationcheck.suites.station.variations.coland.store import Facts


class GovernedSubmissions(Submissions):
    async def submit(self, request: Request) -> Answer:
        body = members(request.body)
        is_mls = "commit_event" in body or members(body.get("event")).get("kind") == MLS_GENESIS
        if is_mls or not Facts(self.governance.database).is_provisioned(request.caller.account):
            return await super().submit(request)
        if body.get("unit_kind") == UNIT_KIND:
            return Answer({"unit_kind": UNIT_KIND} | self._bootstrap(body, request.caller))
        return Answer(self._admit(body, request.caller))

    def _check_producer(self, event: JsonObject, caller: Device) -> None:
        demand("executed_by" not in event, "conflict", "nobody executes an Event for a person here")
        self.check_sender(event, caller)

    def _bootstrap(self, body: JsonObject, caller: Device) -> JsonObject:
        with refusing("schema_violation"):
            events = parse_unit(self.registry, body)
        for event in events:
            self._check_producer(event, caller)
        known = [self.governance.chains.commit_of(event["event_id"]) for event in events]
        if any(known):
            demand(all(known), "duplicate_conflict", "another unit has made this Realm")
            return {"status": "duplicate", "commits": known}
        facts, realm_id = Facts(self.governance.database), renamed("realm", events[0]["event_id"])
        with self.governance.database.transaction():
            for event in events:
                facts.put("realm", realm_id, event["kind"], value=event)
            return {
                "status": "committed",
                "commits": [self.governance.commit(each) for each in events],
            }

    def _admit(self, body: JsonObject, caller: Device) -> JsonObject:
        with refusing("schema_violation"):
            event = submitted_event(self.registry, body)
        purpose = members(event["payload"].get("object")).get("purpose")
        if (event["kind"], purpose) == (REALM_CREATE, "agent_control"):
            return Agents(self.registry, self.governance).found(body, event, caller)
        demand(event["kind"] != REALM_CREATE, "unsupported_event_kind", "a Realm is made by a unit")
        self._check_producer(event, caller)
        if commit := self.governance.chains.commit_of(event["event_id"]):
            return {"status": "duplicate", "commit": commit}
        with self.governance.database.transaction():
            if event["kind"] == POINTER:
                commit = Backups(self.registry, self.governance).submit_pointer(event, caller)
                return {"status": "committed", "commit": commit}
            with refusing("schema_violation"):
                Admission(self.governance, event).check()
            write = self.commit if event["kind"] == MESSAGE_CREATE else self.governance.commit
            return {"status": "committed", "commit": write(event)}


class OnlyWhatWasSigned(Governance):
    """Other parts sign extra Events as their author, which a provisioned device does not allow."""

    def commit(self, event: JsonObject) -> JsonObject:
        if self._is_provisioned(event):
            return Governance.commit(self, event)
        return super().commit(event)

    def apply(self, commit: JsonObject, event: JsonObject) -> None:
        if event["kind"] == "ak.invite.accept":
            self.change_membership(commit, event["actor_id"], "join")
        elif event["kind"] != "ak.realm.set_default_strand":  # it has no current result here
            super().apply(commit, event)

    def change_membership(self, commit: JsonObject, actor: JsonObject, membership: str) -> None:
        super().change_membership(commit, actor, membership)
        if commit["stream_ref"]["kind"] == "realm":
            revision = {name: commit[name] for name in ("commit_id", "stream_position")}
            Facts(self.database).put(
                "joined",
                commit["realm_id"],
                actor,
                value=revision if membership == "join" else None,
            )

    def _is_provisioned(self, event: JsonObject) -> bool:
        return Facts(self.database).is_provisioned(event["actor_id"]["account_id"]["principal_id"])
