"""The part of an audit that reads Realms."""

from collections.abc import Coroutine, Iterator
from dataclasses import replace
from math import ceil
from typing import Any

from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.realms.reads import BACKWARD, discover, scan, snapshot, walk
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.model.replies import Reply

Work = Iterator[Coroutine[Any, Any, object]]

_MOST_STREAMS = 6
_MOST_BASES = 4


def ensure_answered(reply: Reply) -> None:
    if not reply.ok and not reply.is_refusal:
        raise Inconclusive(f"the audit got {reply.summary}", reply.exchange)


class RealmAudit:
    def __init__(self, case: StationCase) -> None:
        self._case, self._world = case, case.wire.world
        self._walked: set[str] = set()

    def as_member(self, device: Device) -> Work:
        joined = (realm for realm in self._case.realms if self._case.is_in(device, realm))
        return (self._read_whole(device, realm) for realm in joined)

    def as_outsider(self, device: Device) -> Work:
        """It also fetches the bases that its windows have named, as only a member can."""
        is_active = bool(device.id) and not device.caller.is_revoked(device.wire.now())
        for realm in self._case.realms if is_active else self._case.realms[:1]:
            hidden = [
                each for each in self._streams_of(realm) if not self._case.is_in(device, each)
            ]
            is_member = self._case.is_in(device, realm)
            yield from (
                scan(device, each, limit=2) for each in hidden[: _MOST_STREAMS if is_member else 2]
            )
            if not is_member:
                yield discover(device, realm, limit=1)
                yield snapshot(device, realm)
        realms = {realm.id: realm for realm in self._case.realms}
        cited = list(self._world.snapshots.cited_to(device.caller))
        for snapshot_id, realm_id in cited[-_MOST_BASES if is_active else -1 :]:
            if realm_id in realms:
                yield snapshot(device, realms[realm_id], snapshot_id)

    async def _read_whole(self, device: Device, realm: Realm) -> None:
        own = [each for each in self._streams_of(realm) if self._case.is_in(device, each)]
        for stream in own[:_MOST_STREAMS]:
            known = self._world.society.streams[stream.key]
            # One member reads what nobody has read. The others try its floor, and the Realm's head.
            if len(known.rows) < known.length.value and stream.key not in self._walked:
                self._walked.add(stream.key)
                pages = await walk(device, stream, limit=known.length.value // 2 + 1, trusting=True)
            else:
                pages = [await scan(device, stream, limit=2)]
            ensure_answered(pages[-1])
        ensure_answered(await scan(device, realm, BACKWARD, limit=2))
        ensure_answered((await discover(device, realm, limit=ceil(len(own) / 2))).pages[-1])
        ensure_answered(await snapshot(device, realm))

    def _streams_of(self, realm: Realm) -> list[Stream]:
        known = self._world.society.realms[realm.id].family
        return [replace(realm, name="a stream", ref=each.ref) for each in known]
