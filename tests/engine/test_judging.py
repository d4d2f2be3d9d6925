"""From expectations to results, and from results to verdicts."""

import asyncio
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.commands.schedule import Scheduler
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.judge import Outcome, judge
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict

HELD, BROKEN = Expectation(True, "this", "this"), Expectation(False, "this", "that")
A, B, SHOULD = "AD-5.1-14", "AD-5.1-15", "AD-1-1"


class Scripted:
    def __init__(self, script):
        self.script = script

    async def play(self, case, recorder, random):
        for step in self.script:
            if isinstance(step, Exception):
                raise step
            getattr(recorder, step[0])(*step[1:])


@pytest.mark.parametrize(
    ("script", "verdicts"),
    [
        ([("check", A, HELD), ("check", B, HELD)], ["pass", "pass"]),
        ([("check", A, BROKEN), ("check", A, HELD), ("check", B, HELD)], ["fail", "pass"]),
        ([("check", B, HELD), ("require", A, BROKEN)], ["fail", "untested"]),
        ([("check", A, HELD)], ["pass", "error"]),
        ([("check", A, HELD), ("watch", B, HELD)], ["pass", "error"]),
        ([("check", A, HELD), ("check", B, HELD), Blocked("no")], ["untested", "untested"]),
        ([("check", A, BROKEN), Inconclusive("no")], ["fail", "error"]),
        ([("check", A, HELD), KeyError("ours")], ["error", "error"]),
        ([("check", A, HELD), ("check", B, HELD), ("check", SHOULD, HELD)], ["error", "error"]),
        (
            [("check", A, BROKEN), ("not_applicable", A, "x"), ("not_applicable", B, "x")],
            ["fail", "not_applicable"],
        ),
        (
            [("check", A, HELD), ("check", B, HELD), ("watch", SHOULD, BROKEN)],
            ["pass", "pass", "warn"],
        ),
    ],
)
def test_what_a_case_records(suite, script, verdicts):
    case = replace(suite.cases[0], clauses=(A, B))
    record = asyncio.run(Scheduler(suite, Scripted(script), Secrets(), 1, 60).run_case(case))
    assert [result.verdict for result in record.results] == verdicts


def records_of(plan, verdicts):
    return [
        CaseRecord(case.id, case.vector, tuple(Result(c, verdict, "why") for c in case.clauses))
        for case, verdict in zip(plan.cases, verdicts, strict=False)
    ]


@given(verdicts=st.lists(st.sampled_from(Verdict), min_size=4, max_size=4))
def test_the_first_verdict_that_applies_wins(suite, verdicts):
    plan = make_plan(suite, ["revision_alias"])
    judgement = judge(plan.scope(), records_of(plan, verdicts))
    outcomes = {
        "fail": "failed",
        "error": "incomplete",
        "untested": "incomplete",
        "warn": "incomplete",  # the only clause has no pass
        "pass": "passed",
        "not_applicable": "incomplete",
    }
    first = next(verdict for verdict in outcomes if verdict in verdicts)
    assert [judged.verdict for judged in judgement.clauses] == [first]
    assert judgement.outcome == outcomes[first]


def test_a_case_with_no_record_is_an_error(suite):
    plan = make_plan(suite, ["revision_alias"])
    runner = Runner(suite, plan, Settings(seed=1))
    runner.records = {record.id: record for record in records_of(plan, [Verdict.PASS] * 3)}
    judgement = runner.conclude().judgement
    assert (judgement.clauses[0].verdict, judgement.outcome) == ("error", Outcome.INCOMPLETE)


def test_a_monitors_failure_counts_against_a_clause_that_no_selected_case_declares(suite):
    plan = make_plan(suite, ["first_write"])
    (record,) = records_of(plan, [Verdict.PASS])
    seen = Result("AD-5.2-1", Verdict.FAIL, "why", incidental=True)
    judgement = judge(plan.scope(), [replace(record, results=(*record.results, seen))])
    assert judgement.outcome is Outcome.FAILED


def test_a_case_that_restarts_the_target_or_moves_its_clock_runs_alone(suite):
    running, companions = set(), {}

    class Watching:
        async def play(self, case, recorder, random):
            running.add(case.id)
            await asyncio.sleep(0)
            companions[case.id] = len(running) - 1
            running.remove(case.id)

    scheduler = Scheduler(suite, Watching(), Secrets(), 1, 60)
    asyncio.run(scheduler.run_all(suite.cases, 8, lambda _: None))
    assert {companions[case.id] for case in suite.cases if case.needs & {"restart", "clock"}} == {0}
    assert max(companions.values()) == 7


@pytest.mark.parametrize(("seen", "verdicts"), [(HELD, ["pass"]), (BROKEN, ["pass", "fail"])])
def test_a_clause_that_a_case_only_may_fail_gets_no_pass_from_it(suite, seen, verdicts):
    case = replace(suite.cases[0], clauses=(A,), may_fail=(B,))
    target = Scripted([("check", A, HELD), ("check", B, seen)])
    record = asyncio.run(Scheduler(suite, target, Secrets(), 1, 60).run_case(case))
    assert [result.verdict for result in record.results] == verdicts
