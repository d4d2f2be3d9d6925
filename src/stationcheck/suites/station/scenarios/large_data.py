"""A Station sets its own limits on size. What it accepts, it must serve, within the text's."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from math import ceil

from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.protocol.ids import uuid7_id
from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.endings import Unanswered, Unjudged
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import batch, letter, mailbox
from stationcheck.suites.station.actors.needs import BOTH, MLS
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.reads import walk
from stationcheck.suites.station.actors.realms.streams import Realm
from stationcheck.suites.station.actors.stream_monitors import MIB

# Just within a frame, and just within the limits of 1 MiB and 64 KiB that are usual.
_SIZES = (7_800_000, 700_000, 60_000)
_VALUE_BYTES, _MAIL_BYTES = 6 * MIB, 3 * MIB  # each fits into a frame, but both do not

Offer = Callable[[int], Awaitable[bool]]


async def _is_taken(offer: Offer, size: int) -> bool:
    """A gateway may hang up on a large body, and the run's own schemas may forbid it."""
    try:
        return await offer(size)
    except Unanswered:
        raise
    except Unjudged:
        return False


async def _fill(offer: Offer, total: int = 1) -> None:
    """With pieces of the largest size that is taken."""
    for size in _SIZES:
        if await _is_taken(offer, size):
            await in_turns(_is_taken(offer, size) for _ in range(ceil(total / size) - 1))
            return


def _padding(size: int) -> dict[str, str]:
    return {"note": "x" * size}


async def _value(case: StationCase, phone: Device, size: int) -> bool:
    key = case.ordinary_key()
    content = phone.seal(key, _padding(size * 3 // 4))
    return (await phone.send(phone.prepare(Verb.PUT, key, 0, content))).ok


async def _event_around_value(case: StationCase, phone: Device, size: int) -> bool:
    write = phone.prepare(Verb.PUT, case.ordinary_key(), 0)
    applet = {  # which an external_ref takes
        "applet_id": uuid7_id("applet", case.wire.link.now_ms(), case.random.randbytes(10)),
        "authorization_ref": phone.verification_method,
    }
    event = phone.sign(write.event["payload"], external_ref=_padding(size), **applet)
    return (await phone.send(replace(write, event=event))).ok


async def _message(sender: Device, phone: Device, size: int) -> bool:
    request = batch(letter(phone, content=_padding(size)))
    return (await sender.send(replace(request, expected_refusal="quota_exceeded"))).ok


async def _post(realm: Realm, size: int) -> bool:
    plain = await mls.message(realm, encrypted=False)
    return (await plain.with_members(external_ref=_padding(size)).send()).is_committed


async def _welcome(realm: Realm, newcomer: Device, size: int) -> bool:
    commit = await mls.commit(realm, newcomer)
    large = commit.with_welcome(newcomer, ciphertext_b64=b64u(bytes(size * 3 // 4)))
    return (await large.send()).is_committed


@scenario(vector="whole_world", judges=["CS-7-1"], may_fail=["CS-2.3-6"], needs=BOTH)
async def large_account(case: StationCase) -> None:
    """The largest values and messages that are accepted all come, in frames within the limit."""
    phone, sender = await case.people("phone", "a sender")
    following = await Feed(phone, budget=48 * MIB).baseline()
    await _fill(partial(_value, case, phone), _VALUE_BYTES)
    await _fill(partial(_event_around_value, case, phone))
    await _fill(partial(_message, sender, phone), _MAIL_BYTES)
    for feed in (following, Feed(phone, budget=48 * MIB)):
        await feed.catches_up()


@scenario(
    vector="whole_world", judges=["CS-7-2"], may_fail=["CS-15-1", "CS-2.3-6"], needs=[*MLS, "queue"]
)
async def large_submissions(case: StationCase) -> None:
    """The largest Event and Welcome that are accepted can be read, and so can what follows."""
    founder, newcomer = await case.people("the founder", "a newcomer")
    realm = await case.realm(founder)
    await _fill(partial(_post, realm))
    await mls.given_active(realm)
    await realm.join(newcomer)
    await _fill(partial(_welcome, realm, newcomer))
    if await case.readable("stream"):  # the Welcome must leave room for what else a frame brings
        await _fill(partial(_value, case, newcomer), MIB)
        await Feed(newcomer, budget=48 * MIB).catches_up()
    last = (await walk(founder, realm, trusting=True))[-1]
    expected = "a way to the head, past the largest Event that was accepted"
    actual = "a page that is truncated, and has no further row to go on from"
    onward = last.expect(not last.truncated, expected, actual, (last.body, ("committed_events",)))
    case.check("CS-7-2", last.accepted() and onward)
    await mailbox(newcomer)
