"""Whatever can happen once happens again, amid news on every channel."""

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.stories.plots import NEWS, TROUBLES
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.story import play, story_demands, typed


@scenario(judges=story_demands, parameters="story")
async def story(case: ClientCase, steps: list[JsonObject]) -> None:
    """A list of steps, with the client's state and requests held to the model after each call."""
    demands = story_demands(steps)
    features = case.features if NEWS in steps else demands.needs
    await play(await Stage.open(case, features), list(map(typed, steps)))
    case.held(demands.judges)


@scenario(vector="stories", judges=story_demands, variants=for_each("steps", TROUBLES))
async def again(case: ClientCase, steps: list[JsonObject]) -> None:
    """The same trouble strikes several times: nothing false is kept, and nothing true is lost."""
    await story.play(case, steps)
