"""With a passing selftest, these show that every clause which has cases is proven."""

from importlib import import_module

import pytest

from stationcheck.engine.commands.loading import load_suite

pytestmark = pytest.mark.parametrize("name", ["station", "client", "privacy"])


def test_each_clause_has_cases_and_a_mutant_or_else_a_reason(name):
    suite = load_suite(name, None)
    for clause in suite.own_clauses:
        assert bool(suite.cases_of(clause.id)) != bool(clause.no_case), clause.id
        assert suite.provers_of(clause.id) or clause.no_case, clause.id


def test_each_scenario_has_a_case(name):
    scenarios = import_module(f"stationcheck.suites.{name}.suite").SCENARIOS
    assert {case.scenario.name for case in load_suite(name, None).cases} == set(scenarios)
