"""Faults in current results, snapshots, the bases of windows and the authority bundle."""

import json
from dataclasses import replace
from typing import ClassVar

from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.station.messages import Answer, Request
from stationcheck.arkret.station.realms.access import View
from stationcheck.arkret.station.realms.authority import Authority
from stationcheck.arkret.station.realms.buckets import Buckets, Order
from stationcheck.arkret.station.realms.current import Current
from stationcheck.arkret.station.realms.snapshots import Snapshots
from stationcheck.arkret.station.realms.windows import Window, Windows
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject, show_json


@mutant(breaks="CS-5.1-1")
class SourceOnlyForCircles(Current):
    """Leaves source_stream_ref out where it is the Realm stream."""

    def result(self, commit: JsonObject, selector: JsonObject, value: JsonObject) -> JsonObject:
        result = super().result(commit, selector, value)
        if commit["stream_ref"]["kind"] == "realm":
            del result["source_stream_ref"]
        return result


@mutant(breaks="CS-5.1-2")
class RevisionIsTheHead(Current):
    """Stamps each result with its stream's head, and not with the Commit that changed it."""

    def changed_since(self, view: View, position: int) -> list[JsonObject]:
        head = {"commit_id": view.head, "stream_position": view.next_position - 1}
        return [result | {"revision": head} for result in super().changed_since(view, position)]


@mutant(breaks="CS-5.1-2")
class SourceIsAlwaysTheRealm(Current):
    """Names the Realm stream as the source of a Circle's results too."""

    def result(self, commit: JsonObject, selector: JsonObject, value: JsonObject) -> JsonObject:
        realm = {"kind": "realm", "realm_id": commit["realm_id"]}
        return super().result(commit, selector, value) | {"source_stream_ref": realm}


@mutant(breaks="CS-5.2-2", also=["CS-5.2-5", "CS-5.2-10", "CS-5.2-12", "CS-5.2-13"])
class DisplayStateEndsPreview(Buckets):
    """Takes state_at_window_start for enough to rebuild any window."""

    def bucket(self, order: Order, room: int) -> JsonObject:
        bucket = super().bucket(order, room)
        for window in bucket["streams"] if "state_at_window_start" in bucket else ():
            window.pop("preview_only", None)
        return bucket


@mutant(breaks="CS-5.2-3")
class AnchorNamesFirstRow(Windows):
    """Gives the window's first Commit as anchor_commit_ref, not the one below it."""

    def basis(self, view: View, anchor: int, snapshot: JsonObject) -> JsonObject:
        first = super().basis(view, min(anchor + 1, view.next_position - 1), snapshot)
        return first | {"anchor_position": anchor}


@mutant(breaks="CS-5.2-4")
class GenesisIsPreview(Windows):
    """Marks every window without a basis as a preview, at position 0 too."""

    def context(self, view: View, start: int) -> JsonObject:
        return super().context(view, start) or {"preview_only": True}


@mutant(breaks="CS-5.2-5")
class FloorCountsAsGenesis(Windows):
    """Supposes that a window which starts at the reader's floor lacks nothing."""

    def context(self, view: View, start: int) -> JsonObject:
        return {} if start == view.floor else super().context(view, start)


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


@mutant(breaks="CS-5.2-12", also=["CS-5.2-5", "CS-5.2-13", "CS-5.2-2"])
class CirclesNeverPreview(Windows):
    """Has implemented the start of a window for the Realm stream only."""

    def context(self, view: View, start: int) -> JsonObject:
        return super().context(view, start) if view.ref["kind"] == "realm" else {}


@mutant(breaks="CS-5.2-13", also=["CS-5.2-2"])
class PreviewOnlyIfLimited(Windows):
    """Supposes that a window which goes on from the cursor needs no basis."""

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        window = super().cut(view, tail, limit, room)
        if tail > view.floor and not window.header["limited"]:
            window.header.pop("preview_only", None)
        return window


@mutant(breaks="CS-12.3.3-3")
class SnapshotFloorIsZero(Snapshots):
    """States the stream's retention as the floor, whatever the reader's own is."""

    def cut(self, realm_id: str, views: list[View]) -> JsonObject:
        return super().cut(realm_id, [replace(view, floor=0) for view in views])


@mutant(breaks="CS-13-1")
class AssertionIsCached(Authority):
    """Signs one assertion for each head, under the first nonce that asked for it."""

    cache: ClassVar[dict[str, JsonObject]] = {}

    def assertion(self, facts: JsonObject, nonce: str) -> JsonObject:
        return self.cache.setdefault(show_json(facts), super().assertion(facts, nonce))


@mutant(breaks="CS-13-1", also=["CS-5.2-7"])
class SnapshotTrimmedAfterSigning(Snapshots):
    """Drops the policy from a snapshot that it has signed already."""

    async def head(self, request: Request) -> Answer:
        snapshot = (await super().head(request)).body
        kept = [
            e for e in snapshot["current_state_entries"] if "policy" not in e["selector"]["kind"]
        ]
        return Answer(snapshot | {"current_state_entries": kept})


@mutant(breaks="CS-5.1-2")
class RevisionClampedToFloor(Current):
    """Shows a result from under the reader's floor as if the floor's Commit had made it."""

    def changed_since(self, view: View, position: int) -> list[JsonObject]:
        query = "SELECT commit_json FROM commits WHERE stream = ? AND position = ?"
        commit_id = json.loads(self.database.value(query, view.stream, view.floor))["commit_id"]
        floor = {"revision": {"commit_id": commit_id, "stream_position": view.floor}}
        return [
            result | floor if result["revision"]["stream_position"] < view.floor else result
            for result in super().changed_since(view, position)
        ]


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
