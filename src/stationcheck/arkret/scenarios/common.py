"""Turns of the story that several scenarios share."""

from collections.abc import Sequence

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.devices import Device, Write
from stationcheck.arkret.actors.replies import Reply
from stationcheck.arkret.actors.values import State
from stationcheck.engine.recorder import Expectation

NEVER_COLLECTS = "the Station keeps its tombstones, as it may"


def past_retention(case: StationCase) -> int:
    """Well past, since the retention is a minimum and a collector may be slower."""
    return 2 * case.connection.tombstone_retention_ms


def require_all(case: StationCase, clauses: Sequence[str], expectation: Expectation) -> None:
    for clause in clauses:
        case.check(clause, expectation)
    case.require(clauses[0], expectation)


async def still_shows(reader: Device, state: State, after: Reply) -> Expectation:
    return (await reader.read(state.key)).shows(state).after(after.exchange)


async def refused_without_effect(reply: Reply, reader: Device, state: State) -> Expectation:
    return reply.refused() and await still_shows(reader, state, reply)


async def stored_or_refused(
    device: Device, write: Write, reply: Reply, before: State
) -> Expectation:
    """For a write that the Station is free to refuse: all of it takes effect, or nothing."""
    state = write.outcome if reply.ok else before
    return reply.accepted_or_refused() and await still_shows(device, state, reply)
