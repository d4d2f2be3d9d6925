"""Reads from a Station's answers which edition it speaks. Nothing on the wire names one."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from random import Random

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.suite import Sign
from stationcheck.engine.tasks.waiting import deadline, seconds_left, together
from stationcheck.engine.verdicts.endings import Unjudged
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.spec.editions import editions
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.connection import Connection
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import given_sent
from stationcheck.suites.station.actors.realms.reads import scan_request
from stationcheck.suites.station.model.replies import Reply


def _by_name(where: str, value: JsonObject, member: str, *, claim: bool = False) -> Iterator[Sign]:
    """An object with several of the spellings, or none, shows nothing."""
    names = {edition.name(member) for edition in editions().values()} & value.keys()
    if len(names) == 1:
        fitting = tuple(each.id for each in editions().values() if each.name(member) in names)
        yield Sign(where, min(names), fitting, is_only_a_claim=claim)


def _by_type(where: str, value: JsonObject, member: str) -> Iterator[Sign]:
    found = value.get(member)
    fitting = tuple(e.id for e in editions().values() if type(e.get(value, member)) is int)
    if fitting:
        kind = "a string" if isinstance(found, str) else "a number"
        yield Sign(where, f"{kind} as {member}", fitting)


async def _of_queue(case: StationCase) -> list[Sign]:
    sender, recipient = await case.people("a sender", "a recipient")
    await given_sent(sender, recipient)
    page = await recipient.send(Request(Op.LIST_DELIVERIES))
    return list(_by_name("list of deliveries", page.body, "ack_token"))


async def _of_commit(case: StationCase) -> list[Sign]:
    case.connection.demand_hook("realms")
    founder = await case.device()
    page = await founder.send(scan_request(await case.realm(founder), limit=1))
    rows = elements(page.body.get("committed_events"))
    return _of_row(members(rows[0])) if rows else []


def _of_row(row: JsonObject) -> list[Sign]:
    commit = members(row.get("commit"))
    return [
        *_by_name("Commits' signatures", members(commit.get("signature")), "sig"),
        *_by_type("Commits", commit, "governance_generation"),
    ]


def signs_in(answer: JsonObject) -> list[Sign]:
    """In any answer or frame. Describe only claims an edition."""
    holders = [answer, *map(members, members(answer.get("realms")).values())]
    rows = [row for each in holders for row in elements(each.get("committed_events"))[:1]]
    page = members(answer.get("to_device")) or answer
    return [
        *_by_name("deliveries", page if "deliveries" in page else {}, "ack_token"),
        *_of_row(members(rows[0] if rows else answer.get("payload"))),
    ]


async def signs_of(connection: Connection) -> list[Sign]:
    async def as_it_comes(_: Reply) -> None:
        pass

    async def nothing(*_: str) -> set[str]:
        return set()

    async def attempt(read: Callable[[StationCase], Awaitable[list[Sign]]]) -> list[Sign]:
        with suppress(Unjudged):
            async with deadline(seconds_left() / 3):
                return await read(
                    StationCase(connection, Recorder.deaf(), Random(), as_it_comes, nothing)
                )
        return []

    reads = {"queue": _of_queue, "realms": _of_commit}
    found = await together(attempt(reads[name]) for name in reads if name not in connection.without)
    described = _by_name("describe", connection.description, "auth_metadata", claim=True)
    return [*described, *(sign for signs in found for sign in signs)]
