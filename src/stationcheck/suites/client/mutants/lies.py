"""Faults that believe a lie on a second path, or when it comes again."""

from functools import cached_property
from typing import Any

from stationcheck.arkret.editions import CLIENT_VERIFIES_GOVERNANCE
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.account_data.vault import Vault
from stationcheck.suites.client.reference.deliveries.inbox import Inbox
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.history import History
from stationcheck.suites.client.reference.realms.rows import Link, Rows, link_before
from stationcheck.suites.client.reference.realms.snapshots import Snapshots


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


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16", "CS-5.2-11"])
class BelievesAnyBundle(Authority):
    """Takes a fresh bundle's word for who governs, and never traces that back to the genesis."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    def check_descent(self, bundle: JsonObject) -> None:
        pass
