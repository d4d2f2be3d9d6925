"""Which streams a subscription's filter puts into a Realm's bucket (Client Sync §4, §4.1)."""

from dataclasses import dataclass
from typing import ClassVar

from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.realms.chains import stream_key


@dataclass
class Selections:
    access: Access

    cap: ClassVar[int] = 64

    def check(self, account: str, chosen: JsonObject) -> None:
        for ref in chosen.get("stream_refs", ()):
            listed = ref["realm_id"] in chosen.get("realm_ids", ())
            if not listed or not self.access.view(account, stream_key(ref)):
                raise Refusal("param_invalid", "stream_refs names no stream of yours in realm_ids")

    def realms(self, chosen: JsonObject) -> list[str]:
        return list(chosen.get("realm_ids", ()))

    def select(self, account: str, realm_id: str, chosen: JsonObject) -> tuple[list[View], bool]:
        """In the order of their keys, and whether the cap has left any out."""
        views = self.access.views(account, realm_id)
        if "stream_refs" in chosen:
            return self.named(views, chosen["stream_refs"]), False
        if len(views) <= self.cap:
            return views, False
        return sorted(self.truncate(views), key=lambda view: view.stream), True

    def named(self, views: list[View], refs: list[JsonObject]) -> list[View]:
        visible = {view.stream: view for view in views}
        return [visible[key] for key in sorted(map(stream_key, refs)) if key in visible]

    def truncate(self, views: list[View]) -> list[View]:
        return sorted(views, key=lambda view: view.ref["kind"] != "realm")[: self.cap]
