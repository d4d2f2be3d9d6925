"""The scripted Station's parts, put together."""

import math
from collections.abc import Callable, Collection

from stationcheck.arkret.description import station_description
from stationcheck.arkret.registry import Channel, Op, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.scripted_station import intents
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call, HangUp, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Cast
from stationcheck.suites.client.actors.scripted_station.feed import Feed, Frame, Track
from stationcheck.suites.client.actors.scripted_station.queue import Queue
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.realm_reads import RealmReads
from stationcheck.suites.client.actors.scripted_station.registers import Registers, telling
from stationcheck.suites.client.actors.scripted_station.server import Act, Cue, Serve, Server

HANDLER_PATH = "/_conformance/v1/handler"
NO_ANSWER = "no_answer"

Fits = Op | Collection[Op] | Callable[[Call], bool]


def refusing(code: str) -> Act:
    async def refuse(_: Call, __: Serve) -> Answer:
        raise HangUp if code == NO_ANSWER else Refusal(code)

    return refuse


class ScriptedStation:
    def __init__(self, registry: Registry) -> None:
        self.cast = cast = Cast()
        self.feed = feed = Feed(self.finish_baseline)
        self.registers, self.queue = Registers(cast, feed), Queue(cast, feed)
        self.intents, self.reads = intents.Intents(cast, feed), RealmReads()
        self.notifications: dict[str, JsonObject] = {}
        self.server = Server(registry, self._serve)

    def realm(self, *, joined: bool = True) -> Realm:
        """One that the client is told to follow, so it must be made before the client starts."""
        self.reads.realms.append(realm := Realm(self.cast))
        realm.joined = joined
        return realm

    def announce(self, realm: Realm) -> Frame:
        return self.feed.push({"realms": {realm.id: realm.bucket()}})

    def notify(self, item: JsonObject) -> Frame:
        self.notifications[item["id"]] = item
        return self.feed.push({"notifications": {"items": [item]}})

    def finish_baseline(self, track: Track) -> Frame:
        """A last page, with the truth about each channel that is not complete yet."""
        due = [channel for channel in Channel if channel not in track.completed]
        by_channel = {True: Channel.STATION_CAS, False: Channel.EVENTS}
        data = telling(*(e for e in self.registers.live if by_channel[e.event is None] in due))
        if Channel.INTENTS in due:
            data |= self.intents.whole_baseline()
        data |= {
            "device_lists": {"changed_ids": [], "left_ids": []},
            "notifications": {"items": list(self.notifications.values())},
            "to_device": self.queue.page(),
            "realms": self.reads.first_buckets(),
        }
        return track.page(data, due, completes=due)

    def on(self, fits: Fits, act: Act, times: float = 1) -> Cue:
        self.server.cues.append(cue := Cue(_test(fits), act, times))
        return cue

    def refuse(self, fits: Fits, code: str = "temporarily_unavailable") -> Cue:
        """Until the cue's `times` is set to 0."""
        return self.on(fits, refusing(code), math.inf)

    def calls(self, fits: Fits, since: Call | None = None) -> list[Call]:
        every = self.server.calls
        return list(filter(_test(fits), every[every.index(since) + 1 :] if since else every))

    def _serve(self, call: Call) -> Answer:
        operations: dict[Op | None, Serve] = {
            Op.DESCRIBE: lambda _: station_description(self.cast.notary.did, self.server.url),
            Op.LIST: self.registers.list_entries,
            Op.GET: self.registers.get,
            Op.REPLACE: self.registers.write,
            Op.DELETE: self.registers.write,
            Op.SUBSCRIBE: self.feed.round,
            Op.LIST_DELIVERIES: self.queue.list_deliveries,
            Op.ACK: self.queue.acknowledge,
            Op.LIST_STREAMS: self.reads.list_streams,
            Op.SCAN: self.reads.scan,
            Op.FOLLOW_COMMITS: self.reads.follow,
            Op.SNAPSHOT_HEAD: self.reads.snapshot_head,
            Op.SNAPSHOT_BY_REF: self.reads.snapshot_by_ref,
            Op.AUTHORITY_BUNDLE: self.reads.bundle,
            Op.SUBMIT_EVENT: self.reads.submit,
        }
        if call.url.endswith(HANDLER_PATH):
            return {}
        if call.op not in operations:
            raise Refusal("not_implemented" if call.op else "unrecognized_endpoint")
        return operations[call.op](call)


def _test(fits: Fits) -> Callable[[Call], bool]:
    if callable(fits):
        return fits
    ops = [fits] if isinstance(fits, Op) else fits
    return lambda call: call.op in ops
