"""Fixtures that an author writes are played from their files."""

import pytest

from support.harness import write

CAS = "ak.vector.account_data.cas_convergence.v1"
SUITE = "ak.suite.account_data.cas_convergence.v1"
RUNNER = {"kind": "named_suite", "entrypoint": SUITE}


def late_writer(name="late_writer", **expected):
    def request(own):
        return {"id": own, "operation": "replace", "expected_server_revision": 2, "content": own}

    return {
        "name": name,
        "initial": {"revision": 2, "content": "old"},
        "requests": [request("early"), request("late")],
        "delivery_order": ["early", "late"],
        "expected": {"accepted": ["early"], "final_revision": 3, "final_content": "early"}
        | expected,
    }


@pytest.fixture
def play(cli, tmp_path, station):
    def run(*arguments, **root):
        usual = {"runner": RUNNER, "covers_vectors": [CAS], "account_data_key": "ak.unheard_of.v1"}
        write(tmp_path, "spec/artifacts/fixtures/mine.json", usual | root)
        return cli("run", "--spec", "spec", "--url", station, *arguments)

    return run


def test_an_added_case_is_played_under_its_own_name(play):
    run = play(SUITE, cases=[late_writer()])
    (case,) = run.vector(CAS)["cases"]
    assert (run.code, run.vector(CAS)["verdict"], case["name"]) == (0, "pass", "late_writer")
    assert "ak.unheard_of.v1" in case["note"]
    assert "substituted" in case["note"]


def test_what_only_a_fixture_expects_fails_no_clause_and_gates_only_if_selected(play):
    cases = [late_writer(), late_writer("hopeful", final_content="late")]
    selected = play(SUITE, cases=cases)
    assert (selected.code, selected.vector(CAS)["verdict"]) == (1, "fail")
    assert selected.having("fail") == set()
    assert 'final_content "late"' in selected.output

    in_passing = play("--strict", "first_write", "fixture*", cases=cases)
    assert (in_passing.code, in_passing.vector(CAS)["verdict"]) == (0, "fail")
    assert "gates only when its vector or profile is selected" in in_passing.output


@pytest.mark.parametrize(
    "odd",
    [
        late_writer("odd", moon_phase="full"),
        late_writer("odd") | {"weather": "wet"},
        late_writer("odd") | {"initial": {"revision": 2, "frozen": True}},
        late_writer("odd") | {"delivery_order": ["early", "nobody"]},
        late_writer("odd") | {"expected": {}},
        "odd",
    ],
)
def test_a_case_that_is_not_understood_is_untested(play, odd):
    run = play(SUITE, cases=[late_writer(), odd])
    assert [case["verdict"] for case in run.vector(CAS)["cases"]] == ["pass", "untested"]
    assert (run.code, run.vector(CAS)["verdict"]) == (3, "partial")


def test_an_unknown_member_of_the_file_keeps_the_vector_from_passing(play):
    run = play(SUITE, cases=[late_writer()], later_cases=[late_writer()])
    assert (run.code, run.vector(CAS)["verdict"]) == (3, "partial")


@pytest.mark.parametrize(
    ("runner", "verdict"),
    [
        ({"kind": "tea_leaves"}, "untested"),
        ({"kind": 7}, "error"),
        (RUNNER | {"entrypoint": "ak.suite.unheard_of.v1"}, "untested"),
        (RUNNER | {"entrypoint": "../run.sh"}, "error"),
    ],
)
def test_an_unknown_kind_or_suite_is_never_green(play, runner, verdict):
    run = play("ak.vector.account*", runner=runner, cases=[late_writer()])
    assert (run.code, run.vector(CAS)["verdict"]) == (3, verdict)


def test_a_kind_that_the_registry_lacks_is_an_error(play, tmp_path):
    kinds = {"runner_kinds": [{"kind": "known_answer_tests"}]}
    write(tmp_path, "spec/artifacts/registry/runner-kind-registry.json", kinds)
    run = play(CAS, cases=[late_writer()])
    assert (run.code, run.vector(CAS)["verdict"]) == (3, "error")


def test_schema_cases_are_kept_apart_from_the_target(play, cli, tmp_path):
    write(
        tmp_path, "spec/artifacts/schemas/pet.schema.json", {"type": "object", "required": ["legs"]}
    )
    common = {"schema_ref": "schemas/pet.schema.json", "expect_valid": True}
    legless = {"instance_from": "cat", "mutations": [{"op": "remove", "path": "/legs"}]}
    cases = [
        common | {"name": "cat", "instance": {"legs": 4}},
        common | legless | {"name": "eel", "expect_valid": False},
        common | legless | {"name": "snake"},
    ]
    run = play(SUITE, cases=[late_writer()], schema_validation_cases=cases)
    found = [(c["name"], c["verdict"], c.get("offline")) for c in run.vector(CAS)["cases"]]
    assert found == [
        ("late_writer", "pass", None),
        ("cat", "pass", True),
        ("eel", "pass", True),
        ("snake", "fail", True),
    ]
    assert run.code == 1
    claim = cli("report", "claim").output
    assert "## Failed (0)" in claim
    assert "snake" in claim.partition("## Offline cases")[2]


def test_a_known_failure_of_a_fixture_is_not_stale_without_the_checkout(play, cli, station):
    cases = [late_writer(), late_writer("hopeful", final_content="late")]
    assert play(SUITE, cases=cases).code == 1
    assert cli("report", "accept").code == 0
    known = ("--known-failures", "known-failures.yaml")
    assert play(SUITE, *known, cases=cases).code == 0
    assert cli("run", "--url", station, *known, "first_write").code == 0
    assert play(SUITE, *known, cases=[late_writer("hopeful")]).code == 1


def test_a_name_from_a_fixture_stays_text(play, cli):
    name = "<b>x</b>|\x1b[2J'; rm #"
    run = play(SUITE, cases=[late_writer(name, final_revision=4)])
    assert run.code == 1
    assert "\x1b" not in run.output + cli("report", "claim").output
    assert "<b>x" not in run.text("report.html")
