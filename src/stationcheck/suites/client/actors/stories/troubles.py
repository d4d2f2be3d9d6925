"""What goes wrong, with no lie told."""

from collections.abc import Callable
from functools import partial
from itertools import count

from stationcheck.arkret.registry import Op
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.checks import was_requested
from stationcheck.suites.client.actors.forgeries import refetched_after_a_jump
from stationcheck.suites.client.actors.model.values import versions_in
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call, HangUp, Refusal
from stationcheck.suites.client.actors.scripted_station.feed import RESYNC, new_cursor
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.scripted_station.station import (
    NO_ANSWER,
    at_handler,
    refusing,
)
from stationcheck.suites.client.actors.stories.offers import sync_twice, unnoted_bucket
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.step import Step, action

_BLIND_KILL_SECONDS = 0.002
_REPLAY = Flaw("an outdated frame once more")
_DEAD_CURSOR = ("cursor_expired", "cursor_unrecognized", "cursor_integrity_invalid")


def _at(*ops: Op) -> Callable[[Call], bool]:
    return lambda call: call.op in ops


MOMENTS: dict[str, tuple[Callable[[Call], bool], str]] = {
    "subscribe": (_at(Op.SUBSCRIBE), ""),
    "put": (_at(Op.REPLACE), ""),
    "delete": (_at(Op.DELETE), "contacts"),
    "get": (_at(Op.GET), "contacts"),
    "streams": (_at(Op.LIST_STREAMS), "realms"),
    "scan": (_at(Op.SCAN), "realms"),
    "snapshot": (_at(Op.SNAPSHOT_HEAD, Op.SNAPSHOT_BY_REF), "realms"),
    "bundle": (_at(Op.AUTHORITY_BUNDLE), "realms"),
    "list": (_at(Op.LIST_DELIVERIES), "deliveries"),
    "ack": (_at(Op.ACK), "deliveries"),
    "handler": (at_handler("before"), "deliveries"),
    "effect": (at_handler("after"), "deliveries"),
}
"""The requests at which a trouble can strike, each with the feature without which none comes."""


def _nth(step: Step) -> Callable[[Call], bool]:
    fits, numbers = MOMENTS[step.at][0], count(1)
    return lambda call: fits(call) and next(numbers) == step.count


@action("AD-5.5-8", needs="restart")
async def restart(stage: Stage, _: Step) -> None:
    await stage.client.restart()


@action("AD-5.5-8", needs="restart", members="at count", ways=["unserved", "served", "saving"])
async def kill(stage: Stage, step: Step) -> None:
    """During the client's next call: at such a request, or as it writes to its folder."""
    if step.how == "saving":
        stage.kill = partial(
            stage.client.crash_while_saving, delay=step.count * _BLIND_KILL_SECONDS
        )
    else:
        stage.kill = partial(stage.client.crash, at=_nth(step), served=step.how == "served")


async def _lose_answer(call: Call, serve: Serve) -> Answer:
    serve(call)
    raise HangUp


@action("CS-2.2-1", members="at count", ways=["unavailable", NO_ANSWER, "lost_answer"])
async def outage(stage: Stage, step: Step) -> None:
    """Of one request. A handler that has had its effect is not made to fail."""
    if step.at == "effect":
        return
    if step.at == "handler" or step.how == "unavailable":
        act = refusing("temporarily_unavailable")
    elif step.at == "subscribe" or step.how == NO_ANSWER:
        act = refusing(NO_ANSWER)
    else:
        act = _lose_answer
    stage.station.on(_nth(step), act)


@action("CS-2.2-1", ways=["cut", "dropped"])
async def disconnect(stage: Stage, step: Step) -> None:
    """Within a frame, or with the Station's word."""
    registers = stage.station.registers
    if step.how == "dropped":
        stage.station.feed.push({"kind": "dropped"}, times=1)
    else:
        registers.publish(registers.by_laptop(stage.keys["c"], stage.case.value())).cut = True


@action("CS-12.3.1-1", ways=["in_turn", *_DEAD_CURSOR])
async def expire(stage: Stage, step: Step) -> None:
    codes = [each for each in _DEAD_CURSOR if each in stage.case.registry.statuses]
    code = step.how if step.how in codes else codes[stage.expiries % len(codes)]
    stage.held, stage.expiries = None, stage.expiries + 1
    stage.station.feed.invalidate(code)


@action("CS-12.3.1-1", needs="realms")
async def expire_list(stage: Stage, _: Step) -> None:
    """The cursor of a list of streams dies, once. That of the account stream lives on."""
    stage.station.on(
        lambda call: call.op is Op.LIST_STREAMS and "cursor" in call.query,
        refusing("cursor_expired"),
    )


@action("CS-12.3.2-1", members="count")
async def lag(stage: Stage, step: Step) -> None:
    """So many subscriptions meet revision_stale, which sends them on from their own cursor."""

    async def stale(call: Call, _: Serve) -> Answer:
        stage.station.feed.note(call)
        raise Refusal("revision_stale", continuation_cursor=call.query["after"])

    stage.station.on(lambda c: c.op is Op.SUBSCRIBE and "after" in c.query, stale, step.count)


@action("CS-2.3-2", ways=["at_once", "slowly", "late"])
async def resync(stage: Stage, step: Step) -> None:
    """What happens until the client's next sync overtakes all pages, or all but the first."""
    feed, stage.held = stage.station.feed, None
    feed.invalidate(RESYNC)
    if step.how in ("slowly", "late"):
        stage.station.finish_baseline(track := feed.prepare())
        first = 1 if step.how == "slowly" else 0
        rest, track.frames[first:] = track.frames[first:], []
        if first:
            await stage.client.sync()
        stage.held = (track, rest)


@action("CS-3.3-8", needs="intents")
async def recut(stage: Stage, _: Step) -> None:
    """A baseline that is under way starts anew, and lacks an intent that is gone without a word."""
    if stage.held and stage.intents and stage.held[0].frames:
        (track, _pages), stage.held = stage.held, None
        stage.station.intents.store(stage.intents.pop(0)[0], "removed")
        track.snapshot_cursor, track.completed = new_cursor(), set()
        stage.station.finish_baseline(track)


@action("CS-12.3.3-1", needs="realms", members="realm stream", ways=["bridged", "open"])
async def jump(stage: Stage, step: Step) -> None:
    """For two syncs, neither a window nor a scan has one of the stream's rows.

    It is bridged if the newest snapshot lies past it.
    """
    if not await stage.settle():
        return
    station, realm = stage.station, stage.realms[step.realm]
    chain = stage.chains[step.realm, step.stream]
    missing = chain.post(4)[1]
    chain.in_scans[chain.top - 2], chain.snapshot_lag = None, 4 if step.how == "open" else 0
    bucket = unnoted_bucket(realm, preview=True)
    bucket["committed_events"].remove(missing)
    station.lies.realms.add(realm.id)
    station.plant(flaws.JUMP, chain.rows[-2])
    frame = station.feed.lie({"realms": {realm.id: bucket}})
    await sync_twice(stage)
    for op, what in refetched_after_a_jump(stage.case.edition).items() if frame.call else ():
        anew = was_requested(station, op, frame, f"{what} to be fetched anew after each jump")
        stage.client.world.note([("CS-12.3.3-1", anew)])
    frame.times, chain.in_scans, chain.snapshot_lag, stage.is_settled = 0, {}, 0, False


@action("AD-5.5-6")
async def replay(stage: Stage, _: Step) -> None:
    """Of Station values, intents and current results that the client has seen overtaken."""
    if stage.outdated and await stage.settle():
        assert stage.client.world.place
        # A baseline that lacks a key may leave no trace of the revision that removed it.
        swept = stage.client.world.place.track.deleted
        for data in stage.outdated:
            if swept.isdisjoint(key for key, *_ in versions_in(data)):
                stage.station.lies.newest = None
                stage.station.plant(_REPLAY, lead=next(iter(data.values())))
                stage.station.feed.lie(data)
                await stage.client.sync()
        stage.outdated = []
        stage.is_settled = False
