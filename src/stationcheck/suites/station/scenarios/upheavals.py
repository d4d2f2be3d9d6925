"""A rich world goes through an upheaval, and is audited with the cursors and tokens from before."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.tasks.waiting import deadline, seconds_left, together
from stationcheck.suites.station.actors import lasting
from stationcheck.suites.station.actors.audit import Audit
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import past_retention
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.needs import BOTH
from stationcheck.suites.station.actors.replays import replay
from stationcheck.suites.station.actors.rich_world import RichWorld, rich_world
from stationcheck.suites.station.actors.trespasses import trespass


@dataclass(frozen=True)
class Upheaval:
    clause: str
    """One that the case answers for. It can fail any."""
    hooks: tuple[str, ...]
    bring_about: Callable[[RichWorld], Awaitable[object]]


def _within_a_cursors_life(world: RichWorld) -> int:
    return world.case.connection.limits.get("cursor_ttl_ms", 0) // 2


async def _collect(world: RichWorld) -> None:
    """For Bob it is too early to collect anything."""
    await world.case.collect(world.bob.account, after_ms=_within_a_cursors_life(world))
    for holder in (world.ann, world.cy):
        await world.case.collect(holder.account, after_ms=past_retention(world.case))


async def _let_time_pass(world: RichWorld) -> None:
    """Intents expire meanwhile, and Ann's are then collected."""
    case = world.case
    await case.advance_clock(_within_a_cursors_life(world))
    if "gc" in world.features:
        await Feed(world.ann).baseline()
        retention = case.connection.limits.get("intent_retention_ms", 0)
        await case.collect(world.ann.account, after_ms=2 * retention)


async def _leave(world: RichWorld) -> None:
    """One leaves and comes back, and one leaves a Circle. Others lose nothing by that."""
    first, second = world.realms
    await second.leave(world.ann)
    await second.post()
    await second.join(world.ann)
    for circle in world.streams[2:3]:
        if circle.ref["kind"] == "circle":
            await circle.leave(world.bob)
    await first.leave(world.cy)


UPHEAVALS = {
    "restart": Upheaval("CS-10.1-11", ("restart",), lambda world: world.case.restart()),
    "kill": Upheaval("CS-10.1-11", ("restart", "kill"), lambda world: world.case.restart("kill")),
    "gc": Upheaval("AD-5.1-5", ("gc",), _collect),
    "clock": Upheaval("CS-10.1-7", ("clock",), _let_time_pass),
    "revocation": Upheaval(
        "CS-3.3-16", ("revocation", "agents"), lambda world: world.case.revoke(world.laptop)
    ),
    "leave": Upheaval("CS-1-3", ("realms",), _leave),
}


@scenario(
    vector="whole_world",
    judges=lambda upheaval: Demands((upheaval.clause,), frozenset((*BOTH, *upheaval.hooks))),
    variants=for_each("upheaval", UPHEAVALS),
)
async def upheaval(case: StationCase, upheaval: Upheaval) -> None:
    """After it every actor is shown all that is due and no more, and replays change nothing."""
    timeout = seconds_left()  # each part does as much as an ordinary case
    async with deadline(timeout):
        world, refusals = await rich_world(case), list[lasting.TryAgain]()
        if "restart" in upheaval.hooks:
            refusals += await lasting.full_queue(case, world.bob)
        if {"restart", "gc"} & {*upheaval.hooks}:
            refusals += await lasting.mls_scope(case, world.bob, world.laptop, world.cy)
    case.stop_at_breach()
    async with deadline(timeout):
        await upheaval.bring_about(world)
        await together(Audit(case, ["queue"]).read_own_data(each) for each in world.people)
        case.stop_at_breach()
        for try_again in refusals:
            await try_again()
        await world.bring_news()
        await replay(case)
        await trespass(case, world.bob, world.ann, *world.agents[2:])
        await trespass(case, world.ann, world.laptop)
        if world.former_agent:
            await trespass(case, world.former_agent, *world.agents[:2])
