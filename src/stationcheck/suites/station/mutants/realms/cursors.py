"""Faults that `scenarios/realms/cursors.py` must catch."""

from dataclasses import replace

from stationcheck.arkret.editions import OPAQUE_CURSORS
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Request
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark, Bookmarks
from stationcheck.suites.station.reference.realms.commit_feeds import CommitFeeds, Following
from stationcheck.suites.station.reference.stream.cursors import Cursors
from stationcheck.suites.station.reference.tokens import Tokens


@mutant(breaks="CS-10.2-1", also=["CS-12.1-6"])
class QueueCursorStartsAtHeads(CommitFeeds):
    """Takes any cursor of the caller's queue for the wish to start afresh."""

    def open(self, request: Request) -> Following:
        after = request.query.get("after")
        if after and self.cursors.verify(after)["for"]["op"] == Op.LIST_DELIVERIES:
            request = replace(request, query={})
        return super().open(request)


@mutant(breaks="CS-11.1-2")
class CursorIgnoresFloor(Bookmarks):
    """Binds a cursor to its streams, but not to their floors."""

    def holds(self, account: str, bookmark: Bookmark) -> bool:
        for stream, (_, tail) in bookmark.tails.items():
            if view := self.access.view(account, stream):
                bookmark.move(view, max(tail, view.floor))
        return super().holds(account, bookmark)


@mutant(breaks="CS-12.1-1")
class SameSecretEverywhere(Tokens):
    """Seals cursors with the secret that it was shipped with, and names no issuer in them."""

    editions = OPAQUE_CURSORS

    def _mac(self, prefix: str, body: bytes) -> bytes:
        return Tokens(b"change me")._mac(prefix, body)


@mutant(breaks="CS-12.1-3")
class CommitCursorsNeverExpire(Cursors):
    """Checks no expiry on the committed-event subscription."""

    def check_expiry(self, claims: JsonObject) -> None:
        if claims["for"]["op"] != Op.FOLLOW_COMMITS:
            super().check_expiry(claims)
