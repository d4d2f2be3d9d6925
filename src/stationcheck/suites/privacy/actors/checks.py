"""Steps that several stories share."""

from stationcheck.engine.authoring.scenario import for_each
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.orders import Order, Subject
from stationcheck.suites.privacy.actors.people import Member
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import ACCESS, COMPLETED, DELETE, DONE, FAILED

BOTH_TYPES = for_each("kind", [ACCESS, DELETE])


async def without_effect(refusal: Expectation, owner: Member, subject: Subject) -> Expectation:
    """The subject is still there, and no request has come of it."""
    if not refusal:
        return refusal
    shown = await owner.send(subject.endpoints["path"])
    if not shown.ok:
        expected = f"the subject to stay readable after {refusal.expected}"
        return shown.expect(False, expected, str(shown.code), STATUS).after(*refusal.evidence)
    listing = await owner.given_listing(subject)
    expected = f"no new request after {refusal.expected}"
    return owner.has_none_unasked_for(listing, expected).after(*refusal.evidence)


async def until_it_fails(owner: Member, request_id: str) -> Reply:
    """Or until it is clear that object_storage will not."""
    seen = await owner.follow(
        request_id,
        lambda r: r.subtask("object_storage") in (FAILED, *DONE) or r.status == COMPLETED,
    )
    return seen[-1]


async def until_it_completes(owner: Member, request_id: str) -> Reply:
    return (await owner.follow(request_id, lambda reply: reply.status == COMPLETED))[-1]


async def deleted(case: PrivacyCase, owner: Member, sent: Order, *, outage: bool) -> Reply:
    """The DELETE once it is COMPLETED: at the first attempt, or after an outage."""
    if not outage:
        return await owner.given_completed(sent)
    async with case.outage(sent.subject):
        request_id = (await owner.given_accepted(sent)).id
        await until_it_fails(owner, request_id)
    return await until_it_completes(owner, request_id)
