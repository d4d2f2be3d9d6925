"""A rich world goes through upheavals, and is audited with the cursors and tokens from before."""

from collections.abc import Sequence
from dataclasses import dataclass

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.tasks.waiting import deadline, seconds_left, together
from stationcheck.suites.station.actors import lasting
from stationcheck.suites.station.actors import upheavals as u
from stationcheck.suites.station.actors.audit import Audit
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.needs import BOTH
from stationcheck.suites.station.actors.replays import replay
from stationcheck.suites.station.actors.rich_world import RichWorld, rich_world
from stationcheck.suites.station.actors.trespasses import trespass


@dataclass(frozen=True)
class Life:
    clause: str
    """One that the case answers for. It can fail any."""
    hooks: tuple[str, ...]
    """Those that it needs. It uses the others where they are offered."""
    turns: Sequence[Sequence[u.Upheaval]]
    """Nobody reads between the upheavals of one turn, as a read may mend what one has broken."""


LIVES = {
    "access": Life(
        "CS-7-1",
        (),
        [
            [u.circle_moves, u.cursor_revocation, u.new_device],
            [u.leave, u.revocation, u.new_agent_key, u.routine_gc],
            [u.rejoin, u.late_gc, u.intent_gc],
        ],
    ),
    "restart": Life(
        "CS-10.1-11",
        ("restart",),
        [
            [u.cursor_revocation, u.circle_moves, u.restart, u.two_hours],
            [u.early_gc, u.late_gc, u.restart],
        ],
    ),
    "clock": Life(
        "CS-10.1-7",
        ("clock",),
        [[u.most_of_a_cursors_life], [u.most_of_a_cursors_life, u.intent_gc]],
    ),
    "kill": Life("CS-10.1-11", ("restart", "kill"), [[u.leave, u.revocation, u.kill]]),
}


async def _leave_undone(world: RichWorld, life: Life) -> list[lasting.TakeUp]:
    case = world.case
    if "restart" not in life.hooks:
        return await lasting.half_a_baseline(case, Channel.EVENTS) if life.hooks else []
    parts = await together(
        [
            lasting.full_queue(case, world.bob),
            lasting.mls_scope(case, world.bob, world.ann, world.cy),
            lasting.half_a_baseline(case, Channel.INTENTS if world.agents else Channel.EVENTS),
        ]
    )
    return [take_up for part in parts for take_up in part]


@scenario(
    vector="whole_world",
    judges=lambda life: Demands((life.clause,), frozenset((*BOTH, *life.hooks))),
    variants=for_each("life", LIVES),
)
async def upheavals(case: StationCase, life: Life) -> None:
    """After each upheaval, every actor is shown all that is due and no more."""
    timeout = seconds_left()  # each part does as much as an ordinary case
    async with deadline(timeout):
        world = await rich_world(case)
        undone = await _leave_undone(world, life)
    for number, turn in enumerate(life.turns):
        case.stop_at_breach()
        async with deadline(timeout):
            await world.warm_caches()
            for upheaval in turn:
                await upheaval(world)
            await world.send_what_was_held()
            await together(undone.pop()() for _ in range(len(undone)))
            # Before anything else moves, which would refresh what the Station has cached.
            await Audit(case, BOTH, is_thorough=True).run()
        case.stop_at_breach()
        async with deadline(timeout):
            await world.bring_news()
            if number == 0:
                await replay(case)
                await trespass(case, world.bob, world.ann, *world.agents[2:])
                await trespass(case, world.ann, world.laptop)
                await together(
                    trespass(case, each, *world.agents[:2]) for each in world.former_agents
                )
