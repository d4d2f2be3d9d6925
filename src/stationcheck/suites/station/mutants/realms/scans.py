"""Faults that `scenarios/realms/scans.py` must catch."""

from dataclasses import replace

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.chains import Chains
from stationcheck.suites.station.reference.realms.scans import Scans
from stationcheck.suites.station.reference.realms.windows import Window, Windows


@mutant(breaks="CS-6-1")
class WindowNewestFirst(Windows):
    """Sends a window's rows as its query found them, from the head down."""

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        window = super().cut(view, tail, limit, room)
        return replace(window, rows=window.rows[::-1])


@mutant(breaks="CS-6-2")
class CircleChainedToRealm(Chains):
    """Gives a Circle's first Commit the Realm's head as its predecessor."""

    def tip(self, stream: str) -> tuple[int, str | None]:
        position, head = super().tip(stream)
        realms_head = self.database.value(
            "SELECT realm.head FROM streams AS own JOIN streams AS realm USING (realm_id)"
            ' WHERE own.stream = ? AND realm.stream LIKE \'{"kind":"realm"%\'',
            stream,
        )
        return position, head or realms_head


@mutant(breaks="CS-5.2-19")
class BackfillStopsAboveFloor(Scans):
    """Takes the floor for an exclusive bound when it scans backwards."""

    def before(self, view: View, bound: int | None) -> range:
        return super().before(view, bound)[:-1]


@mutant(breaks="CS-5.2-20")
class ForwardBoundIsInclusive(Scans):
    """Starts each further page with the last row of the one before."""

    def after(self, view: View, bound: int | None) -> range:
        return super().after(view, bound and bound - 1)


@mutant(breaks="CS-7-2")
class TruncatedOnlyByCount(Scans):
    """Does not say so when a page is cut for its bytes."""

    def page(self, view: View, ahead: range, limit: int) -> JsonObject:
        return super().page(view, ahead, limit) | {"truncated": len(ahead) > limit}


@mutant(breaks="CS-7-2")
class AlwaysTruncated(Scans):
    """Leaves it to the caller to notice the end, which it is never told of."""

    def page(self, view: View, ahead: range, limit: int) -> JsonObject:
        return super().page(view, ahead, limit) | {"truncated": True}


@mutant(breaks="CS-7-2")
class ScanUnboundedInBytes(Scans):
    """Limits a page by its rows alone."""

    page_bytes = 2**40


@mutant(breaks="CS-5.2-20")
class ZeroIsNull(Scans):
    """Takes after_position 0 for no bound."""

    def after(self, view: View, bound: int | None) -> range:
        return super().after(view, bound or None)
