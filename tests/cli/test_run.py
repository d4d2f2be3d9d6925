"""`stationcheck run` against servers that work, or nearly."""

import json
import shlex

import pytest

from support.harness import bundled, fake_server, forward, old_report, rewriting, serving, write


def test_the_embedded_run_passes_and_says_first_what_it_judged(whole_run, suite):
    run = whole_run
    lines = run.output.splitlines()
    assert run.code == 0
    assert "embedded reference Station, not your server" in lines[0]
    in_part = [clause for clause in suite.own_clauses if clause.not_judged]
    assert [clause.id for clause in in_part if clause.id not in run.output] == []
    assert [c.id for c in in_part if c.not_judged not in run.text("report.json")] == []
    assert len(lines) <= 28
    assert "\x1b" not in run.output
    assert list(run.verdicts) == [clause.id for clause in suite.own_clauses]
    assert set(run.verdicts.values()) == {"pass", "untested"}
    assert all(c["reason"] for c in run.report["clauses"] if c["verdict"] == "untested")


def test_one_seed_passes_twice_on_one_server(cli, station):
    for _ in range(2):
        run = cli(
            "run", "recreate", "lifecycle", "race[create]", "--url", f"{station}/", "--seed", 7
        )
        assert (run.code, set(run.verdicts.values())) == (0, {"pass"})
        assert run.report["target"] == {"embedded": False, "url": station}


def test_the_station_is_right_behind_a_reverse_proxy(cli, station):
    with fake_server(lambda request: forward(request, station)) as proxy:
        run = cli("run", "stolen_grant", "race", "stale_write", "--url", proxy)
    assert (run.code, run.having("warn")) == (0, set())


def test_a_failure_shows_clause_values_exchange_and_a_rerun_command_that_works(cli):
    with serving("--mutant", "delete_ignores_revision") as url:
        run = cli("run", "lifecycle[ak.reminders.v1:<id>]", "first_write", "--url", url)
        fields = dict(
            line.split(None, 1) for line in run.output.splitlines() if " " in line.strip()
        )
        again = cli(*shlex.split(fields["rerun"])[1:])
    assert run.code == again.code == 1
    assert "is rejected with cas_conflict" in run.output
    assert (fields["expected"], fields["actual"]) == ("a refusal with cas_conflict", "200")
    assert fields["request"].startswith("DELETE /_arkret/self/account_data/ak.reminders.v1:")
    assert fields["request"] in again.output
    assert '"expected_server_revision": 1' in run.output
    report = json.loads(again.text("rerun/report.json"))
    assert [case["id"] for case in report["cases"]] == ["lifecycle[ak.reminders.v1:<id>]"]
    assert {c["id"] for c in report["clauses"] if c["verdict"] == "fail"} == {"AD-5.1-14"}
    assert len(run.report["cases"]) == 2


def test_without_leaves_cases_out_and_says_so(cli, station):
    run = cli("run", "AD-5.1-5", "AD-5.2-4", "--url", station, "--without", "GC, stream")
    assert run.code == 0
    assert "--without gc,stream leaves out" in run.output
    assert run.report["without"] == ["gc", "stream"]
    assert "collected_tombstone" in run.report["left_out"]
    assert run.verdicts == {"AD-5.1-5": "untested", "AD-5.2-4": "pass"}
    assert run.reason("AD-5.1-5") == "left out by --without gc"


def test_a_selection_with_nothing_to_pass_is_incomplete(cli):
    run = cli("run", "AD-3-10")
    assert (run.code, run.verdicts) == (3, {"AD-3-10": "untested"})


def test_a_station_that_never_collects_does_not_pass_the_clauses_on_collection(cli):
    run = cli("run", "AD-5.1-5", "AD-5.3-2", "AD-5.3-3", "--variation", "never_collects")
    assert run.code == 0
    assert run.having("not_applicable") == {"AD-5.1-5", "AD-5.3-2"}


def test_failures_outside_the_selected_clauses_are_mentioned(cli):
    run = cli("run", "AD-5.1-15", "--mutant", "tombstone_has_null_entry")
    assert (run.having("fail"), "AD-5.2-4" in run.reason("AD-5.1-15")) == (set(), True)
    assert "did not select: AD-5.2-4" in run.output


def drop_updated_at(request, status, body):
    body.pop("updated_at", None)


def test_a_reply_off_our_schema_warns_once_and_fails_under_a_supplied_schema(
    cli, station, tmp_path
):
    name = "schemas/account-data-operations.schema.json"
    write(tmp_path, f"mine/{name}", bundled(name))
    with rewriting(station, drop_updated_at) as url:
        warned = cli("run", "recreate", "second_create", "--url", url)
        assert (warned.code, warned.having("warn")) == (0, {"WIRE-REPLY-SCHEMA"})
        assert [case["verdict"] for case in warned.report["cases"]] == ["warn", "pass"]
        failed = cli("run", "recreate", "--url", url, "--spec", "mine")
        assert (failed.code, failed.having("fail")) == (1, {"WIRE-REPLY-SCHEMA"})


@pytest.mark.parametrize("retype", [float, str, lambda revision: revision == 1])
def test_a_revision_of_another_json_type_is_not_taken_for_the_number(cli, station, retype):
    def change(request, status, body):
        if "revision" in body:
            body["revision"] = retype(body["revision"])

    with rewriting(station, change) as url:
        assert cli("run", "first_write", "--url", url).having("fail") == {"AD-5.1-2"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--url", ""], "--url is empty"),
        (["--url", "localhost:8448"], "http or https URL"),
        (["--url", "http://127.0.0.1:99999"], "http or https URL"),
        (["--url", "http://ann:hunter2@127.0.0.1"], "cannot hold credentials"),
        (["--control-url", "http://127.0.0.1:1"], "give --url"),
        (["--url", "http://127.0.0.1:1", "--mutant", "zero_recreates"], "drop --url"),
        (["cas_convergance"], "Did you mean cas_convergence?"),
        (["cas_convergence", "AD-9*"], "matches no vector"),
        ([""], "matches no vector"),
        (["AD-2-1"], "binds the client"),
        (["--without", "gcc"], 'no feature "gcc"'),
        (["--mutant", "zero_recreate"], "Did you mean zero_recreates?"),
        (["--spec", "nowhere"], "not a folder"),
        (["--spec", ""], "--spec is empty"),
        (["--spec", "."], "no JSON or YAML file"),
        (["--timeout", "nan"], "--timeout"),
    ],
)
def test_bad_usage_is_exit_2_and_leaves_no_old_report(cli, tmp_path, arguments, message):
    old = old_report(tmp_path)
    run = cli("run", *arguments)
    assert run.code == 2
    assert message in run.output
    assert "hunter2" not in run.output
    assert not old.exists()


def test_an_unusable_out_folder_is_exit_2(cli, tmp_path):
    write(tmp_path, "taken", "")
    run = cli("run", "--out", "taken")
    assert (run.code, "Cannot write" in run.output) == (2, True)
