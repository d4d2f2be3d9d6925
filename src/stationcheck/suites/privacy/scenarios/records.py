"""What only the database shows: the outbox, statuses, the audit trail and the tombstone."""

import re

from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.actors.audit import (
    HELD_BY_THE_LIVING,
    OBJECT_ROWS,
    index_is_cleared,
    objects_are_cleared,
)
from stationcheck.suites.privacy.actors.case import EVERYTHING, Facts, PrivacyCase
from stationcheck.suites.privacy.actors.checks import deleted
from stationcheck.suites.privacy.actors.markers import audited, later_work
from stationcheck.suites.privacy.actors.monitors import NAME, REASON
from stationcheck.suites.privacy.actors.orders import order
from stationcheck.suites.privacy.terms import ACCESS, DELETE, DONE

_SHA256 = re.compile(r"(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])", re.IGNORECASE)
_TIME = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+ ?(?:Z|UTC|[+-][\d:]+)?)?")


def _free_of_content(case: PrivacyCase, facts: Facts, name: str, *allowed: str) -> Expectation:
    found = case.canary_set.found_in(show_json(facts[name]).encode())
    kinds = sorted({canary.kind for canary in found} - {*allowed})
    return Expectation(
        not kinds, f"no personal content in the {name}", f"text of {', '.join(kinds)}"
    )


@scenario(vector="records", judges=["PR-3-1"], needs=["worker", "inspect"])
async def access_is_recorded(case: PrivacyCase) -> None:
    """Before the worker sees it, an ACCESS is SUBMITTED, with a PENDING subtask and an event."""
    owner, subject = await case.alone()
    async with case.worker_paused():
        request_id = (await owner.given_accepted(order(ACCESS, subject))).id
        (reply,), facts = (
            await owner.follow(request_id, until=bool),
            await case.inspect(subject, request_id),
        )
    case.check("PR-3-1", reply.expect(reply.status == "SUBMITTED", "SUBMITTED", reply.status))
    states = sorted({state for _, state in reply.subtasks})
    case.check(
        "PR-3-1",
        reply.expect(states == ["PENDING"], "a PENDING subtask", ", ".join(states) or "none"),
    )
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
        request_id = (await family.owner.given_accepted(order(DELETE, subject))).id
        facts, untouched = [await case.inspect(each, request_id) for each in (subject, bystander)]
    case.check("PR-3.1-2", facts.has_one_event(DELETE))
    case.check("PR-2-13", facts.has("subject_status", "deleting"))
    for name in HELD_BY_THE_LIVING:
        given(before.expect(before.values[name], f"a seeded subject to have {name}", name))
        case.check("PR-2-14", facts.has(name, 0))
        kept = untouched.values[name] == beside.values[name]
        case.check("PR-2-14", untouched.expect(kept, f"the bystander to keep its {name}", name))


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
    after = await case.inspect(subject, earlier)
    for name in ("subject_status", *HELD_BY_THE_LIVING):
        case.check("PR-2-12", after.has(name, before.values[name]).after(reply.exchange))


@scenario(vector="records", judges=["PR-3-3"], needs=["inspect"])
async def access_is_audited(case: PrivacyCase) -> None:
    """A completed ACCESS leaves an audit record by the system, with no content in it."""
    owner, subject = await case.alone(**EVERYTHING)
    facts = await audited(case, subject, (await owner.given_completed(order(ACCESS, subject))).id)
    by_system = any(record["by_system"] for record in facts["audit"])
    case.check("PR-3-3", Expectation(by_system, "an audit record by the system", "none"))
    case.check("PR-3-3", _free_of_content(case, facts, "audit", NAME))


@scenario(
    vector="records", judges=["PR-3.1-5", "PR-3.1-6", "PR-3.1-11"], needs=["inspect", "stores"]
)
async def rows_after_deletion(case: PrivacyCase) -> None:
    """Export tasks are EXPIRED and segments DELETED, with no object; the subject is deleted."""
    owner, subject = await case.alone(**EVERYTHING)
    facts = await case.inspect(subject, (await owner.given_completed(order(DELETE, subject))).id)
    for clause, name, status in OBJECT_ROWS:
        case.check(clause, objects_are_cleared(facts, name, status))
    case.check("PR-3.1-11", facts.has("subject_status", "deleted"))


@scenario(vector="records", judges=["PR-3.1-8"], needs=["inspect"])
async def vectors_after_deletion(case: PrivacyCase) -> None:
    """No vector of the subject can be recalled, its index is DELETED, and a bystander's is not."""
    family = await case.family()
    subject, bystander = [await case.subject(family, **EVERYTHING) for _ in range(2)]
    request_id = (await family.owner.given_completed(order(DELETE, subject))).id
    case.check("PR-3.1-8", index_is_cleared(await case.inspect(subject, request_id)))
    beside = await case.inspect(bystander, request_id)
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
    case.check("PR-3.1-8", index_is_cleared(await case.inspect(subject, request_id)))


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
    facts = await case.inspect(subject, done.id)
    case.require("PR-5-3", facts.expect(facts["tombstones"], "a tombstone", "tombstones"))
    case.require("PR-5-3", _free_of_content(case, facts, "tombstones"))
    for row in facts["tombstones"]:
        case.check(
            "PR-5-3", facts.expect(_SHA256.search(show_json(row)), "a SHA-256 digest", "tombstones")
        )
        reasoned = any(map(_may_be_a_reason, row.values()))
        case.check("PR-5-3", facts.expect(reasoned, "a retention reason", "tombstones"))
        named = any(subject.is_named_in(str(value)) for value in row.values())
        case.check(
            "PR-5-3", facts.expect(not named, "a digest in place of the subject's id", "tombstones")
        )


@scenario(vector="records", judges=["PR-5-3"], needs=["inspect"])
async def tombstones_differ(case: PrivacyCase) -> None:
    """The digest is the subject's own, so two subjects of one family do not share it."""
    family, digests = await case.family(), list[set[str]]()
    for subject in [await case.subject(family) for _ in range(2)]:
        done = await family.owner.given_completed(order(DELETE, subject))
        facts = await case.inspect(subject, done.id)
        digests.append(set(_SHA256.findall(show_json(facts["tombstones"]))))
        case.require("PR-5-3", facts.expect(digests[-1], "a SHA-256 digest", "tombstones"))
    own = digests[1] - digests[0]
    case.check("PR-5-3", facts.expect(own, "a digest that the other subject lacks", "tombstones"))
