"""stationcheck list, stationcheck explain"""

from typing import Any

import click

from stationcheck.cli.options import setting_flags
from stationcheck.configuration.merged import Configuration
from stationcheck.engine.commands.loading import suite_that_judges

_KINDS = (
    *("vectors", "cases", "clauses", "official", "mutants", "variations", "features", "rules"),
    "matrix",
)


@click.command("list")
@click.argument("kind", type=click.Choice(_KINDS, case_sensitive=False), default="vectors")
@setting_flags("suite", "spec", "edition")
def list_(*, kind: str, **flags: Any) -> int:
    """List what a suite holds: by default, its vectors."""
    from stationcheck.report.catalogue import show_list
    from stationcheck.report.terminal import Terminal

    if kind == "rules":
        from stationcheck.lint.pages import show_rules

        show_rules(Terminal())
        return 0
    show_list(Terminal(), Configuration(flags).load_suite(), kind)
    return 0


@click.command()
@click.argument("clause", metavar="CLAUSE|VECTOR|RULE")
@setting_flags("suite", "spec", "edition")
def explain(*, clause: str, **flags: Any) -> int:
    """Say how a clause or an official vector is judged, or what a rule of lint checks."""
    from stationcheck.lint.pages import show_rule
    from stationcheck.lint.rules import RULES, find_rule
    from stationcheck.report.catalogue import show_clause, show_official
    from stationcheck.report.terminal import Terminal
    from stationcheck.spec.editions import editions

    terminal, rule, suite = Terminal(), find_rule(clause), Configuration(flags).load_suite()
    if show_official(terminal, suite, clause):
        return 0
    wanted = clause.strip().upper()
    if wanted in suite.void_clauses:
        others = (Configuration(flags).load_suite(name) for name in editions())
        other = next(each for each in others if wanted in each.clauses)
        terminal.prose(f"The edition {suite.spec.edition.id} lacks {wanted}.")
        suite = other
    known, edition = suite.clauses.get(wanted), suite.spec.edition.id
    if known and (judging := suite_that_judges(known.subject)) not in (None, suite.name):
        suite = Configuration(flags | {"suite": judging}).load_suite(edition)
    if rule is None or rule.id in suite.clauses:
        show_clause(terminal, suite, clause, other_names=[*RULES, *suite.official.names])
    if rule:
        show_rule(terminal, rule, after_its_clause=rule.id in suite.clauses)
    return 0
