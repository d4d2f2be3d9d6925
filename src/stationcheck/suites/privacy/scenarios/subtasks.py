"""The six subtasks of a deletion, and how they fail (§1, §3.1 and §5)."""

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.privacy.actors.case import EVERYTHING, Facts, PrivacyCase
from stationcheck.suites.privacy.actors.checks import until_it_completes, until_it_fails
from stationcheck.suites.privacy.actors.markers import through_retries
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
    SUBSYSTEMS,
)

_SUCCEEDS_ON_NOTHING = {"redis": "PR-3.1-4", "object_storage": "PR-3.1-6"}


def _is(reply: Reply, subsystem: str, *states: str) -> Expectation:
    found = reply.subtask(subsystem)
    return reply.expect(found in states, f"{subsystem} {' or '.join(states)}", found)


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
    names = sorted(name for name, _ in last.subtasks)
    case.require(
        "PR-3.1-1",
        last.expect(
            names == sorted(SUBSYSTEMS), f"the subtasks {', '.join(SUBSYSTEMS)}", ", ".join(names)
        ),
    )
    case.check("PR-3.1-9", _is(last, "provider_index", SKIPPED))
    for subsystem, clause in {} if numbers else _SUCCEEDS_ON_NOTHING.items():
        case.check(clause, _is(last, subsystem, *DONE))
    finished = last.status == COMPLETED and not last.unfinished
    case.check(
        "PR-3.1-3",
        last.expect(
            finished,
            "COMPLETED, with every subtask done",
            f"{last.status} {last.unfinished}".strip(),
        ),
    )


@scenario(vector="subtasks", judges=["PR-3.1-7", "PR-1-2"], needs=["outage"])
async def storage_outage(case: PrivacyCase) -> None:
    """A recording that cannot be deleted fails its subtask, which is retried until it can."""
    owner, subject = await case.alone(**EVERYTHING)

    async def has_not_given_up() -> None:
        (still,) = await owner.follow(request_id, until=bool)
        case.require("PR-1-2", waits_for_subtasks(still))
        state = still.subtask("object_storage")
        case.require(
            "PR-3.1-7", still.expect(state not in DONE, "no success during the outage", state)
        )

    async def attempts() -> int:
        return _storage_attempts(await case.inspect(subject, request_id))

    async with case.outage(subject):
        request_id = (await owner.given_accepted(order(DELETE, subject))).id
        case.require(
            "PR-3.1-7", _is(await until_it_fails(owner, request_id), "object_storage", FAILED)
        )
        await through_retries(case, has_not_given_up, attempts if "inspect" in case.hooks else None)
    case.check(
        "PR-3.1-7", _is(await until_it_completes(owner, request_id), "object_storage", COMPLETED)
    )


@scenario(vector="subtasks", judges=["PR-3.1-10", "PR-1-2"], needs=["provider"])
async def outside_index(case: PrivacyCase) -> None:
    """A reference that nothing can delete fails its subtask, and the request is PARTIAL_FAILED."""
    owner, subject = await case.alone(**EVERYTHING)
    await case.refer_outside(subject)
    request_id = (await owner.given_accepted(order(DELETE, subject))).id

    async def stays_failed() -> None:
        last = (await owner.follow(request_id, _rests))[-1]
        case.require("PR-1-2", waits_for_subtasks(last))
        case.require("PR-3.1-10", _is(last, "provider_index", FAILED))
        partial = last.expect(last.status == PARTIAL_FAILED, PARTIAL_FAILED, last.status)
        case.require("PR-3.1-10", partial)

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
        given(_is(await until_it_fails(owner, request_id), "object_storage", FAILED))
        failing = await case.inspect(subject, request_id)
        # A subtask that has succeeded meanwhile need not have an error.
        given(_is(await until_it_fails(owner, request_id), "object_storage", FAILED))
    given(_is(await until_it_completes(owner, request_id), "object_storage", COMPLETED))
    retried = await case.inspect(subject, request_id)
    for facts, least in ((failing, 1), (retried, 2)):
        keys = [(task["subsystem"], task["target"]) for task in facts["subtasks"]]
        case.check(
            "PR-5-2",
            facts.expect(
                len(keys) == len({*keys}), "one row for each subsystem and target", "subtasks"
            ),
        )
        case.check(
            "PR-5-2",
            facts.expect(
                _storage_attempts(facts) >= least,
                f"at least {least} as the attempts of object_storage",
                "subtasks",
            ),
        )
    noted = any(
        task["last_error"] for task in failing["subtasks"] if task["subsystem"] == "object_storage"
    )
    case.check("PR-5-2", failing.expect(noted, "the last error of object_storage", "subtasks"))
