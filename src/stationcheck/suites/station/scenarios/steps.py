"""Plays a vector's steps on a live Station."""

from stationcheck.arkret.registry import KeyRow
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.steps.plan import step_demands
from stationcheck.suites.station.actors.steps.step import Step, account_of, device_names
from stationcheck.suites.station.actors.steps.story import Story


@scenario(judges=step_demands, parameters="steps")
async def steps(case: StationCase, row: KeyRow, steps: list[JsonObject]) -> None:
    """A list of steps, with every answer and read held to the model."""
    typed = [Step(**step) for step in steps]
    names, devices = device_names(typed), dict[str, Device]()
    for account in dict.fromkeys(map(account_of, names)):
        own = [name for name in names if account_of(name) == account]
        devices |= dict(zip(own, await case.devices(*own), strict=True))
    story = Story(case, row, devices)
    if typed[0].do != "arrange":
        await story.take(Step("get", typed[0].device))
    for step in typed:
        await story.take(step)
    await story.show_that_writes_work()
