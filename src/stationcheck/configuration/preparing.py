"""From a configuration to a run that is ready to start."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from stationcheck.configuration.merged import Configuration
from stationcheck.engine.authoring.faults import look_up
from stationcheck.engine.authoring.installed import SUITES
from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.commands.edition_choice import asks_the_target
from stationcheck.engine.commands.known_failures_file import read_known_failures
from stationcheck.engine.commands.plan import excluding, make_plan
from stationcheck.engine.commands.run import Prepared, Runner
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.known_failures import KnownFailures
from stationcheck.errors import UsageError
from stationcheck.report.last_failures import LastFailures
from stationcheck.spec.editions import editions

T = TypeVar("T")


def suite_and_settings(
    configuration: Configuration, mutants: Iterable[str], variation: str | None
) -> tuple[Suite, Settings]:
    def names_in(suite: Suite) -> tuple[list[str], str | None]:
        return (
            [look_up("mutant", name, suite.mutants).name for name in mutants],
            variation and look_up("variation", variation, suite.variations).name,
        )

    suite = configuration.load_suite()
    return suite, configuration.settings(*_demand_edition(configuration, suite, names_in))


def known_failures(configuration: Configuration, suite: Suite) -> KnownFailures | None:
    """Call it after `suite_and_settings`, which may set the user's file aside."""
    file = configuration.get("known_failures")
    return read_known_failures(file, suite) if file else None


def prepare(
    configuration: Configuration,
    mutants: Iterable[str],
    variation: str | None,
    last: LastFailures | None = None,
) -> Runner:
    suite, settings = suite_and_settings(configuration, mutants, variation)
    if last:
        seed = configuration.get("seed", last.seed if last.cases else settings.seed)
        settings = replace(settings, seed=seed, sources=(*settings.sources, last.remark))

    def planned(suite: Suite) -> Prepared:
        plan = make_plan(suite, settings.selectors, configuration.get("without", ()))
        plan = excluding(suite, plan, settings.excluded)
        plan = plan.only(last.cases) if last and last.cases else plan
        plan = plan.share_of(settings.shard) if settings.shard else plan
        return suite, plan, known_failures(configuration, suite)

    def in_edition(edition: str) -> Prepared:
        return _demand_edition(configuration, configuration.load_suite(edition), planned)

    is_open = asks_the_target(suite, is_reference=settings.is_embedded)
    if is_open and not suite.spec.edition_given_by:
        (suite, plan, known), _ = in_any_edition(configuration, suite, planned)
        suite.spec.edition_given_by = None  # it stands only until the target has shown its own
    else:
        suite, plan, known = _demand_edition(configuration, suite, planned)
    return Runner(suite, plan, settings, known, in_edition=in_edition)


def in_any_edition(
    configuration: Configuration, suite: Suite, work: Callable[[Suite], T]
) -> tuple[T, UsageError | None]:
    """Where it cannot be done in the suite's edition, in the first other one, and why not."""
    try:
        return work(suite), None
    except UsageError as error:
        others = [name for name in editions() if name != suite.spec.edition.id]
        for name in others if SUITES[suite.name].has_editions else ():
            with suppress(UsageError):
                return work(configuration.load_suite(name)), error
        raise


def _demand_edition(configuration: Configuration, suite: Suite, work: Callable[[Suite], T]) -> T:
    (result, edition), error = in_any_edition(
        configuration, suite, lambda each: (work(each), each.spec.edition.id)
    )
    if error:
        raise UsageError(
            f"That is in the edition {edition}, and not in {suite.spec.edition.id}: {error} "
            "See --edition."
        )
    return result
