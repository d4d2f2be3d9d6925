"""Faults that `scenarios/realms/snapshots.py` must catch."""

import json
from dataclasses import replace

from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Answer, Request
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.history_snapshots import HistorySnapshots
from stationcheck.suites.station.reference.realms.snapshots import Snapshots
from stationcheck.suites.station.reference.realms.windows import Windows


@mutant(breaks="CS-5.2-3")
class AnchorNamesFirstRow(Windows):
    """Gives the window's first Commit as anchor_commit_ref, not the one below it."""

    def basis(self, view: View, anchor: int, snapshot: JsonObject) -> JsonObject:
        first = super().basis(view, min(anchor + 1, view.next_position - 1), snapshot)
        return first | {"anchor_position": anchor}


@mutant(breaks="CS-5.2-6")
class BasisFromAnyMember(Snapshots):
    """Cites whichever snapshot was last issued at the anchor, to whomever."""

    def at(self, view: View, position: int) -> JsonObject | None:
        query = "SELECT account FROM snapshot_heads WHERE stream = ? AND position = ?"
        holder = self.database.value(query, view.stream, position)
        return super().at(view, position) or (
            holder and super().at(replace(view, account=holder), position)
        )


@mutant(breaks="CS-5.2-7")
class ByRefServesHead(Snapshots):
    """Answers any reference with the present snapshot."""

    async def by_ref(self, request: Request) -> Answer:
        await super().by_ref(request)
        return await self.head(request)


@mutant(breaks="CS-5.2-8")
class SnapshotsLastAnHour(Snapshots):
    """Keeps a snapshot for a barrier cursor's lifetime."""

    def keep_until_ms(self) -> int:
        return self.notary.clock.now_ms() + HOUR_MS


@mutant(breaks="CS-5.2-8")
class RetentionCountsFromIssue(Snapshots):
    """Does not keep a snapshot any longer when a later window cites it."""

    def keep(self, account: str, snapshot_id: str) -> None:
        pass


@mutant(breaks="CS-5.2-10")
class BasisNotRechecked(Snapshots):
    """Cites a snapshot that it would no longer disclose to the reader."""

    def at(self, view: View, position: int) -> JsonObject | None:
        query = "SELECT snapshot_id FROM snapshot_heads WHERE account = ? AND stream = ?"
        found = self.database.value(
            f"{query} AND position = ?", view.account, view.stream, position
        )
        return self.find(view.account, found) if found else None


@mutant(breaks="CS-5.2-3")
class BasisHasTodaysState(Snapshots):
    """Signs a basis on demand, with its head wound back to the anchor but not its results."""

    def at(self, view: View, position: int) -> JsonObject | None:
        head = self.access.chains.at(view.stream, position).commit["commit_id"]
        past = replace(view, next_position=position + 1, head=head)
        found = super().at(view, position)
        return found or self.issue(view.account, self.cut(view.ref["realm_id"], [past]))


@mutant(breaks="CS-5.2-7")
class KeepsEightSnapshots(Snapshots):
    """Keeps an account's newest snapshots only, whether or not a window cites an older one."""

    def issue(self, account: str, cut: JsonObject) -> JsonObject:
        self.database.execute(
            "DELETE FROM snapshots WHERE account = :account AND rowid NOT IN"
            " (SELECT rowid FROM snapshots WHERE account = :account ORDER BY rowid DESC LIMIT 7)",
            {"account": account},
        )
        return super().issue(account, cut)


@mutant(breaks="CS-5.2-22", also=["CS-5.2-24"])
class WholeSnapshotAsBasis(HistorySnapshots):
    """Cites the snapshot of the whole Realm."""

    def as_basis(self, view: View, snapshot: JsonObject) -> JsonObject:
        return snapshot


@mutant(breaks="CS-5.2-22")
class BasisSignedForFounder(HistorySnapshots):
    """Names a stream's creator in history_basis, whoever reads."""

    def history_basis(self, view: View, head: JsonObject, results: list[JsonObject]) -> JsonObject:
        creator = self.database.value("SELECT creator FROM streams WHERE stream = ?", view.stream)
        return super().history_basis(replace(view, account=creator), head, results)


@mutant(breaks="CS-5.2-23")
class BasisLacksSettings(HistorySnapshots):
    """Keeps only the results that are about members."""

    def results_for(self, view: View, results: list[JsonObject]) -> list[JsonObject]:
        kept = super().results_for(view, results)
        return [each for each in kept if each["selector"]["kind"].endswith("member_state")]


@mutant(breaks="CS-5.2-24", also=["CS-1-3", "CS-5.2-10"])
class BasisNeedsRealmOnly(HistorySnapshots):
    """Serves a basis to its reader for as long as that is in the Realm."""

    def may_see(self, account: str, snapshot: JsonObject) -> bool:
        return "history_basis" in snapshot or super().may_see(account, snapshot)


@mutant(breaks="CS-5.2-24", also=["CS-5.2-10"])
class AnyLossWithdrawsBases(HistorySnapshots):
    """Withholds a basis once its reader has lost any stream of any snapshot of that Realm."""

    def may_see(self, account: str, snapshot: JsonObject) -> bool:
        query = "SELECT body FROM snapshots WHERE account = ? AND instr(body, ?)"
        bodies = self.database.execute(query, (account, snapshot["realm_id"]))
        usual = super().may_see
        return all(usual(account, json.loads(body)) for (body,) in bodies.fetchall())
