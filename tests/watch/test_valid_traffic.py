"""`watch` accuses no valid Station or client, whatever it misses of their traffic."""

import pytest

from stationcheck.engine.commands.loading import load_suite
from stationcheck.spec.editions import editions
from stationcheck.watch.situations import SITUATIONS
from support.harness import sampled, serving
from support.watching import REFERENCES, assert_nothing_is_found, recording, suites


@pytest.mark.parametrize("reference", sampled(REFERENCES, ["base all_at_once", "2026-10"]))
def test_nothing_is_found_in_the_traffic_of_explore(cli, reference, pytestconfig):
    edition, _, variation = reference.partition(" ")
    chosen = ["--edition", edition, *["--variation", variation] * bool(variation)]
    with serving(*chosen) as url, recording(url) as (relay, events):
        how = ["--url", relay, "--control-url", url, "--rounds", 1, "--seed", len(reference)]
        assert cli("explore", *how).code == 0
    seeds = (f"{reference} {n}" for n in range(12 if pytestconfig.getoption("--whole") else 6))
    passed = assert_nothing_is_found(events, edition, seeds)
    assert {"AD-5.1-13", "AD-5.1-14", "AD-5.2-1", "AD-3-2"} <= passed


@pytest.mark.parametrize("edition", editions())
def test_each_clause_that_can_pass_has_a_mutant_that_breaks_it(edition):
    mutants = suites(edition)[0].mutants | load_suite("client", None, edition).mutants
    assert {clause: mutants[each.mutant].breaks for clause, each in SITUATIONS.items()} == {
        clause: clause for clause in SITUATIONS
    }
