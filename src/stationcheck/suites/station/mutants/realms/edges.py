"""Faults that `scenarios/realms/edges.py` must catch."""

from collections.abc import Iterable

from stationcheck.arkret.official.ids import (
    NO_STARVATION,
    VIEW_INTEGRITY,
    WINDOW_BASIS,
    ZERO_WINDOW,
)
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.realms.chains import Stored
from stationcheck.suites.station.reference.realms.discovery import Discovery
from stationcheck.suites.station.reference.realms.snapshots import Snapshots
from stationcheck.suites.station.reference.realms.windows import Window, Windows


@mutant(breaks=ZERO_WINDOW)
class ZeroMeansDefault(Windows):
    """Takes window_limit 0 for none given."""

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        return super().cut(view, tail, limit or 20, room)


@mutant(breaks=ZERO_WINDOW)
class EmptyWindowIsExhausted(Windows):
    """Supposes that a window with no rows leaves nothing out."""

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        window = super().cut(view, tail, limit, room)
        window.header["limited"] &= bool(limit)
        return window


@mutant(breaks=ZERO_WINDOW)
class LimitedCountsUnreadable(Windows):
    """Calls a first window limited if any Commit lies below it, readable or not."""

    def cut(self, view: View, tail: int, limit: int, room: int) -> Window:
        window = super().cut(view, tail, limit, room)
        window.header["limited"] |= 0 < view.floor == tail
        return window


@mutant(breaks=WINDOW_BASIS)
class LostSnapshotIsNotFound(Snapshots):
    """Has no error of its own for a snapshot that it no longer keeps."""

    async def by_ref(self, request: Request) -> Answer:
        try:
            return await super().by_ref(request)
        except Refusal as refusal:
            if refusal.code != "realm_state_snapshot_unavailable":
                raise
            raise Refusal("not_found", "no such snapshot") from None


@mutant(breaks=NO_STARVATION)
class ListFrozenWithItsAccess(Discovery):
    """Serves the later pages of the stream list from what the first page saw."""

    async def list_streams(self, request: Request) -> Answer:
        if "cursor" not in request.query:
            vars(self).pop(f"{request.caller.account} {request.key}", None)
        return await super().list_streams(request)

    def known(self, account: str, realm_id: str) -> list[View]:
        return list(
            vars(self).setdefault(f"{account} {realm_id}", super().known(account, realm_id))
        )


@mutant(breaks=WINDOW_BASIS)
class BasisIsStillPreview(Windows):
    """Marks every window above position 0 as a preview, even beside its basis."""

    def context(self, view: View, start: int) -> JsonObject:
        context = super().context(view, start)
        return context and context | {"preview_only": True}


@mutant(breaks=VIEW_INTEGRITY, also=["WIRE-REPLY-SCHEMA"])
class WithheldRowIsBare(Access):
    """Leaves the Event out of a withheld row, and puts no marker in its place."""

    def disclose(self, account: str, rows: Iterable[Stored]) -> list[JsonObject]:
        shown = super().disclose(account, rows)
        return [row if "event" in row else {"commit": row["commit"]} for row in shown]
