"""An entry that `report accept` writes excuses the breach that was seen, and no other."""

import asyncio
import json
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml

from stationcheck.engine.commands.known_failures_file import read_known_failures
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.judge import judge
from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.engine.verdicts.records import CaseRecord, Exchange, Result, Verdict
from stationcheck.report.accepting import accept
from stationcheck.report.diffing import Kind, changes_between
from stationcheck.report.stored import read_run
from support.harness import CHECKOUT, environment, write

FILE = ("--known-failures", "known-failures.yaml")
STORED = CHECKOUT / "tests/stored/format-1"
CLAUSE, WATCHED = "AD-5.1-14", "AD-5.2-1"


def test_a_second_fault_under_the_same_clause_in_the_same_case_is_red(cli):
    first = ("run", "forbidden_carriers", "--mutant", "intent_in_hint")
    assert [cli(*first, "--seed", 1).code, cli("report", "accept").code] == [1, 0]
    assert cli(*first, *FILE, "--seed", 2, "--out", "before").code == 0

    both = cli(*first, *FILE, "--mutant", "intent_as_event", "--shard", "1/1")
    assert (both.code, "one in account_data" in both.output) == (1, True)
    assert "known-failures.yaml:6 is for" in both.output
    assert cli("report", "merge", "reports", "--out", "merged").code == 1
    assert cli("report", "accept", "merged").code == 0
    assert cli(*first, *FILE, "--mutant", "intent_as_event").code == 0
    fixed = cli(*first, *FILE)
    assert (fixed.code, "no longer fails in the listed way" in fixed.output) == (1, True)


def test_the_plugin_tells_them_apart_too(cli, tmp_path):
    cli("run", "forbidden_carriers", "--mutant", "intent_in_hint")
    assert cli("report", "accept").code == 0
    command = [sys.executable, "-m", "pytest", "--stationcheck", "-k", "forbidden_carriers"]
    command.append("--stationcheck-known-failures=known-failures.yaml")
    for mutant, summary in (("intent_in_hint", "1 xfailed"), ("intent_as_event", "1 failed")):
        command.append(f"--stationcheck-mutant={mutant}")
        done = subprocess.run(
            command, cwd=tmp_path, env=environment(), capture_output=True, text=True
        )
        assert summary in done.stdout


def played(suite, selector, mutants, seed):
    settings = Settings(seed, mutants=mutants, timeout=180)
    return asyncio.run(Runner(suite, make_plan(suite, [selector]), settings).run(asyncio.Event()))


def under(file, suite, run):
    return judge(run.scope, run.judgement.cases, read_known_failures(file, suite))


def news(judgement):
    return [result for judged in judgement.clauses for _, result in judged.gating]


@pytest.mark.parametrize(
    ("name", "case", "first", "second"),
    [
        ("client", "distinct_messages", "deduplicates_by_transaction", "id_without_sender"),
        ("privacy", "nothing_left[postgresql]", "transcript_left_in_json", "story_keeps_preview"),
        ("privacy", "nothing_left[redis]", "presence_keys_survive", "bystander_goes_offline"),
    ],
)
def test_it_holds_in_each_suite_and_for_any_seed(tmp_path, name, case, first, second):
    suite, file = load_suite(name, None), tmp_path / "k.yaml"
    accept(played(suite, case, (first,), 1), suite, file, None)
    again = under(file, suite, played(suite, case, (first,), 2))
    assert (news(again), again.stale) == ([], [])
    assert news(under(file, suite, played(suite, case, (second,), 1)))


@pytest.fixture
def run_of(suite):
    """Makes a run in which each named case has recorded what its story says."""
    base = read_run(STORED / "started/report.json")

    def make(**stories):
        plan, records = make_plan(suite, ["first_write", *stories]), []
        for case in plan.cases:
            results = [Result(clause, Verdict.PASS) for clause in case.clauses]
            if case.id in stories:
                recorder = Recorder(suite.clauses, [CLAUSE])
                results = recorder.results(stories[case.id](recorder))
            records.append(CaseRecord(case.id, case.vector, tuple(results)))
        return replace(base, scope=plan.scope(), judgement=judge(plan.scope(), records))

    return make


def broken(expected, actual, status=200):
    return Expectation(False, expected, actual, (Exchange("GET", "/", (), "", status, (), ""),))


def failing(*breaches, then=None):
    def story(recorder):
        for breach in breaches:
            recorder.check(CLAUSE, broken(*breach))
        return then

    return story


def watching(*breaches):
    def story(recorder):
        recorder.check(CLAUSE, Expectation(True, "", ""))
        for breach in breaches:
            recorder.watch(WATCHED, broken(*breach))

    return story


def two_steps(*held):
    def story(recorder):
        recorder.check(CLAUSE, Expectation(held[0], "a refusal", "none"))
        recorder.check(CLAUSE, Expectation(held[1], "a refusal", "none"))

    return story


def blocked(reason):
    return lambda _: Blocked(reason)


ONE, OTHER = ("a refusal", "200"), ("a refusal", "500", 500)
ID, OTHER_ID = (
    "AZA8s9y38dOmqWk0d5EY1Y6a1-Ha3-_d2Zcxpuy6WYAu",
    "Ae-PxDIEXtQ-FQIAabcAwiKfHSJsWHNja_wjs",
)


@pytest.mark.parametrize(
    ("seen", "later"),
    [
        (("it gone", f"ak:event:{ID} there"), ("it gone", f"ak:event:{OTHER_ID} there")),
        (("none", "draft-0a32d9a77c10"), ("none", "draft-abcdefabcdef")),
        (("none", "draft-0a32d9a77c10"), ("none", "draft-123456789012")),
        (("none", "01a2cc5b-65d1-73d4-af9f-60fe6fc031ae"), ("none", "[redacted]")),
        (("revision 8", "revision 7"), ("revision 30", "revision 12")),
        (("one of 4 accepted", "4 accepted"), ("one of 4 accepted", "2 accepted")),
        (("a time", "2026-01-02T03:04:05.678Z"), ("a time", "2027-11-12T13:14:15Z")),
        (("ours", "http://127.0.0.1:80/a"), ("ours", "https://ci.example.net/a")),
        (("all", "6 missing, such as the Circle"), ("all", "5 missing, such as a Sidecar")),
        (("a row", "one with a, b... (cut)"), ("a row", "one with a, bo... (cut)")),
        (
            ("it to be accepted", "a refusal: no room"),
            ("that it is Accepted.", "no room (refusal)"),
        ),
    ],
)
def test_what_varies_between_runs_or_wordings_is_the_same_breach(
    suite, tmp_path, run_of, seen, later
):
    accept(run_of(recreate=failing(seen)), suite, tmp_path / "k.yaml", None)
    assert under(tmp_path / "k.yaml", suite, run_of(recreate=failing(later))).outcome == "passed"


@pytest.mark.parametrize("name", ["k.yaml", "k.json"])
@pytest.mark.parametrize(
    ("seen", "later"),
    [
        (failing(ONE), failing(OTHER)),
        (failing(ONE), failing(ONE, OTHER)),
        (failing(("revision 8", "revision 7")), failing(("revision 8", "revision 9"))),
        (failing(("revision 8", "revision 7")), failing(("revision 8", "revision 0"))),
        (failing(("it once", "it 2 times")), failing(("it once", "it 0 times"))),
        (failing(("none in the queue", "one")), failing(("none in the list", "one"))),
        (failing(("limited true", "false")), failing(("limited false", "true"))),
        (two_steps(False, True), two_steps(False, False)),
        (two_steps(False, True), two_steps(True, False)),
        (failing(ONE), failing(ONE, then=Inconclusive("timed out"))),
        (failing(ONE), failing(ONE, then=Blocked("set-up was refused"))),
        (watching(("JSON", "no id")), watching(("JSON", "no id"), ("JSON", "no revision"))),
        (blocked("set-up expected a key; got none"), blocked("set-up expected a Realm; got none")),
    ],
)
def test_another_breach_or_cause_gates_until_it_is_accepted_too(
    suite, tmp_path, run_of, name, seen, later
):
    file, seen, later = tmp_path / name, run_of(recreate=seen), run_of(recreate=later)
    accept(seen, suite, file, None)
    assert under(file, suite, seen).outcome == "passed"
    assert news(under(file, suite, later))
    errors = accept(later, suite, file, None).errors
    assert under(file, suite, later).outcome == ("incomplete" if errors else "passed")
    assert not accept(later, suite, file, None).written


def test_a_monitors_habit_in_one_case_hides_no_other_in_the_next(suite, tmp_path, run_of):
    habit, other, file = ("JSON", "no id"), ("JSON", "no revision"), tmp_path / "k.yaml"
    accept(run_of(recreate=watching(habit)), suite, file, None)
    assert under(file, suite, run_of(stale_write=watching(habit))).outcome == "passed"
    both = run_of(stale_write=watching(habit), recreate=watching(other))
    assert [result.actual for result in news(under(file, suite, both))] == ["no revision"]


LOOSE = """\
entries:
  # Above.
  - clause: AD-5.1-14  # Beside.
    reason: Mine.
    cases:
      - recreate  # One.
      - stale_write  # Two.
      - future_revision  # Not run.
  - {verdict: untested, cases: merged_retry, reason: Later.}
  - {clause: AD-5.1-14, breach: any, cases: recreate, reason: All.}
"""
TIGHT = """\
entries:
  # Above.
  - clause: AD-5.1-14  # Beside.
    reason: Mine.
    breach: "check 1: expected a refusal; got 200"
    cases:
      - recreate  # One.
      - stale_write  # Two.
  - clause: AD-5.1-14  # Beside.
    reason: Mine.
    breach: "check 1: expected a refusal; got 500"
    cases:
      - stale_write  # Two.
  - clause: AD-5.1-14  # Beside.
    reason: Mine.
    cases:
      - future_revision  # Not run.
  - {verdict: untested, breach: "no room for * keys", cases: merged_retry, reason: Later.}
  - {clause: AD-5.1-14, breach: any, cases: recreate, reason: All.}
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_accept_tightens_what_ran_and_keeps_reasons_and_comments(suite, tmp_path, run_of, line_end):
    file = write(tmp_path, "k.yaml", LOOSE.replace("\n", line_end))
    no_room = blocked("no room for 3 keys")
    run = run_of(recreate=failing(ONE), stale_write=failing(ONE, OTHER), merged_retry=no_room)
    assert under(file, suite, run).outcome == "passed"
    accept(run, suite, file, None)
    assert file.read_bytes().decode() == TIGHT.replace("\n", line_end)
    assert under(file, suite, run).outcome == "passed"


def entries_after(run, suite, folder, **entry):
    file = write(folder, "k.json", {"entries": [{"reason": "Mine.", "cases": "recreate"} | entry]})
    accept(run, suite, file, None)
    assert under(file, suite, run).outcome == "passed"
    return json.loads(file.read_text())["entries"]


@pytest.mark.parametrize(
    "listed", ["check 1: expected it denied; got 200", "check 2: expected a refusal; got 200"]
)
def test_an_entry_keeps_its_reason_when_a_release_rewords_its_check(
    suite, tmp_path, run_of, listed
):
    run = run_of(recreate=failing(ONE))
    (entry,) = entries_after(run, suite, tmp_path, clause=CLAUSE, breach=listed)
    assert (entry["reason"], entry["breach"]) == ("Mine.", "check 1: expected a refusal; got 200")


def test_an_intermittent_entry_gathers_the_breaches_of_several_runs(suite, tmp_path, run_of):
    race = {"clause": CLAUSE, "intermittent": True, "breach": "expected a refusal; got 500"}
    entries = entries_after(run_of(recreate=failing(ONE)), suite, tmp_path, **race)
    kept = [(entry["reason"], entry["intermittent"], entry["breach"][-3:]) for entry in entries]
    assert kept == [("Mine.", True, "500"), ("Mine.", True, "200")]


def test_a_tightened_monitors_entry_names_the_case_that_shows_each_breach(suite, tmp_path, run_of):
    run = run_of(recreate=watching(ONE), stale_write=watching(OTHER))
    entries = entries_after(run, suite, tmp_path, clause=WATCHED, in_passing=True)
    kept = [(entry["reason"], entry["cases"], entry["breach"][-3:]) for entry in entries]
    assert kept == [("Mine.", "recreate", "200"), ("Mine.", ["stale_write"], "500")]


def test_what_the_first_release_stored_is_accepted_and_tightened(suite, tmp_path):
    file = write(tmp_path, "k.yaml", (STORED / "known-failures.yaml").read_text())
    run = played(suite, "future_revision", ("future_revision_accepted",), 1)
    refusal = "expected a refusal with cas_conflict; got 200"
    for source in (read_run(STORED / "report.json"), run):
        accept(source, suite, file, None)
        entries = yaml.safe_load(file.read_text())["entries"]
        (entry,) = (each for each in entries if "future_revision" in each["cases"])
        assert entry["breach"] == refusal
        assert entry["reason"] == "Revisions above the current one are taken."
        assert news(under(file, suite, run)) == []


def test_one_more_breach_in_a_case_is_a_regression(run_of):
    one, two = run_of(recreate=failing(ONE)), run_of(recreate=failing(ONE, OTHER))
    (change,) = changes_between(one, two)
    assert (change.kind, change.reason) == (Kind.REGRESSION, "expected a refusal; got 500")
    assert changes_between(two, one) == changes_between(replace(one, version="0"), two) == []
