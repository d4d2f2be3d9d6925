"""From a configuration to a run that is ready to start."""

from collections.abc import Iterable

from stationcheck.configuration.merged import Configuration
from stationcheck.engine.faults import look_up
from stationcheck.engine.known_failures_file import read_known_failures
from stationcheck.engine.plan import make_plan
from stationcheck.engine.run import Runner


def prepare(configuration: Configuration, mutants: Iterable[str], variation: str | None) -> Runner:
    suite = configuration.load_suite()
    settings = configuration.settings(
        [look_up("mutant", name, suite.mutants).name for name in mutants],
        variation and look_up("variation", variation, suite.variations).name,
    )
    plan = make_plan(suite, settings.selectors, configuration.get("without", ()))
    if settings.shard:
        plan = plan.share_of(settings.shard)
    file = configuration.get("known_failures")
    return Runner(suite, plan, settings, file and read_known_failures(file, suite))
