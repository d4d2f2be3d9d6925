"""Counts a subject's data by category (§3)."""

from collections.abc import Iterable
from dataclasses import dataclass

from stationcheck.suites.privacy.reference.database import Database

TABLES = {
    "profile": "profile",
    "consents": "consent",
    "device_bindings": "device_binding",
    "conversations": "conversation",
    "transcripts": "transcript",
    "summaries": "summary",
    "stories": "story",
    "memories": "memory",
}


@dataclass
class Inventory:
    database: Database

    def take(self, subject_id: str, categories: Iterable[str]) -> dict[str, int]:
        return {category: self.count(subject_id, category) for category in categories}

    def count(self, subject_id: str, category: str) -> int:
        return self.database.count(TABLES[category], subject_id)
