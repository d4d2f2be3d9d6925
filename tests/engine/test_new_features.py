"""A bundled case that needs what no released case needed does not gate a target that lacks it."""

import asyncio
import inspect
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from stationcheck.engine.commands.doctor import Doctor
from stationcheck.engine.commands.known_failures_file import read_known_failures
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.commands.selftest import Selftest
from stationcheck.engine.settings import Settings, Shard
from stationcheck.engine.verdicts.endings import Lacking
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.report import analysis
from stationcheck.report.accepting import accept
from stationcheck.report.diagnosis import show_diagnosis
from stationcheck.report.junit import junit_xml
from stationcheck.report.merging import merge
from stationcheck.report.publishing import publish
from stationcheck.report.stored import read_run
from stationcheck.report.terminal import Terminal
from support import warm
from support.harness import Finished, environment, write

CLAUSE, NEW = "AD-5.1-14", "newcomer[kill]"


def with_newcomer(suite):
    """One vector, in which a new case shares its clause with an old one."""
    cases = {case.id: case for case in suite.cases}
    old = cases["recreate"]
    new = replace(old, id="newcomer[kill]", needs=frozenset({"gc", "kill"}))
    vector = next(vector for vector in suite.vectors if vector.name == old.vector)
    return replace(suite, vectors=[replace(vector, cases=(cases["first_write"], old, new))])


class Target:
    description, name, side_effects, waivers = {}, None, (), ()

    def __init__(self, lacking, broken):
        self.lacking, self.broken = lacking, broken

    def lacks(self, feature):
        return f"no {feature} hook" if feature in self.lacking else None

    async def play(self, case, recorder, random):
        for feature in sorted(case.needs & self.lacking):
            raise Lacking(self.lacks(feature), feature)
        for clause in case.clauses:
            recorder.check(clause, Expectation(case.id not in self.broken, "this", "that"))


@pytest.fixture(scope="module")
def small(suite):
    return with_newcomer(suite)


def play(suite, *selectors, lacking=("kill",), broken=(), known=None, **settings):
    async def open_target(_):
        return Target(set(lacking), broken)

    suite = replace(suite, reach=replace(suite.server, open_target=open_target))
    settings = Settings(1, selectors, url="http://127.0.0.1:1", adapter="none", **settings)
    plan = make_plan(suite, selectors)
    plan = plan.share_of(settings.shard) if settings.shard else plan
    return asyncio.run(Runner(suite, plan, settings, known).run(asyncio.Event()))


def clause_of(run):
    return next(judged for judged in run.judgement.clauses if judged.clause.id == CLAUSE)


@pytest.mark.parametrize("selectors", [(), ("cas_convergence",), (CLAUSE,), ("*",), ("AD-5.1-*",)])
def test_it_is_reported_and_holds_nothing_back(small, selectors):
    run = play(small, *selectors)
    assert (run.judgement.outcome, clause_of(run).verdict) == ("passed", "pass")
    assert clause_of(run).reason == "1 not tried for want of kill"
    assert any(f"for want of kill: {NEW}" in remark for remark in analysis.remarks(run))
    test = ElementTree.fromstring(junit_xml(run)).find(f".//testcase[@name='{NEW}']")
    assert (test[0].tag, "no kill hook" in test[0].get("message")) == ("skipped", True)


@pytest.mark.parametrize(
    ("how", "selector", "outcome"),
    [
        ({}, NEW, "incomplete"),
        ({}, " Newcomer", "incomplete"),
        ({"strict": True}, CLAUSE, "incomplete"),
        ({"lacking": ["gc"]}, CLAUSE, "incomplete"),
        ({"lacking": ["gc", "kill"]}, CLAUSE, "passed"),
        ({"lacking": [], "broken": [NEW]}, CLAUSE, "failed"),
        ({"broken": ["recreate"]}, CLAUSE, "failed"),
    ],
)
def test_what_gates(small, how, selector, outcome):
    assert play(small, "first_write", selector, **how).judgement.outcome == outcome


def test_alone_it_passes_nothing(small):
    run = play(small, "newc*")
    assert (run.judgement.outcome, clause_of(run).verdict) == ("incomplete", "untested")


def test_a_users_own_case_gates(cli, tmp_path, station):
    case = {"id": "mine", "scenario": "steps", "steps": [{"do": "put"}, {"do": "kill"}]}
    write(tmp_path, "spec/vectors/v.json", {"id": "v", "name": "v", "cases": [case]})
    run = cli("run", "v", "first_write", "--spec", "spec", "--url", station)
    assert (run.code, run.case_verdicts) == (3, {"first_write": "pass", "mine": "untested"})


def test_shards_are_stored_and_merged_and_need_no_known_failure(small, tmp_path):
    shards = []
    for index in (1, 2):
        publish(play(small, CLAUSE, shard=Shard(index, 2)), tmp_path, None)
        shards.append((tmp_path, read_run(tmp_path / "report.json")))
    assert clause_of(shards[1][1]).verdict == "untested"
    publish(merge(shards), tmp_path, None)
    merged = read_run(tmp_path / "report.json")
    assert (merged.judgement.outcome, clause_of(merged).verdict) == ("passed", "pass")
    assert accept(merged, small, tmp_path / "known.yaml", None).added == []


@pytest.mark.parametrize(
    ("entry", "outcome"),
    [
        ({"clause": CLAUSE}, "failed"),
        ({"clause": CLAUSE, "verdict": "untested"}, "failed"),
        ({"clause": CLAUSE, "cases": NEW}, "passed"),
        ({"verdict": "untested", "lacks": "kill", "cases": NEW}, "passed"),
    ],
)
def test_an_entry_is_stale_as_if_the_case_were_left_out(small, tmp_path, entry, outcome):
    file = write(tmp_path, "known.json", {"entries": [entry | {"reason": "why"}]})
    assert play(small, known=read_known_failures(file, small)).judgement.outcome == outcome


def test_selftest_goes_on_without_it(small):
    subjects = [small.mutants["zero_recreates"], small.variations["never_collects"]]
    selftest = Selftest(small, subjects, 1, full=True)
    asyncio.run(selftest.run(asyncio.Event(), lambda _: None))
    assert selftest.reference_problem is None
    assert [t.problem for t in selftest.trials] == [None, "no case reaches what it overrides"]


@pytest.mark.parametrize("strict", [False, True])
def test_doctor_has_it_left_out_only_under_strict(small, station, capsys, strict):
    doctor = Doctor(small, Settings(1, url=station, strict=strict), frozenset(), lambda _: small)
    diagnosis = asyncio.run(doctor.examine(asyncio.Event(), lambda _: None))
    show_diagnosis(Terminal(), diagnosis)
    said = capsys.readouterr().out
    assert ("--without kill" in said, bool(diagnosis.partly_judgeable)) == (strict, strict)
    assert ("skips 1 case for want of kill" in said) != strict


def test_pytest_skips_it(tmp_path, station):
    patch = f"""\
from dataclasses import replace
from stationcheck.suites.station import suite as module
{inspect.getsource(with_newcomer)}
usual = module.load_suite
module.load_suite = lambda spec: with_newcomer(usual(spec))
"""
    write(tmp_path, "conftest.py", patch)
    command = ["pytest", "-pno:hypothesispytest", f"--stationcheck-select={CLAUSE}"]
    variables = environment(STATIONCHECK_URL=station)
    run = Finished(*warm.Command(command, tmp_path, variables).finish(), tmp_path)
    assert (run.code, "1 passed, 1 skipped" in run.output) == (0, True), run.output
    assert run.verdicts == {CLAUSE: "pass"}
