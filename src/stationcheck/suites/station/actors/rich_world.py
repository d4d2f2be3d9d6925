"""A world with two of everything, as far as the adapter's hooks go.

Wherever callers choose an id, two of them choose the same.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.arkret.registry import History, Verb
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors import awkward
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device, Write
from stationcheck.suites.station.actors.drafts import (
    Proposal,
    consuming,
    given_consumed,
    given_proposed,
    propose,
)
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.keys import creatable_rows
from stationcheck.suites.station.actors.mail import Postbag, acknowledge, list_page, mailbox
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import discover, given_snapshot
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.realms.subscribing import realm_feed, selection
from stationcheck.suites.station.actors.station_values import (
    QUARANTINE,
    given_quarantined,
    plain_value,
)
from stationcheck.suites.station.model.values import State

_CONTENTS = list(awkward.CONTENTS.values())


@dataclass
class RichWorld:
    case: StationCase
    features: Collection[str]
    ann: Device
    laptop: Device
    """Ann's other device."""
    bob: Device
    cy: Device
    agents: list[Device] = field(default_factory=list)
    former_agents: list[Device] = field(default_factory=list)
    """Under keys that have been replaced."""
    realms: list[Realm] = field(default_factory=list)
    """Ann and Bob are in both. Cy is in the first, and has left the second."""
    streams: list[Stream] = field(default_factory=list)
    circles: list[Stream] = field(default_factory=list)
    held: list[tuple[Device, Write]] = field(default_factory=list)
    """Signed, and not sent yet, as by a device that is offline."""
    keys: list[str] = field(default_factory=list)
    postbag: Postbag = field(default_factory=Postbag)
    turn: int = 0
    _waiting: dict[int, list[Proposal]] = field(default_factory=dict)

    @property
    def people(self) -> list[Device]:
        now = self.case.wire.now()
        everyone = (self.ann, self.laptop, self.bob, self.cy)
        return [each for each in everyone if not each.caller.is_revoked(now)]

    async def furnish(self) -> None:
        case, features = self.case, self.features
        kept_by_value = [row for row in creatable_rows(case.registry.rows) if row.deleted_by_value]
        self.keys = [
            case.ordinary_key(),
            case.ordinary_key(),
            *map(case.fresh_key, kept_by_value[:1]),
        ]
        if "agents" in features:
            owners = (self.ann, self.ann, self.bob)
            self.agents = [
                await case.agent(owner.account, f"an Agent of {owner.name}") for owner in owners
            ]
        if "realms" in features:
            await self._build_realms()
        stolen = (
            await case.another_device(self.ann.account, "a stolen tablet")
            if "revocation" in features
            else None
        )
        await self.bring_news()
        await self.subscribe(*filter(None, [stolen]))
        if stolen:
            await self._use(stolen)
            await case.revoke(stolen)
        if self.realms:
            await self.realms[1].leave(self.cy)
        if self.agents:
            await self.rekey(1)
        await self.subscribe()
        await self.bring_news()

    async def warm_caches(self) -> None:
        """Reads what an upheaval is about to outdate."""
        await together(self._read_as_member(each) for each in (self.ann, self.bob, self.cy))

    async def _read_as_member(self, device: Device) -> None:
        joined = [realm for realm in self.realms if self.case.is_in(device, realm)]
        if joined:
            await realm_feed(device, *joined, window_limit=2).catches_up()
        for realm in joined:
            await given_snapshot(device, realm)
            await discover(device, realm)

    async def rekey(self, number: int) -> None:
        await list_page(self.agents[number])
        self.former_agents.append(self.agents[number])
        self.agents[number] = await self.case.rekeyed(self.agents[number])

    async def send_what_was_held(self) -> None:
        while self.held:
            device, write = self.held.pop()
            await device.send(write)

    async def bring_news(self) -> None:
        """On every surface, for two accounts at once."""
        self.turn += 1
        await together([self._write(self.ann), self._write(self.bob), self._post(), self._send()])
        await together([self._draft(), self._read_mail()])

    async def subscribe(self, *more: Device) -> None:
        """Leaves readers with cursors of every kind, which the model keeps."""
        await together(self._subscribe(device) for device in (*self.people, *more))

    async def _use(self, device: Device) -> None:
        """What a device has done must outlast its revocation."""
        await self.postbag.send(self.bob, device)
        await self.postbag.send(device, self.bob)
        await device.given_accepted(Verb.PUT, State(self.case.ordinary_key()))
        await mailbox(device)

    async def _subscribe(self, device: Device) -> None:
        joined = [realm for realm in self.realms if self.case.is_in(device, realm)]
        chosen = (
            {"realm_ids": [realm.id for realm in joined], "window_limit": 2} if joined else None
        )
        await Feed(device, chosen=chosen).catches_up()
        if joined and device is self.bob:
            await Feed(device).catches_up()
        if joined and device is not self.laptop:
            await CommitFeed(device, *joined).start()
            await discover(device, joined[0], limit=2)
        if device is self.bob and (
            own := [s for s in self.streams[2:] if self.case.is_in(device, s)]
        ):
            await selection(device, *own[:1], *own[1:][-1:]).catches_up()

    async def _build_realms(self) -> None:
        ann, bob, cy = self.ann, self.bob, self.cy
        first = await self.case.realm(ann, bob, cy)
        second = await self.case.realm(bob, history=History.SINCE_JOIN)
        await second.post(2)
        for late in (cy, ann):
            await second.join(late)
        self.realms, self.streams = [first, second], [first, second]
        if "circles" in self.features:
            # By their ids, hidden ones fall on every page of a list.
            for members in ((ann, bob), (ann, bob), (bob, cy)):
                self.circles.append(await first.circle("a Circle", *members))
            self.circles.append(await second.circle("a Circle", bob, cy, ann))
            self.streams += self.circles
        if "sidecars" in self.features:
            self.streams += [await first.sidecar("a Sidecar", owner) for owner in (ann, bob)]

    async def _write(self, device: Device) -> None:
        """Both accounts have the same keys, a step apart."""
        for number, key in enumerate(self.keys):
            register = self.case.wire.world.registers.register(device.caller.account, key)
            state = register.state_at(device.wire.now()) if register else State(key)
            # The first is made anew and deleted at every turn, and the second at every other.
            deletes = number == 1 and state.live and (self.turn + (device is self.bob)) % 2
            state = await device.given_accepted(Verb.DELETE if deletes else Verb.PUT, state)
            if number == 0:
                await device.given_accepted(Verb.DELETE, state)
        if "consent" in self.features:
            other = self.ann if device is self.bob else self.bob
            scope = ("voice_call", "video_call", "presence")[self.turn % 3]
            await given_quarantined(self.cy if self.turn < 4 else other, device, scope)

        if "station_write" in self.features:
            await self._write_as_station(device)

    async def _write_as_station(self, device: Device) -> None:
        rows = (row for row in self.case.registry.rows if row.station_only)
        for key in [r.pattern for r in rows if r.pattern != QUARANTINE and not r.placeholders][:1]:
            before = await device.given_current(key)
            removes = before.live and (self.turn + (device is self.ann)) % 2
            value = plain_value(device, key)
            # A write that changes nothing is a write all the same, if it gains a revision.
            for content in [None] if removes else [value, value]:
                await self.case.hook(
                    adapter.StationWrite.write_station_value,
                    account_id=device.account.id,
                    key=key,
                    expected_server_revision=before.revision,
                    content=content,
                )
                before = await device.given_current(key)

    async def _post(self) -> None:
        for realm in self.realms:  # so that a window has a basis to cite
            for reader in (self.ann, self.bob):
                if self.case.is_in(reader, realm):
                    await given_snapshot(reader, realm)
        await together(s.post(2) for s in self.streams if self.case.is_in(s.host, s))
        if (
            "mentions" in self.features
            and self.realms
            and self.case.is_in(self.bob, self.realms[0])
        ):
            await self.realms[0].mention(self.bob)

    async def _send(self) -> None:
        for sender, recipient in ((self.bob, self.ann), (self.cy, self.ann), (self.ann, self.cy)):
            content = self.case.random.choice(_CONTENTS)
            await self.postbag.send(sender, recipient, content if sender is self.cy else None)
        if self.laptop in self.people:
            await self.postbag.send(self.cy, self.laptop)
            await self.postbag.send_twins(self.bob, self.ann, self.laptop, self.ann)
        if "welcomes" in self.features:
            for recipient in (self.ann, self.bob, *self.agents[:2]):
                await self.case.given_welcome(recipient)

    async def _draft(self) -> None:
        await together(map(self._draft_as, range(len(self.agents))))
        if "approvals" in self.features and self.agents:
            agent = self.agents[self.turn % len(self.agents)]
            await self.case.hook(adapter.Approvals.request_approval, account_id=agent.account.id)

    async def _draft_as(self, number: int) -> None:
        """One is consumed now, one after the next upheaval, and one after the next turn."""
        if self.case.connection.clock_moved_ms and not (await list_page(self.agents[number]))[0].ok:
            await self.rekey(number)  # its session has lapsed, and no hook renews an Agent's
        agent, holder = self.agents[number], self.bob if number == 2 else self.ann
        fate = (number + self.turn) % 3
        lasting = propose(agent, [holder], draft_id=f"draft-{self.turn}", lifetime_ms=20 * DAY_MS)
        if fate == 2 and (await agent.send(lasting.request)).ok:
            self._waiting.setdefault(number, []).append(lasting)
            return
        proposal = await given_proposed(agent, [holder], draft_id=f"note-{self.turn}")
        if fate == 1:
            self.held.append((holder, consuming(holder, proposal)))
        for each in (*self._waiting.pop(number, ()), *([] if fate == 1 else [proposal])):
            await given_consumed(holder, each)

    async def _read_mail(self) -> None:
        """Ann acknowledges some of her mail, and Cy all of it. The laptop only reads."""
        _, page = await list_page(self.ann, limit=4)
        for device, shown in ((self.ann, page), (self.cy, await mailbox(self.cy))):
            if shown.deliveries:
                given((await acknowledge(device, shown.token)).accepted())
        if self.laptop in self.people:
            await mailbox(self.laptop)


async def rich_world(case: StationCase) -> RichWorld:
    ann, laptop = await case.devices("Ann", "Ann's laptop")
    bob, cy = await case.people("Bob", "Cy")
    features = case.connection.hooks - {"agents"} | await case.readable("consent", "agents")
    world = RichWorld(case, features, ann, laptop, bob, cy)
    await world.furnish()
    return world
