"""What the official vector demands of a proposal and of its first use, beyond our chapters."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any

from stationcheck.arkret.official.ids import DRAFT_INTENT
from stationcheck.arkret.protocol.encoding import b64u, digest
from stationcheck.arkret.protocol.events import DRAFT_PROPOSE
from stationcheck.arkret.registry import Channel, Op
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import same_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import ELSEWHERE, almost, still_shows
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.drafts import (
    NO_SHARED_SUBMIT,
    WRONG_KIND,
    Proposal,
    consuming,
    consumption,
    given_consumed,
    given_proposed,
    propose,
    writes_in,
)
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.needs import DRAFTS
from stationcheck.suites.station.model.replies import Reply

_VECTOR = "official_variants"
_DRAFT_ID = "draft-on-trial"


@dataclass(frozen=True)
class _Desk:
    case: StationCase
    phone: Device
    laptop: Device
    agent: Device

    def proposal(self, *recipients: Device, by: Device | None = None, **how: Any) -> Proposal:
        return propose(by or self.agent, recipients or [self.phone], draft_id=_DRAFT_ID, **how)

    async def watched(self) -> Feed:
        return await (await Feed(self.phone).baseline()).drain()


async def _desk(case: StationCase) -> _Desk:
    phone, laptop = await case.devices("phone", "laptop")
    return _Desk(case, phone, laptop, await case.agent(phone.account))


async def _sent_in_vain(feed: Feed, sender: Device, request: Request) -> tuple[Reply, Expectation]:
    """With whether the controller's intents stay as they were, by delta and by baseline."""

    def held(each: Feed) -> set[str]:
        return {item.key for item in each.of(Channel.INTENTS)}

    writes, keys = writes_in(feed), held(feed)
    reply = await sender.send(request)
    reply.ensure_served()
    is_still = writes_in(await feed.drain()) == writes
    is_still = is_still and held(await Feed(feed.device).baseline()) == keys
    return reply, feed.expect(is_still, "nothing to be written", "a write").after(reply.exchange)


Attempts = list[tuple[Device, Proposal]]


async def _foreign_station(desk: _Desk) -> Attempts:
    account = replace(desk.phone.account, id=desk.phone.account.id | {"station_id": ELSEWHERE})
    return [(desk.agent, desk.proposal(replace(desk.phone, account=account)))]


async def _stale_recipient(desk: _Desk) -> Attempts:
    others = [await desk.case.device("a stranger")]
    if "revocation" in desk.case.connection.hooks:
        await desk.case.revoke(desk.laptop)
        others.append(desk.laptop)
    return [(desk.agent, desk.proposal(desk.phone, other)) for other in others]


async def _other_key(desk: _Desk) -> Attempts:
    def miskeyed(device: Device, key_digest: str) -> Device:
        return replace(
            device, hpke_key=device.hpke_key and replace(device.hpke_key, digest=key_digest)
        )

    phone, laptop = desk.phone, desk.laptop
    siblings = phone.hpke_key.digest if phone.hpke_key else ""
    lists = ([miskeyed(phone, digest(b""))], [phone, miskeyed(laptop, siblings)])
    return [(desk.agent, desk.proposal(*recipients)) for recipients in lists]


async def _expired(desk: _Desk) -> Attempts:
    return [(desk.agent, desk.proposal(age_ms=60_000, lifetime_ms=ms)) for ms in (-30_000, -1000)]


async def _unauthorized(desk: _Desk) -> Attempts:
    foreign = await desk.case.agent((await desk.case.device("a stranger")).account, "its Agent")
    return [(sender, desk.proposal(by=sender)) for sender in (foreign, desk.laptop)]


async def _plaintext(desk: _Desk) -> Attempts:
    sound = desk.proposal()
    extras = ({"content": sound.content}, {"account_secret": b64u(bytes(32))})
    events = (desk.agent.sign(sound.payload | each, kind=DRAFT_PROPOSE) for each in extras)
    return [(desk.agent, Proposal(event, sound.content)) for event in events]


_INADMISSIBLE: dict[str, Callable[[_Desk], Awaitable[Attempts]]] = {
    "foreign_station": _foreign_station,
    "stale_recipient": _stale_recipient,
    "other_key": _other_key,
    "expired": _expired,
    "unauthorized": _unauthorized,
    "plaintext": _plaintext,
}


@scenario(
    vector=_VECTOR, expects=DRAFT_INTENT, needs=DRAFTS, variants=for_each("flaw", _INADMISSIBLE)
)
async def inadmissible_proposal(
    case: StationCase, flaw: Callable[[_Desk], Awaitable[Attempts]]
) -> None:
    """A proposal with one flaw is refused, and leaves its draft id free for a sound one."""
    desk = await _desk(case)
    await given_proposed(desk.agent, [desk.phone, desk.laptop])
    attempts, feed = await flaw(desk), await desk.watched()
    for sender, proposal in attempts:
        reply, is_still = await _sent_in_vain(feed, sender, proposal.request)
        if not case.expect(reply.refused() and is_still):
            return
    case.expect((await desk.agent.send(desk.proposal().request)).accepted())


@scenario(vector=_VECTOR, expects=DRAFT_INTENT, needs=DRAFTS)
async def replayed_proposal(case: StationCase) -> None:
    """A proposal gets no Commit, and its exact replay gets the first outcome and writes nothing."""
    desk = await _desk(case)
    first = await desk.agent.send((proposal := desk.proposal()).request)
    given(first.accepted())
    case.expect(first.expect("commit" not in first.body, "no Commit for a proposal", "one"))
    for is_consumed in (False, True):
        if is_consumed:
            await given_consumed(desk.phone, proposal)
        again, is_still = await _sent_in_vain(await desk.watched(), desk.agent, proposal.request)
        is_same = again.ok and same_json(again.body, first.body)
        case.expect(
            again.expect(is_same, "the first outcome again").after(first.exchange) and is_still
        )


async def _conflicts(desk: _Desk, second: Proposal) -> Expectation:
    reply, is_still = await _sent_in_vain(await desk.watched(), desk.agent, second.request)
    return reply.refused("duplicate_conflict") and is_still


@scenario(
    vector=_VECTOR,
    expects=DRAFT_INTENT,
    needs=DRAFTS,
    variants=for_each("same_event_id", {"other_event": False, "other_proof": True}),
)
async def conflicting_proposal(case: StationCase, same_event_id: bool) -> None:
    """Other bytes under a draft's key, or under its Event's id, are duplicate_conflict."""
    desk = await _desk(case)
    first = await given_proposed(desk.agent, [desk.phone], draft_id=_DRAFT_ID)
    resigned = replace(first, event=desk.agent.sign_again(first.event))
    # The same payload but for its time, so that only the Event's digest tells them apart.
    redated = replace(first, event=desk.agent.sign(first.payload, kind=DRAFT_PROPOSE))
    for second in [resigned] if same_event_id else [desk.proposal(), redated]:
        case.expect(await _conflicts(desk, second))


@scenario(vector=_VECTOR, expects=DRAFT_INTENT, needs=[*DRAFTS, "gc"])
async def proposal_after_gc(case: StationCase) -> None:
    """A consumed intent that the collector has been over still holds its key."""
    desk = await _desk(case)
    first = await given_proposed(desk.agent, [desk.phone], draft_id=_DRAFT_ID)
    write = await given_consumed(desk.phone, first)
    retention_ms = case.connection.limit("intent_retention_ms")
    await case.collect(desk.phone.account, after_ms=almost(retention_ms))
    case.expect(first.shows_in(await desk.watched(), {"consumption": consumption(write)}))
    case.expect(await _conflicts(desk, desk.proposal()))


@scenario(vector=_VECTOR, expects=DRAFT_INTENT, needs=DRAFTS)
async def proposal_on_shared_submit(case: StationCase) -> None:
    """The operation for shared Events refuses a proposal, which then succeeds on its own."""
    desk = await _desk(case)
    feed, proposal = await desk.watched(), desk.proposal()
    shared = replace(proposal.request, op=Op.SUBMIT_EVENT)
    reply = await desk.agent.send(shared)
    if reply.looks_unrouted and reply.code != WRONG_KIND:
        case.recorder.expect_nothing(NO_SHARED_SUBMIT)
        return
    absent = proposal.is_in(await feed.drain(), "absent").after(reply.exchange)
    refused = reply.expect(reply.is_refusal or reply.code == WRONG_KIND, "a refusal")
    if case.expect(refused and absent):
        given((await desk.agent.send(proposal.request)).accepted())


@scenario(
    vector=_VECTOR,
    expects=DRAFT_INTENT,
    needs=DRAFTS,
    variants=for_each("is_retry", {"exact_retry": True, "second_consumer": False}),
)
async def consumed_again(case: StationCase, is_retry: bool) -> None:
    """The very write that consumed an intent gets revision 1 again. Any other conflicts."""
    desk = await _desk(case)
    proposal = await given_proposed(desk.agent, [desk.phone, desk.laptop])
    first = await given_consumed(desk.phone, proposal)
    sender, write = (
        (desk.phone, first) if is_retry else (desk.laptop, consuming(desk.laptop, proposal))
    )
    reply, is_still = await _sent_in_vain(feed := await desk.watched(), sender, write.request)
    conflict = reply.expect(reply.status == HTTPStatus.CONFLICT, "a conflict (409)")
    case.expect((reply.accepted() and reply.confirms(first.outcome)) if is_retry else conflict)
    case.expect(is_still and await still_shows(desk.laptop, first.outcome, reply))
    case.expect(proposal.shows_in(feed, {"consumption": consumption(first)}))
