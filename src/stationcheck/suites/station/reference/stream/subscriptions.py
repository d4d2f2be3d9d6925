"""ak.self.account.stream.subscribe.v1: one bounded round of a long poll."""

import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import ClassVar

from stationcheck.arkret.protocol.canonical import NotCanonical, decode, encode
from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject, json_size
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.drafts.intents import Intents
from stationcheck.suites.station.reference.messages import Device, Kind, Refusal, Request, line
from stationcheck.suites.station.reference.realms.bookmarks import Bookmarks
from stationcheck.suites.station.reference.realms.buckets import Buckets
from stationcheck.suites.station.reference.realms.frontier import Frontier
from stationcheck.suites.station.reference.stream.cursors import Cursors, Scope
from stationcheck.suites.station.reference.stream.paging import Pager, Place
from stationcheck.suites.station.reference.wakeups import Wakeups

_PARAMETERS = {"after", "catchup", "filter", "replace_filter"}


@dataclass(frozen=True)
class Subscription:
    scope: Scope
    place: Place
    catchup: bool
    after: str | None


@dataclass
class Subscriptions:
    registry: Registry
    accounts: Accounts
    cursors: Cursors
    pager: Pager
    buckets: Buckets
    bookmarks: Bookmarks
    intents: Intents
    wakeups: Wakeups
    frontier: Frontier

    wait_seconds: ClassVar[float] = 30
    # One frame of the 16 is catchup_complete, and one more frame may bring up to 8 MiB.
    round_deltas: ClassVar[int] = 15
    round_bytes: ClassVar[int] = 8 * 2**20 - 4096

    def open(self, request: Request) -> Subscription:
        """Refuses here, before any frame."""
        self.check_caller(request.caller)
        query, account = request.query, request.caller.account
        catchup, replaces = (query.get(name, "false") for name in ("catchup", "replace_filter"))
        if query.keys() - _PARAMETERS or not {catchup, replaces} <= {"true", "false"}:
            raise Refusal("param_invalid", f"the parameters are {', '.join(sorted(_PARAMETERS))}")
        if replaces == "true" and not {"after", "filter"} <= query.keys():
            raise Refusal("param_invalid", "replace_filter takes a cursor and a filter")
        chosen, after = self.read_filter(query.get("filter")), query.get("after")
        scope = Scope(request.caller, Op.SUBSCRIBE, chosen, replaces == "true")
        place = self.pager.start() if after is None else Place(**self.cursors.open(after, scope))
        if scope.replaces_filter:
            place.bookmark = ""  # the account's positions carry over, and Realms start anew
        self.buckets.selections.check(account, chosen)
        self.frontier.check(chosen, after, self.bookmarks.load(account, place.bookmark))
        return Subscription(scope, place, catchup == "true", after)

    def check_caller(self, caller: Device) -> None:
        if caller.kind is not Kind.HUMAN:
            raise Refusal("capability_denied", "only a human's device has an account stream")

    def read_filter(self, text: str | None) -> JsonObject:
        """It selects Realm detail only, so no account channel ever looks at it."""
        data = (text or "{}").encode(errors="replace")
        try:
            chosen: JsonObject = decode(data)
        except NotCanonical as error:
            raise Refusal("param_invalid", f"filter: {error}") from None
        if text == "" or encode(chosen) != data or self.registry.filter.violation(chosen):
            raise Refusal("param_invalid", "filter must be a valid filter in canonical JSON")
        return chosen

    async def round(self, subscription: Subscription) -> AsyncIterator[bytes]:
        reader, place = subscription.scope.caller, subscription.place
        deltas = size = 0
        give_up = time.monotonic() + self.wait_seconds
        while deltas < self.round_deltas and size <= self.round_bytes:
            if self.wakeups.closed:
                if not deltas:
                    yield self.frame("checkpoint", subscription, {})
                break
            is_withdrawn = subscription.after and self.cursors.is_withdrawn(subscription.after)
            if ending := "resync_required" if is_withdrawn else self.obstacle(reader, place):
                yield line({"kind": ending})
                return
            self.intents.expire(reader.account)
            if data := self.news(subscription):
                delta = self.frame("delta", subscription, data)
                deltas, size = deltas + 1, size + len(delta)
                yield delta
            elif deltas:
                break
            elif time.monotonic() < give_up:
                await self._wait(reader.account, give_up - time.monotonic())
            else:
                yield self.frame("checkpoint", subscription, {})
                break
        if subscription.catchup:
            yield self.frame("catchup_complete", subscription, {})

    def news(self, subscription: Subscription) -> JsonObject:
        data = self.pager.next_frame(subscription.scope.caller, subscription.place)
        return data | self.realm_news(subscription, self.pager.frame_bytes - json_size(data))

    def realm_news(self, subscription: Subscription, room: int) -> JsonObject:
        account, chosen = subscription.scope.caller.account, subscription.scope.filter
        bookmark = self.bookmarks.load(account, subscription.place.bookmark)
        if bookmark is None or not chosen:
            return {}
        with self.bookmarks.database.transaction():
            if realms := self.buckets.news(account, chosen, bookmark, room):
                subscription.place.bookmark = self.bookmarks.save(account, bookmark)
        return {"realms": realms} if realms else {}

    def obstacle(self, reader: Device, place: Place) -> str | None:
        """Asked before every frame: authority can end, and the log be pruned, at any time."""
        if reader.id not in self.accounts.active_devices(reader.account):
            return "unauthorized"
        lost = self.bookmarks.load(reader.account, place.bookmark) is None
        return "resync_required" if lost or self.pager.has_gap(reader.account, place) else None

    def frame(self, kind: str, subscription: Subscription, data: JsonObject) -> bytes:
        cursor = self.cursors.issue(subscription.scope, vars(subscription.place))
        return line({"kind": kind, "cursor": cursor} | data)

    async def _wait(self, account: str, seconds: float) -> None:
        if (expiry_ms := self.intents.next_expiry_ms(account)) is not None:
            seconds = min(seconds, (expiry_ms - self.intents.clock.now_ms()) / 1000)
        await self.wakeups.wait(account, seconds)
