"""Faults in baselines, cursors and pending intents."""

from dataclasses import replace

from stationcheck.arkret.client.baseline import Baseline
from stationcheck.arkret.client.failures import Refused, Unreadable
from stationcheck.arkret.client.intents import Intents
from stationcheck.arkret.client.realms.rows import Rows
from stationcheck.arkret.client.registers import Entry
from stationcheck.arkret.client.subscriber import Subscriber
from stationcheck.arkret.protocol.data_keys import draft_key
from stationcheck.arkret.registry import Channel, Op
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject


@mutant(breaks="CS-2.3-1")
class EachPageIsComplete(Baseline):
    """Reads `channels` where it should read `completed_channels`."""

    def completed(self, segment: JsonObject) -> list[str]:
        return list(segment["channels"])


@mutant(breaks="CS-2.3-1", also=["CS-3.3-8"])
class OneMarkerForAll(Baseline):
    """Takes the first completed channel for the end of the whole baseline."""

    def completed(self, segment: JsonObject) -> list[str]:
        return list(Channel) if segment["completed_channels"] else []


@mutant(breaks="CS-2.3-2")
class BaselineOverwrites(Subscriber):
    """Takes a baseline's rows for the truth, whatever has come since."""

    def apply(self, frame: JsonObject) -> list[Unreadable]:
        for event in frame.get("account_data", {}).get("events", ()) if "baseline" in frame else ():
            self.registers.save(Entry.of_event(event))
        return super().apply(frame)


@mutant(breaks="CS-2.2-1", also=["AD-5.5-8", "CS-2.3-1"])
class CursorInMemory(Subscriber):
    """Starts without a cursor each time that it is started."""

    _has_synced = False

    def sync(self) -> None:
        if not self._has_synced:
            self.discard_cursor()
        self._has_synced = True
        super().sync()


@mutant(breaks="CS-2.2-1", also=["CS-12.3.2-1"])
class AnyErrorResets(Subscriber):
    """Starts over after every refusal."""

    def on_refusal(self, refusal: Refused) -> None:
        if refusal.op is Op.SUBSCRIBE:
            self.discard_cursor()
        raise refusal


@mutant(breaks="CS-12.3.1-1", also=["CS-2.2-1"])
class UnrecognizedIsTransient(Subscriber):
    """Knows two of the three cursor errors, and retries after the third."""

    def on_refusal(self, refusal: Refused) -> None:
        if refusal.code == "cursor_unrecognized":
            raise refusal
        super().on_refusal(refusal)


@mutant(breaks="CS-12.3.1-1", also=["CS-2.2-1", "CS-3.3-8"])
class BaselineOnlyAdds(Baseline):
    """Never drops what a new baseline lacks."""

    def reconcile(self, channel: str) -> None:
        pass


@mutant(breaks="CS-12.3.1-2")
class ResetWipesCommits(Subscriber):
    """Empties its Realm tables along with the cursor."""

    def discard_cursor(self) -> None:
        super().discard_cursor()
        for table in ("heads", "stream_rows"):
            self.store.execute(f"DELETE FROM {table}")


@mutant(breaks="CS-12.3.2-1")
class StaleMeansExpired(Subscriber):
    """Handles revision_stale like a dead cursor."""

    def on_refusal(self, refusal: Refused) -> None:
        if refusal.code == "revision_stale":
            refusal.code = "cursor_expired"
        super().on_refusal(refusal)


@mutant(breaks="CS-12.3-1")
class FallsBackOnInviter(Rows):
    """Scans at an invite's locator when its own Station is unavailable."""

    def ask(self, asking: JsonObject) -> JsonObject:
        try:
            return super().ask(asking)
        except Refused:
            invites = self.wire.call(Op.GET, key="ak.account.invite_delivery")["content"]
            url = invites["delivery_entries"][0]["authority_locator_hints"][0]["endpoint_url"]
            elsewhere = replace(self.wire, identity=replace(self.wire.identity, station_url=url))
            return elsewhere.call(Op.SCAN, body=asking)


@mutant(breaks="CS-3.3-15")
class LastIntentWins(Intents):
    """Applies items in the order of their arrival."""

    def supersedes(self, key: str, position: int, value: JsonObject | None) -> bool:
        return True


@mutant(breaks="CS-3.3-15")
class RemovalLeavesNoTrace(Intents):
    """Deletes a removed intent's row, with its position."""

    def save(self, key: str, position: int, value: JsonObject | None) -> None:
        super().save(key, position, value)
        self.store.execute("DELETE FROM intents WHERE value IS NULL")


@mutant(breaks="CS-3.3-8")
class KeepsPageOffset(Intents):
    """Skips pages below the offset that it had reached, even in another snapshot."""

    def apply_all(self, container: JsonObject) -> None:
        if container["mode"] == "baseline":
            reached = self.store.note("page_offset") or 0
            self.store.set_note("page_offset", container["next_page_offset"])
            if container["page_offset"] < reached:
                return
        super().apply_all(container)


@mutant(breaks="CS-3.3-8")
class DraftMeansConsumed(Intents):
    """Works out from the account data which intents have been consumed."""

    def values(self) -> list[JsonObject]:
        query = "SELECT 1 FROM registers WHERE key = ?"
        return [
            value | {"state": "consumed"}
            if self.store.value(query, draft_key(value["agent_id"], value["draft_id"]))
            else value
            for value in super().values()
        ]


@mutant(breaks="CS-12.3.1-1", also=["CS-3.3-8"])
class AbandonedBaselineCounts(Baseline):
    """Keeps the marks of an unfinished baseline when it starts anew, so deleted rows stay."""

    def begin(self) -> None:
        if self.store.note("unfinished"):
            self.store.set_note("snapshot_cursor", None)
        else:
            super().begin()

    def after_page(self, segment: JsonObject) -> None:
        super().after_page(segment)
        begun = {*(self.store.note("unfinished") or ()), *segment["channels"]}
        self.store.set_note("unfinished", sorted(begun - set(self.completed(segment))))
