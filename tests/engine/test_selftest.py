"""The proof of our verdicts, and that the proof itself can fail."""

import asyncio
import json
from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stationcheck.arkret.registry import Registry
from stationcheck.engine.commands.case_reach import CaseReach
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.commands.selftest import Selftest
from stationcheck.engine.settings import Settings
from stationcheck.report.selftest_json import selftest_report
from stationcheck.suites.station.reference.account_data.consent import Consent
from stationcheck.suites.station.reference.realms.scans import Scans
from stationcheck.suites.station.reference.sessions import Sessions
from support.harness import SPEC, serving

FEW = ("first_write", "recreate", "many_lives", "missing_revision")


def tried(suite, subjects, *, full):
    (vector,) = (vector for vector in suite.vectors if vector.name == "cas_convergence")
    few = [case for case in vector.cases if case.id in FEW]
    selftest = Selftest(
        replace(suite, vectors=[replace(vector, cases=few)], broad_vector=None),
        subjects,
        1,
        full=full,
    )
    asyncio.run(selftest.run(asyncio.Event(), lambda _: None))
    return selftest


def problems(suite, subjects, *, full):
    selftest = tried(suite, subjects, full=full)
    assert (selftest.outcome, selftest.proven) == ("failed", [])
    return [trial.problem for trial in selftest.trials]


def test_a_mutant_that_fails_another_clause_than_its_own_is_not_caught(suite):
    mislabelled = replace(suite.mutants["list_stops_at_hundred"], breaks="AD-5.1-6")
    assert problems(suite, [mislabelled], full=False) == ["no case failed AD-5.1-6"]


def test_full_refuses_undeclared_damage(suite):
    modest = replace(suite.mutants["recreation_starts_over"], also=frozenset())
    assert problems(suite, [modest], full=True) == ["it also fails AD-5.1-3"]


def test_its_report_names_what_was_caught_passed_and_proven(suite):
    subjects = [suite.mutants["zero_recreates"], suite.variations["all_at_once"]]
    report = json.loads(json.dumps(selftest_report(tried(suite, subjects, full=False))))
    assert SPEC.own_schema("selftest").violation(report) is None
    assert [(m["name"], m["caught"]) for m in report["mutants"]] == [("zero_recreates", True)]
    assert [v["passed"] for v in report["variations"]] == [True]
    assert (report["outcome"], report["proven"]) == ("passed", ["AD-5.1-14"])


def test_every_registry_row_has_a_case_of_its_own(suite):
    for row in Registry(SPEC).rows:
        assert any(case.id.endswith(f"[{row.pattern}]") for case in suite.cases), row.pattern


WRITES = st.fixed_dictionaries(
    {"do": st.sampled_from(["put", "delete"])},
    optional={"expecting": st.integers(0, 3), "device": st.just("laptop")},
)
STEPS = st.lists(
    WRITES | st.sampled_from([{"do": do} for do in ("get", "list", "collect", "retry")]),
    min_size=1,
    max_size=8,
)


def test_any_steps_that_load_pass_on_valid_stations(suite):
    """So the rehearsal promises only clauses that the live play then judges."""
    rows = [r for r in Registry(SPEC).rows if r.pattern.startswith(("ak.push", "ak.file"))]
    template = next(case for case in suite.cases if case.scenario.name == "steps")

    @settings(max_examples=40, suppress_health_check=[HealthCheck.too_slow])
    @given(WRITES, STEPS, st.sampled_from(rows))
    def check(urls, first, rest, row):
        steps = [first | {"name": "first"}]
        steps += [step | {"of": "first"} if step["do"] == "retry" else step for step in rest]
        arguments = {"row": row, "steps": steps}
        demands = template.scenario.demands(**arguments)
        case = replace(
            template, arguments=arguments, clauses=demands.judges, may_fail=demands.may_fail
        )
        plan = replace(make_plan(suite), cases=[case])
        for url in urls:
            run = asyncio.run(Runner(suite, plan, Settings(1, url=url)).run(asyncio.Event()))
            assert {result.verdict for result in run.judgement.cases[0].results} == {"pass"}

    with serving() as usual, serving("--variation", "all_at_once") as other:
        check(urls=(usual, other))


def test_a_replacement_is_tried_on_the_cases_that_reach_it(suite):
    plan = make_plan(suite, ["first_write", "full_queue", "no_frontiers"])
    reach = asyncio.run(CaseReach.measure(suite, plan, Settings(1, timeout=180)))

    def reaching(usual, name):
        return reach.cases_reaching([type("Changed", (usual,), {name: None})])

    assert reaching(Scans, "scan") == {"no_frontiers"}
    assert reaching(Sessions, "authenticate") == {case.id for case in plan.cases}
    assert reaching(Scans, "__init__") == {case.id for case in plan.cases}
    assert reaching(Consent, "request") == set()


def test_full_refuses_a_variation_that_no_case_reaches(suite):
    unreached = suite.variations["never_collects"]
    assert problems(suite, [unreached], full=True) == ["no case reaches what it overrides"]
