"""From a configuration to a run that is ready to start."""

from collections.abc import Iterable

from stationcheck.configuration.merged import Configuration
from stationcheck.engine.authoring.faults import look_up
from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.commands.known_failures_file import read_known_failures
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.known_failures import KnownFailures


def suite_and_settings(
    configuration: Configuration, mutants: Iterable[str], variation: str | None
) -> tuple[Suite, Settings]:
    suite = configuration.load_suite()
    return suite, configuration.settings(
        [look_up("mutant", name, suite.mutants).name for name in mutants],
        variation and look_up("variation", variation, suite.variations).name,
    )


def known_failures(configuration: Configuration, suite: Suite) -> KnownFailures | None:
    """Call it after `suite_and_settings`, which may set the user's file aside."""
    file = configuration.get("known_failures")
    return read_known_failures(file, suite) if file else None


def prepare(configuration: Configuration, mutants: Iterable[str], variation: str | None) -> Runner:
    suite, settings = suite_and_settings(configuration, mutants, variation)
    plan = make_plan(suite, settings.selectors, configuration.get("without", ()))
    if settings.shard:
        plan = plan.share_of(settings.shard)
    return Runner(suite, plan, settings, known_failures(configuration, suite))
