"""Client Sync §12.2.1: the duties of a Station that lets cursors be revoked."""

import asyncio
from contextlib import suppress

from stationcheck.arkret.protocol.cursor_form import LONGEST_TTL_MS
from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.registry import Channel, Verb
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.tasks.waiting import meanwhile
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.station.actors import cursor_flaws
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import answers_again
from stationcheck.suites.station.actors.cursors import brings
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.polling import Refused, time_for_long_poll
from stationcheck.suites.station.actors.revoking import given_revoked, offers_revocation, revoke
from stationcheck.suites.station.actors.surfaces import (
    Resumption,
    is_refused_with,
    of_queue,
    of_stream,
    subscription,
)
from stationcheck.suites.station.model.values import State

_SCOPES = ("this_cursor", "same_session", "same_device")
_GROUPS = _SCOPES[1:]
_TO_BE_WAITING_SECONDS = 0.3


async def _two_cursors(case: StationCase, device: Device) -> tuple[Resumption, Resumption]:
    """Under different filters, so that no Station takes them for one."""
    return await of_stream(case, device), await of_stream(case, device, {"window_limit": 1})


async def _is_revoked(resumption: Resumption, what: str) -> Expectation:
    return await resumption.gets("cursor_revoked", what)


async def _new_cursor_is_revoked(case: StationCase, device: Device, when: str) -> Expectation:
    """A Station may also decline to issue one."""
    first = await subscription(device, None).answer()
    first.ensure_served()
    if not first.ok or not isinstance(cursor := first.body.get("cursor"), str):
        return first.accepted_or_refused()
    await device.given_accepted(Verb.PUT, State(case.ordinary_key()))
    return await _is_revoked(subscription(device, cursor), f"a cursor that was issued {when}")


@scenario(
    vector="cursors", judges=["CS-12.2.1-2"], needs=["stream"], variants=for_each("scope", _SCOPES)
)
async def revoking_what_is_not_ones_own(case: StationCase, scope: str) -> None:
    """A flawed or foreign target is refused by its own error, and nothing is revoked."""
    if not offers_revocation(case, "CS-12.2.1-2"):
        return
    phone, laptop = await case.devices("phone", "laptop")
    everyone = (phone, laptop, stranger := await case.device("a stranger"))
    cursors = [await of_stream(case, device) for device in everyone]
    attempts = [(phone, *each) for each in cursor_flaws.by_step(cursors[0].claims)[1:]]
    for what, thief in (
        ("another device's cursor", laptop),
        ("another account's cursor", stranger),
    ):
        attempts.append((thief, what, str(cursors[0].cursor), "cursor_integrity_invalid"))
    for device, what, cursor, code in attempts:
        case.check("CS-12.2.1-2", is_refused_with(await revoke(device, cursor, scope), code, what))
    malformed = cursor_flaws.malformed(cursors[0].claims)["another version"]
    case.check(
        "CS-12.2.1-2",
        (await revoke(phone, malformed, scope)).refused(of="a cursor of another version"),
    )
    for each in cursors:
        case.check("CS-12.2.1-2", await each.works("a cursor that no revocation has reached"))
    case.ends_in_audit = False  # the device is left with no usable cursor
    await given_revoked(phone, cursors[0].cursor, scope)


@scenario(
    vector="cursors", judges=["CS-12.2.1-3"], needs=["stream"], variants=for_each("scope", _SCOPES)
)
async def repeated_revocation(case: StationCase, scope: str) -> None:
    """The same revocation, a second later, gets the first answer again."""
    if not offers_revocation(case, "CS-12.2.1-3"):
        return
    phone, case.ends_in_audit = await case.device(), False
    target = await of_stream(case, phone)
    first = await given_revoked(phone, target.cursor, scope)
    await asyncio.sleep(1.05)  # a Station may count in whole seconds
    again = await revoke(phone, target.cursor, scope)
    case.require("CS-12.2.1-3", again.accepted("a repeated revocation").after(first.exchange))
    case.check("CS-12.2.1-3", answers_again(again, first, "the first answer again"))
    case.check("CS-12.2.1-3", await _is_revoked(target, "a cursor that was revoked twice"))


@scenario(
    vector="cursors", judges=["CS-12.2.1-4"], needs=["stream"], variants=for_each("scope", _SCOPES)
)
async def reach_of_a_revocation(case: StationCase, scope: str) -> None:
    """It covers one cursor, or all of the session or the device, and never a sibling's."""
    if not offers_revocation(case, "CS-12.2.1-4"):
        return
    (phone, laptop), case.ends_in_audit = await case.devices("phone", "laptop"), False
    target, *others = await _two_cursors(case, phone)
    if await case.readable("queue") and "h" in (listing := await of_queue(case, phone)).claims:
        others.append(listing)
    siblings = await of_stream(case, laptop)

    await given_revoked(phone, target.cursor, None if scope == "this_cursor" else scope)

    case.check("CS-12.2.1-4", await _is_revoked(target, "the revoked cursor"))
    for other in others:
        if scope == "this_cursor":
            case.check("CS-12.2.1-4", await other.works("another cursor of the device"))
        else:
            case.check("CS-12.2.1-4", await _is_revoked(other, f"another cursor under {scope}"))
    case.check("CS-12.2.1-4", await siblings.works("another device's cursor"))


async def _continued(case: StationCase, earlier: Resumption) -> Resumption:
    """The cursor of a place that no other session has reached."""
    device = earlier.device
    written = await device.given_accepted(Verb.PUT, State(case.ordinary_key()))
    given(await brings(feed := Feed(device, earlier.cursor), written))
    await device.given_accepted(Verb.PUT, State(case.ordinary_key()))
    return earlier.with_cursor(feed.cursor)


@scenario(
    vector="cursors",
    judges=["CS-12.2.1-4"],
    needs=["stream", "clock"],
    variants=for_each("continues", {"new_baseline": False, "continued": True}),
)
async def session_is_not_device(case: StationCase, continues: bool) -> None:
    """same_session reaches the one session that sends it, and same_device every session."""
    if not offers_revocation(case, "CS-12.2.1-4"):
        return
    phone, case.ends_in_audit = await case.device(), False
    first = await of_stream(case, phone)
    await case.renew_session(phone)
    if not await first.works():
        case.recorder.not_applicable("CS-12.2.1-4", "the Station's cursors end with their session")
        return
    second = await (
        _continued(case, first) if continues else of_stream(case, phone, {"window_limit": 1})
    )

    intruding = await revoke(phone, first.cursor, "same_session")
    expected = "a refusal of same_session from another session"
    case.check("CS-12.2.1-4", intruding.expect(intruding.is_refusal, expected))
    case.require("CS-12.2.1-4", await second.works("a cursor of the session that was refused"))
    case.require("CS-12.2.1-4", (await revoke(phone, second.cursor, "same_session")).accepted())
    await case.renew_session(phone)
    case.check("CS-12.2.1-4", await _is_revoked(second, "a revoked session's cursor, in the next"))
    case.require("CS-12.2.1-4", await first.works("a cursor of another session of the device"))

    third = await Feed(phone, chosen={"window_limit": 2}).baseline()
    await given_revoked(phone, third.cursor, "same_device")
    case.check("CS-12.2.1-4", await _is_revoked(first, "an earlier session's cursor"))


@scenario(
    vector="cursors", judges=["CS-12.2.1-5"], needs=["stream"], variants=for_each("scope", _GROUPS)
)
async def new_handle_is_no_way_round(case: StationCase, scope: str) -> None:
    """A cursor that is issued after the revocation of its session or device is revoked too."""
    if offers_revocation(case, "CS-12.2.1-5"):
        phone, case.ends_in_audit = await case.device(), False
        await given_revoked(phone, (await of_stream(case, phone)).cursor, scope)
        await asyncio.sleep(0.01)
        case.check("CS-12.2.1-5", await _new_cursor_is_revoked(case, phone, "afterwards"))


@scenario(
    vector="cursors",
    judges=lambda hooks: Demands(("CS-12.2.1-5",), frozenset(("stream", *hooks))),
    variants=for_each("hooks", {"idle": ("clock",), "collected": ("clock", "gc")}),
)
async def term_of_a_revocation(case: StationCase, hooks: tuple[str, ...]) -> None:
    """A cursor stays revoked for its life, and a device for seven days, though asked twice."""
    if not offers_revocation(case, "CS-12.2.1-5"):
        return
    (phone, laptop), case.ends_in_audit = await case.devices("phone", "laptop"), False

    async def wait(ms: int) -> None:
        await case.advance_clock(ms)
        if "gc" in hooks:
            await case.collect(phone.account, after_ms=0)

    # The cursor that names the device is aged, so that it expires before its revocation does.
    target = await of_stream(case, phone)
    issued, expires = cursor_flaws.times_of(target.claims)
    await wait(tenth := max(min(expires - issued, LONGEST_TTL_MS) // 10, 1))
    if not await target.works():
        target = await of_stream(case, phone)
    single = await of_stream(case, laptop)
    await given_revoked(phone, target.cursor, "same_device")
    await given_revoked(laptop, single.cursor)

    await wait(8 * tenth)
    case.check("CS-12.2.1-5", await _is_revoked(single, "a revoked cursor, late in its life"))
    given((await revoke(phone, target.cursor, "same_device")).accepted_or_refused())
    await wait(LONGEST_TTL_MS - HOUR_MS - 8 * tenth)
    case.check("CS-12.2.1-5", await _new_cursor_is_revoked(case, phone, "on the seventh day"))

    await case.advance_clock(HOUR_MS + HOUR_MS // 4)
    first = await subscription(phone, None).answer()
    case.require("CS-12.2.1-5", first.expect(first.ok, "a new subscription after seven days"))
    await phone.given_accepted(Verb.PUT, State(case.ordinary_key()))
    fresh = subscription(phone, first.body.get("cursor"))
    case.check("CS-12.2.1-5", await fresh.works("a cursor from after the seven days"))


@scenario(
    vector="cursors",
    judges=lambda hook: Demands(("CS-12.2.1-6",), frozenset(("stream", hook))),
    variants=for_each("hook", ["restart", "kill"]),
)
async def revocation_outlives_restart(case: StationCase, hook: str) -> None:
    """What was revoked before a restart is not served after it."""
    if not offers_revocation(case, "CS-12.2.1-6"):
        return
    devices, case.ends_in_audit = await case.devices("phone", "laptop", "tablet"), False
    targets = [await of_stream(case, device) for device in devices]
    for target, scope in zip(targets, _SCOPES, strict=True):
        await given_revoked(target.device, target.cursor, scope)

    await case.restart(hook)

    for target, scope in zip(targets, _SCOPES, strict=True):
        # Its handle may not have outlived the restart, and then it is unknown.
        case.check(
            "CS-12.2.1-6",
            (await target.answer()).refused(of=f"a cursor that was revoked before a {hook}"),
        )
        if scope in _GROUPS:
            still = await _new_cursor_is_revoked(case, target.device, f"after a {hook}")
            case.check("CS-12.2.1-6", still)


@scenario(vector="cursors", judges=["CS-12.2.1-7"], needs=["stream"])
async def revocation_reaches_a_waiting_poll(case: StationCase) -> None:
    """A poll that was waiting when its cursor was revoked brings nothing that is written later."""
    if not offers_revocation(case, "CS-12.2.1-7"):
        return
    phone, laptop = await case.devices("phone", "laptop")
    feed = await (await Feed(phone).baseline()).drain()
    cursor, waiting = feed.cursor, feed.fork()

    async def wait() -> None:
        with suppress(Refused, Inconclusive):  # it may also end the round by hanging up
            await waiting.poll()

    async with time_for_long_poll(), meanwhile(wait()) as waited:
        await asyncio.sleep(_TO_BE_WAITING_SECONDS)
        revocation = await revoke(phone, cursor)
        write = laptop.prepare(Verb.PUT, case.ordinary_key(), 0)
        written = await laptop.send(write)
        await waited

    given(revocation.accepted() and written.accepted())
    came = waiting.latest(Channel.EVENTS, write.outcome.key)
    stopped = (came or waiting).expect(
        not came, "no more news under a revoked cursor", "a later write"
    )
    case.check("CS-12.2.1-7", stopped.after(revocation.exchange))
