"""What a privacy adapter does: it seeds test data, and reports what no API shows.

A Python adapter is a class with these methods, plain or async, and the control API is the same
calls over HTTP.
"""

from typing import Protocol

from stationcheck.engine.adapters.calls import Call, CallTable
from stationcheck.jsondata import JsonObject


class Adapter(Protocol):
    async def capabilities(self) -> JsonObject:
        """Name the optional hooks on offer. Required."""

    async def create_family(self, tenant_id: str | None = None) -> JsonObject:
        """Make a family with a member in each role, in that tenant or a new one. Required."""

    async def create_subject(
        self,
        family_id: str,
        display_name: str,
        consents: int,
        conversations: int,
        texts: JsonObject,
    ) -> JsonObject:
        """Make a new subject with this content, and a vector for each memory. Required."""

    async def set_call(self, subject_id: str, state: str) -> JsonObject:
        """Hook `calls`. Put the subject's one test call into that state."""

    async def set_paused(self, paused: bool) -> JsonObject:
        """Hook `worker`. Stop the worker from taking up requests, or let it go on."""

    async def set_outage(self, subject_id: str, failing: bool) -> JsonObject:
        """Hook `outage`. Make deleting the subject's recordings fail, or work again."""

    async def add_provider_reference(self, subject_id: str) -> JsonObject:
        """Hook `provider`. Refer one memory to an outside index that has no deletion adapter."""

    async def inspect(self, subject_id: str, request_id: str) -> JsonObject:
        """Hook `inspect`. Report, from the database, on the subject and on that request."""


CAPABILITIES = Call("capabilities/get", Adapter.capabilities, "nothing", "capabilities")
CREATE_FAMILY = Call("families/create", Adapter.create_family, "create_family", "family")
CREATE_SUBJECT = Call("subjects/create", Adapter.create_subject, "create_subject", "subject")
SET_CALL = Call("calls/set", Adapter.set_call, "set_call", "done")
SET_PAUSED = Call("worker/set", Adapter.set_paused, "set_paused", "done")
SET_OUTAGE = Call("outage/set", Adapter.set_outage, "set_outage", "done")
ADD_REFERENCE = Call("provider/add", Adapter.add_provider_reference, "of_subject", "done")
INSPECT = Call("inspect/get", Adapter.inspect, "inspect", "facts")

CALLS = CallTable(
    title="stationcheck control API for privacy-request services",
    schema="privacy-control",
    calls=tuple(call for call in list(globals().values()) if isinstance(call, Call)),
    secret_members=frozenset({"token"}),
)
HOOKS = CALLS.capabilities - {"capabilities", "families", "subjects"}
