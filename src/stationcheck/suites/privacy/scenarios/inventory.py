"""What an ACCESS counts (§1, §3, §4 and §6)."""

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.checks import without_effect
from stationcheck.suites.privacy.actors.markers import later_work
from stationcheck.suites.privacy.actors.orders import Subject, order
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import ACCESS, CATEGORIES, COMPLETED

# No two alike, so that a count from the wrong table shows.
_NUMBERS = dict(zip(CATEGORIES, range(1, 9), strict=True))
_STAGES = ("SUBMITTED", "VERIFYING", "EXECUTING", COMPLETED)


def _counts_truly(reply: Reply, subject: Subject) -> Expectation:
    """Whether the categories are the right ones is another clause's matter."""
    found = {name: number for name, number in reply.counts.items() if name in subject.counts}
    due = {name: subject.counts[name] for name in found}
    return reply.expect_counts(
        found and found == due, found, due or subject.counts, "of what was seeded"
    )


@scenario(vector="inventory", judges=["PR-3-4"])
async def true_counts(case: PrivacyCase) -> None:
    """Each count is that of the records seeded, be it none or more than a page."""
    for numbers in (_NUMBERS, {"conversations": 1, "transcripts": 101}):
        owner, subject = await case.alone(**numbers)
        result = await owner.given_completed(order(ACCESS, subject, categories=CATEGORIES))
        case.require("PR-3-4", _counts_truly(result, subject))
        expected = "the subtasks of a COMPLETED ACCESS"
        listed = result.expect(result.subtasks, expected, "none", lambda at: at.of_subtask(None))
        case.check("PR-3-4", listed)


@scenario(vector="inventory", judges=["PR-3-4"], needs=["calls"])
async def fresh_counts(case: PrivacyCase) -> None:
    """A second ACCESS counts the call that has been made since the first."""
    owner, subject = await case.alone(conversations=1)
    before = await owner.given_completed(order(ACCESS, subject, categories=CATEGORIES))
    for state in ("ACTIVE", "ENDED"):
        await case.set_call(subject, state)
    after = await owner.given_completed(order(ACCESS, subject, categories=CATEGORIES))
    due = {"conversations": before.counts.get("conversations", 0) + 1}
    found = {name: number for name, number in after.counts.items() if name in due}
    one_more = after.expect_counts(found == due, found, due, "after one more call")
    case.check("PR-3-4", one_more.after(before.exchange))


@scenario(vector="inventory", judges=["PR-1-1"])
async def counts_within_bounds(case: PrivacyCase) -> None:
    """Data of a neighbour, another family and another tenant changes no count."""
    family = await case.family()
    subject = await case.subject(family, **_NUMBERS)
    before = await family.owner.given_completed(order(ACCESS, subject, categories=CATEGORIES))
    for others in (family, await case.family(family), await case.family()):
        await case.subject(others, **_NUMBERS)
    after = await family.owner.given_completed(order(ACCESS, subject, categories=CATEGORIES))
    found, due = after.counts, before.counts
    same = after.expect_counts(found == due, found, due, "as before other subjects were seeded")
    case.require("PR-1-1", same.after(before.exchange))
    given(_counts_truly(after, subject))


@scenario(vector="inventory", judges=["PR-4-4"])
async def known_categories(case: PrivacyCase) -> None:
    """Each of the eight categories can be asked for, and no other."""
    await case.given_categories_count(family := await case.family())
    owner, subject = family.owner, await case.subject(family)
    for unknown in (["recordings"], ["facts"], ["exports"], ["stories", "passwords"]):
        reply = await owner.post(order(ACCESS, subject, categories=unknown))
        refusal = reply.refused(f"an ACCESS with the category {unknown[-1]}", flaw="categories")
        case.require("PR-4-4", await without_effect(refusal, owner, subject))
    await owner.given_accepted(order(ACCESS, subject, categories=["profile"]))
    for category in CATEGORIES:
        reply = await owner.post(order(ACCESS, subject, categories=[category]))
        case.check("PR-4-4", reply.accepted(f"an ACCESS with the category {category}"))


@scenario(vector="inventory", judges=["PR-4-5"])
async def all_by_default(case: PrivacyCase) -> None:
    """An ACCESS that names no category has all eight."""
    owner, subject = await case.alone(**_NUMBERS)
    await owner.given_accepted(order(ACCESS, subject, categories=CATEGORIES))
    reply = await owner.post(order(ACCESS, subject))
    case.require("PR-4-5", reply.accepted("an ACCESS without categories"))
    result = (await owner.follow(reply.id))[-1]
    case.check("PR-4-5", result.has_categories(CATEGORIES).after(reply.exchange))


@scenario(vector="inventory", judges=["PR-6-1"])
async def only_those_asked_for(case: PrivacyCase) -> None:
    """A result has exactly the categories of its request, an empty one included."""
    await case.given_categories_count(family := await case.family())
    owner, subject = family.owner, await case.subject(family, stories=2, memories=1)
    for categories in (["stories"], ["memories", "summaries", "profile"]):
        result = await owner.given_completed(order(ACCESS, subject, categories=categories))
        case.check("PR-6-1", result.has_categories(categories))


@scenario(vector="inventory", judges=["PR-3-2"])
async def access_moves_forward(case: PrivacyCase) -> None:
    """An ACCESS only ever moves on, until it and its subtask are COMPLETED."""
    owner, subject = await case.alone(**_NUMBERS)
    request_id = (await owner.given_accepted(order(ACCESS, subject))).id
    seen = await owner.follow(request_id, lambda reply: reply.status not in _STAGES[:-1])
    seen += await owner.follow(request_id, until=bool)
    await later_work(case, ACCESS)  # an event that is delivered twice would start it anew
    seen += await owner.follow(request_id, until=bool)
    case.require("PR-3-2", first_broken(map(_moves_forward, [seen[0], *seen], seen)))
    case.check("PR-3-2", seen[-1].has_subtasks_in([COMPLETED], "its subtask COMPLETED"))


def _moves_forward(earlier: Reply, later: Reply) -> Expectation:
    """`earlier` has been judged already, or is the same."""
    expected = f"states in the order {', '.join(_STAGES)}"
    if later.status not in _STAGES:
        return later.expect_status(False, expected)
    is_on = _STAGES.index(earlier.status) <= _STAGES.index(later.status)
    actual = f"{later.status} after {earlier.status}"
    return later.expect_status(is_on, expected, actual).after(earlier.exchange)
