"""Faults that `scenarios/realms/truncation.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.discovery import Discovery
from stationcheck.suites.station.reference.realms.selections import Selections


@mutant(breaks="CS-4-5")
class SilentTruncation(Selections):
    """Cuts the streams at the cap, and does not say so."""

    def select(self, account: str, realm_id: str, chosen: JsonObject) -> tuple[list[View], bool]:
        return super().select(account, realm_id, chosen)[0], False


@mutant(breaks="CS-4-6")
class RealmSortedOut(Selections):
    """Keeps the first 64 by their bytes, and Circles sort before the Realm."""

    def truncate(self, views: list[View]) -> list[View]:
        return views[: self.cap]


@mutant(breaks="CS-4-7")
class TruncatesByCollation(Selections):
    """Sorts as its database does, without regard to letter case."""

    def truncate(self, views: list[View]) -> list[View]:
        return super().truncate(sorted(views, key=lambda view: view.stream.lower()))


@mutant(breaks="CS-4-7")
class HiddenStreamsCount(Selections):
    """Sets streams_limited by how many streams the Realm has, visible or not."""

    def select(self, account: str, realm_id: str, chosen: JsonObject) -> tuple[list[View], bool]:
        query = "SELECT count(*) FROM streams WHERE realm_id = ?"
        many = self.access.database.value(query, realm_id) > self.cap
        return super().select(account, realm_id, chosen)[0], many and "stream_refs" not in chosen


@mutant(breaks="CS-4.1-1")
class DiscoveryStopsAtCap(Discovery):
    """Lists no more streams than a bucket holds."""

    def known(self, account: str, realm_id: str) -> list[View]:
        return super().known(account, realm_id)[-Selections.cap :]


@mutant(breaks="CS-4.1-12", also=["CS-4.1-3"])
class SelectsAfterTruncating(Selections):
    """Applies a selection to the first screen, rather than to all visible streams."""

    def named(self, views: list[View], refs: list[JsonObject]) -> list[View]:
        return super().named(sorted(self.truncate(views), key=lambda view: view.stream), refs)
