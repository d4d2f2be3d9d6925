"""Faults that `scenarios/realms/windows.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.windows import Window, Windows


@mutant(breaks="CS-5.2-2", also=["CS-5.2-5", "CS-5.2-10", "CS-5.2-12", "CS-5.2-13"])
class DisplayStateEndsPreview(Buckets):
    """Takes state_at_window_start for enough to rebuild any window."""

    def bucket(self, order: Order, room: int) -> JsonObject:
        bucket = super().bucket(order, room)
        if "state_at_window_start" in bucket:
            for window in bucket["streams"]:
                window.pop("preview_only", None)
        return bucket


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
