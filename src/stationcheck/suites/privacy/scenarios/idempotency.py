"""Idempotency keys (§2, §5 and §6)."""

import secrets
from dataclasses import replace

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.checks import BOTH_TYPES, without_effect
from stationcheck.suites.privacy.actors.model import REPLAY
from stationcheck.suites.privacy.actors.orders import Order, order
from stationcheck.suites.privacy.actors.people import Member
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import ACCESS, DELETE, KEY_CONFLICT, KEY_HEADER

_RACERS, _ROUNDS = 4, 8
_SEPARATE_KEYS = {
    "same_tenant": "under a key that another family of the tenant has used",
    "other_tenant": "under a key that another tenant has used",
    "longer_key": "whose key differs from a used one only in its last character",
    "capitals": "whose key is a used one in capitals",
}


def _key(length: int) -> str:
    return secrets.token_hex(length)[:length]


@scenario(vector="idempotency", judges=["PR-2-4"], variants=BOTH_TYPES)
async def key_length(case: PrivacyCase, kind: str) -> None:
    """A key has 16 to 128 characters, and there is no request without one."""
    family = await case.family()
    owner, subject = family.owner, await case.subject(family)
    for key in (None, _key(15), _key(129)):
        what = f"a request with a key of {len(key)} characters" if key else "a request with no key"
        reply = await owner.post(replace(order(kind, subject), key=key))
        refusal = reply.refused(what, flaw=KEY_HEADER)
        case.require("PR-2-4", await without_effect(refusal, owner, subject))
    await owner.given_accepted(order(kind, subject))
    for length in (16, 128):
        reply = await owner.post(replace(order(kind, await case.subject(family)), key=_key(length)))
        case.check("PR-2-4", reply.accepted(f"a request with a key of {length} characters"))


async def _replays(owner: Member, sent: Order, first: Reply) -> Expectation:
    again = await owner.post(sent)
    if not (answered := again.answered(200, REPLAY)):
        return answered.after(first.exchange)
    same = again.expect_id(again.id == first.id, f"a replay to give the id {first.id}", again.id)
    listing = await owner.listing(sent.subject)  # which a frozen subject need not have
    one = owner.has_none_unasked_for(listing, "no new request after a replay")
    return same.after(first.exchange) and one.after(first.exchange, again.exchange)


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
    refusal = reply.refused(f"another {member} under a used key", flaw=member)
    case.check("PR-2-6", refusal.after(first.exchange))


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
    what, flaw = (
        f"a change of {change} under a used key",
        KEY_HEADER if change == "subject" else change,
    )
    refusal = (await owner.post(other)).refused(what, KEY_CONFLICT, flaw)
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
        given(replies[0].expect(taken, "one of the copies to be accepted", "none", STATUS))
        listing = await family.owner.listing(sent.subject)
        won, expected = taken[0], "one request from copies that arrive together"
        other = next((reply for reply in taken if reply.id != won.id), won)
        same = other.expect_id(other is won, expected, "the id of a second request")
        one = same and family.owner.has_none_unasked_for(listing, expected)
        case.require("PR-5-1", one.after(won.exchange))
    if not any(gate.raced for gate in gates):
        raise Inconclusive("a rate limit let no two racing requests through together")


@scenario(
    vector="idempotency",
    judges=["PR-5-1"],
    variants=for_each("who", list(_SEPARATE_KEYS)),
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
        stranger = replace(other.owner, name="another family's owner")
        second = await stranger.post(replace(sent, subject=await case.subject(other)))
    what = f"a request {_SEPARATE_KEYS[who]}"
    case.require("PR-5-1", second.accepted(what).after(first.exchange))
    new = second.expect_id(second.id != first.id, f"a new id for {what}", "the earlier one's id")
    case.check("PR-5-1", new.after(first.exchange))
