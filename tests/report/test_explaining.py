"""A failure explains itself, and a pass says what it covers."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationcheck.engine.verdicts.abridging import MOST_CHARACTERS, around
from stationcheck.engine.verdicts.records import Exchange, Result, Timed, Verdict
from stationcheck.engine.verdicts.stories import with_its_past
from stationcheck.jsondata import pointer
from stationcheck.report.explaining import shortfall
from stationcheck.report.groups import groups_of
from stationcheck.report.marking import Look, laid_out, short_url, spot_of
from stationcheck.report.rerun import storable_flags
from stationcheck.report.stored import read_run
from support.harness import write

NEEDLE = "the offending value"
FILLER = st.sampled_from([0, None, "x" * 50, "y" * 5000, list(range(900)), {"a": ["z" * 300] * 30}])
LEVELS = st.lists(
    st.tuples(st.booleans(), st.lists(FILLER, max_size=9), st.integers(0, 9)), max_size=6
)


def stored(run):
    return read_run(run.folder / "reports/report.json")


@given(LEVELS)
def test_a_cut_keeps_the_offending_value_and_shows_itself(levels):
    value, path = NEEDLE, ()
    for is_list, others, index in levels:
        index = min(index, len(others))
        items = [*others[:index], value, *others[index:]]
        value = items if is_list else {f"m/{n}": item for n, item in enumerate(items)}
        path = (index if is_list else f"m/{index}", *path)
    text = around(value, pointer(path))
    pieces = laid_out(text, pointer(path))
    assert len(text) <= MOST_CHARACTERS
    assert [piece for piece, look in pieces if look is Look.OFFENDING] == [json.dumps(NEEDLE)]
    assert any(look is Look.GAP for _, look in pieces) == (json.loads(text) != value)


def test_a_body_that_was_cut_at_its_end_is_not_closed():
    shown = "".join(text for text, _ in laid_out('{"a": {"b": 1, "c... (cut)'))
    assert "}" not in shown
    assert shown.endswith("(cut)")


def test_the_weightiest_failure_comes_first_with_its_past(cli):
    run = cli("run", "cas_convergence", "--mutant", "delete_ignores_revision")
    failure = groups_of(stored(run))[0][0]
    _, result = failure.first
    assert (result.clause, spot_of(result).shown) == ("AD-5.1-14", "200")
    assert f"fails in {len(failure.cases)} cases, and blocks" in run.text("report.html")
    assert " PUT " in " ".join(result.steps)
    assert " DELETE " in result.steps[-1]
    assert shortfall(stored(run), "AD-5.1-14", is_whole=True) is None


def test_a_wrong_answer_to_a_write_stands_with_the_read_that_follows(cli):
    run = cli("run", "collected_tombstone", "--mutant", "recreation_starts_over")
    (group,) = groups_of(stored(run))
    assert {each.judged.clause.id for each in group} == {"AD-5.1-3", "AD-5.1-4"}


def test_a_failure_that_its_own_case_found_comes_before_its_consequences(cli):
    run = cli("run", "accounts_apart", "stranger_*", "--mutant", "delete_forgets_account")
    first, second, *_ = (group[0] for group in groups_of(stored(run)))
    assert first.judged.clause.id == "AD-5.1-1"
    assert len(first.cases) < len(second.cases)


def test_the_review_objects_to_evidence_without_a_mark(cli):
    run = cli("run", "replace_then_delete", "--mutant", "delete_ignores_revision")
    report = run.report
    for result in report["cases"][0]["results"]:
        result.pop("offending", None)
    write(run.folder, "reports/report.json", report)
    assert "nothing is marked" in shortfall(stored(run), "AD-5.1-14", is_whole=False)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["first_write"], "PASSED, 1 of {} cases played"),
        (
            ["second_create", "recreate", "--shard", "1/2"],
            "PASSED, 1 of {} cases played, shard 1/2",
        ),
    ],
)
def test_a_part_does_not_look_like_the_whole(cli, station, suite, arguments, said):
    run = cli("run", *arguments, "--url", station, "--label", "ours 1.2")
    said = said.format(len(suite.cases))
    assert f"<title>{said} · stationcheck</title>" in run.text("report.html")
    assert said in run.text("report.md").splitlines()[0]
    assert f"This run played 1 of the suite's {len(suite.cases)} cases" in run.output
    assert "<b>ours 1.2, Python/" in run.text("report.html")


def test_known_failures_are_in_the_heading(cli):
    failing = ("run", "replace_then_delete", "AD-5.1-2", "--mutant", "delete_ignores_revision")
    cli(*failing)
    cli("report", "accept", "--known-failures", "known.yaml")
    run = cli(*failing, "--known-failures", "known.yaml")
    assert (run.code, "known failure" in run.text("report.md").splitlines()[0]) == (0, True)


@pytest.mark.parametrize(
    ("given_", "kept"),
    [
        ("node station.mjs --port $PORT", "node station.mjs --port $PORT"),
        ("./serve --key 9fQz7LmX2pK8vR4t", "./serve --key [redacted]"),
        ("X=a81f3c09be77d2 ./serve", "X=[redacted] ./serve"),
    ],
)
def test_a_stored_command_loses_only_what_may_be_a_token(given_, kept):
    assert storable_flags(["--start", given_]) == ("--start", kept)


def test_the_frames_of_a_stream_are_laid_out_one_by_one():
    shown = "".join(text for text, _ in laid_out('{"a":1}\r\nnoise\n{"b":2,"c... (cut)'))
    assert shown == '{\n  "a": 1\n}\nnoise\n{\n  "b": 2\n... (cut)'


def test_a_long_cursor_keeps_both_its_ends():
    pieces = short_url(f"/subscribe?after={'a' * 20}{'b' * 300}{'c' * 16}&catchup=true")
    assert "".join(text for text, _ in pieces) == (
        f"/subscribe?after={'a' * 20}... (300 characters cut){'c' * 16}&catchup=true"
    )


def test_the_exchange_behind_a_duty_is_cut_around_its_name():
    name = "ak.reminders.v1:0123456789abcdef"
    body = json.dumps({"items": [*["x" * 90] * 200, name]})
    write = Timed(Exchange("PUT", "/a", (("n", "1"),), body, 200, (), ""), 0, 0)
    result = Result("AD-5.1-1", Verdict.FAIL, expected=f"{name} to be listed")
    (duty,) = with_its_past(result, [write], 1).evidence
    assert name in duty.request_body[:MOST_CHARACTERS]


def test_a_leak_says_why_the_stream_is_hidden(cli):
    run = cli("run", "upheavals[access]", "--mutant", "later_pages_list_hidden_streams")
    assert "who is not in that Circle" in run.text("report.html")
