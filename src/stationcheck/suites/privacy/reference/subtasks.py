"""The six subtasks of a deletion. Each can be repeated, so a crash costs nothing (§3.1)."""

from dataclasses import dataclass
from typing import ClassVar

from stationcheck.suites.privacy.reference.blobs import Blobs
from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.terms import COMPLETED, SKIPPED

MARKER = "[deleted]"


@dataclass(frozen=True)
class Job:
    request_id: str
    subject_id: str
    provider_references: int


def lease_key(conversation_id: str) -> str:
    return f"lease.{conversation_id}"


def presence_key(binding_id: str) -> str:
    return f"presence.{binding_id}"


@dataclass
class Eraser:
    """Each subsystem is a method, which gives the subtask's status or raises."""

    database: Database
    cache: Blobs
    objects: Blobs

    redactions: ClassVar[dict[str, dict[str, object]]] = {
        "subject": {"display_name": MARKER, "status": "deleted"},
        **{table: {"body": MARKER} for table in ("profile", "fact", "summary", "story", "memory")},
        "device_binding": {"body": MARKER},  # its row stays, as it names a presence key
        "transcript": {"body": MARKER, "words": None},
        "snapshot": {"state": None},
        "callback": {"payload": None},
    }

    def redis(self, job: Job) -> str:
        for key in self.cache_keys(job):
            self.cache.delete(key)
        return COMPLETED

    def cache_keys(self, job: Job) -> list[str]:
        calls, devices = (
            self.database.column(f"SELECT id FROM {table} WHERE subject_id = ?", job.subject_id)
            for table in ("conversation", "device_binding")
        )
        return [*map(lease_key, calls), *map(presence_key, devices)]

    def export_files(self, job: Job) -> str:
        return self.remove_objects("export_task", job, "EXPIRED")

    def object_storage(self, job: Job) -> str:
        return self.remove_objects("recording_segment", job, "DELETED")

    def remove_objects(self, table: str, job: Job, status: str) -> str:
        """A reference goes only after its object, or nothing would lead to that any more."""
        for key in self.object_refs(table, job):
            self.remove(key)
        self.database.update(table, job.subject_id, object_ref=None, sha256=None, status=status)
        return COMPLETED

    def object_refs(self, table: str, job: Job) -> list[str]:
        query = f"SELECT object_ref FROM {table} WHERE subject_id = ? AND object_ref IS NOT NULL"
        return self.database.column(query, job.subject_id)

    def remove(self, key: str) -> None:
        self.objects.delete(key)

    def pgvector(self, job: Job) -> str:
        cleared = {"embedding": None, "provider_ref": None, "status": "DELETED"}
        self.database.update("memory_index", job.subject_id, **cleared)
        return COMPLETED

    def provider_index(self, job: Job) -> str:
        if job.provider_references:
            raise NotImplementedError("no deletion adapter for the outside index")
        return SKIPPED

    def postgresql(self, job: Job) -> str:
        with self.database.transaction():
            for table, changes in self.redactions.items():
                self.database.update(table, job.subject_id, **changes)
        return COMPLETED
