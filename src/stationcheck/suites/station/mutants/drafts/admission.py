"""Faults that `scenarios/drafts/admission.py` must catch."""

from dataclasses import replace

from stationcheck.arkret.official.ids import DRAFT_INTENT
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.protocol.events import DRAFT_PROPOSE
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.drafts.proposals import Proposals
from stationcheck.suites.station.reference.messages import Answer, Device, Refusal, Request
from stationcheck.suites.station.reference.realms.submissions import Submissions


@mutant(breaks=DRAFT_INTENT)
class HandoffUnchecked(Proposals):
    """Admits a proposal that has expired, or is sealed for other devices or keys."""

    def check_handoff(self, payload: JsonObject, controller: str) -> None:
        pass


@mutant(breaks=DRAFT_INTENT)
class AnyAgentProposes(Proposals):
    """Checks that an Agent signs for itself, but not whose Agent it is."""

    def check_agent(self, payload: JsonObject, caller: Device) -> None:
        controller = self.accounts.find(payload["controller_account_id"])
        super().check_agent(payload, replace(caller, controller=controller))


@mutant(breaks=DRAFT_INTENT, also=["CS-3.3-9"])
class ProposalsAreOpen(Proposals):
    """Drops a payload's plaintext `content` in silence, where it should refuse the proposal."""

    async def submit(self, request: Request) -> Answer:
        event = members(members(request.body).get("event"))
        if "content" not in members(event.get("payload")):
            return await super().submit(request)
        payload = {name: value for name, value in event["payload"].items() if name != "content"}
        with self.intents.database.transaction():
            self.accept(event | {"payload": payload}, digest(encode(event)))
        return Answer({"event_kind": DRAFT_PROPOSE, "accepted_event_id": event["event_id"]})


@mutant(breaks=DRAFT_INTENT)
class ReplayIsDuplicate(Proposals):
    """Keeps no outcomes, so the very same proposal conflicts with itself."""

    def accept(self, event: JsonObject, event_digest: str) -> None:
        if self.intents.find("event_id = ?", event["event_id"]):
            raise Refusal("duplicate_conflict", "this draft has been proposed before")
        super().accept(event, event_digest)


@mutant(breaks=DRAFT_INTENT, also=["CS-3.3-3"])
class AnyProposalIsReplay(Proposals):
    """Takes whatever comes under a draft's key for a retry of the first proposal."""

    def accept(self, event: JsonObject, event_digest: str) -> None:
        try:
            super().accept(event, event_digest)
        except Refusal as refusal:
            if refusal.code != "duplicate_conflict":
                raise


@mutant(breaks=DRAFT_INTENT, also=["WIRE-REPLY-SCHEMA"])
class SharedSubmitTakesProposals(Submissions):
    """Acknowledges a proposal that is sent as a shared Event."""

    async def submit(self, request: Request) -> Answer:
        event = members(members(request.body).get("event"))
        if event.get("kind") == DRAFT_PROPOSE:
            return Answer({"event_kind": DRAFT_PROPOSE, "accepted_event_id": event["event_id"]})
        return await super().submit(request)


@mutant(breaks=DRAFT_INTENT, also=["AD-5.1-14"])
class SpentSourceIsInvalid(Registers):
    """Calls a consumed source a bad parameter, even in the retry of the write that consumed it."""

    def write(self, write: Write) -> Register:
        if self.intents.find("event_id = ? AND state = 'consumed'", write.source):
            raise Refusal("param_invalid", "the source has been consumed")
        return super().write(write)
