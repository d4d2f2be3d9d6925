"""What a DELETE must bring, and what it shuts at once (§2)."""

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.endings import Lacking
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.privacy.actors.case import EVERYTHING, PrivacyCase
from stationcheck.suites.privacy.actors.checks import until_it_completes, without_effect
from stationcheck.suites.privacy.actors.freeze import is_frozen, paths_of, shows, start_export
from stationcheck.suites.privacy.actors.orders import Subject, order
from stationcheck.suites.privacy.actors.people import Family
from stationcheck.suites.privacy.terms import ACCESS, ACTIVE_CONVERSATION, DELETE, LIVE_CALL_STATES

_GOOD_REASONS = {
    "1 character": "x",
    "500 ASCII characters": "x" * 500,
    "500 Chinese characters": "删" * 500,
    "500 characters beyond U+FFFF": "𠮷" * 500,
}
_BAD_REASONS = {
    "no reason": None,
    "an empty reason": "",
    "a reason of 501 ASCII characters": "x" * 501,
    "a reason of 501 Chinese characters": "删" * 501,
}


@scenario(vector="gates", judges=["PR-2-9"])
async def reason_length(case: PrivacyCase) -> None:
    """A reason has 1 to 500 characters, however many bytes those take."""
    family = await case.family()
    owner, subject = family.owner, await case.subject(family)
    for what, reason in _BAD_REASONS.items():
        reply = await owner.post(order(DELETE, subject, reason=reason))
        refusal = reply.refused(f"a DELETE with {what}", flaw="reason")
        case.require("PR-2-9", await without_effect(refusal, owner, subject))
    await owner.given_accepted(order(DELETE, subject))
    for what, reason in _GOOD_REASONS.items():
        reply = await owner.post(order(DELETE, await case.subject(family), reason=reason))
        case.check("PR-2-9", reply.accepted(f"a DELETE with a reason of {what}"))


@scenario(vector="gates", judges=["PR-2-11"])
async def exact_confirmation(case: PrivacyCase) -> None:
    """Nothing but the subject's very name confirms its deletion."""
    family = await case.family()
    owner, subject, neighbour = family.owner, await case.subject(family), await case.subject(family)
    name = subject.name
    wrong = {
        "nothing": None,
        "an empty string": "",
        "the neighbour's name": neighbour.name,
        "the subject's id": subject.id,
        "the name's start": name[:-1],
        "the name and more": f"{name}x",
        "the name and a space": f"{name} ",
        "a space and the name": f" {name}",
        "the name in lower case": name.lower(),
        "the name in full width": name.replace("E", "\uff25", 1),
    }
    for what, confirmation in wrong.items():
        reply = await owner.post(order(DELETE, subject, confirmation=confirmation))
        refusal = reply.refused(f"a DELETE confirmed with {what}", flaw="confirmation")
        case.require("PR-2-11", await without_effect(refusal, owner, subject))
    await owner.given_accepted(order(DELETE, subject))


@scenario(
    vector="gates",
    judges=["PR-2-12"],
    needs=["calls"],
    variants=for_each("state", LIVE_CALL_STATES),
)
async def live_call(case: PrivacyCase, state: str) -> None:
    """A subject's live call holds its deletion back until it ends. A neighbour's does not."""
    family = await case.family()
    owner = family.owner
    subject, neighbour = await case.subject(family, conversations=2), await case.subject(family)
    await owner.given_accepted(order(DELETE, await case.subject(family)))
    for each_one in (subject, neighbour):
        await case.set_call(each_one, state)
    reply, what = await owner.post(order(DELETE, subject)), f"a DELETE during a call in {state}"
    case.require(
        "PR-2-12", await without_effect(reply.refused(what, ACTIVE_CONVERSATION), owner, subject)
    )
    case.check("PR-2-12", reply.answered(409, what))
    await case.set_call(subject, "ENDED")
    case.check(
        "PR-2-12",
        (await owner.post(order(DELETE, subject))).accepted(
            "a DELETE after the subject's own call has ended"
        ),
    )


async def _given_visible(case: PrivacyCase) -> tuple[Family, Subject]:
    family = await case.family()
    subject = await case.subject(family, **EVERYTHING)
    if not (subject.endpoints.get("other_paths") and "export" in subject.endpoints):
        raise Lacking("the adapter gives a subject no other_paths, or no export", "endpoints")
    for path in paths_of(subject):
        reply = await family.owner.send(path)
        given(reply.expect(shows(case, reply, subject), "the subject's id or texts", "neither", ""))
        # Whoever has seen the subject may have a copy of it cached.
        await together(member.send(path) for member in family.members[1:])
    # A neighbour's, as one export that is under way might be the reason to refuse the next.
    neighbour = await case.subject(family, **EVERYTHING)
    given((await start_export(family.owner, neighbour)).accepted("a new export"))
    return family, subject


@scenario(vector="gates", judges=["PR-2-13"], needs=["endpoints"])
async def vanished_subject(case: PrivacyCase) -> None:
    """From the 202 on, the ordinary endpoints show the subject to nobody, and export nothing."""
    family, subject = await _given_visible(case)
    first = await family.owner.given_accepted(order(DELETE, subject))
    case.require("PR-2-13", (await is_frozen(case, family, subject)).after(first.exchange))
    await family.owner.follow(first.id)
    case.check("PR-2-13", (await is_frozen(case, family, subject)).after(first.exchange))


@scenario(vector="gates", judges=["PR-2-13"], needs=["endpoints", "worker"])
async def frozen_at_once(case: PrivacyCase) -> None:
    """The freeze does not wait for the worker."""
    family, subject = await _given_visible(case)
    async with case.worker_paused():
        first = await family.owner.given_accepted(order(DELETE, subject))
        case.check("PR-2-13", (await is_frozen(case, family, subject)).after(first.exchange))


@scenario(vector="gates", judges=["PR-3.1-3"], needs=["endpoints"])
async def export_under_way(case: PrivacyCase) -> None:
    """An export that has no object yet does not keep a deletion from completing."""
    family, subject = await _given_visible(case)
    given((await start_export(family.owner, subject)).accepted("a new export"))
    request = await family.owner.given_accepted(order(DELETE, subject))
    last = await until_it_completes(family.owner, request.id)
    case.check("PR-3.1-3", last.has_none_unfinished())


@scenario(vector="gates", judges=["PR-2-15"], needs=["worker"])
async def readable_while_deleting(case: PrivacyCase) -> None:
    """A DELETE's detail can be read while its subject is frozen."""
    owner, subject = await case.alone()
    async with case.worker_paused():
        first = await owner.given_accepted(order(DELETE, subject))
        read = (await owner.detail(first.id)).accepted("reading a DELETE that waits for the worker")
        case.check("PR-2-15", read.after(first.exchange))


@scenario(vector="gates", judges=["PR-2-15"])
async def readable_once_deleted(case: PrivacyCase) -> None:
    """A DELETE's detail can be read to its end, by the owner and an administrator."""
    family = await case.family()
    subject = await case.subject(family)
    earlier = await family.owner.given_accepted(order(ACCESS, subject))
    await family.owner.follow(earlier.id)
    by_admin = (await family.admin.detail(earlier.id)).ok
    first = await family.owner.given_accepted(order(DELETE, subject))
    seen = await family.owner.follow(first.id, unreadable_ends_it=True)
    case.require("PR-2-15", seen[-1].accepted("reading a DELETE to its end").after(first.exchange))
    if by_admin:
        read = (await family.admin.detail(first.id)).accepted("an admin's read of an ended DELETE")
        case.check("PR-2-15", read.after(first.exchange))
