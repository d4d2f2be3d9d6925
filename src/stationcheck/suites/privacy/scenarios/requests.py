"""Submitting and reading requests (§1, §2 and §4)."""

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.privacy.actors import monitors
from stationcheck.suites.privacy.actors.case import EVERYTHING, PrivacyCase
from stationcheck.suites.privacy.actors.checks import BOTH_TYPES, without_effect
from stationcheck.suites.privacy.actors.monitors import FLAG
from stationcheck.suites.privacy.actors.orders import order
from stationcheck.suites.privacy.actors.replies import Reply, pairs_in
from stationcheck.suites.privacy.terms import ACCESS, DELETE, DONE, FAILED


@scenario(vector="requests", judges=["PR-4-1"], variants=BOTH_TYPES)
async def accepted(case: PrivacyCase, kind: str) -> None:
    """A new request is answered with 202 and an id."""
    owner, subject = await case.alone()
    reply = await owner.given_accepted(order(kind, subject))
    case.require("PR-4-1", reply.answered(202, f"a new {kind}"))
    case.check("PR-4-1", reply.expect_id(reply.id, "the request's id", "an empty one"))


@scenario(
    vector="requests",
    judges=["PR-1-5"],
    variants=for_each("kind", ["CORRECTION", "CONSENT_WITHDRAWAL"]),
)
async def closed_type(case: PrivacyCase, kind: str) -> None:
    """A type that is not open is refused, in the shape of either one that is."""
    owner, subject = await case.alone()
    for shape in (ACCESS, DELETE):
        reply = await owner.post(order(shape, subject, type=kind))
        refusal = reply.refused(f"a request of the type {kind}", flaw="type")
        case.require("PR-1-5", await without_effect(refusal, owner, subject))
    await owner.given_accepted(order(ACCESS, subject))


@scenario(vector="requests", judges=["PR-2-7", "PR-2-8"], variants=BOTH_TYPES)
async def detail_headers(case: PrivacyCase, kind: str) -> None:
    """A detail may not be stored, and has a strong ETag, from its first state to its last."""
    owner, subject = await case.alone()
    for reply in await owner.follow((await owner.given_accepted(order(kind, subject))).id):
        case.check("PR-2-7", monitors.forbids_caching(reply))
        case.check("PR-2-8", monitors.has_strong_etag(reply))


@scenario(vector="requests", judges=["PR-2-8"], needs=["worker"], variants=BOTH_TYPES)
async def etag_follows_state(case: PrivacyCase, kind: str) -> None:
    """A request has another ETag once the worker has been at it."""
    owner, subject = await case.alone()
    async with case.worker_paused():
        request_id = (await owner.given_accepted(order(kind, subject))).id
        (waiting,) = await owner.follow(request_id, until=bool)
    given(waiting.expect_status(not waiting.has_ended, "a paused worker to do nothing"))
    case.check("PR-2-8", monitors.etags_differ(waiting, (await owner.follow(request_id))[-1]))


def _has_failed(reply: Reply) -> bool:
    return reply.has_ended or reply.subtask("object_storage") == FAILED


@scenario(vector="requests", judges=["PR-2-8"], needs=["provider", "outage"])
async def etag_follows_subtasks(case: PrivacyCase) -> None:
    """A request that stays PARTIAL_FAILED has another ETag once a subtask has moved on."""
    owner, subject = await case.alone(recordings=1, memories=1)
    await case.refer_outside(subject)
    async with case.outage(subject):
        request_id = (await owner.given_accepted(order(DELETE, subject))).id
        failing = (await owner.follow(request_id, _has_failed))[-1]
    if failing.subtask("object_storage") != FAILED:
        case.not_applicable("PR-2-8", "The worker stops at the reference that it cannot delete.")
        return
    seen = await owner.follow(request_id, lambda reply: reply.subtask("object_storage") in DONE)
    case.check("PR-2-8", monitors.etags_differ([failing, *seen][-2], seen[-1]))


@scenario(vector="requests", judges=["PR-1-3"], variants=BOTH_TYPES)
async def no_content(case: PrivacyCase, kind: str) -> None:
    """No answer holds any of the subject's texts, and the result says so."""
    owner, subject = await case.alone(**EVERYTHING)
    result = await owner.given_completed(order(kind, subject))
    await owner.listing(subject)
    case.check("PR-1-3", monitors.holds_no_content(result, case.canary_set))
    flagged = any(name == FLAG for name, _ in pairs_in(result.response.json))
    said = result.expect(
        flagged, f"{FLAG} false", "no such member", lambda at: at.in_envelope(FLAG)
    )
    case.check("PR-1-3", said)


@scenario(vector="requests", judges=["PR-4-2"])
async def listing(case: PrivacyCase) -> None:
    """A subject's list has its requests with their counts, and none of its neighbour's."""
    family = await case.family()
    owner = family.owner
    subject, neighbour = await case.subject(family, stories=2), await case.subject(family)
    own = [
        await owner.given_completed(order(ACCESS, subject, categories=c))
        for c in (None, ["stories"])
    ]
    await owner.given_completed(order(ACCESS, neighbour))
    reply = await owner.listing(subject)
    case.require("PR-4-2", reply.accepted("the owner's list"))
    due, found = sorted(detail.id for detail in own), sorted(reply.listed)
    odd = sorted({*due} ^ {*found})
    exact = reply.expect(
        found == due,
        f"the subject's own requests, {', '.join(due)}",
        ", ".join(found) or "an empty list",
        lambda at: at.of_item(odd[0] if odd else due[0]),
    )
    made = (case.api.model.requests.get(each) for each in odd[:1])
    case.require("PR-4-2", exact.after(*(each.accepted.exchange for each in made if each)))
    for detail in own:
        case.check("PR-4-2", reply.sums_up(detail.id, detail))
