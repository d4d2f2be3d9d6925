"""Faults that `scenarios/realms/current.py` must catch."""

from collections.abc import Sequence

from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.failures import Unreadable
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.realms.current import Current
from stationcheck.suites.client.reference.realms.history import History
from stationcheck.suites.client.reference.stream.subscriber import Subscriber


@mutant(breaks="CS-5.1-3")
class UnscopedCurrent(Current):
    """Installs whatever stands in a Realm's bucket."""

    def check(self, realm_id: str, current: JsonObject) -> None:
        pass


@mutant(breaks="CS-5.0-1", also=["CS-5.1-3", "CS-5.2-21"])
class NameFromTimeline(Current):
    """Names a Realm after the last profile Event that it has seen."""

    def results(self, realm_id: str) -> list[JsonObject]:
        events = (row.get("event", {}) for row in self.timelines.verified(stream_ref(realm_id)))
        names = [event["payload"] for event in events if event.get("kind") == "ak.realm.profile"]
        return [
            result | {"value": names[-1]}
            if names and result["selector"]["kind"] == "realm_profile"
            else result
            for result in super().results(realm_id)
        ]


@mutant(breaks="CS-5.0-1", also=["CS-12.3.3-1", "CS-15.1-1"])
class CurrentMeansComplete(History):
    """Fetches no history for a Realm whose current results it has."""

    def backfill(self, ref: JsonObject) -> None:
        query = "SELECT 1 FROM current_results WHERE realm_id = ?"
        if not self.timelines.store.value(query, ref["realm_id"]):
            super().backfill(ref)


@mutant(breaks="CS-2.3-2", also=["AD-5.5-8", "CS-2.2-1"])
class LastResultWins(Current):
    """Installs current results in the order of their arrival."""

    def supersedes(self, realm_id: str, selector: str, position: int) -> bool:
        return True


@mutant(breaks="CS-5.0-2", also=["CS-5.1-3", "CS-5.2-16"])
class CurrentBeforeHistory(Subscriber):
    """Commits a bucket's current results at once, and its history when that has verified."""

    def commit(self, frame: JsonObject) -> list[Unreadable]:
        for realm_id, bucket in frame.get("realms", {}).items():
            if "current" in bucket:
                self.buckets.current.apply(realm_id, bucket["current"])
        return super().commit(frame)


@mutant(breaks="CS-5.1-3")
class SourceAgainstHighestHead(Current):
    """Bounds a current result by the highest head in its bucket, and not by its own stream's."""

    def check(self, realm_id: str, current: JsonObject) -> None:
        top = max((head["stream_position"] for head in current["stream_heads"]), default=-1)
        heads = [head | {"stream_position": top} for head in current["stream_heads"]]
        super().check(realm_id, current | {"stream_heads": heads})


@mutant(breaks="CS-5.1-3")
class TakesAnyRealm(Buckets):
    """Installs the bucket of a Realm that it did not ask for."""

    def check_asked_for(self, realm_id: str, followed: Sequence[str]) -> None:
        pass


@mutant(breaks="CS-6-4")
class NewestByTimeIsCurrent(Current):
    """Keeps, of two results, the one whose Commit a display by time shows last."""

    def install(self, realm_id: str, results: Sequence[JsonObject]) -> None:
        held = {show_json(each["selector"]): self._time(each) for each in self.results(realm_id)}
        later = [r for r in results if self._time(r) >= held.get(show_json(r["selector"]), "")]
        super().install(realm_id, later)

    def _time(self, result: JsonObject) -> str:
        commits = (row["commit"] for row in self.timelines.verified(result["source_stream_ref"]))
        cited = result["revision"]["commit_id"]
        return next((str(c["committed_at"]) for c in commits if c["commit_id"] == cited), "")
