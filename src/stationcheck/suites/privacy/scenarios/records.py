"""What only the database shows: the outbox, statuses, the audit trail and the tombstone."""

import re
from dataclasses import replace

from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.actors.audit import (
    HELD_BY_THE_LIVING,
    OBJECT_ROWS,
    ONCE_ACCEPTED,
    ONCE_DELETED,
    index_is_cleared,
    objects_are_cleared,
)
from stationcheck.suites.privacy.actors.case import EVERYTHING, PrivacyCase
from stationcheck.suites.privacy.actors.checks import deleted
from stationcheck.suites.privacy.actors.facts import Facts
from stationcheck.suites.privacy.actors.markers import audited, later_work
from stationcheck.suites.privacy.actors.monitors import NAME, REASON
from stationcheck.suites.privacy.actors.orders import order
from stationcheck.suites.privacy.actors.places import narrowest
from stationcheck.suites.privacy.terms import ACCESS, DELETE, DONE

_SHA256 = re.compile(r"(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])", re.IGNORECASE)
_A_DIGEST = "a SHA-256 digest in the tombstone"
_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+ ?(?:Z|UTC|[+-][\d:]+)?)?")


def _free_of_content(case: PrivacyCase, facts: Facts, name: str, *allowed: str) -> Expectation:
    return facts.is_free_of("personal content", lambda k: k not in allowed, name, case.canary_set)


@scenario(vector="records", judges=["PR-3-1"], needs=["worker", "inspect"])
async def access_is_recorded(case: PrivacyCase) -> None:
    """Before the worker sees it, an ACCESS is SUBMITTED, with a PENDING subtask and an event."""
    owner, subject = await case.alone()
    async with case.worker_paused():
        first = await owner.given_accepted(order(ACCESS, subject))
        (reply,) = await owner.follow(first.id, until=bool)
        facts = await case.inspect(subject, first.id, first)
    when = "while the worker is paused"
    case.check("PR-3-1", reply.expect_status(reply.status == "SUBMITTED", f"SUBMITTED {when}"))
    case.check("PR-3-1", reply.has_subtasks_in(["PENDING"], f"a PENDING subtask {when}"))
    case.check("PR-3-1", facts.has_one_event(ACCESS))


@scenario(
    vector="records",
    judges=["PR-2-14", "PR-3.1-2"],
    may_fail=["PR-2-13"],
    needs=["worker", "inspect"],
)
async def deletion_is_recorded(case: PrivacyCase) -> None:
    """Accepting a DELETE withdraws, disables and clears what is the subject's, and only that."""
    family = await case.family()
    subject, bystander = [await case.subject(family, **EVERYTHING) for _ in range(2)]
    earlier = (await family.owner.given_completed(order(ACCESS, subject))).id
    before, beside = [await case.inspect(each, earlier) for each in (subject, bystander)]
    async with case.worker_paused():
        first = await family.owner.given_accepted(order(DELETE, subject))
        facts, untouched = [await case.inspect(s, first.id, first) for s in (subject, bystander)]
    case.check("PR-3.1-2", facts.has_one_event(DELETE))
    case.check("PR-2-13", facts.has("subject_status", "deleting", ONCE_ACCEPTED))
    for name in HELD_BY_THE_LIVING:
        given(before.expect(before.values[name], f"a seeded subject to have {name}", name))
        case.check("PR-2-14", facts.has(name, 0, ONCE_ACCEPTED))
        kept = untouched.has(name, beside.values[name], "for a bystander, as before the DELETE")
        case.check("PR-2-14", kept)


@scenario(vector="records", judges=["PR-2-12"], needs=["calls", "inspect"])
async def refusal_changes_nothing(case: PrivacyCase) -> None:
    """A DELETE that a live call holds back withdraws, disables and clears nothing."""
    owner, subject = await case.alone(**EVERYTHING)
    earlier = (await owner.given_completed(order(ACCESS, subject))).id
    await case.set_call(subject, "ACTIVE")
    before = await case.inspect(subject, earlier)
    reply = await owner.post(order(DELETE, subject))
    case.require("PR-2-12", reply.refused("a DELETE during a call"))
    await later_work(case, DELETE)
    after = await case.inspect(subject, earlier, reply)
    for name in ("subject_status", *HELD_BY_THE_LIVING):
        case.check("PR-2-12", after.has(name, before.values[name], "as before the refused DELETE"))


@scenario(vector="records", judges=["PR-3-3"], needs=["inspect"])
async def access_is_audited(case: PrivacyCase) -> None:
    """A completed ACCESS leaves an audit record by the system, with no content in it."""
    owner, subject = await case.alone(**EVERYTHING)
    facts = await audited(case, subject, await owner.given_completed(order(ACCESS, subject)))
    by_system = any(record["by_system"] for record in facts["audit"])
    # The rows may hold content, so only this much of each is shown.
    records = [{"by_system": record["by_system"]} for record in facts["audit"]]
    bare = replace(facts, values={"audit": records})
    expected = "an audit record by the system of a COMPLETED ACCESS"
    actual, place = (
        ("only records by others", (0, "by_system")) if records else ("no record", ("-",))
    )
    case.check("PR-3-3", bare.expect(by_system, expected, "audit", *place, actual=actual))
    case.check("PR-3-3", _free_of_content(case, facts, "audit", NAME))


@scenario(
    vector="records", judges=["PR-3.1-5", "PR-3.1-6", "PR-3.1-11"], needs=["inspect", "stores"]
)
async def rows_after_deletion(case: PrivacyCase) -> None:
    """Export tasks are EXPIRED and segments DELETED, with no object; the subject is deleted."""
    owner, subject = await case.alone(**EVERYTHING)
    done = await owner.given_completed(order(DELETE, subject))
    facts = await case.inspect(subject, done.id, done)
    for clause, name, status in OBJECT_ROWS:
        case.check(clause, objects_are_cleared(facts, name, status))
    case.check("PR-3.1-11", facts.has("subject_status", "deleted", ONCE_DELETED))


@scenario(vector="records", judges=["PR-3.1-8"], needs=["inspect"])
async def vectors_after_deletion(case: PrivacyCase) -> None:
    """No vector of the subject can be recalled, its index is DELETED, and a bystander's is not."""
    family = await case.family()
    subject, bystander = [await case.subject(family, **EVERYTHING) for _ in range(2)]
    done = await family.owner.given_completed(order(DELETE, subject))
    case.check("PR-3.1-8", index_is_cleared(await case.inspect(subject, done.id, done)))
    beside = await case.inspect(bystander, done.id, done)
    kept = beside.values["recallable_vectors"]
    case.check(
        "PR-3.1-8", beside.expect(kept, "the bystander to keep its vectors", "recallable_vectors")
    )


@scenario(vector="records", judges=["PR-3.1-8"], needs=["inspect", "provider"])
async def references_after_deletion(case: PrivacyCase) -> None:
    """pgvector clears the provider references too."""
    owner, subject = await case.alone(**EVERYTHING)
    await case.refer_outside(subject)
    request_id = (await owner.given_accepted(order(DELETE, subject))).id
    last = (await owner.follow(request_id))[-1]
    if last.subtask("pgvector") not in DONE:
        case.not_applicable("PR-3.1-8", "The worker stops at the reference that it cannot delete.")
        return
    case.check("PR-3.1-8", index_is_cleared(await case.inspect(subject, request_id, last)))


def _may_be_a_reason(value: object) -> bool:
    """The text does not name the column, and a reason may be a code or a reference."""
    text = "" if value is None else str(value).strip()
    return bool(text) and not (_SHA256.fullmatch(text) or _TIME.fullmatch(text))


@scenario(
    vector="records",
    judges=lambda outage: Demands(
        ("PR-5-3",), frozenset(["inspect", "outage"] if outage else ["inspect"])
    ),
    variants=for_each("outage", {"at_once": False, "after_an_outage": True}),
)
async def tombstone(case: PrivacyCase, outage: bool) -> None:
    """A deletion leaves a tombstone with a digest and a reason, and no content or subject id."""
    owner, subject = await case.alone(**EVERYTHING)
    reason = case.canary_set.new(REASON)
    done = await deleted(case, owner, order(DELETE, subject, reason=reason.text), outage=outage)
    facts = await case.inspect(subject, done.id, done)
    case.require("PR-5-3", facts.has_tombstone())
    case.require("PR-5-3", _free_of_content(case, facts, "tombstones"))
    for index, row in enumerate(facts["tombstones"]):
        at = ("tombstones", index)
        digest, lack = _SHA256.search(show_json(row)), "no column with 64 hex digits"
        case.check("PR-5-3", facts.expect(digest, _A_DIGEST, *at, actual=lack))
        reasoned, lack = any(map(_may_be_a_reason, row.values())), "only digests, times and blanks"
        case.check("PR-5-3", facts.expect(reasoned, "a retention reason", *at, actual=lack))
        named = [column for column, value in row.items() if subject.is_named_in(str(value))]
        expected, actual = "a digest in place of the subject's id", f"the id, in {', '.join(named)}"
        case.check("PR-5-3", facts.expect(not named, expected, *at, *named[:1], actual=actual))


@scenario(vector="records", judges=["PR-5-3"], needs=["inspect"])
async def tombstones_differ(case: PrivacyCase) -> None:
    """The digest is the subject's own, so two subjects of one family do not share it."""
    family, digests, seen = await case.family(), list[set[str]](), list[Facts]()
    for subject in [await case.subject(family) for _ in range(2)]:
        done = await family.owner.given_completed(order(DELETE, subject))
        seen.append(facts := await case.inspect(subject, done.id, done))
        digests.append(set(_SHA256.findall(show_json(facts["tombstones"]))))
        row = 0 if facts["tombstones"] else "-"
        case.require("PR-5-3", facts.expect(digests[-1], _A_DIGEST, "tombstones", row))
    own = facts.expect(
        digests[1] - digests[0],
        "a digest that another subject's tombstone lacks",
        "tombstones",
        *narrowest(facts["tombstones"], lambda part: _SHA256.search(show_json(part))),
        actual="the same digest in both",
    )
    case.check("PR-5-3", own.after(seen[0].observation("tombstones")))
