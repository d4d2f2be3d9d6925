"""Sends again all that a case has sent. None of it may change anything a second time."""

from dataclasses import replace

from stationcheck.arkret.registry import Op
from stationcheck.engine.tasks.waiting import in_turns, together
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import ENOUGH_FOR_INSTANCES, intrude

_MOST_OF_A_KIND = 12


async def replay(case: StationCase) -> None:
    sent = [(replace(request, flawless=False), session) for request, session in case.wire.changes]
    for op in (Op.REPLACE, Op.DELETE, Op.SUBMIT_PRIVATE_EVENT, Op.SUBMIT_EVENT, Op.SEND_MESSAGES):
        own = [pair for pair in sent if pair[0].op is op][:_MOST_OF_A_KIND]
        await in_turns(intrude(case, *pair) for pair in own)
        # Only the instance that served a request may remember it.
        await together(intrude(case, *pair) for pair in own[:1] * ENOUGH_FOR_INSTANCES)
