"""The client as a member of groups: how it gets in, and what it shows of them."""

from dataclasses import dataclass
from typing import Self

from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import END, Cited, Shown
from stationcheck.suites.client.actors.mls.claims import Claim, Ledger
from stationcheck.suites.client.actors.mls.room import Room, Said
from stationcheck.suites.client.actors.scripted_station.queue import Delivery
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.view import View


@dataclass(frozen=True)
class Standing:
    """What the client shows of one room."""

    view: View
    room: Room

    @property
    def _at(self) -> int | None:
        groups = enumerate(self.view.state.get("groups", []))
        return next((at for at, each in groups if each["stream_ref"] == self.room.scope), None)

    @property
    def epoch(self) -> int | None:
        return None if self._at is None else int(self.view.state["groups"][self._at]["epoch"])

    def _of_epoch(self, held: bool, expected: str) -> Expectation:
        actual = "it has no such group" if self.epoch is None else f"it is in epoch {self.epoch}"
        path = (END,) if self._at is None else (self._at, "epoch")
        shown = Shown("the client's groups", self.view.state.get("groups", []), path)
        return self.view.expect(held, expected, actual, shown)

    def is_in(self, epoch: int, when: str) -> Expectation:
        return self._of_epoch(self.epoch == epoch, f"the client in epoch {epoch} {when}")

    def is_short_of(self, epoch: int, what: str) -> Expectation:
        held = self.epoch is None or self.epoch < epoch
        return self._of_epoch(held, f"no epoch state from {what}")

    def reads(self, said: Said, what: str) -> Expectation:
        held = {"event_id": said.event_id, "body": said.text} in self._plaintexts
        shown = Shown(f"the client's plaintexts, without {said.event_id}", self._plaintexts, (END,))
        actual = "the client does not show its text"
        return self.view.expect(held, f"{what} to be decrypted", actual, shown, said.event_id)

    def keeps_out(self, said: Said, what: str) -> Expectation:
        """Of the room's newest epoch, in which that was said."""
        found = [at for at, each in enumerate(self._plaintexts) if each["body"] == said.text]
        shown = Shown("the client's plaintexts", self._plaintexts, (*found[:1], "body"))
        expected, actual = f"no use of {what}", "the client has decrypted a message under it"
        unread = self.view.expect(not found, expected, actual, shown)
        return self.is_short_of(self.room.group.epoch, what) and unread

    @property
    def _plaintexts(self) -> list[dict[str, str]]:
        return list(self.view.state.get("plaintexts", []))


@dataclass(frozen=True)
class Member:
    station: ScriptedStation
    client: Client
    ledger: Ledger

    @classmethod
    async def of(cls, case: ClientCase, *, synced: bool = True) -> Self:
        case.station.has_real_groups = True
        client = await (case.synced() if synced else case.start())
        return cls(case.station, client, Ledger(case.station))

    async def claimed(self, room: Room) -> Claim:
        """A fresh KeyPackage of the client's, which the peer has claimed."""
        made = await self.client.given("key_package")
        claim = room.claim(made["key_package"], self.station.cast.phone)
        self.ledger.outcomes[claim.id] = claim.outcome(self.station.cast)
        return claim

    async def added(self, room: Room) -> Delivery:
        """By an honest Commit. The Welcome is not sent yet."""
        step = await room.prepare(claim := await self.claimed(room))
        room.accept(step)
        return room.welcome(step, claim)

    async def given_joined(self, room: Room) -> Delivery:
        """The control: all that a case then spoils works while it is honest."""
        await room.found()
        welcome, said = await self.added(room), await room.say()
        standing = await self.told(room, welcome)
        given(standing.is_in(room.group.epoch, "after an honest Welcome"))
        given(standing.reads(said, "a message after an honest Welcome"))
        return welcome

    async def told(self, room: Room, *deliveries: Delivery) -> Standing:
        """It syncs twice, for a client that puts work off until the next round."""
        frames = [self.station.announce(room.realm)]
        frames += [self.station.queue.deliver(*deliveries)] if deliveries else []
        await self.client.receive(frames[0])
        await self.client.receive(frames[-1])
        return await self.standing(room, *frames)

    async def standing(self, room: Room, *cited: Cited) -> Standing:
        return Standing(await self.client.state(*cited), room)
