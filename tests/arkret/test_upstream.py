"""Our registries, schemas and model against the specification's own files."""

import pytest

from stationcheck.arkret.registry import Registry, Verb
from stationcheck.spec.bundle import Spec
from stationcheck.suites.station.model.account_data.predictions import Answer, Known
from support.harness import SPEC
from support.outside import outside, outside_json

FIXTURE = "upstream/artifacts/fixtures/account-data-cas-convergence-fixture.json"


def test_our_key_rows_say_what_the_real_ones_say():
    ours, theirs = Registry(SPEC).rows, Registry(Spec(outside("upstream"))).rows
    assert len(ours) == 24
    assert set(ours) == set(theirs)


def test_our_payload_schema_decides_the_fixtures_schema_cases_alike():
    cases = outside_json(FIXTURE)["schema_validation_cases"]
    assert len(cases) == 4
    for case in cases:
        valid = SPEC.schemas.get(case["schema_ref"]).violation(case["instance"]) is None
        assert valid == case["expect_valid"], case["name"]


def play(initial, requests, pattern="ak.push_rules"):
    row = next(row for row in Registry(SPEC).rows if row.pattern.startswith(pattern))
    register, answers = Known(row, initial["revision"], initial.get("content")), {}
    for request in requests:
        verb = Verb.PUT if request["operation"] == "replace" else Verb.DELETE
        answer = register.predict_write(verb, request["expected_server_revision"]).answer
        answers[request["id"]] = answer
        if answer in (Answer.ACCEPTED, Answer.ACCEPTED_OR_REFUSED):
            register = register.written(request.get("content"))
    return register, answers


def situations():
    for case in outside_json(FIXTURE)["cases"][:6]:
        for situation in case.get("scenarios", [case]):
            requests = {request["id"]: request for request in situation["requests"]}
            for delivery in situation.get("deliveries", [{"order": list(requests)}]):
                retry = [delivery["merged_retry"]] if "merged_retry" in delivery else []
                yield situation, [requests[name] for name in delivery["order"]] + retry


def test_the_model_ends_where_the_fixture_does():
    played = list(situations())
    assert len(played) == 9
    for situation, requests in played:
        expected = situation["expected"]
        register, answers = play(situation["initial"], requests)
        conflicts = [name for name, answer in answers.items() if answer is Answer.CONFLICT]
        assert register.revision == expected["final_revision"]
        assert register.content == expected.get("final_content")
        assert conflicts == expected.get("conflicts", [requests[1:2] and requests[1]["id"]])


def test_the_model_treats_a_value_tombstone_as_the_fixture_does():
    case = outside_json(FIXTURE)["cases"][6]
    register, answers = play(case["initial"], case["requests"], "ak.file_transfer")
    assert list(answers.values()) == [Answer.REFUSED, Answer.ACCEPTED, Answer.CONFLICT]
    assert register.revision == case["expected"]["terminal_value_revision"]
    assert register.content == case["expected"]["final_content"]


@pytest.mark.parametrize("folder", ["upstream", "upstream/artifacts"])
def test_the_real_registry_and_schemas_pass_through_spec(cli, station, folder):
    run = cli("run", "cas_convergence", "--url", station, "--spec", outside(folder))
    origins = {(file["name"], file["origin"]) for file in run.report["files"]}
    assert run.code == 0
    assert set(run.verdicts.values()) == {"pass"}
    assert ("registry/account-data-key-registry.json", "spec") in origins
    assert ("schemas/account-data-operations.schema.json", "spec") in origins
    assert ("vectors/cas_convergence.yaml", "bundled") in origins


def test_the_reference_station_passes_on_the_real_files_too(cli, sample):
    run = cli("run", "key_registry", *sample, "--spec", outside("upstream"))
    assert (run.code, run.having("warn")) == (0, set())
