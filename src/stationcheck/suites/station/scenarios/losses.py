"""Nothing is lost while many write and somebody reads.

The classic fault draws positions from a sequence and commits out of order, so that a cursor or a
cumulative ACK passes a row that was not yet visible. Each race is long enough to meet a fault that
loses one row in fifty.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import replace
from itertools import islice, takewhile

from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.tasks.waiting import in_turns, meanwhile, seconds_left, together
from stationcheck.engine.verdicts.recorder import first_broken, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.followers import Subscriber, keep_listing
from stationcheck.suites.station.actors.mail import acknowledge, batch, letter, mailbox
from stationcheck.suites.station.actors.needs import BOTH, MLS, WITH_CIRCLES
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import history
from stationcheck.suites.station.model.values import State

_WRITERS = 8
_FULL_QUEUE_PAUSE_SECONDS = 0.02


async def _race(
    rounds: int, subscriber: Subscriber, write: Callable[[], Coroutine[None, None, object]]
) -> None:
    """Half the writes come in bursts on a waiting poll, and half keep polls ever busy.

    A slow Station gets fewer, and leaves the case time for its verdicts.
    """
    stop_at = time.monotonic() + seconds_left() / 3
    in_time = takewhile(lambda _: time.monotonic() < stop_at, range(rounds))
    for _ in range(rounds // 2 // _WRITERS):
        await subscriber.is_waiting()
        await together(write() for _ in islice(in_time, _WRITERS))
    await in_turns((write() for _ in in_time), _WRITERS)


@scenario(judges=["CS-7-1"], needs=["stream"], parameters="rounds", alone=True)
async def keys_race_subscriber(case: StationCase, rounds: int) -> None:
    """Keys that are each written once, many at a time, all reach a device that keeps polling."""
    phone = await case.device()
    subscriber = Subscriber(phone)
    await subscriber.feed.baseline()
    async with meanwhile(subscriber.follow()):
        await _race(
            rounds, subscriber, lambda: phone.given_accepted(Verb.PUT, State(case.ordinary_key()))
        )
    await subscriber.catches_up()


@scenario(
    judges=["CS-10-5", "CS-10.0-1", "CS-10.0-2", "CS-10.1-3"],
    needs=BOTH,
    parameters="rounds",
    alone=True,
)
async def senders_race_recipients(case: StationCase, rounds: int) -> None:
    """Many senders' messages all reach two devices that keep acknowledging, by list and stream."""
    phone, laptop = await case.devices("phone", "laptop")
    senders = await case.people(*(f"sender {number + 1}" for number in range(4)))
    subscriber = Subscriber(laptop)
    await subscriber.feed.baseline()

    async def send(sender: Device) -> None:
        request = replace(batch(letter(phone), letter(laptop)), expected_refusal="quota_exceeded")
        reply = await sender.send(request)
        if reply.code == "quota_exceeded":
            await asyncio.sleep(_FULL_QUEUE_PAUSE_SECONDS)
        else:
            given(reply.accepted())

    async with meanwhile(keep_listing(phone)), meanwhile(subscriber.follow(acknowledging=True)):
        await _race(rounds, subscriber, lambda: send(case.random.choice(senders)))
    await send(senders[0])
    for device in (phone, laptop):
        # That send may have met a full queue, which an ACK still on its way has emptied since.
        if (left := await mailbox(device)).deliveries:
            await acknowledge(device, left.token)
    await subscriber.catches_up()


@scenario(judges=["CS-2-1", "CS-4.1-11"], needs=WITH_CIRCLES, parameters="rounds", alone=True)
async def posts_race_followers(case: StationCase, rounds: int) -> None:
    """Posts to two Realms and a Circle at once all reach both kinds of subscription."""
    ann, bob = await case.people("Ann", "Bob")
    realms = [await case.realm(ann, bob) for _ in range(2)]
    streams = [*realms, await realms[0].circle("the Circle", ann, bob)]
    for stream in streams:
        await stream.post()
    subscriber = Subscriber(bob, {"realm_ids": [realm.id for realm in realms]})
    await subscriber.catches_up()
    following = await CommitFeed(bob, *realms).start()
    async with meanwhile(subscriber.follow()), meanwhile(following.follow()):
        await _race(rounds, subscriber, lambda: case.random.choice(streams).post())
    await subscriber.catches_up()
    await following.catches_up()


@scenario(vector="whole_world", judges=["CS-15-10"], needs=[*MLS, "revocation"])
async def revocation_races_sends(case: StationCase) -> None:
    """Once a device has been revoked, nothing more of it is committed, though under way."""
    phone, stolen = await case.devices("phone", "a stolen laptop")
    realm = await case.realm(phone)
    await mls.given_active(realm)
    await mls.given_commit(realm, stolen)
    control, held, *racing = [await mls.message(realm, stolen, encrypted=True) for _ in range(8)]
    await control.given_committed()
    gate = StartingGate(racers=2)

    heads: list[int] = []

    async def revoke() -> None:
        await gate.arrival()
        await phone.list_keys()  # a round trip, so that the held request's headers get there first
        await case.revoke(stolen)
        heads.append((await history(phone, realm))[-1].position)
        gate.open()

    await together([revoke(), held.send(gate=gate), in_turns((each.send() for each in racing), 2)])
    sent = {each.event_id for each in (held, *racing)}
    expected = "no Commit of a revoked device's after its revocation"
    actual = "a Commit for a message that was under way when the device was revoked"
    case.check(
        "CS-15-10",
        first_broken(
            row.expect(row.event_id not in sent, expected, actual, "commit", "event_ref")
            for row in await history(phone, realm)
            if row.position > heads[0]
        ),
    )
