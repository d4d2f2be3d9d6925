"""The scripted Station's parts, put together."""

import math
from collections.abc import Callable, Collection

from stationcheck.arkret import signer_query
from stationcheck.arkret.description import station_description
from stationcheck.arkret.editions import SIGNER_FACTS
from stationcheck.arkret.other_chapters import Route
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import domain_separated, sha256
from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.registry import Channel, Op, Registry
from stationcheck.jsondata import JsonObject, members, present
from stationcheck.suites.client.actors.scripted_station import intents, narration, signer_keys
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call, HangUp, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Cast, now
from stationcheck.suites.client.actors.scripted_station.feed import Feed, Frame, Track
from stationcheck.suites.client.actors.scripted_station.lies import Flaw, Lies, Planted
from stationcheck.suites.client.actors.scripted_station.queue import Queue
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.realm_reads import RealmReads
from stationcheck.suites.client.actors.scripted_station.registers import Registers, telling
from stationcheck.suites.client.actors.scripted_station.server import Act, Cue, Serve, Server

HANDLER_PATH = "/_conformance/v1/handler"
NO_ANSWER = "no_answer"

_PAGES = 3

Fits = Op | Route | Collection[Op] | Callable[[Call], bool]


def refusing(code: str) -> Act:
    async def refuse(_: Call, __: Serve) -> Answer:
        raise HangUp if code == NO_ANSWER else Refusal(code)

    return refuse


def at_handler(step: str, name: str | None = None) -> Callable[[Call], bool]:
    """`before` or `after` its effect, for the job with that id or for any."""
    due = present(step=step, id=name)
    return lambda call: (
        call.url.endswith(HANDLER_PATH) and due.items() <= members(call.body).items()
    )


class ScriptedStation:
    def __init__(self, registry: Registry, cast: Cast | None = None) -> None:
        self.cast = cast = cast or Cast(registry.edition)
        self.feed = feed = Feed(self.finish_baseline)
        self.registers, self.queue = Registers(cast, feed), Queue(cast, feed)
        self.intents, self.reads = intents.Intents(cast, feed), RealmReads()
        self.notifications: dict[str, JsonObject] = {}
        self.lies = Lies()
        self.has_real_groups = False
        """Its Welcomes are then to be opened, and the client is told so as it starts."""
        self.configured: JsonObject = {}
        """What its client is told as it starts, beside the usual or in place of it."""
        self._offered: dict[Route, Serve] = {}
        self.server = Server(registry, self._serve)

    def realm(self, *, joined: bool = True) -> Realm:
        """One that the client is told to follow, so it must be made before the client starts."""
        self.reads.realms.append(realm := Realm(self.cast))
        realm.joined = joined
        return realm

    def announce(self, realm: Realm) -> Frame:
        return self.feed.push({"realms": {realm.id: realm.bucket()}})

    def mention(self, realm: Realm, event: JsonObject) -> JsonObject:
        """The notification, which is not sent yet."""
        source = {
            "realm_id": realm.id,
            "source_event_id": event["event_id"],
            "notification_kind": "mention",
        }
        named = encode(source | {"recipient_account_id": self.cast.phone.account_id})
        hashed = sha256(domain_separated("ak.notification-projection.v1", named))
        item = {"id": content_id("notification_projection", hashed), "action": "upsert"}
        return item | {"data": source | {"priority": "normal", "created_at": now()}}

    def notify(self, item: JsonObject) -> Frame:
        self.notifications[item["id"]] = item
        return self.feed.push({"notifications": {"items": [item]}})

    def finish_baseline(self, track: Track) -> Frame:
        """Short pages, with the truth about each channel that is not complete. Gives the last."""
        due = [channel for channel in Channel if channel not in track.completed]
        by_channel = {True: Channel.STATION_CAS, False: Channel.EVENTS}
        entries = [each for each in self.registers.live if by_channel[each.event is None] in due]
        drafts = self.intents.baseline(_PAGES) if Channel.INTENTS in due else [{}] * _PAGES
        buckets, notified = [*self.reads.first_buckets().items()], [*self.notifications.values()]
        track.deleted, track.removed = self.registers.deleted, self.intents.removed
        for number in range(_PAGES):
            data = telling(*entries[number::_PAGES]) | drafts[number]
            data |= {
                "device_lists": {"changed_ids": [], "left_ids": []},
                "notifications": {"items": notified[number::_PAGES]},
                "realms": dict(buckets[number::_PAGES]),
            }
            data |= {} if number else {"to_device": self.queue.in_baseline()}
            channels = [each for each in due if each != Channel.INTENTS or drafts[number]]
            frame = track.page(data, channels, completes=due if number == _PAGES - 1 else ())
        return frame

    def plant(self, flaw: Flaw, *parts: object, lead: object = None) -> None:
        """For the report: these objects, which are about to be sent, have that flaw."""
        planted = self.lies.newest
        if not planted or planted.flaw != flaw:
            steps, spelt = filter(None, flaw.at.split("/")), self.cast.edition.name
            path = tuple(int(step) if step.isdigit() else spelt(step) for step in steps)
            calls = self.server.calls  # the flaw may be for one that is being answered
            since = next((at for at, call in enumerate(calls) if not call.seconds), len(calls))
            self.lies.newest = planted = Planted(flaw, path, since)
            narration.tell(f"plants {flaw.what}")
        planted.parts += parts
        planted.leads += [lead] if lead else []

    def planting(
        self, flaw: Flaw, forge: Callable[[JsonObject], JsonObject]
    ) -> Callable[[JsonObject], JsonObject]:
        """For what is forged only once the client asks for it."""

        def forge_and_plant(honest: JsonObject) -> JsonObject:
            self.plant(flaw, forged := forge(honest))
            return forged

        return forge_and_plant

    def offer(self, route: Route, serve: Serve) -> None:
        """Another chapter's operation, which is served in this case only."""
        self._offered[route] = serve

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
            Op.DESCRIBE: lambda _: station_description(
                self.cast.edition, self.cast.notary.log.resolution, self.server.url
            ),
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
        if call.path == signer_query.PATH and self.cast.edition in SIGNER_FACTS:
            return signer_keys.query(self.cast, call.body)
        for route, serve in self._offered.items():
            if call.id_in(route) is not None:
                return serve(call)
        if call.op is None and (row := self.reads.dependency(call)):
            return row
        if call.op not in operations:
            raise Refusal("not_implemented" if call.op else "unrecognized_endpoint")
        return operations[call.op](call)


def _test(fits: Fits) -> Callable[[Call], bool]:
    if callable(fits):
        return fits
    if isinstance(fits, Route):
        return lambda call: call.id_in(fits) is not None
    ops = [fits] if isinstance(fits, Op) else fits
    return lambda call: call.op in ops
