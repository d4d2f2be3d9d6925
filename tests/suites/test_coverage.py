"""With a passing selftest, these show that every clause which has cases is proven."""

from importlib import import_module

import pytest

from stationcheck.engine.authoring.installed import SUITES
from stationcheck.engine.commands.loading import load_suite
from stationcheck.spec.editions import editions

pytestmark = pytest.mark.parametrize("name", ["station", "client", "privacy"])


def in_each_edition(name):
    chosen = editions() if SUITES[name].has_editions else [None]
    return [load_suite(name, None, edition) for edition in chosen]


def test_each_clause_has_cases_and_a_mutant_or_else_a_reason(name):
    for suite in in_each_edition(name):
        for clause in suite.own_clauses:
            assert bool(suite.cases_of(clause.id)) != bool(clause.no_case), clause.id
            assert suite.provers_of(clause.id) or clause.no_case, clause.id


def test_each_scenario_has_a_case(name):
    scenarios = import_module(f"stationcheck.suites.{name}.suite").SCENARIOS
    played = {case.scenario.name for suite in in_each_edition(name) for case in suite.cases}
    assert played == set(scenarios)
