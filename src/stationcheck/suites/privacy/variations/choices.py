"""The reference service, making other valid choices."""

import asyncio
import secrets

from stationcheck.engine.authoring.faults import Variation, parts_of, variation
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.privacy.reference.intake import Intake
from stationcheck.suites.privacy.reference.messages import Answer, Refusal, Request, Subject
from stationcheck.suites.privacy.reference.roles import READ, Access, demand_active
from stationcheck.suites.privacy.reference.subjects import Subjects
from stationcheck.suites.privacy.reference.subtasks import Eraser, Job
from stationcheck.suites.privacy.reference.views import Views
from stationcheck.suites.privacy.reference.worker import Worker
from stationcheck.suites.privacy.terms import KEY_CONFLICT, PARTIAL_FAILED, SUBSYSTEMS


@variation(touches=["roles"])
class ForbidsStrangers(Access):
    """Answers another family with 403."""

    def role(self, request: Request, subject: Subject) -> str | None:
        role = super().role(request, subject)
        if role is None:
            raise Refusal(403, "FORBIDDEN")
        return role


@variation(touches=["idempotency", "requests"])
class ListGoesWithSubject(Views):
    """Answers the list of a frozen subject with 404."""

    async def listing(self, request: Request) -> Answer:
        demand_active(self.access.demand(request, request.target, READ))
        return await super().listing(request)


@variation(touches=["inventory", "requests"])
class CountsAsList(Views):
    """Gives counts as a list of entries, and a new trace id each time."""

    def of(self, request_id: str) -> JsonObject:
        view = super().of(request_id)
        counts = view.pop("counts", {})
        return view | {
            "trace_id": secrets.token_hex(4),
            "counts": [{"category": name, "count": n} for name, n in counts.items()],
        }


@variation(touches=["idempotency", "gates"])
class Unprocessable(Intake):
    """Refuses a bad body, and a key that is reused, with 422."""

    async def submit(self, request: Request) -> Answer:
        try:
            return await super().submit(request)
        except Refusal as refusal:
            if refusal.status == 400 or refusal.code == KEY_CONFLICT:
                raise Refusal(422, refusal.code) from None
            raise


@variation(touches=["gates"])
class EmptyListsWhenFrozen(Subjects):
    """Answers a frozen subject's lists with 200 and no items."""

    async def rows(self, table: str, request: Request) -> Answer:
        try:
            return await super().rows(table, request)
        except Refusal:
            return Answer({"items": []})


@variation(touches=["requests", "subtasks", "access_moves_forward"])
class Unhurried(Worker):
    """Takes its time, so that the states in between can be seen, and stays EXECUTING to retry."""

    async def between_steps(self) -> None:
        await asyncio.sleep(0.01)

    def conclude(self, job: Job, status: str, due_ms: int | None) -> None:
        is_retrying = due_ms is not None and not job.provider_references
        super().conclude(job, "EXECUTING" if is_retrying else status, due_ms)


@variation(touches=["residue", "records"])
class DeletesRows(Eraser):
    """Deletes the rows of content, where the reference redacts them."""

    def postgresql(self, job: Job) -> str:
        for table in self.redactions.keys() - {"subject"}:
            self.database.rows(f"DELETE FROM {table} WHERE subject_id = ?", job.subject_id)
        return super().postgresql(job)


@variation(touches=["subtasks", "etag_*", "tombstone"])
class WaitsForRecordings(Worker):
    """While object_storage is retried, later subtasks stay PENDING and the request EXECUTING."""

    async def erase(self, job: Job) -> None:
        for subsystem in SUBSYSTEMS[:3]:
            if subsystem in self.unfinished(job):
                self.attempt(job, subsystem)
        if "object_storage" not in self.unfinished(job):
            await super().erase(job)


@variation(touches=["listing"])
class ListsTotals(Views):
    """Sums a request's counts up in the list."""

    async def listing(self, request: Request) -> Answer:
        items = (await super().listing(request)).body["items"]
        totals = ({"records": sum(members(item.get("counts")).values())} for item in items)
        return Answer({"items": [i | {"counts": t} for i, t in zip(items, totals, strict=True)]})


@variation(touches=["PR-3.1-8", "PR-3.1-10", "etag_*", "replayed_*"])
class StopsAtReference(Worker):
    """Looks for outside references first, and does nothing more if there is one."""

    async def erase(self, job: Job) -> None:
        if not job.provider_references:
            await super().erase(job)
            return
        self.attempt(job, "provider_index")
        self.conclude(job, PARTIAL_FAILED, None)


ALL_AT_ONCE = Variation(
    "all_at_once",
    "Makes all those choices that go together.",
    parts_of(
        ForbidsStrangers,
        ListGoesWithSubject,
        CountsAsList,
        Unprocessable,
        EmptyListsWhenFrozen,
        Unhurried,
        DeletesRows,
    ),
)
