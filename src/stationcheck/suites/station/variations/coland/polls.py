"""When Coland answers a poll of the account stream, and whose turn it then is."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

from stationcheck.arkret.registry import Channel
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.deliveries.queue import Queue
from stationcheck.suites.station.reference.messages import Device
from stationcheck.suites.station.reference.stream.changes import Changes
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions
from stationcheck.suites.station.reference.wakeups import Wakeups

_BURST_SECONDS = 0.15
# The cursor carries these among its positions.
_REALMS_TURN, _NEXT_REALM = "realms_turn", "next_realm"


@contextmanager
def _waking_only_if(wakes: bool, part: Changes | Queue) -> Iterator[None]:
    usual = part.wakeups
    part.wakeups = usual if wakes else Wakeups()
    try:
        yield
    finally:
        part.wakeups = usual


class _FewChangesWake(Changes):
    """Only a Station's own write, and a notification."""

    def record(
        self, account: str, channel: Channel, key: str, item: JsonObject, *, removes: bool = False
    ) -> None:
        with _waking_only_if(channel in (Channel.STATION_CAS, Channel.NOTIFICATIONS), self):
            super().record(account, channel, key, item, removes=removes)


class _OnlyHintsWake(Queue):
    """So a holder's write wakes nobody unless another device has room for its hint."""

    def enqueue(self, recipient: Device, kind: str, value: JsonObject) -> None:
        with _waking_only_if(value.get("kind") == "ak.account_data.update", self):
            super().enqueue(recipient, kind, value)


class _GathersBursts(Subscriptions):
    """No timer ends the wait early, not even for an intent that expires."""

    async def _wait(self, account: str, seconds: float) -> None:
        await self.wakeups.wait(account, seconds)
        if not self.wakeups.closed:
            await asyncio.sleep(_BURST_SECONDS)


class _TakesTurns(Subscriptions):
    """A frame has Realm detail or the account's channels, and a new window goes first.

    `unavailable` buckets are repeated after each frame of the account's channels. Where they are
    all the news, a continuing poll waits first, whatever those channels have pending.
    """

    round_deltas = 1

    def news(self, subscription: Subscription) -> JsonObject:
        positions, is_first = subscription.place.positions, subscription.after is None
        has_waited = next(vars(subscription).setdefault("looks", count())) > 0
        buckets = self._buckets_in_rotation(subscription)
        windows = {name: each for name, each in buckets.items() if "unavailable" not in each}
        if not is_first and not positions.get(_REALMS_TURN):
            buckets = windows
        if not buckets:
            frame = self.pager.next_frame(subscription.scope.caller, subscription.place)
            if frame:
                positions[_REALMS_TURN] = True
            return frame
        if not (windows or is_first or has_waited):
            return {}
        positions[_REALMS_TURN] = False
        return {"realms": buckets}

    def frame(self, kind: str, subscription: Subscription, data: JsonObject) -> bytes:
        if kind == "checkpoint":
            subscription.place.positions[_REALMS_TURN] = True
        return super().frame(kind, subscription, data)

    def _buckets_in_rotation(self, subscription: Subscription) -> JsonObject:
        scope, positions = subscription.scope, subscription.place.positions
        if not (realms := sorted(scope.filter.get("realm_ids", ()))):
            return {}
        start = positions.get(_NEXT_REALM, 0)
        chosen = scope.filter | {"realm_ids": realms[start:] + realms[:start]}
        rotated = replace(subscription, scope=replace(scope, filter=chosen))
        buckets: JsonObject = self.realm_news(rotated, self.pager.frame_bytes).get("realms", {})
        for index, realm_id in enumerate(realms):
            if "streams" in buckets.get(realm_id, ()):
                positions[_NEXT_REALM] = index + 1
        return buckets


POLLS = (_FewChangesWake, _OnlyHintsWake, _GathersBursts, _TakesTurns)
