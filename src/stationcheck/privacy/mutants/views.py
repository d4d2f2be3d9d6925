"""Faults in details, lists and counts."""

from collections.abc import Iterable

from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.privacy.service.access import READ, VIEW, demand_active
from stationcheck.privacy.service.inventory import TABLES, Inventory
from stationcheck.privacy.service.messages import Answer, Request, Subject, sha256
from stationcheck.privacy.service.views import Views
from stationcheck.privacy.terms import CATEGORIES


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


@mutant(breaks="PR-2-15")
class DetailGoesWithSubject(Views):
    """Finds a request only through a subject that is still active."""

    def check_reader(self, request: Request, subject_id: str) -> None:
        demand_active(self.access.demand(request, subject_id, READ))


@mutant(breaks="PR-4-3")
class DetailByIdAlone(Views):
    """Takes the id for a secret, and asks only for the role in the caller's own family."""

    def check_reader(self, request: Request, subject_id: str) -> None:
        query = "SELECT role FROM membership WHERE account_id = ?"
        if self.database.value(query, request.account_id) not in self.access.roles[READ]:
            super().check_reader(request, subject_id)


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


@mutant(breaks="PR-1-1")
class CountsWholeFamily(Inventory):
    """Counts the memories of all the family's subjects."""

    def count(self, subject_id: str, category: str) -> int:
        if category != "memories":
            return super().count(subject_id, category)
        query = (
            "SELECT count(*) FROM memory JOIN subject ON subject.id = subject_id"
            " WHERE family_id = (SELECT family_id FROM subject WHERE id = ?)"
        )
        return int(self.database.value(query, subject_id))


@mutant(breaks="PR-3-4")
class CountsOnePage(Inventory):
    """Counts the rows of a query that stops at 100."""

    def count(self, subject_id: str, category: str) -> int:
        return min(self.database.count(TABLES[category], subject_id), 100)


@mutant(breaks="PR-6-1")
class CountsEverything(Inventory):
    """Counts all eight categories, whichever were asked for."""

    def take(self, subject_id: str, categories: Iterable[str]) -> dict[str, int]:
        return super().take(subject_id, CATEGORIES)


@mutant(breaks="PR-2-1")
class EditorReadsFrozenDetail(Views):
    """For a frozen subject, the detail checks membership and no role."""

    def check_reader(self, request: Request, subject_id: str) -> None:
        status = self.database.value("SELECT status FROM subject WHERE id = ?", subject_id)
        self.access.demand(request, subject_id, READ if status == "active" else VIEW)


@mutant(breaks="PR-2-8")
class EtagIgnoresSubtasks(Views):
    """The ETag covers the request's row and not its subtasks."""

    def headers(self, view: JsonObject) -> dict[str, str]:
        return super().headers({**view, "subtasks": None})


@mutant(breaks="PR-3-4")
class CountsCached(Inventory):
    """A later ACCESS is given the counts of the subject's first."""

    def count(self, subject_id: str, category: str) -> int:
        known = vars(self).setdefault("known", {})
        return int(known.setdefault((subject_id, category), super().count(subject_id, category)))


@mutant(breaks="PR-4-2")
class ListHasEmptySummaries(Views):
    """Does not load the counts for the list, and gives each request none."""

    async def listing(self, request: Request) -> Answer:
        items = (await super().listing(request)).body["items"]
        return Answer({"items": [item | {"counts": {}} for item in items]})
