"""ak.self.committed_event.stream.subscribe.v1: every Commit of the chosen Realms, in order."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import ClassVar

from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.messages import Refusal, Request, line
from stationcheck.suites.station.reference.realms.access import Access, View
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark, Bookmarks
from stationcheck.suites.station.reference.stream.cursors import Cursors, Scope
from stationcheck.suites.station.reference.wakeups import Wakeups

_MAX_REALMS = 256
_ROUND_BYTES = 4 * 2**20


@dataclass
class Following:
    scope: Scope
    handle: str | None
    """Of its bookmark. A new subscription has none."""
    catchup: bool
    after: str | None


@dataclass
class CommitFeeds:
    accounts: Accounts
    access: Access
    bookmarks: Bookmarks
    cursors: Cursors
    wakeups: Wakeups

    wait_seconds: ClassVar[float] = 30
    rows_of_each_stream: ClassVar[int] = 100

    def open(self, request: Request) -> Following:
        """Refuses here, before any frame."""
        realms, after = request.realm_ids, request.query.get("after")
        catchup = request.query.get("catchup", "false")
        if request.query.keys() - {"after", "catchup"} or catchup not in ("true", "false"):
            raise Refusal("param_invalid", "the parameters are realm_ids, after and catchup")
        if not 0 < len(set(realms)) == len(realms) <= _MAX_REALMS:
            raise Refusal("param_invalid", f"name 1 to {_MAX_REALMS} different realm_ids")
        if catchup == "true" and after is None:
            raise Refusal("param_invalid", "catchup takes a cursor")
        scope = Scope(request.caller, Op.FOLLOW_COMMITS, {"realm_ids": list(realms)})
        handle = None if after is None else self.cursors.open(after, scope)
        for realm_id in realms:
            self.access.demand_realm(request.caller.account, realm_id, "capability_denied")
        return Following(scope, handle, catchup == "true", after)

    def views(self, scope: Scope) -> list[View]:
        account = scope.caller.account
        return [v for realm in scope.filter["realm_ids"] for v in self.access.views(account, realm)]

    async def round(self, following: Following) -> AsyncIterator[bytes]:
        scope, reader, handle = following.scope, following.scope.caller, following.handle
        if handle is None:
            yield line({"kind": "checkpoint", "cursor": self.cursor(scope, self.start(scope))})
            return
        give_up = time.monotonic() + self.wait_seconds
        while not self.wakeups.closed:
            bookmark = self.bookmarks.load(reader.account, handle)
            if reader.id not in self.accounts.active_devices(reader.account):
                yield line({"kind": "unauthorized"})
            elif bookmark is None or self.cursors.is_withdrawn(str(following.after)):
                yield line({"kind": "resync_required"})
            elif not bookmark.behind(self.views(scope)) and time.monotonic() < give_up:
                await self.wakeups.wait(reader.account, give_up - time.monotonic())
                continue
            else:
                yield b"".join(map(line, self.burst(following, bookmark)))
            return

    def start(self, scope: Scope) -> Bookmark:
        """At the heads: history is for the scan."""
        bookmark = Bookmark()
        for view in self.views(scope):
            bookmark.move(view, view.next_position)
        return bookmark

    def burst(self, following: Following, bookmark: Bookmark) -> list[JsonObject]:
        scope, frames, room = following.scope, [], _ROUND_BYTES
        with self.bookmarks.database.transaction():
            for view in bookmark.behind(self.views(scope)):
                tail = bookmark.tail(view) or view.floor
                ahead = range(tail, view.next_position)[: self.rows_of_each_stream]
                rows, room = self.access.rows(view, ahead, room)
                for row in rows:
                    bookmark.move(view, row["commit"]["stream_position"] + 1)
                    frame = {"kind": "committed_event", "realm_id": view.ref["realm_id"]}
                    frames.append(frame | {"cursor": self.cursor(scope, bookmark), "payload": row})
            cursor = frames[-1]["cursor"] if frames else self.cursor(scope, bookmark)
        closing = ["checkpoint", "catchup_complete"] if following.catchup else ["checkpoint"]
        return frames + [{"kind": kind, "cursor": cursor} for kind in closing]

    def cursor(self, scope: Scope, bookmark: Bookmark) -> str:
        return self.cursors.issue(scope, self.bookmarks.save(scope.caller.account, bookmark))
