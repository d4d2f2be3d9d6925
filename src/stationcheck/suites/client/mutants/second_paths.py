"""Faults that show only at a second occurrence, or on a second path."""

from functools import cached_property
from typing import Any

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.account_data.vault import Vault
from stationcheck.suites.client.reference.deliveries.inbox import Inbox
from stationcheck.suites.client.reference.drafts.intents import Intents
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.realms.history import History
from stationcheck.suites.client.reference.realms.rows import Link, Rows, link_before
from stationcheck.suites.client.reference.realms.snapshots import Snapshots
from stationcheck.suites.client.reference.stream.subscriber import Subscriber


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16", "CS-5.2-17"])
class TrustsWhatItHasSeen(Rows):
    """Notes a Commit as checked before the check, so a forgery passes when it comes again."""

    _seen: frozenset[str] = frozenset()

    def check(self, ref: JsonObject, row: JsonObject) -> None:
        if (commit_id := row["commit"]["commit_id"]) not in self._seen:
            self._seen |= {commit_id}
            super().check(ref, row)


@mutant(breaks="CS-5.1-5", also=["CS-5.2-15"])
class LinksOnlyFirstPage(History):
    """Checks each page of a backfill in itself, and links only the first to its head."""

    def descend(self, ref: JsonObject, head: Link) -> tuple[list[JsonObject], Link | None]:
        rows: list[JsonObject] = []
        while True:
            page = self.rows.scan(ref, before_position=head.position + 1)
            if page.rows and not rows:
                last = page.rows[-1]["commit"]
                self.rows.check_link(ref, Link(last["stream_position"], last["commit_id"]), head)
            rows = page.rows + rows
            if not page.truncated:
                return rows, page.floor
            head = link_before(page.rows[0])


@mutant(breaks="CS-10-3")
class TrustsListedWelcomes(Inbox):
    """Checks the proof of a Welcome from a frame, and not of one from the list."""

    _is_listing = False

    def receive(self, page: JsonObject) -> None:
        self._is_listing = "has_more" in page
        super().receive(page)

    def check_proof(self, welcome: JsonObject) -> None:
        if not self._is_listing:
            super().check_proof(welcome)


@mutant(breaks="CS-13-2", also=["CS-12.3.3-1"])
class TrustsNewestSnapshot(Snapshots):
    """Verifies the snapshot of a basis, and not the one at the heads."""

    def newest(self, realm_id: str) -> JsonObject:
        return self.wire.call(Op.SNAPSHOT_HEAD, realm_id=realm_id)


@mutant(breaks="CS-12.3.1-1", also=["CS-2.2-1"])
class StartsOverOnce(Subscriber):
    """Guards against a loop of baselines with a flag that it never clears."""

    _has_started_over = False

    def discard_cursor(self) -> None:
        if not self._has_started_over:
            self._has_started_over = True
            super().discard_cursor()


@mutant(breaks="CS-3.3-8", also=["AD-5.5-8", "CS-3.3-15"])
class IntentsByDraftId(Intents):
    """Keys an intent by its draft's id alone, so that two Agents overwrite each other's."""

    def apply(self, key: str, position: int, value: JsonObject | None) -> None:
        super().apply(key.rpartition(",")[2], position, value)


@mutant(breaks="AD-3-7")
class RemembersEnvelopes(Vault):
    """Opens each envelope once, and gives that plaintext whichever key it next comes under."""

    @cached_property
    def _plaintexts(self) -> dict[str, Any]:
        return {}

    def open(self, key: str, envelope: Any) -> Any:
        if (text := show_json(envelope)) not in self._plaintexts:
            self._plaintexts[text] = super().open(key, envelope)
        return self._plaintexts[text]


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16"])
class BelievesAnyBundle(Authority):
    """Takes a fresh bundle's word for who governs, and never traces that back to the genesis."""

    def check_descent(self, bundle: JsonObject) -> None:
        pass


@mutant(breaks="CS-12.3.3-1")
class RecoversOnce(Buckets):
    """Fetches the snapshot anew after its first jump, and after no other."""

    _has_recovered = False

    def recover(self, ref: JsonObject) -> None:
        if not self._has_recovered:
            self._has_recovered = True
            super().recover(ref)


@mutant(breaks="CS-10.1-21")
class EmptyPageHasNoLoss(Inbox):
    """Passes over a page of the list that has no deliveries, though it says `lost`."""

    def receive(self, page: JsonObject) -> None:
        if "has_more" not in page or page["deliveries"]:
            super().receive(page)
