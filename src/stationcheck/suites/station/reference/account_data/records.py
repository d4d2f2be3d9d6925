"""A register, and a write to one."""

from dataclasses import dataclass
from typing import Any

from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Device


@dataclass(frozen=True)
class Write:
    account: str
    key: str
    expecting: int
    content: Any
    is_tombstone: bool
    updated_at: str
    event: JsonObject | None = None
    sender: Device | None = None
    """There is neither an Event nor a sender when the Station itself writes."""

    @property
    def source(self) -> str | None:
        """The pending intent that it means to consume."""
        return self.event["payload"].get("source_pending_event_id") if self.event else None


@dataclass(frozen=True)
class Register:
    account: str
    key: str
    revision: int = 0
    live: bool = False
    content: Any = None
    updated_at: str | None = None
    event: JsonObject | None = None

    @property
    def entry(self) -> JsonObject:
        return {
            "account_data_key": self.key,
            "revision": self.revision,
            "content": self.content,
            "updated_at": self.updated_at,
        }
