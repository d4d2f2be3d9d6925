"""Faults that `scenarios/gates.py` must catch."""

from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.privacy.reference.intake import Claim, Intake
from stationcheck.suites.privacy.reference.messages import Answer, Order, Refusal, Request, Subject
from stationcheck.suites.privacy.reference.requests import Orders
from stationcheck.suites.privacy.reference.roles import READ, VIEW, demand_active
from stationcheck.suites.privacy.reference.subjects import Subjects
from stationcheck.suites.privacy.reference.views import Views
from stationcheck.suites.privacy.terms import DELETE, LIVE_CALL_STATES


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


@mutant(breaks="PR-2-13", also=["PR-3.1-5"])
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


@mutant(breaks="PR-2-12", also=["PR-2-11"])
class RefusalWithdrawsConsents(Intake):
    """A DELETE that is refused at a gate has withdrawn the consents all the same."""

    async def accept(self, claim: Claim, subject: Subject, order: Order) -> Answer:
        try:
            return await super().accept(claim, subject, order)
        except Refusal:
            if order.type == DELETE:
                self.database.update("consent", subject.id, status="WITHDRAWN")
            raise


@mutant(breaks="PR-2-13")
class ViewerSeesFrozen(Subjects):
    """The read-only path that serves viewers lacks the freeze filter."""

    def visible(self, request: Request) -> Subject:
        subject = self.access.demand(request, request.target, VIEW)
        if self.access.role(request, subject) == "viewer":
            return subject
        return super().visible(request)


@mutant(breaks="PR-2-15")
class DetailGoesWithSubject(Views):
    """Finds a request only through a subject that is still active."""

    def check_reader(self, request: Request, subject_id: str) -> None:
        demand_active(self.access.demand(request, subject_id, READ))
