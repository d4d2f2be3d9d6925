"""What is left half done, or rests on state, when an upheaval comes. Each is taken up after it."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace

from stationcheck.arkret.registry import Channel, Verb
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import TWO_PAGES
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.drafts import given_consumed, given_proposed
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import batch, letter
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.queue_checks import filled, free_one_place
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.reads import given_snapshot
from stationcheck.suites.station.model.values import State

TakeUp = Callable[[], Coroutine[None, None, None]]

_QUICKLY_FILLED = 100


async def full_queue(case: StationCase, sender: Device) -> list[TakeUp]:
    if not 0 < case.connection.limits.get("queue_capacity", 0) <= _QUICKLY_FILLED:
        return []
    (device,) = await case.extras(1, "a device with a full queue")
    letters = await filled(case, sender, device)

    async def send() -> None:
        request = batch(letter(device))
        await sender.send(replace(request, expected_refusal="quota_exceeded", flawless=True))

    async def send_before_and_after_an_ack() -> None:
        await send()
        await free_one_place(device, letters)
        await send()

    return [send_before_and_after_an_ack]


async def half_a_baseline(case: StationCase, channel: Channel) -> list[TakeUp]:
    """Rows on either side of the page's end change meanwhile."""
    (device,) = await case.extras(1, "a device amid its baseline")
    feed, pages = Feed(device), range(TWO_PAGES)
    if channel is Channel.INTENTS:
        agent = await case.agent(device.account)
        proposals = await in_turns(given_proposed(agent, [device]) for _ in pages)
        await feed.first_page(channel)
        await in_turns(given_consumed(device, each) for each in (proposals[0], proposals[-1]))
    else:
        states = await in_turns(
            device.given_accepted(Verb.PUT, State(case.ordinary_key())) for _ in pages
        )
        await feed.first_page(channel)
        await device.given_accepted(Verb.DELETE, states[0])
        await device.given_accepted(Verb.PUT, states[-1])

    async def finish() -> None:
        with suppress(Refused):  # a Station may ask it to start over
            await (await feed.baseline()).catches_up()

    return [finish]


async def mls_scope(
    case: StationCase, founder: Device, member: Device, newcomer: Device
) -> list[TakeUp]:
    """An active Realm in its second epoch, with a join that no Commit covers yet."""
    if not {"mls", "realms"} <= case.connection.hooks:
        return []
    realm = await case.realm(founder, member)
    await mls.given_active(realm)
    old = await mls.message(realm, encrypted=True)
    await mls.given_commit(realm, member)
    await realm.join(newcomer)
    await given_snapshot(founder, realm)

    async def submit() -> None:
        watch = case.recorder.watch
        plain, uncovered = [await mls.message(realm, encrypted=each) for each in (False, True)]
        watch("CS-14-3", await plain.is_turned_down("plaintext after Genesis"))
        watch("CS-15-9", await uncovered.is_turned_down("a message while a Commit is due"))
        await mls.given_commit(realm, newcomer)
        watch("CS-15-9", await old.is_turned_down("a message of an earlier epoch"))
        watch("CS-15-9", (await (await mls.message(realm, encrypted=True)).send()).committed())

    return [submit]
