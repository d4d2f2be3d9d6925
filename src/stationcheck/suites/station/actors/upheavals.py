"""What can befall a rich world. Each does nothing where the adapter lacks its hook."""

from collections.abc import Awaitable, Callable
from functools import wraps

from stationcheck.arkret.editions import HANDLE_CURSORS
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.registry import Op
from stationcheck.suites.station.actors.checks import almost, past_retention
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.rich_world import RichWorld

Upheaval = Callable[[RichWorld], Awaitable[None]]


def _takes(*hooks: str) -> Callable[[Upheaval], Upheaval]:
    def guard(upheaval: Upheaval) -> Upheaval:
        @wraps(upheaval)
        async def guarded(world: RichWorld) -> None:
            if all(hook in world.features for hook in hooks):
                await upheaval(world)

        return guarded

    return guard


@_takes("restart")
async def restart(world: RichWorld) -> None:
    await world.case.restart()


@_takes("kill")
async def kill(world: RichWorld) -> None:
    await world.case.restart("kill")


@_takes("clock")
async def two_hours(world: RichWorld) -> None:
    """Messages and short-lived intents expire."""
    await world.case.advance_clock(2 * HOUR_MS)


@_takes("clock")
async def most_of_a_cursors_life(world: RichWorld) -> None:
    """One such jump leaves a cursor valid, and two do not."""
    await world.case.advance_clock(
        world.case.connection.limits.get("cursor_ttl_ms", HOUR_MS) * 3 // 5
    )


@_takes("gc")
async def routine_gc(world: RichWorld) -> None:
    """Nothing is due yet."""
    for holder in (world.ann, world.bob, world.cy):
        await world.case.collect(holder.account, after_ms=0)


@_takes("gc")
async def early_gc(world: RichWorld) -> None:
    """Just too early for Ann's newest terminal intents, and for Bob's newest tombstones."""
    limits = world.case.connection.limits
    for holder, limit in (
        (world.ann, "intent_retention_ms"),
        (world.bob, "tombstone_retention_ms"),
    ):
        await world.case.collect(holder.account, after_ms=almost(limits.get(limit, 0)))


@_takes("gc")
async def late_gc(world: RichWorld) -> None:
    """Bob and Cy lose all that can be collected."""
    for holder in (world.bob, world.cy):
        await world.case.collect(holder.account, after_ms=past_retention(world.case))


@_takes("gc")
async def intent_gc(world: RichWorld) -> None:
    """Ann loses her terminal intents."""
    retention = world.case.connection.limits.get("intent_retention_ms", 0)
    await world.case.collect(world.ann.account, after_ms=2 * retention)


@_takes("revocation")
async def revocation(world: RichWorld) -> None:
    await world.case.revoke(world.laptop)


@_takes("agents")
async def new_agent_key(world: RichWorld) -> None:
    await world.rekey(0)


async def new_device(world: RichWorld) -> None:
    await world.case.another_device(world.bob.account, "Bob's new tablet")


async def cursor_revocation(world: RichWorld) -> None:
    """Bob revokes one cursor, the laptop all of its own, and Bob tries to revoke one of Cy's."""
    if not world.case.connection.offers_cursor_revocation:
        return
    # Where that would cover its later cursors too, the laptop could read nothing afterwards.
    widest = "this_cursor" if world.case.edition in HANDLE_CURSORS else "same_device"
    for device, owner, scope in (
        (world.bob, world.bob, "this_cursor"),
        (world.laptop, world.laptop, widest),
        (world.bob, world.cy, "this_cursor"),
    ):
        feed = await Feed(owner, chosen={"window_limit": 1}).baseline()
        body = {"cursor": feed.cursor, "reason_code": "invalid_cursor", "revoke_scope": scope}
        await device.send(Request(Op.REVOKE_CURSOR, body=encode(body)))
    await feed.glimpse()


@_takes("realms", "circles")
async def circle_moves(world: RichWorld) -> None:
    """Bob leaves a Circle, and Cy comes late to it. Ann is away from one for a message."""
    await world.circles[0].leave(world.bob)
    if world.case.is_in(world.cy, world.realms[0]):
        await world.circles[0].join(world.cy)
    if world.case.is_in(world.ann, world.circles[-1]):
        await world.circles[-1].leave(world.ann)
        await world.circles[-1].post()
        await world.circles[-1].join(world.ann)


@_takes("realms")
async def leave(world: RichWorld) -> None:
    await world.realms[1].leave(world.ann)
    await world.realms[0].leave(world.cy)


@_takes("realms")
async def rejoin(world: RichWorld) -> None:
    """Of those who left. Ann's floor rises."""
    await world.realms[1].join(world.ann)
    await world.realms[0].join(world.cy)
