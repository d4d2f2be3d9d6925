"""The `realms` member of a frame (Client Sync §4)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.failures import demand
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.current import Current
from stationcheck.suites.client.reference.realms.rosters import Rosters
from stationcheck.suites.client.reference.realms.tails import Tails
from stationcheck.suites.client.reference.realms.windows import Windows


@dataclass
class Buckets:
    authority: Authority
    windows: Windows
    tails: Tails
    current: Current
    rosters: Rosters

    def apply_all(self, buckets: JsonObject, followed: Sequence[str]) -> None:
        self.authority.forget()
        for realm_id, bucket in buckets.items():
            self.check_asked_for(realm_id, followed)
            self.apply(realm_id, bucket)

    def check_asked_for(self, realm_id: str, followed: Sequence[str]) -> None:
        demand(realm_id in followed, "a frame tells of a Realm that was not asked for")

    def apply(self, realm_id: str, bucket: JsonObject) -> None:
        self.tails.catch_up(realm_id, self.apply_windows(realm_id, bucket))
        if bucket.get("streams_limited"):
            self.fill_in(realm_id, bucket)
        if "current" in bucket:
            self.current.apply(realm_id, bucket["current"])
        if "member_roster" in bucket:
            self.rosters.apply(realm_id, bucket["member_roster"])

    def apply_windows(self, realm_id: str, bucket: JsonObject) -> list[JsonObject]:
        """Returns those that are only previews."""
        rows, previews = defaultdict[str, list[JsonObject]](list), []
        for row in bucket.get("committed_events", ()):
            rows[show_json(row["commit"]["stream_ref"])].append(row)
        for window in bucket.get("streams", ()):
            demand(window["stream_ref"]["realm_id"] == realm_id, "a window is in another bucket")
            if not self.windows.apply(window, rows.pop(show_json(window["stream_ref"]), [])):
                previews.append(window)
        demand(not rows, "a bucket has rows of a stream without a window")
        return previews

    def fill_in(self, realm_id: str, bucket: JsonObject) -> None:
        shown = [window["stream_ref"] for window in bucket.get("streams", ())]
        others = (a for a in self.tails.listed(realm_id) if a["stream_ref"] not in shown)
        self.tails.catch_up(realm_id, others)

    def recover(self, ref: JsonObject) -> None:
        self.authority.forget()
        self.tails.start_anew(ref)
