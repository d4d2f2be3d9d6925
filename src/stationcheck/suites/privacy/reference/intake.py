"""Accepts a request: its gates, its idempotency, and the transaction that records it (§2, §3)."""

import asyncio
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import ClassVar

from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.messages import (
    Answer,
    Order,
    Refusal,
    Request,
    Subject,
    new_id,
    sha256,
)
from stationcheck.suites.privacy.reference.records import Journal
from stationcheck.suites.privacy.reference.requests import Orders
from stationcheck.suites.privacy.reference.roles import MANAGE, Access, demand_active
from stationcheck.suites.privacy.reference.views import Views
from stationcheck.suites.privacy.terms import (
    ACTIVE_CONVERSATION,
    DELETE,
    KEY_CONFLICT,
    LIVE_CALL_STATES,
    SUBSYSTEMS,
)


@dataclass(frozen=True)
class Claim:
    """What makes a request unique."""

    tenant_id: str
    requester_id: str
    idempotency_key: str


@dataclass
class Intake:
    database: Database
    access: Access
    orders: Orders
    views: Views
    journal: Journal
    news: asyncio.Event

    live_call_states: ClassVar[Sequence[str]] = LIVE_CALL_STATES

    async def submit(self, request: Request) -> Answer:
        """A replay comes before the gates, as its subject may be frozen by now."""
        subject = self.access.demand(request, request.target, MANAGE)
        claim, order = self.claim(request, subject), self.orders.read(request.body)
        if earlier := self.earlier(claim):
            return self.replay(*earlier, self.digest(subject, order))
        return await self.accept(claim, subject, order)

    def claim(self, request: Request, subject: Subject) -> Claim:
        key = self.orders.key(request.headers.get("Idempotency-Key"))
        return Claim(subject.tenant_id, request.account_id, key)

    def digest(self, subject: Subject, order: Order) -> str:
        return sha256(show_json([subject.id, *astuple(order)]))

    def earlier(self, claim: Claim) -> tuple[str, str] | None:
        found = self.database.rows(
            "SELECT id, request_sha256 FROM privacy_request"
            " WHERE tenant_id = ? AND requester_id = ? AND idempotency_key = ?",
            *astuple(claim),
        )
        return (found[0][0], found[0][1]) if found else None

    def replay(self, request_id: str, known_digest: str, digest: str) -> Answer:
        if digest != known_digest:
            raise Refusal(409, KEY_CONFLICT)
        return Answer(self.views.of(request_id))

    async def accept(self, claim: Claim, subject: Subject, order: Order) -> Answer:
        demand_active(subject)
        with self.database.transaction():
            if order.type == DELETE:
                self.check_confirmation(subject, order)
                self.check_calls(subject)
            request_id = self.record(claim, subject, order)
            self.plan(request_id, subject, order)
            self.announce(request_id, order)
            if order.type == DELETE:
                self.freeze(subject)
            self.journal.accepted(request_id, claim.requester_id, order)
        self.news.set()
        return Answer(self.views.of(request_id), 202)

    def check_confirmation(self, subject: Subject, order: Order) -> None:
        if order.confirmation != subject.display_name:
            raise Refusal(400, "CONFIRMATION_MISMATCH")

    def check_calls(self, subject: Subject) -> None:
        query = "SELECT status FROM conversation WHERE subject_id = ?"
        if set(self.database.column(query, subject.id)).intersection(self.live_call_states):
            raise Refusal(409, ACTIVE_CONVERSATION)

    def record(self, claim: Claim, subject: Subject, order: Order) -> str:
        references = self.database.count("memory_index", subject.id, "provider_ref IS NOT NULL")
        self.database.insert(
            "privacy_request",
            id=(request_id := new_id("req")),
            **vars(claim),
            request_sha256=self.digest(subject, order),
            subject_id=subject.id,
            type=order.type,
            status="SUBMITTED",
            categories=show_json(order.categories),
            reason_sha256=sha256(order.reason) if order.reason else None,
            provider_references=references,
        )
        return request_id

    def plan(self, request_id: str, subject: Subject, order: Order) -> None:
        for subsystem in self.subsystems(order):
            task = {"request_id": request_id, "subsystem": subsystem, "target": subject.id}
            self.database.insert("privacy_subtask", **task, status="PENDING", attempts=0)

    def subsystems(self, order: Order) -> Sequence[str]:
        return SUBSYSTEMS if order.type == DELETE else ["postgresql"]

    def announce(self, request_id: str, order: Order) -> None:
        kind = f"privacy.{order.type.lower()}_requested"
        self.database.insert("outbox", request_id=request_id, type=kind, due_ms=0)

    def freeze(self, subject: Subject) -> None:
        self.database.update("subject", subject.id, status="deleting")
        self.database.update("consent", subject.id, status="WITHDRAWN")
        self.database.update("memory", subject.id, status="DISABLED")
        self.clear_vectors(subject)

    def clear_vectors(self, subject: Subject) -> None:
        self.database.update("memory_index", subject.id, embedding=None)
