"""lint --against: what a change to the specification breaks."""

import pytest

from stationcheck.lint.linting import lint
from support.harness import write
from support.spec_checkout import CHANGES, CODES, MANIFEST, VECTORS, assert_only_finding, checkout


@pytest.mark.parametrize("change", CHANGES, ids=lambda change: change[2])
def test_against_an_older_checkout(tmp_path, change):
    rule, blamed, message, *edits = change
    old, new = checkout(tmp_path / "old"), checkout(tmp_path / "new", *edits)
    findings = lint(new, old, ["clause-digest"]).findings
    assert_only_finding(findings, rule, new / edits[0][0], blamed)
    assert message in findings[0].message


def test_what_is_added_or_deprecated_breaks_nothing_unless_the_set_is_closed(tmp_path):
    added = (CODES, '"codes": [', '"codes": [{"code": "new"},')
    new = checkout(tmp_path / "new", added, (VECTORS, "reserved", "deprecated"))
    assert lint(new, checkout(tmp_path / "open")).findings == []
    closed = checkout(tmp_path / "closed", *[(MANIFEST, '"open"', '"closed"')] * 9)
    assert [finding.message for finding in lint(new, closed).findings] == [
        "the error code new is new in a closed set"
    ]


def test_only_new_findings_are_shown_wherever_the_old_ones_have_moved(cli, tmp_path):
    fault = (CODES, '"zh/', '"gone/')
    checkout(tmp_path / "old", fault)
    moved = (
        CODES,
        '"codes": [',
        '"codes": [\n{"code": "a", "normative_ref": "gone/models/account-data.md"},',
    )
    checkout(tmp_path / "new", fault, moved)
    linted = cli("lint", "new", "--against", "old")
    assert (linted.code, "1 error, besides 1 that old has too" in linted.output) == (1, True)
    assert "at /codes/0/normative_ref" in linted.output
    assert cli("lint", "old", "--against", "old").code == 0


def test_a_nested_member_is_named_and_its_comments_may_change(tmp_path):
    def breaks(name, **effect):
        row = {"operation_id": "ak.self.a.read.b.v1", "durable_effect": effect}
        write(tmp_path, f"{name}/registry/operation-registry.json", {"operations": [row]})
        findings = lint(tmp_path / name, tmp_path / "old").findings
        return [found.message.partition(" had ")[2] for found in findings]

    breaks("old", kind="none", description="Old.", event_kind_sources=["a", "b"])
    assert breaks("same", event_kind_sources=["b", "a"], description="New.", kind="none") == []
    assert breaks("other", kind="event", event_kind_sources=["a", "b"]) == [
        'durable_effect.kind "none", and now has "event"'
    ]
