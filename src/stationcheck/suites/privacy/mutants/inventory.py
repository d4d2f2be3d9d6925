"""Faults that `scenarios/inventory.py` must catch."""

from collections.abc import Iterable
from typing import Any

from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.privacy.reference.inventory import TABLES, Inventory
from stationcheck.suites.privacy.reference.requests import Orders
from stationcheck.suites.privacy.reference.subtasks import Job
from stationcheck.suites.privacy.reference.worker import Worker
from stationcheck.suites.privacy.terms import CATEGORIES


@mutant(breaks="PR-4-4")
class DropsUnknownCategories(Orders):
    """Passes over a category that it does not know."""

    def categories(self, named: Any) -> tuple[str, ...]:
        return super().categories([name for name in named or () if name in CATEGORIES])


@mutant(breaks="PR-4-5")
class DefaultLacksMemories(Orders):
    """Has a default from before there were memories."""

    def categories(self, named: Any) -> tuple[str, ...]:
        return super().categories(named or list(CATEGORIES[:-1]))


@mutant(breaks="PR-1-1", also=["PR-3-4"])
class CountsWholeFamily(Inventory):
    """Counts the records of all the family's subjects."""

    def count(self, subject_id: str, category: str) -> int:
        query = (
            f"SELECT count(*) FROM {TABLES[category]} JOIN subject ON subject.id = subject_id"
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


@mutant(breaks="PR-3-4")
class CountsCached(Inventory):
    """A later ACCESS is given the counts of the subject's first."""

    def count(self, subject_id: str, category: str) -> int:
        known = vars(self).setdefault("known", {})
        return int(known.setdefault((subject_id, category), super().count(subject_id, category)))


@mutant(breaks="PR-3-2")
class AccessSubtaskStaysPending(Worker):
    """Completes an ACCESS, and forgets its subtask."""

    def take_inventory(self, job: Job, categories: list[str]) -> None:
        super().take_inventory(job, categories)
        self.note_attempt(job, "postgresql", "PENDING")
