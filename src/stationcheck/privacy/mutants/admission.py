"""Faults in tokens, roles and the reading of a request."""

from dataclasses import replace
from typing import Any, ClassVar

import jwt

from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.privacy.service.access import MANAGE, READ, VIEW, Access
from stationcheck.privacy.service.intake import Claim, Intake
from stationcheck.privacy.service.messages import Answer, Order, Refusal, Request, Subject
from stationcheck.privacy.service.orders import Orders
from stationcheck.privacy.service.subjects import Subjects
from stationcheck.privacy.service.tokens import Tokens
from stationcheck.privacy.terms import (
    ACCESS,
    CATEGORIES,
    DELETE,
    LIVE_CALL_STATES,
)


@mutant(breaks="PR-2-1")
class EditorsRead(Access):
    """Lets editors read requests."""

    roles: ClassVar = Access.roles | {READ: ("owner", "admin", "editor")}


@mutant(breaks="PR-2-2")
class AdminsManage(Access):
    """Lets administrators submit requests."""

    roles: ClassVar = Access.roles | {MANAGE: ("owner", "admin")}


@mutant(breaks="PR-2-3", also=["PR-4-3"])
class OwnerOfAnyFamily(Access):
    """Looks a role up by tenant, and not by family."""

    def role(self, request: Request, subject: Subject) -> str | None:
        role: str | None = self.database.value(
            "SELECT role FROM membership JOIN family ON family.id = family_id"
            " WHERE account_id = ? AND tenant_id = ?",
            *(request.account_id, subject.tenant_id),
        )
        return role


@mutant(breaks="PR-2-3")
class TrustsFamilyHeader(Access):
    """Takes the browser's word for the family that it is working in."""

    def role(self, request: Request, subject: Subject) -> str | None:
        if request.headers.get("X-Family-Id") != subject.family_id:
            return super().role(request, subject)
        query = "SELECT role FROM membership WHERE account_id = ?"
        return str(self.database.value(query, request.account_id))


@mutant(breaks="PR-2-3")
class UnverifiedSignature(Tokens):
    """Checks a token's claims, but not who signed them."""

    def claims(self, token: str) -> JsonObject:
        try:
            return super().claims(token)
        except jwt.InvalidSignatureError:
            return jwt.decode(token, options={"verify_signature": False})


@mutant(breaks="PR-1-5")
class UnknownTypeIsAccess(Orders):
    """Takes whatever is no DELETE for an ACCESS."""

    def type(self, body: JsonObject) -> object:
        return DELETE if body.get("type") == DELETE else ACCESS


@mutant(breaks="PR-2-4")
class KeyOffByOne(Orders):
    """Refuses a key of exactly 128 characters."""

    key_lengths = range(16, 128)


@mutant(breaks="PR-2-9")
class ReasonInBytes(Orders):
    """Limits a reason to 500 bytes."""

    def length(self, text: str) -> int:
        return len(text.encode())


@mutant(breaks="PR-2-9")
class ReasonInCodeUnits(Orders):
    """Counts a reason as JavaScript does."""

    def length(self, text: str) -> int:
        return len(text.encode("utf-16-le")) // 2


@mutant(breaks="PR-4-4")
class DropsUnknownCategories(Orders):
    """Passes over a category that it does not know, if another is named."""

    def categories(self, named: Any) -> tuple[str, ...]:
        return super().categories([name for name in named or () if name in CATEGORIES] or named)


@mutant(breaks="PR-4-5")
class DefaultLacksMemories(Orders):
    """Has a default from before there were memories."""

    def categories(self, named: Any) -> tuple[str, ...]:
        return super().categories(named or list(CATEGORIES[:-1]))


@mutant(breaks="PR-2-11")
class TrimsConfirmation(Intake):
    """Trims the confirmation."""

    def check_confirmation(self, subject: Subject, order: Order) -> None:
        trimmed = replace(order, confirmation=str(order.confirmation).strip())
        super().check_confirmation(subject, trimmed)


@mutant(breaks="PR-2-12")
class StoppingIsOver(Intake):
    """Takes a call that is stopping for ended."""

    live_call_states = LIVE_CALL_STATES[:-1]


@mutant(breaks="PR-4-1")
class DeleteAnswersCreated(Intake):
    """Answers a new DELETE with 201."""

    async def submit(self, request: Request) -> Answer:
        answer = await super().submit(request)
        is_new_deletion = (answer.status, answer.body["type"]) == (202, DELETE)
        return replace(answer, status=201) if is_new_deletion else answer


@mutant(breaks="PR-2-13")
class ExportsWhileDeleting(Subjects):
    """Starts an export without looking at the subject's status."""

    def exportable(self, request: Request) -> Subject:
        return self.access.demand(request, request.target, VIEW)


@mutant(breaks="PR-2-13")
class VisibleUntilDeleted(Subjects):
    """Hides a subject only once the worker has deleted it."""

    def visible(self, request: Request) -> Subject:
        subject = self.access.demand(request, request.target, VIEW)
        return subject if subject.status == "deleting" else super().visible(request)


@mutant(breaks="PR-2-12")
class RefusalWithdrawsConsents(Intake):
    """A DELETE that is refused for a live call has withdrawn the consents all the same."""

    async def accept(self, claim: Claim, subject: Subject, order: Order) -> Answer:
        try:
            return await super().accept(claim, subject, order)
        except Refusal as refusal:
            if refusal.status == 409:
                self.database.update("consent", subject.id, status="WITHDRAWN")
            raise


@mutant(breaks="PR-2-13")
class ViewerSeesFrozen(Subjects):
    """The read-only path that serves viewers lacks the freeze filter."""

    def visible(self, request: Request) -> Subject:
        subject = self.access.demand(request, request.target, VIEW)
        if self.access.role(request, subject) == "viewer" and subject.status == "deleting":
            return subject
        return super().visible(request)
