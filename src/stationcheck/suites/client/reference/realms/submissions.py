"""The client's own Events. Their Commit is a target to refer to, and moves no head (§5.1)."""

from dataclasses import dataclass

from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import Refused
from stationcheck.suites.client.reference.realms.rows import Rows
from stationcheck.suites.client.reference.realms.timelines import Timelines, committed_event_ref
from stationcheck.suites.client.reference.wire import Wire


@dataclass
class Submissions:
    wire: Wire
    rows: Rows
    timelines: Timelines

    def submit(self, realm_id: str, kind: str, payload: JsonObject) -> JsonObject:
        event = self.wire.event(kind, realm_id, payload)
        outcome = self.wire.call(Op.SUBMIT_EVENT, body={"event": event})
        if "commit" not in outcome:
            raise Refused(Op.SUBMIT_EVENT, outcome.get("reason_code") or outcome["status"], outcome)
        self.rows.check(event["scope_ref"], {"commit": outcome["commit"], "event": event})
        return committed_event_ref(outcome["commit"])
