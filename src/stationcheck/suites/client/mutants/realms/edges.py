"""Faults that `scenarios/realms/edges.py` must catch."""

from typing import Any

from stationcheck.arkret.official.ids import VIEW_INTEGRITY, WINDOW_BASIS
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.wire import Wire


@mutant(breaks=WINDOW_BASIS, also=["CS-5.2-16", "CS-13-2"])
class PreviewSpreads(Buckets):
    """Trusts no basis of a bucket in which one window is a preview."""

    def apply_windows(self, realm_id: str, bucket: JsonObject) -> list[JsonObject]:
        if any(window.get("preview_only") for window in bucket.get("streams", ())):
            for window in bucket["streams"]:
                window.pop("window_start_basis", None)
        return super().apply_windows(realm_id, bucket)


@mutant(breaks=VIEW_INTEGRITY)
class AnyStubIsWithheld(Wire):
    """Takes every row that lacks its Event for a withheld one."""

    def validated(self, op: Op, answer: Any) -> JsonObject:
        for bucket in members(members(answer).get("realms")).values():
            for row in bucket.get("committed_events", ()):
                if "event" not in row:
                    row.pop("event_stub", None)
                    row["event_disclosure"] = {"status": "withheld"}
        return super().validated(op, answer)
