"""With the selftests, which catch every mutant, these show that each judged clause is proven."""

from importlib import import_module

import pytest

from stationcheck.engine.commands.loading import load_suite

pytestmark = pytest.mark.parametrize("name", ["station", "client", "privacy"])


def test_each_clause_has_cases_and_a_mutant_or_else_a_reason(name):
    suite = load_suite(name, None)
    for clause in suite.own_clauses:
        assert bool(suite.cases_of(clause.id)) != bool(clause.no_case), clause.id
        assert bool(suite.provers_of(clause.id)) != bool(clause.no_case), clause.id


def test_each_scenario_has_a_case(name):
    scenarios = import_module(f"stationcheck.suites.{name}.suite").SCENARIOS
    assert {case.scenario.name for case in load_suite(name, None).cases} == set(scenarios)


def test_the_reference_passes_each_clause_that_has_cases(name, cli):
    run, suite = cli("run", "--suite", name), load_suite(name, None)
    assert run.code == 0, run.output
    assert run.having("pass") == {clause for case in suite.cases for clause in case.clauses}
    assert set(run.case_verdicts.values()) <= {"pass", "not_applicable"}
