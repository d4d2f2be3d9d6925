"""What a Station adapter does: only what the protocol leaves to each vendor.

A Python adapter is a class with these methods, plain or async, built as `Class(url)`. The control
API is the same calls over HTTP. Arguments and results are JSON, as the control schema defines it.
"""

from typing import Protocol

from stationcheck.engine.adapter import Call, CallTable
from stationcheck.jsondata import JsonObject


class Capabilities(Protocol):
    async def capabilities(self) -> JsonObject:
        """Name the optional hooks on offer, the Station's time and its limits. Required."""


class Devices(Protocol):
    async def create_device(self, account_id: JsonObject | None = None) -> JsonObject:
        """Make an active device with a session, on the given account or a new one. Required."""


class Gc(Protocol):
    async def collect_tombstones(self, account_id: JsonObject, after_ms: int) -> JsonObject:
        """Hook `gc`. Run the tombstone collector over this account alone, under its usual rules,
        as if `after_ms` had passed. Name the keys that it collected.
        """


class Restart(Protocol):
    async def restart(self) -> JsonObject:
        """Hook `restart`. Stop the Station and start it on the same storage and URL. Return once
        the old instance takes no more requests. Sessions must stay valid.
        """


HOOKS = frozenset({"gc", "restart"})

CAPABILITIES = Call("capabilities/get", Capabilities.capabilities, "nothing", "capabilities")
CREATE_DEVICE = Call("devices/create", Devices.create_device, "create_device", "device")
COLLECT_TOMBSTONES = Call("gc/collect", Gc.collect_tombstones, "collect_tombstones", "collected")
RESTART = Call("restart/restart", Restart.restart, "nothing", "done")

CALLS = CallTable(
    title="stationcheck control API for Arkret Stations",
    schema="control",
    calls=(CAPABILITIES, CREATE_DEVICE, COLLECT_TOMBSTONES, RESTART),
    secret_members=frozenset({"signing_key", "proof_key", "grant", "token"}),
)
