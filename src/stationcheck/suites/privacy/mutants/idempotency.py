"""Faults that `scenarios/idempotency.py` must catch."""

import asyncio
from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.privacy.reference.intake import Claim, Intake
from stationcheck.suites.privacy.reference.messages import Answer, Order, Request, Subject, new_id
from stationcheck.suites.privacy.reference.requests import Orders
from stationcheck.suites.privacy.reference.roles import MANAGE, demand_active
from stationcheck.suites.privacy.terms import PARTIAL_FAILED


@mutant(breaks="PR-2-4")
class KeyOffByOne(Orders):
    """Refuses a key of exactly 128 characters."""

    key_lengths = range(16, 128)


@mutant(breaks="PR-2-5", also=["PR-6-2"])
class ReplayAnswersAccepted(Intake):
    """Answers a replay with 202."""

    def replay(self, request_id: str, known_digest: str, digest: str) -> Answer:
        return replace(super().replay(request_id, known_digest, digest), status=202)


@mutant(breaks="PR-2-6")
class DigestLacksCategories(Intake):
    """Leaves the categories out of what it compares."""

    def digest(self, subject: Subject, order: Order) -> str:
        return super().digest(subject, replace(order, categories=()))


@mutant(breaks="PR-2-6")
class DigestLacksSubject(Intake):
    """Compares bodies only, and so returns another subject's request."""

    def digest(self, subject: Subject, order: Order) -> str:
        return super().digest(replace(subject, id=""), order)


@mutant(breaks="PR-6-2")
class FreezeBeforeReplay(Intake):
    """Looks at the subject's status before it looks for a replay."""

    async def submit(self, request: Request) -> Answer:
        demand_active(self.access.demand(request, request.target, MANAGE))
        return await super().submit(request)


@mutant(breaks="PR-5-1", also=["PR-2-6"])
class CheckThenInsert(Intake):
    """Looks for the key, and inserts a moment later with no constraint to stop a twin."""

    async def accept(self, claim: Claim, subject: Subject, order: Order) -> Answer:
        await asyncio.sleep(0.002)
        twin = replace(claim, idempotency_key=new_id("twin"))
        return await super().accept(twin if self.earlier(claim) else claim, subject, order)


@mutant(breaks="PR-5-1")
class KeysPerTenant(Intake):
    """Leaves the requester out of a key's scope."""

    def claim(self, request: Request, subject: Subject) -> Claim:
        return replace(super().claim(request, subject), requester_id="anyone")


@mutant(breaks="PR-2-6")
class DigestOmitsConfirmation(Intake):
    """A DELETE with the same key and another confirmation is taken for a replay."""

    def digest(self, subject: Subject, order: Order) -> str:
        return super().digest(subject, replace(order, confirmation=None))


@mutant(breaks="PR-6-2")
class PartialFailureFreesKey(Intake):
    """The replay look-up passes over a request that is PARTIAL_FAILED."""

    def earlier(self, claim: Claim) -> tuple[str, str] | None:
        found = super().earlier(claim)
        return None if found and self.views.of(found[0])["status"] == PARTIAL_FAILED else found
