"""Faults that `scenarios/account_data/revisions.py` must catch."""

from contextlib import suppress

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.account_data.revisions import Entry, Registers, entries_in
from stationcheck.suites.client.reference.failures import Unreadable
from stationcheck.suites.client.reference.stream.subscriber import Subscriber


@mutant(breaks="AD-5.5-6")
class RevisionsAsText(Registers):
    """Compares revisions as strings."""

    def supersedes(self, entry: Entry, known: Entry) -> bool:
        return str(entry.revision) > str(known.revision)


@mutant(breaks="AD-5.5-6", also=["AD-5.5-7", "CS-2.3-2"])
class RemovalForgetsRevision(Registers):
    """Deletes a removed key's row, with its revision."""

    def save(self, entry: Entry) -> None:
        super().save(entry)
        self.store.execute("DELETE FROM registers WHERE content IS NULL")


@mutant(breaks="AD-5.5-7")
class EqualMeansReplay(Registers):
    """Never compares the contents of one revision."""

    def check_replay(self, entry: Entry, known: Entry) -> None:
        pass


@mutant(breaks="AD-5.5-7")
class RemovalReplaysAnything(Registers):
    """Compares contents only if both sides have any."""

    def check_replay(self, entry: Entry, known: Entry) -> None:
        if entry.content is not None and known.content is not None:
            super().check_replay(entry, known)


@mutant(breaks="AD-5.5-8", also=["CS-5.2-16", "CS-5.0-2", "CS-10-9", "CS-10-10", "CS-12.3-1"])
class CursorFirst(Subscriber):
    """Saves the cursor as soon as a frame has been read."""

    def commit(self, frame: JsonObject) -> list[Unreadable]:
        self.save_cursor(frame["cursor"])
        return super().commit(frame)


@mutant(breaks="AD-5.5-8", also=["CS-5.2-16"])
class CommitsEachKey(Subscriber):
    """Gives each key of a frame a transaction of its own."""

    def commit(self, frame: JsonObject) -> list[Unreadable]:
        for entry in entries_in(frame.get("account_data", {})):
            with suppress(Unreadable), self.store.transaction():
                self.registers.apply(entry)
        return super().commit(frame)
