"""Faults that `scenarios/deliveries/inbox.py` must catch."""

from copy import deepcopy
from functools import cached_property
from typing import Any

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members, show_json
from stationcheck.suites.client.reference.deliveries.inbox import Inbox, Job
from stationcheck.suites.client.reference.failures import Rejected
from stationcheck.suites.client.reference.wire import Wire


@mutant(breaks="CS-10-3")
class UncheckedWelcome(Inbox):
    """Takes a Welcome's proof on trust."""

    def check_proof(self, welcome: JsonObject) -> None:
        pass


@mutant(breaks="CS-10-3")
class UncheckedMessages(Wire):
    """Leaves device messages out of the validation of a frame or a list."""

    def validated(self, op: Op, answer: Any) -> JsonObject:
        checked = deepcopy(members(answer))
        page = members(checked.get("to_device", checked))
        if page.get("deliveries"):
            page["deliveries"] = [
                each for each in page["deliveries"] if "device_message" not in each
            ]
        super().validated(op, checked)
        return members(answer)


@mutant(breaks="CS-10-6")
class EffectBeforeRecord(Inbox):
    """Runs the handler, and only then records that it has."""

    def handle(self, number: int, job: Job) -> None:
        self.handler(job, self.store.execute)
        self.finish(number)


@mutant(breaks="CS-10-6", also=["CS-3.1.2-2"])
class RecordsInMemory(Inbox):
    """Remembers what it has handled only until it is restarted."""

    @cached_property
    def _started(self) -> object:
        return self.store.execute("DELETE FROM jobs WHERE pending IS NULL")

    def work_off(self) -> None:
        if self._started:
            super().work_off()


@mutant(breaks="CS-10-7", also=["CS-10-6", "CS-10-9", "CS-10-10", "CS-3.1.2-2"])
class AckClearsRecords(Inbox):
    """Forgets a delivery once it is ACKed, as the Station should then never send it again."""

    def acknowledge(self) -> None:
        super().acknowledge()
        self.store.execute("DELETE FROM jobs WHERE pending IS NULL")


@mutant(breaks="CS-10-8")
class DeduplicatesByTransaction(Inbox):
    """Drops a message whose transaction_id it has seen."""

    def record(self, key: object, job: Job, content: str = "") -> None:
        transaction = members(job.body.get("content")).get("transaction_id")
        if transaction is None:
            super().record(key, job, content)
        else:
            super().record(transaction, job)


@mutant(breaks="CS-10-8", also=["CS-2.1-1"])
class IdWithoutSender(Inbox):
    """Takes a message's id to be unique among all senders."""

    def key_of(self, job: Job) -> object:
        return job.id


@mutant(breaks="CS-10-9", also=["CS-10-10"])
class ConflictIsRepeat(Inbox):
    """Never compares the contents of one id."""

    def repeated(self, job: Job, *, same: bool) -> None:
        pass


@mutant(breaks="CS-10-9", also=["CS-10-10"])
class ConflictOverwritesRecord(Inbox):
    """Reports a conflict, but keeps the newer content's digest."""

    def record(self, key: object, job: Job, content: str = "") -> None:
        try:
            super().record(key, job, content)
        except Rejected:
            self.store.execute(
                "UPDATE jobs SET digest = ? WHERE key = ?", (content, show_json(key))
            )
            self.store.execute("COMMIT")
            raise


@mutant(breaks="CS-10-10")
class WelcomeByCommit(Inbox):
    """Tells Welcomes apart by their Commit Event."""

    def key_of(self, job: Job) -> object:
        return job.body.get("commit_event_ref") or super().key_of(job)


@mutant(breaks="CS-10-8")
class SenderByAllMembers(Inbox):
    """Tells senders apart by every sender member, an Agent's key authorization included."""

    def key_of(self, job: Job) -> object:
        sender = sorted(item for item in job.body.items() if item[0].startswith("sender_"))
        return [super().key_of(job), sender]
