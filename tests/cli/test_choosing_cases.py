"""--exclude, --last-failed and --fail-fast."""

FAULTY = ("--mutant", "delete_ignores_revision")


def test_an_excluded_case_is_not_run_and_the_report_says_so(cli):
    run = cli("run", "first_write", "replace_then_delete", "--exclude", "REPLACE_*", *FAULTY)
    assert (run.code, list(run.case_verdicts)) == (0, ["first_write"])
    assert "excluded: REPLACE_*" in run.output


def test_an_excluded_clause_gets_no_verdict(cli):
    run = cli("run", "second_create", "--exclude", "AD-5.1-2")
    assert (run.code, "AD-5.1-2" in run.verdicts, "AD-5.1-3" in run.verdicts) == (0, False, True)


def test_to_exclude_what_does_not_exist_or_everything_is_no_pass(cli):
    assert cli("run", "second_create", "--exclude", "second_craete").code == 2
    assert cli("run", "second_create", "--exclude", "*").code in (2, 3)


def test_last_failed_runs_those_cases_with_their_seed_and_then_all(cli):
    chosen = ("run", "first_write", "replace_then_delete")
    seed = cli(*chosen, *FAULTY).report["seed"]
    mended = cli(*chosen, "--last-failed")
    assert (mended.code, list(mended.case_verdicts)) == (0, ["replace_then_delete"])
    assert mended.report["seed"] == seed
    assert len(cli(*chosen, "--last-failed").case_verdicts) == 2


def test_fail_fast_stops_at_the_first_failure(cli):
    run = cli("run", "lifecycle", "--fail-fast", "--jobs", 1, *FAULTY)
    verdicts = list(run.case_verdicts.values())
    assert (run.code, verdicts.count("fail"), verdicts[-1]) == (1, 1, "untested")
    assert "--fail-fast" in run.report["stopped"]
