"""A request's detail, and a subject's list (§4)."""

import json
from dataclasses import dataclass

from stationcheck.jsondata import JsonObject, present, show_json
from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.messages import Answer, Refusal, Request, Subject, sha256
from stationcheck.suites.privacy.reference.roles import READ, Access


@dataclass
class Views:
    database: Database
    access: Access

    async def detail(self, request: Request) -> Answer:
        query = "SELECT subject_id FROM privacy_request WHERE id = ?"
        subject_id = self.database.value(query, request.target)
        if subject_id is None:
            raise Refusal(404, "NOT_FOUND")
        self.check_reader(request, subject_id)
        view = self.of(request.target)
        return Answer(view, headers=self.headers(view))

    def check_reader(self, request: Request, subject_id: str) -> None:
        self.access.demand(request, subject_id, READ)

    def headers(self, view: JsonObject) -> dict[str, str]:
        return {"Cache-Control": "no-store", "ETag": f'"{sha256(show_json(view))[:32]}"'}

    async def listing(self, request: Request) -> Answer:
        subject = self.access.demand(request, request.target, READ)
        return Answer({"items": list(map(self.of, self.listed(subject)))})

    def listed(self, subject: Subject) -> list[str]:
        return self.database.column(
            "SELECT id FROM privacy_request WHERE subject_id = ?", subject.id
        )

    def of(self, request_id: str) -> JsonObject:
        query = "SELECT subject_id, type, status, counts FROM privacy_request WHERE id = ?"
        ((subject_id, kind, status, counts),) = self.database.rows(query, request_id)
        query = "SELECT subsystem, status FROM privacy_subtask WHERE request_id = ? ORDER BY 1"
        subtasks = self.database.rows(query, request_id)
        return present(
            id=request_id,
            subject_id=subject_id,
            type=kind,
            status=status,
            content_included=False,
            counts=counts and json.loads(counts),
            subtasks=[{"subsystem": name, "status": state} for name, state in subtasks],
        )
