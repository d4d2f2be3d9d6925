"""Selectors, verdicts and claims in the specification's terms, without a checkout."""

import json
import shlex

import pytest

from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.verdicts.official import (
    JudgedCase,
    JudgedVector,
    OfficialCase,
    OfficialVector,
    Profile,
    verdict_of_profile,
)
from stationcheck.engine.verdicts.records import Verdict
from support.harness import old_report, serving

DRAFTS = "ak.vector.agent.draft_pending_intent.v1"
ACK = "ak.vector.sync.delivery_ack.v1"
CONCERNED = {
    "recipient_device_not_current",
    "recipient_hpke_key_digest_mismatch",
    "expired_at_admission",
}


def judged(verdicts):
    cases = [JudgedCase(OfficialCase("c"), Verdict(each), None) for each in verdicts.split()]
    return JudgedVector(OfficialVector("v"), cases, [])


@pytest.mark.parametrize(
    ("cases", "verdict"),
    [
        ("pass pass", "pass"),
        ("pass untested", "partial"),
        ("pass not_applicable", "partial"),
        ("pass error", "error"),
        ("pass error fail", "fail"),
        ("untested not_applicable", "untested"),
        ("not_applicable", "not_applicable"),
        ("", "untested"),
    ],
)
def test_a_vector_passes_only_if_every_case_does(cases, verdict):
    assert judged(cases).verdict == verdict


@pytest.mark.parametrize(
    ("outside", "is_whole", "verdict"),
    [(0, True, "pass"), (1, True, "partial"), (0, False, "partial")],
)
def test_a_profile_passes_only_if_all_of_it_is_ours(outside, is_whole, verdict):
    assert verdict_of_profile(Profile("p", ("v",), outside, is_whole), [judged("pass")]) == verdict


@pytest.mark.parametrize(
    ("selector", "count"),
    [
        (ACK, 1),
        (ACK.upper(), 1),
        ("ak-nc-025", 1),
        ("ak.suite.protocol.edge_cases.v1", 15),
        ("ak.profile.station.v1", 15),
        ("ak.vector.*", 25),
    ],
)
def test_selectors_take_the_specifications_ids(suite, selector, count):
    plan = make_plan(suite, [selector])
    selected = [vector for vector in plan.vectors if vector.selected]
    assert len(selected) == count
    assert ACK in {vector.id for vector in selected}
    assert {case.id for case in plan.cases} >= {c for vector in selected for c in vector.case_ids}
    assert not any(case.advisory for case in plan.cases if case.expects)


@pytest.mark.parametrize("selectors", [[], ["*"]])
def test_a_stricter_expectation_does_not_gate_a_usual_run(suite, selectors):
    assert {case.advisory for case in make_plan(suite, selectors).cases if case.expects} == {True}


def test_a_usual_run_gives_each_vector_a_verdict_or_a_reason(whole_run):
    vectors = whole_run.report["vectors"]
    assert len(vectors) == 25
    for vector in vectors:
        assert vector["verdict"] in ("pass", "partial") or vector["reason"]
        assert all(case["verdict"] == "pass" or case["reason"] for case in vector["cases"])
    for name in ("report.md", "report.html", "report.xml"):
        assert ACK in whole_run.text(name)
    cases = {case["name"]: case["verdict"] for case in whole_run.vector(ACK)["cases"]}
    assert (cases["invalid_token"], cases["cross_binding_token"]) == ("pass", "not_applicable")


@pytest.mark.parametrize(
    "selector", ["ak.vector.dnd.schedule_boundary_validation.v1", "ak.profile.chat_mvp.v1"]
)
def test_to_select_what_cannot_be_run_is_not_green(cli, station, selector):
    assert cli("run", "--url", station, selector).code == 3


@pytest.fixture(scope="module")
def lax():
    with serving("--mutant", "handoff_unchecked") as url:
        yield url


def test_a_station_that_admits_bad_proposals_fails_their_vector(cli, lax):
    run = cli("run", "--url", lax, DRAFTS)
    failed = {case["name"] for case in run.vector(DRAFTS)["cases"] if case["verdict"] == "fail"}
    assert (run.code, failed, run.having("fail")) == (1, CONCERNED, set())
    for text in (run.output, *map(run.text, ("report.md", "report.html"))):
        assert all(name in text for name in CONCERNED)

    named = ("--implementation", "Laxity", "--version", "0.3")
    claim = json.loads(cli("report", "claim", *named, "--format", "json").output)
    assert [claim[name] for name in ("format", "implementation", "version", "edition")] == [
        1,
        "Laxity",
        "0.3",
        "base",
    ]
    assert sum(len(claim[name]) for name in ("passed", "partial", "failed", "not_run")) == 25
    (vector,) = claim["failed"]
    assert {case["name"] for case in vector["cases"]} == CONCERNED
    words = cli("report", "claim", *named).output
    assert not any(label in words for label in ("v1.0.0", "interop-preview", "certified"))

    assert cli("report", "accept").code == 0
    excused = cli("run", "--url", lax, "--known-failures", "known-failures.yaml", DRAFTS)
    assert (excused.code, excused.vector(DRAFTS)["verdict"]) == (0, "fail")
    assert "## Failed (1)" in cli("report", "claim").output

    _, *again = shlex.split(vector["cases"][0]["reproduction"])
    assert cli(*again).code == 1


def test_shards_merge_into_one_verdict_and_diff_shows_its_loss(cli, station, lax):
    selector = "inadmissible_proposal"
    assert cli("run", "--url", station, "--out", "good", selector).code == 0
    for index in (1, 2):
        cli("run", "--url", lax, "--shard", f"{index}/2", "--out", f"s{index}", selector)
    merged = cli("report", "merge", "s1", "s2", "--out", "reports")
    failed = {case["name"] for case in merged.vector(DRAFTS)["cases"] if case["verdict"] == "fail"}
    assert (merged.code, failed) == (1, CONCERNED)
    worse = cli("report", "diff", "good", "reports")
    assert worse.code == 1
    assert DRAFTS in worse.output
    assert cli("report", "diff", "reports", "good").code == 0


def test_a_report_from_before_the_vectors_makes_no_claim(cli, tmp_path):
    old_report(tmp_path)
    refused = cli("report", "claim")
    assert refused.code == 2
    assert "no official vectors" in refused.output


def test_list_and_explain_know_the_official_ids(cli):
    assert ACK in cli("list", "official").output
    told = cli("explain", ACK).output
    assert "monotonic_cumulative_ack" in told
    assert "cumulative_ack" in told
    assert "No hook makes a Station lose a delivery" in " ".join(told.split())


@pytest.mark.parametrize(
    ("variation", "case"),
    [("sparse", "proposal_on_shared_submit"), ("every_refusal_is_400", "consumed_again")],
)
def test_a_refusal_in_another_valid_form_fails_no_vector(cli, variation, case):
    assert cli("run", "--variation", variation, case).code == 0
