"""Turns of the story that scenarios about the delivery queue share."""

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.contrast import ABSENT, contrasting
from stationcheck.arkret.actors.devices import Device
from stationcheck.arkret.actors.feed import Feed
from stationcheck.arkret.actors.mail import (
    Letter,
    Mailbox,
    acknowledge,
    batch,
    given_sent,
    letter,
    mailbox,
)
from stationcheck.arkret.scenarios.common import short_lived, until_past
from stationcheck.engine.recorder import Expectation, given
from stationcheck.jsondata import members, same_json


async def streamed(feed: Feed, letters: list[Letter]) -> Mailbox:
    wanted = {each.id for each in letters}
    await feed.arrives("the deliveries", lambda: wanted <= set(feed.mailbox.ids))
    return feed.mailbox


def unaltered(shown: Mailbox, letters: list[Letter], sender: Device) -> Expectation:
    for delivery, each in zip(shown.ours, letters, strict=True):
        value, wanted = members(delivery.get(each.kind)), each.value
        if each.kind == "device_message":
            wanted = wanted | {
                "sender_account_id": sender.account.id,
                "sender_device_id": sender.id,
                "recipient_account_id": each.recipient.account.id,
                "recipient_device_id": each.recipient.id,
            }
        names = wanted.keys() | (value.keys() if each.kind == "mls_welcome" else ())
        if changed := sorted(n for n in names if not same_json(value.get(n), wanted.get(n))):
            actual = f"one that differs in {', '.join(changed)}"
            broken = Expectation(False, f"the {each.kind} as it was sent", actual, shown.evidence)
            name = changed[0]
            return contrasting(broken, wanted.get(name, ABSENT), value.get(name, ABSENT), (name,))
    return Expectation(True, "", "")


async def emptied_by(device: Device, token: str, *, leaving: list[Letter]) -> Expectation:
    reply = await acknowledge(device, token)
    return reply.accepted() and (await mailbox(device)).holds(leaving).after(reply.exchange)


async def given_stream_tokens_work(sender: Device, recipient: Device) -> None:
    shown = await streamed(await Feed(recipient).baseline(), await given_sent(sender, recipient))
    given(await emptied_by(recipient, shown.token, leaving=[]))


async def given_expired(case: StationCase, sender: Device, recipient: Device) -> Letter:
    async def send(lifetime_ms: int) -> Letter | None:
        brief = letter(recipient, lifetime_ms)
        return brief if (await sender.send(batch(brief))).ok else None

    brief = await short_lived(send)
    await until_past(case, brief.value["expires_at"])
    return brief
