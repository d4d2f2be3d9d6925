"""Editions as data."""

import pytest

from stationcheck.arkret.registry import Registry
from stationcheck.engine.commands.loading import load_suite
from stationcheck.spec.bundle import Spec
from stationcheck.spec.editions import BASE, Span, editions
from support.harness import CHECKOUT, bundled, write

LATER = editions()["2026-10"]


def test_members_are_spelt_as_the_edition_has_them():
    value = {"ack_token": "a", "governance_generation": 10, "stream_position": 10}
    due = {"acknowledgement_token": "a", "governance_generation": "10", "stream_position": 10}
    assert LATER.spell(value) == LATER.spell(due) == due
    assert BASE.spell(value) == value
    assert {name: LATER.get(due, name) for name in value} == value


@pytest.mark.parametrize("written", [1, "01", "+1", "-1", "1.0", "", " 1", "1\n", "٣", "1" * 21])
def test_only_a_plain_decimal_string_is_a_generation(written):
    assert LATER.get({"governance_generation": written}, "governance_generation") is None


@pytest.mark.parametrize(
    ("span", "due"),
    [
        (Span(), [True, True]),
        (Span("2026-10"), [False, True]),
        (Span(None, "2026-10"), [True, False]),
    ],
)
def test_spans(span, due):
    assert [BASE in span, LATER in span] == due


def test_each_patch_and_each_clause_names_what_exists():
    for edition in list(editions().values())[1:]:
        assert all((CHECKOUT / name).is_file() for name in edition.changes[-1].value["patches"])
    for row in bundled("registry/clause-registry.json")["clauses"]:
        named = {row.get("since", "base"), row.get("before", "base"), *row.get("changes", ())}
        assert named <= editions().keys(), row["id"]


def test_an_edition_has_its_own_codes():
    base, later = (Registry(Spec(None, edition)).statuses for edition in ("base", "2026-10"))
    assert base.keys() - later.keys() == {"cursor_unrecognized"}


@pytest.mark.parametrize("name", ["station", "client"])
def test_the_later_edition_has_a_mutant_for_each_clause_that_it_keeps(name):
    base, later = (load_suite(name, None, edition) for edition in ("base", "2026-10"))
    proven, proven_later = ({m.breaks for m in each.mutants.values()} for each in (base, later))
    of_real_groups = {"CS-14-2", "CS-14.1-2", "CS-14.1-3", "CS-15-3", "CS-15-5", "CS-15.1-1"}
    assert proven - later.void_clauses - of_real_groups <= proven_later
    assert proven_later - proven


def test_a_clause_registry_that_knows_no_later_edition_serves_base(tmp_path):
    registry = bundled(name := "registry/clause-registry.json")
    registry["clauses"] = [row for row in registry["clauses"] if "since" not in row]
    write(tmp_path, name, registry)
    ours, theirs = (load_suite("station", folder) for folder in (None, tmp_path))
    assert [case.id for case in theirs.cases] == [case.id for case in ours.cases]
