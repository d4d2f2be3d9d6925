"""Idempotency keys (§2, §5 and §6)."""

import secrets
from dataclasses import replace

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.checks import BOTH_TYPES, without_effect
from stationcheck.suites.privacy.actors.orders import Order, order
from stationcheck.suites.privacy.actors.people import Member
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import ACCESS, DELETE, KEY_CONFLICT

_RACERS, _ROUNDS = 4, 8


def _key(length: int) -> str:
    return secrets.token_hex(length)[:length]


@scenario(vector="idempotency", judges=["PR-2-4"], variants=BOTH_TYPES)
async def key_length(case: PrivacyCase, kind: str) -> None:
    """A key has 16 to 128 characters, and there is no request without one."""
    family = await case.family()
    owner, subject = family.owner, await case.subject(family)
    for what, key in {"no key": None, "a key of 15": _key(15), "a key of 129": _key(129)}.items():
        refusal = (await owner.post(replace(order(kind, subject), key=key))).refused(what)
        case.require("PR-2-4", await without_effect(refusal, owner, subject))
    await owner.given_accepted(order(kind, subject))
    for length in (16, 128):
        reply = await owner.post(replace(order(kind, await case.subject(family)), key=_key(length)))
        case.check("PR-2-4", reply.accepted(f"a key of {length}"))


async def _replays(owner: Member, sent: Order, first: Reply) -> Expectation:
    again = await owner.post(sent)
    if not (answered := again.answered(200, "a replay")):
        return answered.after(first.exchange)
    same = again.expect(again.id == first.id, f"the request {first.id}", again.id)
    listing = await owner.listing(sent.subject)  # which a frozen subject need not have
    extra = owner.unasked_for(listing)
    return same.after(first.exchange) and listing.expect(not extra, "one request", "a second")


@scenario(vector="idempotency", judges=["PR-2-5"])
async def replayed_access(case: PrivacyCase) -> None:
    """The same key and body give the first request, at once and when it is complete."""
    owner, subject = await case.alone()
    first = await owner.given_accepted(
        sent := order(ACCESS, subject, categories=["stories", "profile"])
    )
    case.require("PR-2-5", await _replays(owner, sent, first))
    await owner.follow(first.id)
    case.check("PR-2-5", await _replays(owner, sent, first))


@scenario(vector="idempotency", judges=["PR-6-2"])
async def replayed_deletion(case: PrivacyCase) -> None:
    """A DELETE can be replayed though its subject is frozen, and when its name is gone."""
    owner, subject = await case.alone()
    first = await owner.given_accepted(sent := order(DELETE, subject))
    case.require("PR-6-2", await _replays(owner, sent, first))
    await owner.follow(first.id)
    case.check("PR-6-2", await _replays(owner, sent, first))


@scenario(vector="idempotency", judges=["PR-6-2"], needs=["provider"])
async def replayed_after_failure(case: PrivacyCase) -> None:
    """A DELETE that has failed in part still holds its key."""
    owner, subject = await case.alone(memories=1)
    await case.refer_outside(subject)
    first = await owner.given_accepted(sent := order(DELETE, subject))
    await owner.follow(first.id)
    case.check("PR-6-2", await _replays(owner, sent, first))


@scenario(
    vector="idempotency", judges=["PR-2-6"], variants=for_each("member", ["reason", "confirmation"])
)
async def reused_deletion_key(case: PrivacyCase, member: str) -> None:
    """A DELETE's key with another reason or confirmation is no replay."""
    owner, subject = await case.alone()
    first = await owner.given_accepted(sent := order(DELETE, subject))
    reply = await owner.post(sent.changed(**{member: "Something else"}))
    # The frozen subject is a second flaw, and either may be the one that is named.
    case.check("PR-2-6", reply.refused(f"another {member}").after(first.exchange))


@scenario(
    vector="idempotency",
    judges=["PR-2-6"],
    variants=for_each("change", ["categories", "type", "subject"]),
)
async def reused_key(case: PrivacyCase, change: str) -> None:
    """The same key for anything else is a conflict."""
    family = await case.family()
    owner, subject = family.owner, await case.subject(family)
    if change == "categories":
        await case.given_categories_count(family)
    first = await owner.given_accepted(sent := order(ACCESS, subject, categories=["stories"]))
    if change == "subject":
        other = replace(sent, subject=await case.subject(family))
    elif change == "type":
        other = replace(order(DELETE, subject), key=sent.key)
    else:
        other = sent.changed(categories=["memories"])
    refusal = (await owner.post(other)).refused(f"a change of {change}", KEY_CONFLICT)
    case.check("PR-2-6", await without_effect(refusal.after(first.exchange), owner, other.subject))


@scenario(vector="idempotency", judges=["PR-5-1"], variants=BOTH_TYPES)
async def concurrent_duplicates(case: PrivacyCase, kind: str) -> None:
    """Copies of one request that arrive together make one request."""
    family, gates = await case.family(), list[StartingGate]()
    for _ in range(_ROUNDS):
        sent = order(kind, await case.subject(family))
        gates.append(gate := StartingGate.after(gates, _RACERS))
        replies = await together(family.owner.post(sent, gate) for _ in range(_RACERS))
        taken = [reply for reply in replies if reply.ok]
        given(replies[0].expect(taken, "one of the copies to be accepted", "none"))
        listing = await family.owner.listing(sent.subject)
        ids = {reply.id for reply in taken} | family.owner.unasked_for(listing)
        one = listing.expect(len(ids) == 1, "one request", str(len(ids)))
        case.require("PR-5-1", one.after(*(reply.exchange for reply in taken)))
    if not any(gate.raced for gate in gates):
        raise Inconclusive("a rate limit let no two racing requests through together")


@scenario(
    vector="idempotency",
    judges=["PR-5-1"],
    variants=for_each("who", ["same_tenant", "other_tenant", "longer_key", "capitals"]),
)
async def separate_keys(case: PrivacyCase, who: str) -> None:
    """Another requester may use the same key, and a key counts to its last character."""
    family = await case.family()
    sent = replace(order(ACCESS, await case.subject(family)), key=_key(127) + "a")
    first = await family.owner.given_accepted(sent)
    if who == "longer_key":
        second = await family.owner.post(replace(sent, key=f"{str(sent.key)[:-1]}b"))
    elif who == "capitals":
        second = await family.owner.post(replace(sent, key=str(sent.key).upper()))
    else:
        other = await case.family(family if who == "same_tenant" else None)
        second = await other.owner.post(replace(sent, subject=await case.subject(other)))
    case.require(
        "PR-5-1", second.accepted("a request under a key of its own").after(first.exchange)
    )
    case.check(
        "PR-5-1",
        second.expect(second.id != first.id, "a new request", "the first").after(first.exchange),
    )
