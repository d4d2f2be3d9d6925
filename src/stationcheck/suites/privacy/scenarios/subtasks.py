"""The six subtasks of a deletion, and how they fail (§1, §3.1 and §5)."""

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.actors.case import EVERYTHING, PrivacyCase
from stationcheck.suites.privacy.actors.checks import until_it_completes, until_it_fails
from stationcheck.suites.privacy.actors.facts import Facts
from stationcheck.suites.privacy.actors.markers import through_retries
from stationcheck.suites.privacy.actors.model import is_held_up_by_outage
from stationcheck.suites.privacy.actors.monitors import waits_for_subtasks
from stationcheck.suites.privacy.actors.orders import order
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import (
    COMPLETED,
    DELETE,
    DONE,
    FAILED,
    PARTIAL_FAILED,
    SKIPPED,
)

_SUCCEEDS_ON_NOTHING = {"redis": "PR-3.1-4", "object_storage": "PR-3.1-6"}


def _is(reply: Reply, subsystem: str, *states: str, when: str) -> Expectation:
    expected = f"{subsystem} {' or '.join(states)} {when}"
    return reply.expect_subtask(reply.subtask(subsystem) in states, subsystem, expected)


def _storage_fails(reply: Reply) -> Expectation:
    return _is(reply, "object_storage", FAILED, when="while no recording can be deleted")


def _storage_recovers(reply: Reply) -> Expectation:
    return _is(reply, "object_storage", COMPLETED, when="after the outage")


def _in_storage_row(facts: Facts, held: object, expected: str, member: str) -> Expectation:
    rows = {n: t for n, t in enumerate(facts["subtasks"]) if t["subsystem"] == "object_storage"}
    if not rows:
        return facts.expect(held, expected, "subtasks", "-", actual="no row of object_storage")
    index = max(rows, key=lambda n: rows[n]["attempts"])
    actual = f"{member} {show_json(rows[index][member])}"
    return facts.expect(held, expected, "subtasks", index, member, actual=actual)


def _storage_attempts(facts: Facts) -> int:
    tasks = (task for task in facts["subtasks"] if task["subsystem"] == "object_storage")
    return max((int(task["attempts"]) for task in tasks), default=0)


@scenario(
    vector="subtasks",
    judges=["PR-3.1-1", "PR-3.1-3", "PR-3.1-9"],
    may_fail=_SUCCEEDS_ON_NOTHING.values(),
    variants=for_each("numbers", {"full": EVERYTHING, "bare": {}}),
)
async def six_subtasks(case: PrivacyCase, numbers: dict[str, int]) -> None:
    """With much to delete or nothing, the six subtasks finish and the request completes."""
    owner, subject = await case.alone(**numbers)
    last = (await owner.follow((await owner.given_accepted(order(DELETE, subject))).id))[-1]
    case.require("PR-3.1-1", last.has_the_six_subtasks())
    case.check("PR-3.1-9", _is(last, "provider_index", SKIPPED, when="with no outside reference"))
    for subsystem, clause in {} if numbers else _SUCCEEDS_ON_NOTHING.items():
        case.check(clause, _is(last, subsystem, *DONE, when="with nothing to delete"))
    case.check("PR-3.1-3", last.ended_as(COMPLETED, "the DELETE") and last.has_none_unfinished())


@scenario(vector="subtasks", judges=["PR-3.1-7", "PR-1-2"], needs=["outage"])
async def storage_outage(case: PrivacyCase) -> None:
    """A recording that cannot be deleted fails its subtask, which is retried until it can."""
    owner, subject = await case.alone(**EVERYTHING)

    async def has_not_given_up() -> None:
        (still,) = await owner.follow(request_id, until=bool)
        case.require("PR-1-2", waits_for_subtasks(still))
        case.require("PR-3.1-7", is_held_up_by_outage(still))

    async def attempts() -> int:
        return _storage_attempts(await case.inspect(subject, request_id))

    async with case.outage(subject):
        request_id = (await owner.given_accepted(order(DELETE, subject))).id
        case.require("PR-3.1-7", _storage_fails(await until_it_fails(owner, request_id)))
        await through_retries(case, has_not_given_up, attempts if "inspect" in case.hooks else None)
    case.check("PR-3.1-7", _storage_recovers(await until_it_completes(owner, request_id)))


@scenario(vector="subtasks", judges=["PR-3.1-10", "PR-1-2"], needs=["provider"])
async def outside_index(case: PrivacyCase) -> None:
    """A reference that nothing can delete fails its subtask, and the request is PARTIAL_FAILED."""
    owner, subject = await case.alone(**EVERYTHING)
    await case.refer_outside(subject)
    request_id = (await owner.given_accepted(order(DELETE, subject))).id

    async def stays_failed() -> None:
        last = (await owner.follow(request_id, _rests))[-1]
        case.require("PR-1-2", waits_for_subtasks(last))
        when = "with a reference that nothing can delete"
        case.require("PR-3.1-10", _is(last, "provider_index", FAILED, when=when))
        case.require("PR-3.1-10", last.ended_as(PARTIAL_FAILED, f"a DELETE {when}"))

    await stays_failed()
    await through_retries(case, stays_failed)  # a retry may find the reference cleared, and skip


def _rests(reply: Reply) -> bool:
    """A retry may be under way while the request stays PARTIAL_FAILED."""
    is_settled = reply.subtask("provider_index") in (FAILED, *DONE, "absent")
    return reply.has_ended and (is_settled or reply.status != PARTIAL_FAILED)


@scenario(vector="subtasks", judges=["PR-5-2"], needs=["outage", "inspect"])
async def attempts_are_recorded(case: PrivacyCase) -> None:
    """A subtask that is retried stays one row, with its attempts and its last error."""
    owner, subject = await case.alone(**EVERYTHING)
    async with case.outage(subject):
        request_id = (await owner.given_accepted(order(DELETE, subject))).id
        given(_storage_fails(failed := await until_it_fails(owner, request_id)))
        failing = await case.inspect(subject, request_id, failed)
        # A subtask that has succeeded meanwhile need not have an error.
        given(_storage_fails(await until_it_fails(owner, request_id)))
    given(_storage_recovers(done := await until_it_completes(owner, request_id)))
    retried = await case.inspect(subject, request_id, failed, done)
    for facts, least, when in ((failing, 1, "failed"), (retried, 2, "failed and recovered")):
        case.check("PR-5-2", facts.has_distinct_subtasks())
        expected = f"attempts of {least} or more once object_storage has {when}"
        is_counted = _storage_attempts(facts) >= least
        case.check("PR-5-2", _in_storage_row(facts, is_counted, expected, "attempts"))
    noted = any(
        task["last_error"] for task in failing["subtasks"] if task["subsystem"] == "object_storage"
    )
    expected = "a last_error once object_storage has failed"
    case.check("PR-5-2", _in_storage_row(failing, noted, expected, "last_error"))
