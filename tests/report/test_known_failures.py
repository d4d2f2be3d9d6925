"""Known failures: what they excuse, when they are stale, and the command that writes them."""

import json
import re

import pytest
import yaml

from stationcheck.engine.commands.known_failures_file import read_known_failures
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.verdicts.judge import judge
from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict
from stationcheck.errors import UsageError
from support.harness import CHECKOUT, serving, write

FIRST, SECOND = "delete_keeps_revision", "future_revision_accepted"
SOME = ("first_write", "future_revision", "recreate", "lifecycle[ak.push_rules]")
FILE = ("--known-failures", "known-failures.yaml")


def against(cli, *mutants, arguments=(*SOME, *FILE)):
    with serving(*(f"--mutant={name}" for name in mutants)) as url:
        return cli("run", *arguments, "--url", url)


def test_a_team_adopts_it_while_red_and_cannot_slip_back(cli, tmp_path):
    red = against(cli, FIRST, arguments=SOME)
    verdicts = red.verdicts
    assert (red.code, cli("report", "accept").code) == (1, 0)
    green = against(cli, FIRST)
    assert (green.code, green.report["outcome"], green.verdicts) == (0, "passed", verdicts)
    assert "KNOWN AD-5.1-3" in green.output
    assert "is up to date" in cli("report", "accept").output

    worse = against(cli, FIRST, SECOND)
    assert (worse.code, re.findall("^FAIL (\\S+)", worse.output, re.M)) == (1, ["AD-5.1-14"])
    assert cli("report", "accept", "--reason", "The second.").code == 0
    assert against(cli, FIRST, SECOND).code == 0

    fixed = against(cli)
    assert (fixed.code, fixed.having("fail")) == (1, set())
    assert "STALE known-failures.yaml:6: AD-5.1-3 no longer fails" in fixed.output
    for name in ("report.md", "report.html", "report.xml"):
        assert "AD-5.1-3 no longer fails" in fixed.text(name)
    assert cli("report", "accept").code == 0
    assert (against(cli).code, against(cli, FIRST).code) == (0, 1)


OWN = """\
# Ours.
entries:
# The first.
- clause: ad-5.1-14  # beside the clause
  reason: "Ticket 12: it's   hard"
  cases:
  - future_revision
  - stale_write

# The second.
- {clause: AD-5.1-2, cases: first_write, reason: Fixed.}
# The third.
- clause: CS-10.1-1
  reason: |
    Outside
    the selection.
- clause: AD-5.1-14
  cases: [merged_retry, future_*]  # in brackets
  reason: Twice.
- {clause: AD-5.1-13, verdict: FAIL, reason: Now and then., intermittent: true}
# The end.
format: 1"""
BREACH = '  breach: "expected a refusal with cas_conflict; got 200"\n'
NEW = f"""\
- clause: AD-5.1-14
  reason: "expected a refusal with cas_conflict; got 200"
{BREACH}\
  cases:
    - recreate
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_update_changes_only_what_is_stale_loose_or_new(cli, tmp_path, line_end):
    file = write(tmp_path, "known-failures.yaml", OWN.replace("\n", line_end))
    selection = ("first_write", "stale_write", "merged_retry", "future_revision", "recreate", *FILE)
    assert against(cli, SECOND, arguments=selection).code == 1
    assert "removed AD-5.1-14 in stale_write, merged_retry" in cli("report", "accept").output
    expected = (
        re.sub(r".*(stale_write|Fixed).*\n", "", OWN)
        .replace("[merged_retry, future_*]", '["future_*"]')
        .replace("  cases:", f"{BREACH}  cases:")
        .replace("# The end.", f"{NEW}# The end.")
    )
    assert file.read_bytes().decode() == f"{expected}\n".replace("\n", line_end)
    assert against(cli, SECOND, arguments=selection).code == 0


@pytest.mark.parametrize(
    "text",
    [
        "entries:",
        "entries: []  # none yet\nformat: 1\n",
        "{entries: [{clause: AD-5.1-2, cases: first_write, reason: r}]}",
        "entries:\n  -\n    clause: AD-5.1-2\n    reason: >\n      r\n\n    cases: first_write",
    ],
)
def test_an_update_of_other_spellings(cli, tmp_path, text):
    write(tmp_path, "known-failures.yaml", text)
    run = ("run", "first_write", "recreate", "--mutant", SECOND, *FILE)
    assert [cli(*run).code, cli("report", "accept").code, cli(*run).code] == [1, 0, 0]


def test_a_file_that_an_update_would_break_is_left_alone(cli, tmp_path):
    text = "entries:\n- {clause: AD-5.1-2, cases: first_write, reason: &r why}\n"
    text += "- {clause: CS-10.1-1, reason: *r}\n"
    file = write(tmp_path, "known-failures.yaml", text)
    cli("run", "first_write")
    for arguments, cause in ((FILE, "anchors"), ((), "judged the embedded reference")):
        refused = cli("report", "accept", *arguments)
        assert (refused.code, cause in refused.output, file.read_text()) == (2, True, text)


def test_a_mistyped_case_keeps_its_reason_and_the_file_its_mode(cli, tmp_path):
    text = "entries:\n- {clause: AD-5.1-14, cases: recreat, reason: Mine.}\n"
    file = write(tmp_path, "known-failures.yaml", text)
    file.chmod(0o640)
    assert cli("run", "recreate", "--mutant", SECOND, *FILE).code == 1
    assert cli("report", "accept").code == 0
    (entry,) = yaml.safe_load(file.read_text())["entries"]
    assert (entry["reason"], entry["cases"]) == ("Mine.", ["recreate"])
    assert file.stat().st_mode & 0o777 == 0o640


def test_a_json_file_and_a_failure_that_only_blocks_the_selected_clause(cli, tmp_path):
    arguments = ("AD-5.1-16", "--known-failures", "known.json")
    assert against(cli, SECOND, arguments=arguments).code == 2
    assert against(cli, SECOND, arguments=arguments[:1]).code == 3
    assert cli("report", "accept", "reports", *arguments[1:]).code == 0
    (entry,) = json.loads((tmp_path / "known.json").read_text())["entries"]
    assert (entry["clause"], against(cli, SECOND, arguments=arguments).code) == ("AD-5.1-14", 0)


def test_it_needs_a_target_and_a_finished_run(cli, tmp_path):
    write(tmp_path, "known-failures.yaml", "entries:")
    assert "give --url" in cli("run", *FILE).output
    assert cli("run", "first_write", *FILE, "--url", "http://127.0.0.1:1").code == 3
    refused = cli("report", "accept")
    assert (refused.code, "stopped early" in refused.output) == (2, True)


A, B = "AD-5.1-14", "AD-5.1-15"
FAILS = {A: Result(A, Verdict.FAIL, "no"), B: Result(B, Verdict.UNTESTED, "no", blocked_by=A)}
HELD_BACK = {A: Result(A, Verdict.UNTESTED, "no hook")}
NO_GC = {A: Result(A, Verdict.UNTESTED, "no hook", without="gc")}
ERRS = {A: Result(A, Verdict.ERROR, "dropped")}
IN_PASSING = {"AD-5.2-1": Result("AD-5.2-1", Verdict.FAIL, "no", incidental=True)}
ONE = {"clause": A, "cases": "stale_write"}
HABIT = {"clause": "AD-5.2-1", "cases": "first_write", "in_passing": True}


def judgement(suite, folder, entries, results, plan=None):
    file = write(folder, "k.json", {"entries": [{"reason": "why"} | each for each in entries]})
    plan = plan or make_plan(suite)
    records = []
    for case in plan.cases:
        own = {c: Result(c, Verdict.PASS) for c in case.clauses} | results.get(case.id, {})
        records.append(CaseRecord(case.id, case.vector, tuple(own.values())))
    return judge(plan.scope(), records, read_known_failures(file, suite))


@pytest.mark.parametrize(
    ("entries", "results", "outcome"),
    [
        ([ONE], {"stale_write": FAILS}, "passed"),
        ([ONE], {"stale_write": FAILS, "merged_retry": FAILS}, "failed"),
        ([ONE], {"stale_write": FAILS | {B: Result(B, Verdict.FAIL, "no")}}, "failed"),
        ([ONE], {"stale_write": FAILS, "merged_retry": ERRS}, "incomplete"),
        ([ONE], {"stale_write": FAILS, "merged_retry": HELD_BACK}, "incomplete"),
        ([ONE], {"stale_write": ERRS}, "incomplete"),
        ([ONE], {"stale_write": HELD_BACK}, "incomplete"),
        ([ONE], {}, "stale"),
        ([ONE | {"intermittent": True}], {}, "passed"),
        ([ONE | {"intermittent": True}], {"stale_write": ERRS}, "incomplete"),
        ([ONE | {"cases": ["stale_write", "merged_retry"]}], {"stale_write": FAILS}, "stale"),
        ([ONE | {"cases": "gone", "intermittent": True}], {}, "stale"),
        ([ONE | {"cases": "first_write"}], {}, "stale"),
        ([{"clause": "AD-99-1"}], {}, "stale"),
        ([{"clause": "CS-4.1-13", "verdict": "untested"}], {}, "stale"),
        ([{"clause": A}], {"stale_write": FAILS, "merged_retry": FAILS}, "passed"),
        ([{"clause": A}], {}, "stale"),
        ([ONE | {"cases": "RACE"}], {"race[create]": FAILS}, "passed"),
        ([ONE | {"verdict": "untested"}], {"stale_write": HELD_BACK}, "passed"),
        ([ONE | {"verdict": "untested", "lacks": "gc"}], {"stale_write": NO_GC}, "passed"),
        ([ONE | {"verdict": "untested", "lacks": "gc"}], {"stale_write": HELD_BACK}, "incomplete"),
        ([ONE | {"verdict": "untested"}], {"stale_write": ERRS}, "incomplete"),
        ([ONE | {"verdict": "untested"}], {"stale_write": FAILS}, "failed"),
        ([{"verdict": "untested", "cases": "*"}], {"stale_write": FAILS}, "failed"),
        ([{"verdict": "Untested", "cases": "stale_write"}], {}, "stale"),
        ([HABIT], {"no_session[no_credentials]": IN_PASSING}, "passed"),
        ([HABIT], {"stale_write": {"AD-5.2-1": Result("AD-5.2-1", Verdict.FAIL)}}, "failed"),
        ([HABIT], {}, "stale"),
    ],
)
def test_what_gates(suite, tmp_path, entries, results, outcome):
    judged = judgement(suite, tmp_path, entries, results)
    is_news = any(r.verdict == "fail" for clause in judged.clauses for _, r in clause.gating)
    assert ("stale" if judged.stale and not is_news else judged.outcome) == outcome
    assert not judged.stale or judged.outcome == "failed"


def test_entries_outside_the_selection_are_ignored(suite, tmp_path):
    entries = [ONE, {"clause": A}, {"verdict": "untested", "cases": "race_after_gc"}]
    elsewhere = make_plan(suite, ["first_write", "stale_write"]).only({"first_write"})
    for plan in (make_plan(suite, ["first_write"]), make_plan(suite, ["AD-5.1-15"]), elsewhere):
        assert judgement(suite, tmp_path, entries, {}, plan).outcome == "passed"
    without = make_plan(suite, without=["gc"])
    assert judgement(suite, tmp_path, entries[2:], {}, without).outcome == "passed"


def test_nothing_excuses_a_run_that_shows_nothing(suite, tmp_path):
    plan = make_plan(suite, ["first_write"])
    fails = {"first_write": {"AD-5.1-2": Result("AD-5.1-2", Verdict.FAIL, "no")}}
    assert judgement(suite, tmp_path, [{"clause": "AD-5.1-2"}], fails, plan).outcome == "incomplete"
    file = write(tmp_path, "k.yaml", "entries: [{verdict: untested, cases: '*', reason: all}]")
    unrun = CaseRecord("first_write", "", tuple(HELD_BACK.values()), ran=False)
    assert read_known_failures(file, suite).excuse(unrun) == unrun


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("entries:\n- clause: AD-1-2\n", "k.yaml:2:3: an entry needs a reason"),
        ("entries:\n- clause: AD-1-2\n  reason: ' '", "k.yaml:3:3: an entry needs a reason"),
        ("entries:\n- cases: a\n  reason: r", "an entry needs a clause"),
        ("entries:\n- {clause: A, reason: r, case: a}", "Did you mean cases?"),
        ("entries:\n- {clause: A, reason: r, verdict: error}", "nothing excuses an error"),
        ("entries:\n- {clause: A, reason: r, intermittent: yes}", "k.yaml:2:"),
        ("entries:\n- {clause: A, reason: r, cases: []}", "k.yaml:2:"),
        ("entries:\n- AD-1-2", "k.yaml:2:3"),
        ("format: 2\nentries: []", "takes a newer stationcheck"),
        ("suite: client\nentries: []", "it is the client suite's"),
        ("- clause: AD-1-2", "k.yaml:1:1"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(suite, tmp_path, text, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        read_known_failures(write(tmp_path, "k.yaml", text), suite)


def test_the_manuals_example_names_real_cases(suite, tmp_path):
    manual = (CHECKOUT / "docs/known-failures.md").read_text(encoding="utf-8")
    file = write(tmp_path, "k.yaml", "\ufeff" + manual.split("```yaml")[1].split("```")[0])
    listings = read_known_failures(file, suite).listings
    assert [bool(listing.witnesses) for listing in listings] == [True] * 5
