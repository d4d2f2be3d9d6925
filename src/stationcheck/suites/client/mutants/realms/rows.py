"""Faults that `scenarios/realms/rows.py` must catch."""

from collections.abc import Sequence

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import Jump, Rejected, Unreadable, demand
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.realms.history import History
from stationcheck.suites.client.reference.realms.rows import Link, Rows
from stationcheck.suites.client.reference.realms.submissions import Submissions
from stationcheck.suites.client.reference.realms.timelines import Timelines
from stationcheck.suites.client.reference.realms.windows import Windows
from stationcheck.suites.client.reference.stream.subscriber import Subscriber


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16", "CS-5.2-11"])
class AnyKnownStationSigns(Authority):
    """Verifies a signature under whatever key it names."""

    def check_signer(self, method: str, service_id: str) -> None:
        pass


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16", "CS-5.2-11", "CS-12.3.3-1", "CS-13-2"])
class IgnoresGeneration(Authority):
    """Never looks at governance_generation."""

    def check_generation(self, signed: JsonObject, bundle: JsonObject) -> None:
        pass


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16"])
class UnboundEvent(Rows):
    """Verifies a Commit and an Event, but not that they belong together."""

    def check_binding(self, commit: JsonObject, event: JsonObject) -> None:
        pass


@mutant(breaks="CS-5.1-5", also=["CS-5.2-16", "CS-5.2-11", "CS-5.2-15", "CS-12.3.3-1"])
class PositionsOnly(Rows):
    """Checks that positions follow each other, but not the predecessors."""

    def check_link(self, ref: JsonObject, held: Link, named: Link) -> None:
        if named.position != held.position:
            raise Jump(ref)


@mutant(breaks="CS-5.1-5", also=["CS-5.2-15"])
class TrustsScans(Rows):
    """Verifies the rows of a frame, and not those of a scan."""

    def check_scanned(self, ref: JsonObject, rows: Sequence[JsonObject]) -> None:
        pass


@mutant(breaks="CS-5.2-16")
class IgnoresWindowHead(Windows):
    """Never compares a window's last row with its head."""

    def check_head(self, announced: Link, last: Link) -> None:
        pass


@mutant(breaks="CS-5.2-17", also=["CS-5.2-16", "CS-5.2-14"])
class UnhashedEvent(Rows):
    """Takes an Event's id on trust."""

    def check_event(self, event: JsonObject) -> None:
        pass


@mutant(breaks="CS-5.2-17")
class ReplaysBans(Timelines):
    """Hides what someone writes after a ban that it has seen."""

    def verified(self, ref: JsonObject) -> list[JsonObject]:
        banned, shown = [], []
        for row in super().verified(ref):
            event = row.get("event", {"payload": {}, "actor_id": None})
            if event["payload"].get("membership") == "ban":
                banned.append(event["payload"]["member_id"])
            if event["actor_id"] not in banned:
                shown.append(row)
        return shown


@mutant(breaks="CS-6-4")
class SortsByTime(Timelines):
    """Orders a stream by committed_at, as it does when it mixes streams."""

    def verified(self, ref: JsonObject) -> list[JsonObject]:
        return sorted(super().verified(ref), key=lambda row: row["commit"]["committed_at"])


@mutant(breaks="CS-1-2", also=["CS-13-2", "CS-5.2-11", "CS-5.2-15", "CS-5.2-16"])
class OneFrontierForAllRealms(Windows):
    """Passes over a window that ends below the highest position of any other Realm."""

    def apply(self, window: JsonObject, rows: Sequence[JsonObject]) -> bool:
        query = "SELECT max(position) FROM heads WHERE NOT instr(stream, ?)"
        frontier = self.timelines.store.value(query, window["stream_ref"]["realm_id"]) or 0
        known = self.timelines.head(window["stream_ref"])
        return bool(known and window["next_position"] <= frontier) or super().apply(window, rows)


@mutant(breaks="CS-5.1-6")
class ResolvesWithheld(Timelines):
    """Indexes every row by its Commit's event_ref."""

    def event_in(self, row: JsonObject) -> str | None:
        return str(row["commit"]["event_ref"])


@mutant(breaks="CS-5.1-7")
class OwnCommitIsHead(Submissions):
    """Goes on from its own Commit."""

    def submit(self, realm_id: str, kind: str, payload: JsonObject) -> JsonObject:
        target = super().submit(realm_id, kind, payload)
        head = Link(target["stream_position"], target["commit_id"])
        self.timelines.move_head(target["stream_ref"], head)
        return target


@mutant(breaks="CS-5.2-16", also=["CS-10-9", "CS-10-10", "CS-12.3.3-1"])
class KeepsRestOfBadFrame(Subscriber):
    """Drops a bucket that does not verify, and commits the rest of its frame."""

    def commit(self, frame: JsonObject) -> list[Unreadable]:
        try:
            return super().commit(frame)
        except Rejected:
            if "realms" in frame:
                super().commit(frame | {"realms": {}})
            raise


@mutant(breaks="CS-5.2-16")
class QueuesBeforeVerifying(Subscriber):
    """Commits a frame's deliveries as soon as it has read them."""

    def commit(self, frame: JsonObject) -> list[Unreadable]:
        with self.store.transaction():
            self.inbox.receive(frame.get("to_device", {}))
        return super().commit(frame | {"to_device": {}})


@mutant(breaks="CS-5.2-16")
class IntentsBeforeVerifying(Subscriber):
    """Commits a frame's pending intents as soon as it has read them."""

    def commit(self, frame: JsonObject) -> list[Unreadable]:
        if container := frame.get("agent_draft_pending_intents"):
            with self.store.transaction():
                self.intents.apply_all(container)
        return super().commit(frame)


@mutant(breaks="CS-6-4")
class OneClockForAllStreams(Buckets):
    """Takes a row for a replay if another stream of its Realm has shown a later time."""

    def apply(self, realm_id: str, bucket: JsonObject) -> None:
        timelines = self.windows.timelines
        refs = (ref for ref in timelines.streams() if ref["realm_id"] == realm_id)
        shown = [row["commit"] for ref in refs for row in timelines.verified(ref)]
        for commit in (row["commit"] for row in bucket.get("committed_events", ())):
            others = (c["committed_at"] for c in shown if c["stream_ref"] != commit["stream_ref"])
            is_in_order = commit in shown or commit["committed_at"] >= max(others, default="")
            demand(is_in_order, "a Commit is older than one that the Realm has shown")
        super().apply(realm_id, bucket)


@mutant(breaks="CS-5.1-7")
class OwnCommitIsFloor(History):
    """Takes its own first Commit in a stream for its joining, and fetches nothing below it."""

    def backfill(self, ref: JsonObject) -> None:
        authors = (row.get("event", {}).get("actor_id") for row in self.timelines.verified(ref))
        if self.rows.wire.identity.actor not in authors:
            super().backfill(ref)
