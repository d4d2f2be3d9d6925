"""A failure points at its fault by the user's own names for members."""

import json

import pytest

from stationcheck.engine.http.responses import parsed
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.suites.privacy.actors.facts import Facts
from stationcheck.suites.privacy.actors.options import DEFAULT_PATHS, Names
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.actors.residue.canaries import CanarySet

THEIRS = {
    "envelope": "data",
    "reason": "why.text",
    "status": "state.name",
    "subtasks": "steps",
    "subtask_status": "is",
    "counts": "result.tally",
    "summary": "sums",
    "count": "n",
    "items": "rows",
}
TALLY = [{"category": "profile", "n": 1}, {"category": "stories", "n": 3}]
DETAIL = {
    "state": {"name": "FAILED"},
    "steps": [{"subsystem": "redis", "is": "COMPLETED"}, {"subsystem": "pgvector", "is": "FAILED"}],
    "result": {"tally": TALLY},
}


def reply(data, status=200):
    head = Exchange("GET", "http://service.test/", (), "", status, (), "")
    return Reply(parsed(head, json.dumps({"data": data}).encode()), Names(DEFAULT_PATHS | THEIRS))


@pytest.mark.parametrize(
    ("check", "place"),
    [
        (lambda r: r.ended_as("COMPLETED", "it"), "/data/state/name"),
        (lambda r: r.has_none_unfinished(), "/data/steps/1/is"),
        (lambda r: r.has_the_six_subtasks(), "/data/steps/-"),
        (lambda r: r.expect_subtask(False, "postgresql", ""), "/data/steps/-"),
        (lambda r: r.has_categories(["profile"]), "/data/result/tally/1"),
        (lambda r: r.has_categories(["memories", "profile", "stories"]), "/data/result/tally/-"),
        (lambda r: r.expect_counts(False, r.counts, {"stories": 2}, ""), "/data/result/tally/1/n"),
        (lambda r: r.refused("it", flaw="reason"), "request/why/text"),
    ],
)
def test_a_place_in_a_detail(check, place):
    assert check(reply(DETAIL)).offending == place


@pytest.mark.parametrize("is_bare", [False, True])
def test_a_place_in_a_list(is_bare):
    rows = [{"id": 7, "sums": 0}, {"id": 8, "sums": {"profile": 1, "stories": 4}}]
    listing, within = (reply(rows), "/data") if is_bare else (reply({"rows": rows}), "/data/rows")
    assert listing.lists_none_of({"7"}, "", "").offending == f"{within}/0"
    assert listing.sums_up("8", reply(DETAIL)).offending == f"{within}/1/sums/stories"


def test_a_wrong_error_code_is_marked_wherever_it_stands():
    refusal = reply({"message": "Try later.", "error": {"kind": "TOO_BUSY"}}, 409)
    assert refusal.refused("it", "IDEMPOTENCY_KEY_CONFLICT").offending == "/data/error/kind"


def test_content_in_a_row_is_named_by_its_column_and_not_shown():
    story = (ours := CanarySet()).new("stories")
    facts = Facts({"audit": [{"row": {"at": 1}}, {"row": {"note": story.text}}]}, "ann", ())
    found = facts.is_free_of("content", bool, "audit", ours)
    assert (found.held, found.evidence[-1].value) == (False, "/audit/1/row/note")
    assert story.word not in repr(found)
