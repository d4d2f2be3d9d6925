"""What the hooks share: the accounts that an adapter has made, and its way to the Station."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field

from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.devices import Device
from stationcheck.provisioning.identity import StationFacts

SUBMIT_EVENT = ("ak.self.events.command.submit.v1", "/_arkret/self/events")
SUBMIT_DID = (
    "ak.root.identity.command.submit_did_operation.v1",
    "/_arkret/root/identity/submit-did-operation",
)


@dataclass(frozen=True)
class Submission:
    """A request of the public protocol."""

    step: str
    device: Device | None
    """Whose session it takes."""
    operation: str
    path: str
    body: JsonObject | None
    method: str = "POST"
    headers: Mapping[str, str] = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    """Members of the answer, as `a`, `a.b` or `a.b=text`, without which the step has failed."""


@dataclass
class Account:
    devices: list[Device]
    """The active ones."""
    commit_id: str
    """The newest that we know of in its control Realm."""
    changing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Hooks(ABC):
    def __init__(self) -> None:
        self.accounts: dict[str, Account] = {}
        self.by_grant: dict[str, Device] = {}

    @abstractmethod
    async def create_device(self, account_id: JsonObject | None = None) -> JsonObject:
        """The vendor's own part. It calls `admitted`."""

    @abstractmethod
    async def station(self) -> StationFacts: ...

    @abstractmethod
    async def submit(self, submission: Submission) -> JsonObject:
        """Returns the answer. It raises unless that is a success, with all that the step needs."""

    def admitted(self, device: Device, commit_id: str) -> JsonObject:
        """Notes a device or a runtime that this Commit has authorized, and gives its `result`."""
        account = self.accounts.setdefault(device.principal_id, Account([], commit_id))
        account.devices.append(device)
        account.commit_id = commit_id
        self.by_grant[device.grant] = device
        return device.result()

    def device_of(self, account_id: JsonObject) -> Device:
        return self.accounts[account_id["principal_id"]].devices[0]

    async def commit(self, author: Device, event: JsonObject) -> JsonObject:
        step, body = f"submit {event['kind']}", {"event": event}
        answer = await self.submit(Submission(step, author, *SUBMIT_EVENT, body, needs=("commit",)))
        return dict(answer["commit"])
