"""What a privacy adapter does: it seeds test data, and reports what no API shows.

A Python adapter is a class with these methods, plain or async, and the control API is the same
calls over HTTP.
"""

from typing import Protocol

from stationcheck.engine.adapters.calls import CallTable
from stationcheck.jsondata import JsonObject

CALLS = CallTable(
    title="stationcheck control API for privacy-request services",
    schema="privacy-control",
    secret_members=frozenset({"token"}),
)


class Adapter(Protocol):
    @CALLS.add("capabilities/get", "nothing", "capabilities")
    async def capabilities(self) -> JsonObject:
        """Name the optional hooks on offer. Required."""

    @CALLS.add("families/create", "create_family", "family")
    async def create_family(self, tenant_id: str | None = None) -> JsonObject:
        """Make a family with a member in each role, in that tenant or a new one. Required."""

    @CALLS.add("subjects/create", "create_subject", "subject")
    async def create_subject(
        self,
        family_id: str,
        display_name: str,
        consents: int,
        conversations: int,
        texts: JsonObject,
    ) -> JsonObject:
        """Make a new subject with this content, and a vector for each memory. Required."""

    @CALLS.add("calls/set", "set_call", "done")
    async def set_call(self, subject_id: str, state: str) -> JsonObject:
        """Hook `calls`. Put the subject's one test call into that state."""

    @CALLS.add("worker/set", "set_paused", "done")
    async def set_paused(self, paused: bool) -> JsonObject:
        """Hook `worker`. Stop the worker from taking up requests, or let it go on."""

    @CALLS.add("outage/set", "set_outage", "done")
    async def set_outage(self, subject_id: str, failing: bool) -> JsonObject:
        """Hook `outage`. Make deleting the subject's recordings fail, or work again."""

    @CALLS.add("provider/add", "of_subject", "done")
    async def add_provider_reference(self, subject_id: str) -> JsonObject:
        """Hook `provider`. Refer one memory to an outside index that has no deletion adapter."""

    @CALLS.add("inspect/get", "inspect", "facts")
    async def inspect(self, subject_id: str, request_id: str) -> JsonObject:
        """Hook `inspect`. Report, from the database, on the subject and on that request."""

    @CALLS.add("sign_in/create", "sign_in", "browser_session")
    async def sign_in(self, family_id: str, subject_id: str, token: str) -> JsonObject:
        """Hook `sign_in`. Say what a browser needs to be that member, on the subject's page."""


HOOKS = CALLS.capabilities - {"capabilities", "families", "subjects"}
