"""Many devices on a few keys at once, while others follow the stream."""

import time
from contextlib import AsyncExitStack
from itertools import count

from stationcheck.engine.authoring.scenario import Demands, generated_case, scenario
from stationcheck.engine.authoring.suite import StrategyContext
from stationcheck.engine.tasks.waiting import meanwhile, seconds_left, together
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.records import CaseRecord
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.followers import Subscriber
from stationcheck.suites.station.explore.load import STREAM_CLAUSES, Load
from stationcheck.suites.station.model.account_data.contradictions import HISTORY_CLAUSES
from stationcheck.suites.station.scenarios import losses

_WRITERS = 8
_SUBSCRIBERS = 2
_OPERATIONS = 1600
_MOST_LOST = 20
_LOSSES = (losses.keys_race_subscriber, losses.senders_race_recipients, losses.posts_race_followers)
_TURNS = 400


@scenario(
    judges=lambda features: Demands(
        HISTORY_CLAUSES + STREAM_CLAUSES if "stream" in features else HISTORY_CLAUSES, features
    )
)
async def race(case: StationCase, features: frozenset[str]) -> None:
    """One order explains every answer, and every subscriber ends at each key's last state."""
    devices = await case.devices(*(f"device {n + 1}" for n in range(_WRITERS)))
    load = Load(case, [case.ordinary_key() for _ in range(case.random.randint(1, 3))])
    subscribers = [Subscriber(each) for each in devices[:_SUBSCRIBERS] if "stream" in features]
    if subscribers:  # the other takes its baseline amid the load
        await subscribers[0].feed.baseline()
    sent, lost = count(), 0
    # A slow Station gets fewer requests, and leaves the case time for its verdicts.
    stop_at = time.monotonic() + seconds_left() / 3

    def goes_on(answered: bool) -> bool:
        nonlocal lost
        lost += not answered
        return next(sent) < _OPERATIONS and lost < _MOST_LOST and time.monotonic() < stop_at

    async with AsyncExitStack() as stack:
        for subscriber in subscribers:
            await stack.enter_async_context(meanwhile(subscriber.follow()))
        await together(load.work(device, goes_on) for device in devices)
    await load.finish(devices[-1])
    if lost >= _MOST_LOST:
        raise Inconclusive(
            f"{lost} requests of one race got a 5xx or no answer, so it was cut short"
        )
    for subscriber in subscribers:
        await subscriber.catches_up()


async def play_race(context: StrategyContext, number: int) -> list[CaseRecord]:
    case = generated_case(f"races[{number}]", race, features=context.features & {"stream"})
    return [await context.run_case(case)]


async def play_loss(context: StrategyContext, number: int) -> list[CaseRecord]:
    """The no-loss races of `run` in turn, at greater length."""
    races = [each for each in _LOSSES if each.demands().needs <= context.features]
    case = generated_case(f"losses[{number}]", races[number % len(races)], rounds=_TURNS)
    return [await context.run_case(case)]
