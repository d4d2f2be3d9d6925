"""lint on a part of the real specification, as it is and with one mistake made in it."""

import shutil

import pytest

from stationcheck.lint.linting import lint
from support.outside import outside

CAS = "fixtures/account-data-cas-convergence-fixture.json"
DRAFTS = "fixtures/agent-draft-pending-intent-fixture.json"
SUBMIT = "fixtures/actor-private-events-submit-fixture.json"
PAYLOADS = "schemas/event-payload.schema.json"
FRAME = "schemas/account-subscribe-frame.schema.json"
PROFILES = "profiles/conformance-profiles.json"
SYNC = "../zh/sync/client-sync.md"


def said(linted):
    return {(f.rule, f.message) for f in linted.findings if f.severity != "note"}


@pytest.fixture(scope="module")
def oddities():
    return said(lint(outside("arkret-spec"), partial=True))


def test_only_upstreams_own_oddities_are_found(oddities):
    known = {
        "ak.preferences.v1": "fixture-key",
        "AK-NC-023": "clause-digest",
        "sync_fixture": "clause-evidence",
        "federation_fixture": "clause-evidence",
        "expected_valid": "fixture-runner",
    }
    found = [
        (next((w for w in known if w in message), message), rule) for rule, message in oddities
    ]
    assert sorted(found) == sorted(known.items())


def edited(folder, name, old, new):
    shutil.copytree(outside("arkret-spec"), folder / "new", copy_function=shutil.copyfile)
    file = folder / "new/spec/v1/artifacts" / name
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), "utf-8")
    return folder / "new"


@pytest.mark.parametrize(
    ("rule", "words", "name", "old", "new"),
    [
        ("fixture-steps", "give 8", CAS, '"final_revision": 8', '"final_revision": 7'),
        ("fixture-steps", "give 6", CAS, '"final_revision": 6', '"final_revision": 1'),
        ("fixture-steps", "truncated", "fixtures/protocol-edge-cases-fixture.json", "t 3", "t 6"),
        ("fixture-steps", "rejected", "fixtures/client-sync-fixture.json", 'on": 1', 'on": 2'),
        ("fixture-answer", "digest_hex is wrong", DRAFTS, '"dbdc', '"dbdd'),
        ("fixture-runner", "entrypoint", CAS, "ak.suite.", "ak.suit."),
        ("fixture-expectation", "no member", DRAFTS, '"second_consumer":', '"second":'),
        ("fixture-case", "cannot be made", DRAFTS, '"instance_from": "', '"instance_from": "x'),
        ("fixture-ref", "points at nothing", SUBMIT, "/cases/5/variants/0", "/cases/9"),
        ("fixture-ref", "no earlier variant", SUBMIT, '"retry_of": "', '"retry_of": "x'),
        ("fixture-ref", "another vector", "fixtures/auth-session-proof-fixture.json", "s/3", "s/4"),
        ("fixture-message", "no member", CAS, "('expected_revision' was", "('revision' was"),
        ("profile", "no role", PROFILES, '"ak.profile.draft_sync.v1": "client",', ""),
        ("ref-id", "Did you mean", PROFILES, "self.events.command", "self.event.command"),
        ("schema-ref", "Did you mean", PAYLOADS, "common-ids.schema", "common-id.schema"),
        ("sentence-changed", "Review CS-4.1-3", SYNC, "64", "65"),
        ("sentence-uncovered", "FOO", SYNC, "### 5.1 ", "FOO MUST BAR。\n\n### 5.1 "),
    ],
    ids=lambda value: value[:16],
)
def test_a_mistake_is_found(tmp_path, oddities, rule, words, name, old, new):
    found = said(lint(edited(tmp_path, name, old, new), partial=True)) - oddities
    assert any(own == rule and words in message for own, message in found), found


@pytest.mark.parametrize(
    ("words", "name", "old", "new"),
    [
        ("where it expected", "fixtures/cursor-negative-fixture.json", ': "cursor_exp', ': "exp'),
        ("has gained", PROFILES, '"direction": "consume"', '"direction": "provide"'),
        ("Our cases that use", FRAME, '"acknowledgement_token": {', '"token": {'),
        ("no file", "registry/vector-registry.json", "conformance-vectors.md", "elsewhere.md"),
    ],
    ids=range(4),
)
def test_a_change_is_found_against_the_older_checkout(tmp_path, words, name, old, new):
    linted = lint(edited(tmp_path, name, old, new), outside("arkret-spec"), partial=True)
    assert any(words in message for _, message in said(linted)), said(linted)


def test_the_later_text_names_the_clauses_whose_sentences_changed():
    findings = lint(outside("arkret-spec"), outside("spec"), partial=True).findings
    changed = (f.message for f in findings if f.rule == "sentence-changed")
    named = {clause for each in changed for clause in each.partition("Review ")[2].split(", ")}
    in_substance = {"CS-5.2-3", "CS-5.2-7", "CS-5.2-11", "CS-12.1-1", "CS-12.2-1"}
    in_substance |= {"CS-12.3.1-1", "CS-12.3.2-1"}
    added_to = {"CS-5.2-8", "CS-5.2-10", "CS-12.2-2", "CS-12.3.1-2", "CS-13-1"}
    in_a_term = {
        "AD-1-3",
        "AD-5.1-12",
        "CS-5.1-1",
        "CS-5.1-3",
        "CS-5.1-4",
        "CS-12.3.3-2",
        "CS-13-2",
    }
    assert named == in_substance | added_to | in_a_term
