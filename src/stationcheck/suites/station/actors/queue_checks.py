"""Turns of the story that scenarios about the delivery queue share."""

from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import short_lived, until_past
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import (
    Letter,
    Mailbox,
    acknowledge,
    batch,
    given_sent,
    letter,
    list_page,
    mailbox,
)

_LARGEST_CAPACITY = 2000


async def filled(
    case: StationCase, sender: Device, device: Device, *, room: int = 0
) -> list[Letter]:
    capacity = case.connection.limit("queue_capacity")
    if capacity > _LARGEST_CAPACITY:
        raise Blocked(
            f"set the Station's queue capacity to {_LARGEST_CAPACITY} or less for the test"
        )
    # Update hints share the queue, and would spoil the count.
    if (leftovers := await mailbox(device)).deliveries:
        given((await acknowledge(device, leftovers.token)).accepted())
    places = range(capacity - room)
    if device.id is None:  # an Agent's queue takes only Welcomes
        letters = await in_turns(case.given_welcome(device) for _ in places)
    else:
        letters = [each for (each,) in await in_turns(given_sent(sender, device) for _ in places)]
    given((await mailbox(device)).holds(letters, in_order=False))
    return letters


async def free_one_place(device: Device, letters: list[Letter]) -> None:
    _, page = await list_page(device, limit=1)
    while not page.deliveries:
        _, page = await list_page(device, limit=1, after=page.cursor)
    given((await acknowledge(device, page.token)).accepted())
    letters[:] = [each for each in letters if each.id not in page.ids]
    given((await mailbox(device)).holds(letters, in_order=False))


async def streamed(feed: Feed, letters: list[Letter]) -> Mailbox:
    wanted = {each.id for each in letters}
    await feed.arrives("the deliveries", lambda: wanted <= set(feed.mailbox.ids))
    return feed.mailbox


async def emptied_by(device: Device, token: str, *, leaving: list[Letter]) -> Expectation:
    reply = await acknowledge(device, token)
    accepted = reply.accepted("an ACK with a token that was issued to its sender")
    return accepted and (await mailbox(device)).holds(leaving).after(reply.exchange)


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
