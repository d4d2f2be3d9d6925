"""stationcheck explain"""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import click

from stationcheck.cli.options import setting_flags
from stationcheck.configuration.merged import Configuration
from stationcheck.engine.commands.loading import load_suite, suite_that_judges
from stationcheck.engine.posix import demand_posix

if TYPE_CHECKING:
    from stationcheck.arkret.registry import Op
    from stationcheck.engine.authoring.suite import Suite
    from stationcheck.engine.commands.demonstration import Demonstration, Demonstrator
    from stationcheck.report.terminal import Terminal
    from stationcheck.spec.chapters import Chapter

Load = Callable[[str | None, str | None], "Suite"]
"""Takes a suite's name and an edition. None leaves either to the settings."""


@click.command()
@click.argument("name", metavar="CLAUSE|OPERATION|VECTOR|RULE")
@click.option(
    "--exchange", is_flag=True, help="Play a case of the clause, and show an exchange that passes."
)
@setting_flags("suite", "spec", "edition")
def explain(*, name: str, exchange: bool, **flags: Any) -> int:
    """Say how a clause or an official vector is judged, or what a rule of lint checks.

    For an operation, show its route, its schemas and a real exchange with the embedded Station.
    """
    from stationcheck.arkret.registry import Op
    from stationcheck.lint.pages import show_rule
    from stationcheck.lint.rules import RULES, find_rule
    from stationcheck.report.catalogue import offer_exchange, show_clause, show_official
    from stationcheck.report.terminal import Terminal

    terminal, rule = Terminal(), find_rule(name)
    load, chapters = _sources(flags)
    if name.strip().lower() in set(Op):
        return _explain_operation(terminal, load("station", None), Op(name.strip().lower()))
    suite = load(None, None)
    is_official = show_official(terminal, suite, name)
    clause = None
    if not is_official:
        suite = _suite_with(terminal, suite, name.strip().upper(), load)
        if rule is None or rule.id in suite.clauses:
            others = [*RULES, *suite.official.names, *Op]
            clause = show_clause(terminal, suite, name, others, chapters)
        if rule:
            show_rule(terminal, rule, after_its_clause=rule.id in suite.clauses)
    if clause and suite.cases_of(clause.id):
        if exchange:
            return _demonstrate(terminal, suite, lambda player: player.of_clause(clause.id))
        offer_exchange(terminal, suite, clause)
    elif exchange:
        terminal.line()
        why = "It has no case of its own" if clause else "It is no clause"
        terminal.prose(f"{why}, so there is no exchange to show.")
    return 0


def _sources(flags: dict[str, Any]) -> tuple[Load, list["Chapter"]]:
    """Here --spec may hold the chapters alone, which a run would refuse."""
    from stationcheck.spec.chapters import edition_of_text, read_chapters
    from stationcheck.spec.folders import has_data

    configuration = Configuration(flags).checked()
    checkout = configuration.get("spec")
    chapters = read_chapters(checkout) if checkout else []

    def load(name: str | None, edition: str | None) -> "Suite":
        name = name or configuration.suite_name
        if chapters and not has_data(checkout):
            edition = edition or configuration.get("edition") or edition_of_text(chapters)
            return load_suite(name, None, edition)
        return Configuration(flags | {"suite": name}).load_suite(edition)

    return load, chapters


def _suite_with(terminal: "Terminal", suite: "Suite", clause: str, load: Load) -> "Suite":
    """The one that judges the clause, in an edition that has it."""
    from stationcheck.spec.editions import editions

    if clause in suite.void_clauses:
        others = (load(None, name) for name in editions())
        other = next(each for each in others if clause in each.clauses)
        terminal.prose(f"The edition {suite.spec.edition.id} lacks {clause}.")
        suite = other
    known, edition = suite.clauses.get(clause), suite.spec.edition.id
    if known and (judging := suite_that_judges(known.subject)) not in (None, suite.name):
        return load(judging, edition)
    return suite


def _explain_operation(terminal: "Terminal", suite: "Suite", op: "Op") -> int:
    from stationcheck.suites.station.showcases import facts_of, showcase

    terminal.line((op.value, "bold"))
    terminal.table(facts_of(suite, op), name_width=8, indent=2)
    return _demonstrate(terminal, suite, lambda player: showcase(player, op))


def _demonstrate(
    terminal: "Terminal",
    suite: "Suite",
    work: Callable[["Demonstrator"], Awaitable["Demonstration"]],
) -> int:
    demand_posix("Showing an exchange")
    from stationcheck.engine.commands.demonstration import demonstrate
    from stationcheck.engine.tasks.interrupts import run_interruptibly
    from stationcheck.engine.verdicts.endings import Unjudged
    from stationcheck.engine.verdicts.judge import Outcome
    from stationcheck.report.demonstration import show_demonstration

    terminal.line()
    try:
        demonstration = run_interruptibly(lambda stop: demonstrate(suite, stop, work))
    except Unjudged as ending:
        terminal.prose(f"There is no exchange to show: {ending.reason}.")
        return Outcome.INCOMPLETE.exit_code
    show_demonstration(terminal, suite, demonstration)
    return 0
