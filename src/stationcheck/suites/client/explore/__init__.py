"""The client suite's strategy for `explore`."""

from stationcheck.engine.authoring.suite import Strategy
from stationcheck.suites.client.explore.stories import play_stories

STRATEGIES = {
    "stories": Strategy(
        "stories",
        "Generated news, lies, outages and kills, held to the model.",
        "CS-2.2-1",
        play_stories,
    )
}
