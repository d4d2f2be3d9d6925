"""Realms, Circles and Sidecars, as the adapter makes and fills them."""

import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.engine.adapters.calls import Method
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.model.realms.rows import Row, gaps, noted
from stationcheck.suites.station.model.replies import Reply

MARK_BYTES = 24


@dataclass(frozen=True)
class Message:
    stream: "Stream"
    event_id: str
    text: str
    """How it begins, which is unique."""

    @property
    def missed(self) -> Observation:
        told = {"event_id": self.event_id, "stream_ref": self.stream.ref}
        return noted(f"the Event of {self.stream.name} that never came", told)


@dataclass(frozen=True)
class Stream:
    name: str
    ref: JsonObject
    host: Device
    """Its first member, who writes unless another is named."""

    @cached_property
    def key(self) -> str:
        return show_json(self.ref)

    @property
    def realm_id(self) -> str:
        return str(self.ref["realm_id"])

    @property
    def id(self) -> str:
        return str(self.ref[f"{self.ref['kind']}_id"])

    async def join(self, device: Device) -> str:
        """Returns the id of the Event."""
        return await self._act(adapter.Realms.join_stream, device)

    async def leave(self, device: Device) -> str:
        return await self._act(adapter.Realms.leave_stream, device)

    async def mention(self, device: Device) -> str:
        return await self._act(
            adapter.Mentions.mention, self.host, mentioned_account_id=device.account.id
        )

    async def _act(self, method: Method, device: Device, **more: object) -> str:
        done = await self.host.wire.hook(
            method, stream_ref=self.ref, account_id=device.account.id, **more
        )
        return str(done["event_id"])

    async def post(self, count: int = 1, by: Device | None = None, tail: str = "") -> list[Message]:
        marks = [secrets.token_hex(MARK_BYTES // 2) for _ in range(count)]
        posted = await self.host.wire.hook(
            adapter.Realms.post_messages,
            stream_ref=self.ref,
            account_id=(by or self.host).account.id,
            texts=[f"{mark} {tail}".strip() for mark in marks],
        )
        if len(posted["event_ids"]) != count:
            raise Inconclusive("adapter call post_messages did not give one Event id for each text")
        return [Message(self, *pair) for pair in zip(posted["event_ids"], marks, strict=True)]

    def made_up_sibling(self) -> "Stream":
        """Of the same kind, in the same Realm, and never created."""
        made_up = f"ak:{self.ref['kind']}:AQ{secrets.token_urlsafe(32)[:42]}"
        ref = stream_ref(self.realm_id, made_up)
        return Stream("a made-up stream", ref, self.host)


class Realm(Stream):
    async def circle(self, name: str, *members: Device) -> Stream:
        """Its first member creates it. With none, the founder does, and nobody joins."""
        creator = members[0] if members else self.host
        made = await self.host.wire.hook(
            adapter.Circles.create_circle,
            realm_id=self.id,
            account_id=creator.account.id,
            member_account_ids=[member.account.id for member in members],
        )
        return Stream(name, stream_ref(self.id, made["circle_id"]), creator)

    async def sidecar(self, name: str, owner: Device) -> Stream:
        made = await self.host.wire.hook(
            adapter.Sidecars.create_sidecar, realm_id=self.id, account_id=owner.account.id
        )
        return Stream(name, stream_ref(self.id, made["sidecar_id"]), owner)

    async def private(self, hook: str, owner: Device) -> Stream:
        """A stream that only `owner` sees, made by the `circles` or the `sidecars` hook."""
        if hook == "sidecars":
            return await self.sidecar("the Sidecar", owner)
        return await self.circle("the private Circle", owner)


def absent_from(rows: Iterable[Row], messages: Iterable[Message]) -> list[Message]:
    """Those that no row shows whole, in their own stream."""
    shown = {(row.stream, row.event_id) for row in rows if row.event}
    return [each for each in messages if (each.stream.key, each.event_id) not in shown]


def counted(missing: Sequence[Message]) -> str:
    where = ", ".join(dict.fromkeys(each.stream.name for each in missing))
    return f"{len(missing)} missing in {where}"


def is_not_withheld(rows: Iterable[Row], message: Message) -> Expectation:
    return first_broken(
        row.expect(False, "each message with its Event", "a row that withholds the Event", "event")
        for row in rows
        if (row.stream, row.event_id) == (message.stream.key, message.event_id) and not row.event
    )


def shows(rows: Sequence[Row], messages: Sequence[Message], last: Reply) -> Expectation:
    """For the rows of a scan. A failure cites the page beyond a gap, or else the last."""
    if not (missing := absent_from(rows, messages)):
        return Expectation(True, "", "")
    page = next((above.reply for _, above in gaps(rows)), last)
    at = (page.body, ("committed_events", "-"))
    short = page.expect(False, "a row for each message", counted(missing), at)
    return is_not_withheld(rows, missing[0]) and short.after(missing[0].missed)
