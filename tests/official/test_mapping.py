"""Our registry of the official vectors: against our suites, and against a real checkout."""

import json
from collections import defaultdict

import pytest

from stationcheck.arkret.official.checkout import Checkout
from stationcheck.arkret.official.mapping import NAME, Mappings
from stationcheck.engine.commands.loading import load_suite
from stationcheck.spec.bundle import Spec
from stationcheck.spec.editions import Span
from support.harness import SPEC, bundled
from support.outside import copy_checkout

NAMED = ["account_data.cas_convergence", "agent.draft_pending_intent"]
FOR_CERTIFICATION = [
    f"sync.{name}"
    for name in (
        *("delivery_ack", "cursor_binding", "state_at_window_start", "window_start_basis"),
        *("stream_scan_permitted_range", "stream_enumeration_no_starvation"),
        *("committed_event_view_integrity", "zero_window_and_empty_stream"),
    )
]


@pytest.mark.parametrize("edition", ["base", "2026-10"])
@pytest.mark.parametrize("suite_name", ["station", "client"])
def test_each_row_names_cases_and_a_mutant_that_exist(suite_name, edition):
    suite, spec = load_suite(suite_name, None, edition), Spec(None, edition)
    rows = [
        (vector["id"], row[suite_name])
        for vector in bundled(NAME)["vectors"]
        for row in vector.get("cases", ())
        if suite_name in row and spec.edition in Span.of(row[suite_name])
    ]
    assert rows
    for vector, row in rows:
        assert row["mutant"] in suite.mutants
        for name in row.get("cases", ()):
            cases = [case for case in suite.cases if name in (case.id, case.family)]
            assert cases, name
            for case in cases:
                judged = {*case.judged, *case.may_fail}
                assert case.expects == vector or judged & {*row.get("clauses", judged)}, name


def test_every_case_beyond_the_clauses_serves_a_vector(suite):
    mapped = {case_id for vector in suite.official.vectors for case_id in vector.case_ids}
    assert {case.id for case in suite.cases if case.expects} <= mapped


def test_our_clauses_and_profiles_are_those_of_the_checkout(closed):
    spec, ours = Spec(closed), Mappings(SPEC)
    checkout = Checkout(spec.folders.find, spec.folders.all_in("fixtures"))
    assert len(ours.vectors) == 25
    assert ours.vectors.keys() <= checkout.active.keys()
    for name, vectors in ours.groups.items():
        assert {*vectors} == {*checkout.groups[name]} & ours.vectors.keys(), name
    theirs = {profile.id: profile for profile in checkout.profiles(ours.vectors)}
    for profile in ours.profiles:
        assert {*profile.vectors} == {*theirs[profile.id].vectors} & ours.vectors.keys()
        assert profile.outside == theirs[profile.id].outside


def test_a_station_profile_inherits_the_edge_cases_and_no_other_of_ours(suite):
    (profile,) = suite.official.profiles_named("ak.profile.station.v1")
    assert {*profile.vectors} == {*suite.official.groups["ak.suite.protocol.edge_cases.v1"]}


def test_lint_holds_the_mapping_complete(cli, tmp_path):
    def findings():
        found = json.loads(cli("lint", folder, "--format", "json").output)["findings"]
        return [each["message"] for each in found if each["rule"] == "fixture-mapping"]

    folder = copy_checkout(tmp_path / "checkout")
    assert findings() == []

    file = folder / "spec/v1/artifacts/fixtures/protocol-edge-cases-fixture.json"
    root = json.loads(file.read_bytes())
    cases = {case["name"]: case for case in root["cases"]}
    cases["explicit_delivery_ack"]["variants"][0] = "token_in_a_bottle"
    cases["cursor_binding"]["expected"]["cross_scope_or_mutated"] = "param_invalid"
    file.write_text(json.dumps(root))
    said = "\n".join(findings())
    assert 'does not know "token_in_a_bottle"' in said
    assert '"opaque_token_round_trip" of ak.vector.sync.delivery_ack.v1, which is gone' in said
    assert '"filter_mutation" has changed since' in said

    run = cli("run", "--spec", folder, "ak.vector.sync.cursor_binding.v1")
    assert (run.code, run.vector("sync.cursor_binding")["verdict"]) == (3, "untested")


def test_the_later_references_fail_no_vector_and_most_cases_are_judged(cli, closed):
    ours, verdicts = Mappings(SPEC).vectors, defaultdict(set)
    for suite_name in ("station", "client"):
        run = cli("run", "--suite", suite_name, "--spec", closed, "ak.vector.*")
        assert run.code == 0, run.output
        for vector in (each for each in run.report["vectors"] if each["id"] in ours):
            assert vector["verdict"] in ("pass", "partial") or vector["reason"]
            for case in vector["cases"]:
                assert case["verdict"] == "pass" or case["reason"]
                if not case.get("offline") and case["name"] != "assertions":
                    verdicts[vector["id"], case.get("of"), case["name"]].add(case["verdict"])
    assert len({vector for (vector, *_), own in verdicts.items() if "pass" in own}) >= 15

    counted = {f"ak.vector.{name}.v1" for name in (*NAMED, *FOR_CERTIFICATION)}
    live = [
        own
        for (vector, of, _), own in verdicts.items()
        if vector in counted and of != "key_derivation_kat"
    ]
    assert len(live) == 113
    assert sum("pass" in own for own in live) >= 102
