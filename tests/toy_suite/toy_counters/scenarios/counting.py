"""Counters §1."""

from stationcheck.engine.authoring.scenario import scenario


@scenario(vector="counting", judges=["TOY-1-1"])
async def first_count(case):
    """A new counter goes to one."""
    counter = await case.counter()
    await counter.add()
    case.recorder.check("TOY-1-1", await counter.stands_at(1))


@scenario(vector="counting", judges=["TOY-1-1"])
async def many_counts(case):
    """Every further request adds one."""
    counter = await case.counter()
    for number in range(1, 13):
        await counter.add()
        case.recorder.require("TOY-1-1", await counter.stands_at(number))


@scenario(vector="counting", judges=["TOY-1-2"])
async def reading_changes_nothing(case):
    """A counter reads the same twice."""
    counter = await case.counter()
    for _ in range(2):
        case.recorder.require("TOY-1-2", await counter.stands_at(0))
