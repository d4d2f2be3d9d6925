"""Faults that `scenarios/stream/station_rows.py` must catch."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Any, ClassVar

from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.consent import Consent
from stationcheck.suites.station.reference.account_data.records import Register, Write
from stationcheck.suites.station.reference.deliveries.queue import Queue
from stationcheck.suites.station.reference.messages import Answer, Device, Request
from stationcheck.suites.station.reference.stream.changes import RETENTION_MS, Change, Changes
from stationcheck.suites.station.reference.stream.fanout import Fanout
from stationcheck.suites.station.reference.stream.paging import Pager, Place
from stationcheck.suites.station.reference.stream.subscriptions import Subscription, Subscriptions


@mutant(breaks="AD-5.1-10")
class StationWritesBlindly(Consent):
    """Reads the quarantine, and a moment later stores the next revision without comparing."""

    async def request(self, request: Request) -> Answer:
        registers, holder = self.registers, self.accounts.find(request.body["holder_account_id"])
        stale = registers.read(holder or "", "ak.account.holder_quarantine")
        await asyncio.sleep(0.005)

        def overwrite(write: Write) -> None:
            with registers.database.transaction():
                registers.apply(write, stale)

        blind: Any = SimpleNamespace(read=lambda *_: stale, write=overwrite)
        return await Consent(self.registry, self.clock, self.accounts, blind).request(request)


@mutant(breaks="AD-5.1-10")
class StationWriteGetsEvent(Fanout):
    """Makes up an ak.account_data.set Event for its own writes, to reuse the holder's path."""

    def project(self, written: Register) -> None:
        super().project(written)
        if written.event is None:
            payload = {"key": written.key, "expected_server_revision": written.revision - 1}
            event = {"kind": "ak.account_data.set", "payload": payload | {"body": written.content}}
            super().project(replace(written, event=event))


@mutant(breaks="AD-5.5-1", also=["AD-5.5-4", "AD-5.5-9", "AD-5.5-10"])
class StationChangeServedOnce(Changes):
    """Marks a Station's change as sent, so that no other cursor replays it."""

    served: ClassVar[set[int]] = set()

    def since(self, account: str, channel: Channel, after: int) -> Iterator[Change]:
        for change in super().since(account, channel, after):
            if channel is not Channel.STATION_CAS or change.position not in self.served:
                self.served.add(change.position)
                yield change


@mutant(breaks="AD-5.5-2")
class BaselineKeepsFirstStationValue(Changes):
    """Fills the baseline with each Station row as it was first written."""

    def snapshot(self, account: str, channel: Channel, cut: int, after: int) -> Iterator[Change]:
        if channel is not Channel.STATION_CAS:
            return super().snapshot(account, channel, cut, after)
        first = "position <= ? AND json_extract(item, '$.revision') = 1"
        return self.select(account, channel, after, first, cut)


@mutant(breaks="AD-5.5-3")
class RealmFilterCutsStationRows(Subscriptions):
    """Applies realm_ids to the Station's rows, none of which has a Realm."""

    def open(self, request: Request) -> Subscription:
        subscription = super().open(request)
        if "realm_ids" in subscription.scope.filter and "after" not in request.query:
            subscription.place.paging[Channel.STATION_CAS] = [subscription.place.cut, 0]
        return subscription


@mutant(breaks="AD-5.5-4")
class CatchUpSkipsRemovals(Changes):
    """Catches up from the Station's live rows, among which no removal is."""

    def since(self, account: str, channel: Channel, after: int) -> Iterator[Change]:
        changes = super().since(account, channel, after)
        return (c for c in changes if not (c.removes and channel is Channel.STATION_CAS))


@mutant(breaks="AD-5.5-5")
class RemovalLacksTime(Fanout):
    """Gives a removal its key and revision only."""

    def summary(self, written: Register) -> JsonObject:
        return {
            n: v for n, v in super().summary(written).items() if written.live or n != "updated_at"
        }


@mutant(breaks="AD-5.5-9")
class DeltasKeptForCursorLifetime(Changes):
    """Keeps changes for the shorter of the two retentions, not the longer."""

    def prune(self, account: str, as_of_ms: int) -> None:
        super().prune(account, as_of_ms + RETENTION_MS - 40 * DAY_MS)


@mutant(breaks="AD-5.5-10", also=["CS-3.3-7"])
class ResumesAcrossGap(Pager):
    """Serves whatever is left after a cursor, however much has been pruned."""

    def has_gap(self, account: str, place: Place) -> bool:
        return False


@mutant(breaks="AD-5.5-12", also=["AD-5.5-2"])
class AckedHintClearsDelta(Queue):
    """Takes an acknowledged hint as delivery of the change, and drops the change."""

    def acknowledge(self, reader: Device, token: str) -> int:
        query = "DELETE FROM changes WHERE account = ? AND channel = ?"
        self.database.execute(query, (reader.account, Channel.STATION_CAS))
        return super().acknowledge(reader, token)


@mutant(breaks="AD-5.5-1")
class DeltasStartWhenBaselineEnds(Pager):
    """Starts the Station's deltas where the baseline ends, not where it was cut."""

    def next_frame(self, reader: Device, place: Place) -> JsonObject:
        if place.paging:
            place.positions[Channel.STATION_CAS] = self.changes.head()
        return super().next_frame(reader, place)
