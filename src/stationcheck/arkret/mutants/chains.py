"""Faults in Commit chains, and in the scans and subscriptions that read them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.protocol.signed_objects import COMMIT, Form
from stationcheck.arkret.registry import Op
from stationcheck.arkret.station.cursors import Cursors, Scope
from stationcheck.arkret.station.messages import Request
from stationcheck.arkret.station.realms.access import Access, View
from stationcheck.arkret.station.realms.bookmarks import Bookmark, Bookmarks
from stationcheck.arkret.station.realms.chains import Chains, Stored
from stationcheck.arkret.station.realms.commit_feeds import CommitFeeds, Following
from stationcheck.arkret.station.realms.notary import Notary
from stationcheck.arkret.station.realms.scans import Scans
from stationcheck.arkret.station.realms.windows import Window, Windows
from stationcheck.arkret.station.tokens import Tokens
from stationcheck.engine.faults import mutant
from stationcheck.jsondata import JsonObject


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


@mutant(breaks="CS-5.1-4")
class ScanAddsSigner(Scans):
    """Puts the signer's key beside each scanned row, to save the client a lookup."""

    def page(self, view: View, ahead: range, limit: int) -> JsonObject:
        page = super().page(view, ahead, limit)
        for row in (row for row in page["committed_events"] if "event" in row):
            row["signer"] = row["event"]["producer_proof"]["verification_method"]
        return page


@mutant(breaks="CS-5.1-4")
class SignatureOmitsCommitId(Notary):
    """Signs a Commit before it has its id."""

    def sign(self, form: Form, body: JsonObject) -> JsonObject:
        if form is not COMMIT:
            return super().sign(form, body)
        return super().sign(Form(form.context), body) | {"commit_id": form.id_of(body)}


@mutant(breaks="CS-5.1-4")
class EventsLoseTheirRealm(Chains):
    """Does not store the realm_id of a message, which its scope repeats."""

    def read(self, stream: str, positions: range) -> Iterator[Stored]:
        for stored in super().read(stream, positions):
            if stored.event["kind"] == MESSAGE_CREATE:
                del stored.event["realm_id"]
            yield stored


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
class ScanUnboundedInBytes(Scans):
    """Limits a page by its rows alone."""

    page_bytes = 2**40


@mutant(breaks="CS-12.3.3-2", also=["CS-4.1-1"])
class FloorNamesGenesis(Access):
    """Gives the stream's first Commit as floor_commit_id, wherever the floor is."""

    def readable_floor(self, view: View) -> JsonObject:
        genesis = self.chains.at(view.stream, 0).commit["commit_id"]
        return super().readable_floor(view) | {"floor_commit_id": genesis}


@mutant(breaks="CS-1-3")
class ExplicitBoundSkipsFloor(Scans):
    """Starts at the floor only when after_position is null."""

    def after(self, view: View, bound: int | None) -> range:
        return super().after(view if bound is None else replace(view, floor=0), bound)


@mutant(breaks="CS-11-2")
class HiddenRowsAreDropped(Access):
    """Leaves out a row that it should withhold, and so a link of the chain."""

    def disclose(self, account: str, rows: Iterable[Stored]) -> list[JsonObject]:
        return super().disclose(account, (row for row in rows if self.may_see(account, row)))


@mutant(breaks="CS-2-1")
class FollowsRealmStreamsOnly(CommitFeeds):
    """Forgets the Circles and Sidecars of a Realm that is followed."""

    def views(self, scope: Scope) -> list[View]:
        return [view for view in super().views(scope) if view.ref["kind"] == "realm"]


@mutant(breaks="CS-2-1")
class OneCursorForEachBurst(CommitFeeds):
    """Gives every frame of a burst the cursor of its end."""

    def burst(self, following: Following, bookmark: Bookmark) -> list[JsonObject]:
        frames = super().burst(following, bookmark)
        return [frame | {"cursor": frames[-1]["cursor"]} for frame in frames]


@mutant(breaks="CS-10.2-1")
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

    def _mac(self, prefix: str, body: bytes) -> bytes:
        return Tokens(b"change me")._mac(prefix, body)


@mutant(breaks="CS-5.2-20")
class ZeroIsNull(Scans):
    """Takes after_position 0 for no bound."""

    def after(self, view: View, bound: int | None) -> range:
        return super().after(view, bound or None)


@mutant(breaks="CS-1-3")
class LowBoundSkipsFloor(Scans):
    """Reads on down to 0 from a before_position that lies under the floor."""

    def before(self, view: View, bound: int | None) -> range:
        under = bound is not None and bound < view.floor
        return super().before(replace(view, floor=0) if under else view, bound)


@mutant(breaks="CS-12.3.3-2")
class FloorCommitFromPage(Scans):
    """Gives the page's oldest Commit as floor_commit_id."""

    def page(self, view: View, ahead: range, limit: int) -> JsonObject:
        page = super().page(view, ahead, limit)
        if rows := page["committed_events"]:
            oldest = rows[0 if ahead.step > 0 else -1]
            page["readable_floor"]["floor_commit_id"] = oldest["commit"]["commit_id"]
        return page


@mutant(breaks="CS-2-1")
class BacklogIsSkipped(CommitFeeds):
    """Closes each burst with a cursor at the heads, though a long one was cut."""

    def burst(self, following: Following, bookmark: Bookmark) -> list[JsonObject]:
        frames = super().burst(following, bookmark)
        end = self.cursor(following.scope, self.start(following.scope))
        return [frame if "payload" in frame else frame | {"cursor": end} for frame in frames]


@mutant(breaks="CS-12.1-3")
class CommitCursorsNeverExpire(Cursors):
    """Checks no expiry on the committed-event subscription."""

    def check_expiry(self, claims: JsonObject) -> None:
        if claims["for"]["op"] != Op.FOLLOW_COMMITS:
            super().check_expiry(claims)
