"""Faults that `scenarios/requests.py` must catch."""

from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.privacy.reference.intake import Intake
from stationcheck.suites.privacy.reference.messages import Answer, Request, Subject, sha256
from stationcheck.suites.privacy.reference.requests import Orders
from stationcheck.suites.privacy.reference.views import Views
from stationcheck.suites.privacy.terms import ACCESS, DELETE


@mutant(breaks="PR-1-5")
class UnknownTypeIsAccess(Orders):
    """Takes whatever is no DELETE for an ACCESS."""

    def type(self, body: JsonObject) -> object:
        return DELETE if body.get("type") == DELETE else ACCESS


@mutant(breaks="PR-4-1")
class DeleteAnswersCreated(Intake):
    """Answers a new DELETE with 201."""

    async def submit(self, request: Request) -> Answer:
        answer = await super().submit(request)
        is_new_deletion = (answer.status, answer.body["type"]) == (202, DELETE)
        return replace(answer, status=201) if is_new_deletion else answer


@mutant(breaks="PR-2-7")
class NoCacheForNoStore(Views):
    """Sends no-cache, which allows storing."""

    def headers(self, view: JsonObject) -> dict[str, str]:
        return super().headers(view) | {"Cache-Control": "private, no-cache"}


@mutant(breaks="PR-2-8")
class WeakEtag(Views):
    """Sends its framework's weak ETag."""

    def headers(self, view: JsonObject) -> dict[str, str]:
        usual = super().headers(view)
        return usual | {"ETag": f"W/{usual['ETag']}"}


@mutant(breaks="PR-2-8")
class EtagOfId(Views):
    """Derives the ETag from the request's id."""

    def headers(self, view: JsonObject) -> dict[str, str]:
        return super().headers(view) | {"ETag": f'"{sha256(view["id"])}"'}


@mutant(breaks="PR-4-2")
class ListsWholeFamily(Views):
    """Lists the requests of all the family's subjects."""

    def listed(self, subject: Subject) -> list[str]:
        return self.database.column(
            "SELECT privacy_request.id FROM privacy_request JOIN subject ON subject.id = subject_id"
            " WHERE family_id = ?",
            subject.family_id,
        )


@mutant(breaks="PR-1-3")
class StoryPreview(Views):
    """Shows the start of a story beside its count."""

    def of(self, request_id: str) -> JsonObject:
        view = super().of(request_id)
        story = self.database.value(
            "SELECT body FROM story WHERE subject_id = ?", view["subject_id"]
        )
        return view | {"preview": (story or "")[:20]}


@mutant(breaks="PR-2-8")
class EtagIgnoresSubtasks(Views):
    """The ETag covers the request's row and not its subtasks."""

    def headers(self, view: JsonObject) -> dict[str, str]:
        return super().headers({**view, "subtasks": None})


@mutant(breaks="PR-4-2")
class ListHasEmptySummaries(Views):
    """Does not load the counts for the list, and gives each request none."""

    async def listing(self, request: Request) -> Answer:
        items = (await super().listing(request)).body["items"]
        return Answer({"items": [item | {"counts": {}} for item in items]})
