"""Faults that `scenarios/deliveries/welcomes.py` must catch."""

from copy import copy
from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.deliveries.queue import Queue, QueuePage
from stationcheck.suites.station.reference.messages import Device, Kind
from stationcheck.suites.station.reference.sessions import Sessions


@mutant(breaks="CS-10-1", also=["CS-15-7"])
class WelcomeLosesProof(Queue):
    """Verifies a Welcome's producer proof, and queues the Welcome without it."""

    def enqueue(self, recipient: Device, kind: str, value: JsonObject) -> None:
        super().enqueue(recipient, kind, {n: v for n, v in value.items() if n != "producer_proof"})


@mutant(breaks="CS-10-4", also=["CS-10.1-9"])
class AgentQueueByAgentId(Queue):
    """Keys an Agent's queue by the Agent, so that it outlasts the key authorization."""

    def endpoint(self, device: Device) -> str:
        return device.account if device.kind is Kind.AGENT else super().endpoint(device)


@mutant(breaks="CS-10.0-2")
class WelcomesAfterMessages(Queue):
    """Reads the two kinds from two tables, and joins the results."""

    def page(self, reader: Device, after: int, limit: int) -> QueuePage:
        page = super().page(reader, after, limit)
        return replace(page, deliveries=sorted(page.deliveries, key=lambda d: d["delivery_kind"]))


@mutant(breaks="CS-10.0-3", also=["CS-15-7", "CS-10.1-3"])
class AgentAckFindsNoDevice(Queue):
    """Deletes by device id, which an Agent lacks, so its ACK removes nothing."""

    def acknowledge(self, reader: Device, token: str) -> int:
        if reader.kind is Kind.AGENT:
            return self.remove(reader.id, self.redeem(reader, token))
        return super().acknowledge(reader, token)


@mutant(breaks="CS-10.1-9", also=["CS-10-4"])
class OldSessionFollowsNewKey(Sessions):
    """Resolves an Agent's session to whichever key is authorized now."""

    def find(self, grant: str) -> tuple[Device, str]:
        lenient = copy(self)
        vars(lenient)["check_standing"] = lambda _: None
        device, thumbprint = Sessions.find(lenient, grant)
        if device.kind is Kind.AGENT:
            return next(iter(self.accounts.active_devices(device.account).values())), thumbprint
        return super().find(grant)
