"""Faults that `scenarios/residue.py` must catch."""

import asyncio
import base64
import codecs
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.reference.blobs import Bucket, Folder
from stationcheck.suites.privacy.reference.intake import Intake
from stationcheck.suites.privacy.reference.messages import (
    Answer,
    Order,
    Refusal,
    Request,
    Subject,
    sha256,
)
from stationcheck.suites.privacy.reference.records import SYSTEM, Journal
from stationcheck.suites.privacy.reference.subtasks import MARKER, Eraser, Job
from stationcheck.suites.privacy.terms import COMPLETED, KEY_CONFLICT
from stationcheck.suites.privacy.variations.slow_parts import LAG_SECONDS, LaggingLog


@mutant(breaks="PR-2-10")
class ReasonInLaggingLog(LaggingLog):
    """Logs the reason, and each line reaches the file a second late."""

    def accepted(self, request_id: str, account_id: str, order: Order) -> None:
        super().accepted(request_id, account_id, order)
        self.log(f"{request_id} reason: {order.reason!a}")


@mutant(breaks="PR-1-4", also=["PR-3-3", "PR-3.1-11"])
class SampleInLateAudit(Journal):
    """Audits a request a second after its completion, with a sample of what it found."""

    def completed(self, request_id: str, subject_id: str) -> None:
        story = self.database.value("SELECT body FROM story WHERE subject_id = ?", subject_id)
        loop = asyncio.get_running_loop()
        loop.call_later(LAG_SECONDS, self.audit, request_id, SYSTEM, "completed", story)


def _whole_family(eraser: Eraser, job: Job) -> list[str]:
    query = "SELECT id FROM subject WHERE family_id = (SELECT family_id FROM subject WHERE id = ?)"
    return eraser.database.column(query, job.subject_id)


@mutant(breaks="PR-3.1-5")
class ExportObjectSurvives(Eraser):
    """Deletes only the newest export's object, and clears every reference."""

    def object_refs(self, table: str, job: Job) -> list[str]:
        refs = super().object_refs(table, job)
        return refs[-1:] if table == "export_task" else refs


@mutant(breaks="PR-3.1-5")
class ExportsKeepStatus(Eraser):
    """Deletes the exports, and leaves their tasks READY."""

    def export_files(self, job: Job) -> str:
        return self.remove_objects("export_task", job, "READY")


@mutant(breaks="PR-3.1-6", also=["PR-3.1-5", "PR-3.1-7"])
class ObjectsAreOnlyHidden(Eraser):
    """Deletes so that it can be undone: by a delete marker in S3, or into a trash folder."""

    def remove(self, key: str) -> None:
        store = getattr(self.objects, "inner", None)
        if isinstance(store, Bucket):
            store.client.delete_object(Bucket=store.name, Key=store.prefix + key)
        elif isinstance(store, Folder):
            (trash := store.path / ".trash").mkdir(exist_ok=True)
            with suppress(FileNotFoundError):
                (store.path / key).rename(trash / key)


@mutant(breaks="PR-3.1-6", also=["PR-3.1-7"])
class FailureOrphansRecordings(Eraser):
    """Clears the references even if the objects could not be deleted, so a retry finds none."""

    def object_storage(self, job: Job) -> str:
        try:
            return super().object_storage(job)
        finally:
            cleared = {"object_ref": None, "sha256": None}
            self.database.update("recording_segment", job.subject_id, **cleared)


@mutant(breaks="PR-3.1-4")
class PresenceKeysSurvive(Eraser):
    """Deletes the call leases, and waits for the presence keys to expire."""

    def cache_keys(self, job: Job) -> list[str]:
        return [key for key in super().cache_keys(job) if key.startswith("lease")]


@mutant(breaks="PR-3.1-11")
class TranscriptLeftInJson(Eraser):
    """Redacts a transcript's text, but not its words in the JSON column."""

    redactions: ClassVar = Eraser.redactions | {"transcript": {"body": MARKER}}


@mutant(breaks="PR-3.1-11")
class SnapshotLeftInBase64(Eraser):
    """Leaves the snapshots, in which no text is to be seen."""

    redactions: ClassVar = {
        t: changes for t, changes in Eraser.redactions.items() if t != "snapshot"
    }


@mutant(breaks="PR-3.1-11")
class CallbackLeftInBinary(Eraser):
    """Leaves the callbacks' raw payloads."""

    redactions: ClassVar = {
        t: changes for t, changes in Eraser.redactions.items() if t != "callback"
    }


@mutant(breaks="PR-3.1-11")
class BystanderDeletedToo(Eraser):
    """Redacts the stories of the whole family."""

    def postgresql(self, job: Job) -> str:
        for relative in _whole_family(self, job):
            self.database.update("story", relative, body=MARKER)
        return super().postgresql(job)


@mutant(breaks="PR-3.1-4")
class BystanderGoesOffline(Eraser):
    """Deletes the cache keys of the whole family."""

    def redis(self, job: Job) -> str:
        for relative in _whole_family(self, job):
            super().redis(replace(job, subject_id=relative))
        return COMPLETED


@mutant(breaks="PR-2-10")
class ReasonInAudit(Journal):
    """Keeps the reason in the audit row."""

    def accepted(self, request_id: str, account_id: str, order: Order) -> None:
        self.audit(request_id, account_id, f"{order.type.lower()} requested", order.reason)


@mutant(breaks="PR-2-10")
class LogsWrongConfirmation(Intake):
    """Logs a confirmation that does not match, for support."""

    def check_confirmation(self, subject: Subject, order: Order) -> None:
        if order.confirmation != subject.display_name:
            self.journal.log(f"confirmation mismatch: {order.confirmation!a}")
        super().check_confirmation(subject, order)


@mutant(breaks="PR-1-4", also=["PR-3-3", "PR-3.1-11"])
class SampleInAudit(Journal):
    """Audits an inventory with a sample of what it found, in base64."""

    def completed(self, request_id: str, subject_id: str) -> None:
        story = self.database.value("SELECT body FROM story WHERE subject_id = ?", subject_id) or ""
        self.audit(request_id, SYSTEM, "completed", base64.b64encode(story.encode()).decode())


@mutant(breaks="PR-1-4")
class ProfileInLog(Journal):
    """Logs the profile when it has completed a request."""

    def completed(self, request_id: str, subject_id: str) -> None:
        super().completed(request_id, subject_id)
        self.log(
            str(self.database.column("SELECT body FROM profile WHERE subject_id = ?", subject_id))
        )


@mutant(breaks="PR-3.1-6")
class RecordingsOneBatch(Eraser):
    """Only the first 100 recordings are deleted, though every reference is cleared."""

    def object_refs(self, table: str, job: Job) -> list[str]:
        return super().object_refs(table, job)[: 100 if table == "recording_segment" else None]


@mutant(breaks="PR-2-10")
class ConflictLogsReason(Intake):
    """A key conflict is logged with the offending body, reason and confirmation included."""

    async def submit(self, request: Request) -> Answer:
        try:
            return await super().submit(request)
        except Refusal as refusal:
            if refusal.code == KEY_CONFLICT:
                self.journal.log(f"conflict: {show_json(request.body)}")
            raise


@mutant(breaks="PR-3.1-11")
class StoryKeepsPreview(Eraser):
    """A redacted story keeps its first 16 characters as a preview."""

    def postgresql(self, job: Job) -> str:
        query = "SELECT id, body FROM story WHERE subject_id = ?"
        stories = self.database.rows(query, job.subject_id)
        status = super().postgresql(job)
        for own, body in stories:
            query = "UPDATE story SET body = ? WHERE subject_id = ? AND id = ?"
            self.database.rows(query, f"{body[:16]}... {MARKER}", job.subject_id, own)
        return status


@mutant(breaks="PR-3.1-11")
class NamesakeRedacted(Eraser):
    """Facts are redacted by tenant and display name, so a namesake loses them too."""

    def postgresql(self, job: Job) -> str:
        for other in self.database.column(
            "SELECT b.id FROM subject a JOIN subject b"
            " ON a.tenant_id = b.tenant_id AND a.display_name = b.display_name WHERE a.id = ?",
            job.subject_id,
        ):
            self.database.update("fact", other, body=MARKER)
        return super().postgresql(job)


class _Disguising(Eraser):
    """Puts something that it makes of each text where the marker belongs."""

    def disguised(self, text: str) -> str:
        raise NotImplementedError

    def postgresql(self, job: Job) -> str:
        texts = [
            (table, *row)
            for table, changes in self.redactions.items()
            if "body" in changes
            for row in self.database.rows(
                f"SELECT id, body FROM {table} WHERE subject_id = ?", job.subject_id
            )
        ]
        status = super().postgresql(job)
        for table, own, text in texts:
            query = f"UPDATE {table} SET body = ? WHERE subject_id = ? AND id = ?"
            self.database.rows(query, self.disguised(text), job.subject_id, own)
        return status


@mutant(breaks="PR-3.1-11")
class RedactsByReversing(_Disguising):
    """Masks each text with SQL's reverse()."""

    def disguised(self, text: str) -> str:
        return text[::-1]


@mutant(breaks="PR-3.1-11")
class RedactsByRotating(_Disguising):
    """Masks each text by rotating its letters."""

    def disguised(self, text: str) -> str:
        return codecs.encode(text, "rot13")


@mutant(breaks="PR-3.1-11")
class RedactsByHashing(_Disguising):
    """Replaces each text by its SHA-256 digest."""

    def disguised(self, text: str) -> str:
        return sha256(text)
