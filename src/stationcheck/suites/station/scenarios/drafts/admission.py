"""What the official vector demands of a proposal and of its first use, beyond our chapters."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any

from stationcheck.arkret.official.ids import DRAFT_INTENT
from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u, digest
from stationcheck.arkret.protocol.events import DRAFT_PROPOSE
from stationcheck.arkret.registry import Channel, Op
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import IN_REQUEST, Observation
from stationcheck.jsondata import same_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    ELSEWHERE,
    almost,
    answers_again,
    short_lived,
    still_shows,
    until_past,
)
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
from stationcheck.suites.station.actors.realms.checks import commits_in
from stationcheck.suites.station.model.contrast import first_difference
from stationcheck.suites.station.model.frames import Item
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

    async def held() -> tuple[Feed, dict[str, Item]]:
        anew = await Feed(feed.device).baseline()
        return anew, {item.key: item for item in anew.of(Channel.INTENTS)}

    known, (_, before) = len(writes_in(feed)), await held()
    reply = await sender.send(request)
    reply.ensure_served()
    expected, cause = "nothing to be written", [reply.exchange]
    if news := writes_in(await feed.drain())[known:]:
        return reply, news[0].expect(False, expected, "a write", cause=cause)
    anew, after = await held()
    for key, item in after.items():
        if key not in before or not same_json(item.value, before[key].value):
            at = first_difference(before[key].value, item.value)[0] if key in before else ()
            return reply, item.expect(False, expected, "a write", at, cause)
    is_whole = before.keys() <= after.keys()
    return reply, anew.expect(is_whole, expected, "an intent gone", Channel.INTENTS).after(*cause)


Attempts = list[tuple[Device, Proposal]]


async def _foreign_station(desk: _Desk) -> Attempts:
    account = replace(desk.phone.account, id=desk.phone.account.id | {"station_id": ELSEWHERE})
    return [(desk.agent, desk.proposal(replace(desk.phone, account=account)))]


async def _stale_recipient(desk: _Desk) -> Attempts:
    await desk.case.revoke(desk.laptop)
    others = (desk.laptop, await desk.case.device("a stranger"))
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


_PAYLOAD = f"{IN_REQUEST}/event/payload"
_RECIPIENTS = f"{_PAYLOAD}/content_handoff/recipients"
_IN_WORDS: dict[object, tuple[str, str]] = {
    _foreign_station: (
        "a proposal for a controller at another Station",
        f"{_PAYLOAD}/controller_account_id",
    ),
    _stale_recipient: ("a proposal that is sealed for a revoked or a foreign device", _RECIPIENTS),
    _other_key: ("a proposal that names another HPKE key than its recipient's", _RECIPIENTS),
    _expired: ("a proposal that has expired", f"{_PAYLOAD}/expires_at"),
    _unauthorized: ("a proposal by one who is no Agent of the controller", f"{_PAYLOAD}/agent_id"),
    _plaintext: ("a proposal with its content or a secret in the clear", _PAYLOAD),
}


def _demands(flaw: object) -> Demands:
    needs = (*DRAFTS, "revocation") if flaw is _stale_recipient else DRAFTS
    return Demands((), frozenset(needs), expects=DRAFT_INTENT)


@scenario(vector=_VECTOR, judges=_demands, variants=for_each("flaw", _INADMISSIBLE))
async def inadmissible_proposal(
    case: StationCase, flaw: Callable[[_Desk], Awaitable[Attempts]]
) -> None:
    """A proposal with one flaw is refused, and leaves its draft id free for a sound one."""
    desk = await _desk(case)
    await given_proposed(desk.agent, [desk.phone, desk.laptop])
    attempts, feed = await flaw(desk), await desk.watched()
    for sender, proposal in attempts:
        reply, is_still = await _sent_in_vain(feed, sender, proposal.request)
        if not case.expect(reply.refused(None, *_IN_WORDS[flaw]) and is_still):
            return
    sound = await desk.agent.send(desk.proposal().request)
    case.expect(sound.accepted("a sound proposal under the refused one's draft id"))


async def _is_replayed(desk: _Desk, proposal: Proposal, first: Reply) -> Expectation:
    again, is_still = await _sent_in_vain(await desk.watched(), desk.agent, proposal.request)
    return answers_again(again, first, "the first outcome again") and is_still


@scenario(vector=_VECTOR, expects=DRAFT_INTENT, needs=DRAFTS)
async def replayed_proposal(case: StationCase) -> None:
    """A proposal gets no Commit, and its exact replay gets the first outcome and writes nothing."""
    desk = await _desk(case)
    realm = await case.realm(desk.phone) if "realms" in case.connection.hooks else None
    commits, proposal = await commits_in(realm), desk.proposal(realm_id=realm and realm.id)
    given((first := await desk.agent.send(proposal.request)).accepted())
    expected = "no Commit for a proposal"
    case.expect(first.expect("commit" not in first.body, expected, "one in its answer", "/commit"))
    if "commit" not in first.body:
        more = await commits_in(realm) - commits
        counted = Observation("new Commits in the Realm that it is meant for", str(more))
        case.expect(Expectation(more <= 0, expected, "one in the Realm", (first.exchange, counted)))
    case.expect(await _is_replayed(desk, proposal, first))
    await given_consumed(desk.phone, proposal)
    case.expect(await _is_replayed(desk, proposal, first))


async def _ended(desk: _Desk, state: str) -> tuple[Proposal, Reply, Feed]:
    """An intent in that state, its first outcome, and a device that has followed its life."""
    feed = await Feed(desk.phone).baseline()

    async def admitted(lifetime_ms: int) -> tuple[Proposal, Reply] | None:
        proposal = desk.proposal(lifetime_ms=lifetime_ms if state == "expired" else HOUR_MS)
        reply = await desk.agent.send(proposal.request)
        return (proposal, reply) if reply.ok else None

    proposal, first = await short_lived(admitted)
    if state == "expired":
        await until_past(desk.case, proposal.payload["expires_at"])
    else:
        await given_consumed(desk.phone, proposal)
    await feed.wait_for(f"the intent to be {state}", lambda: proposal.state_in(feed) == state)
    return proposal, first, feed


@scenario(vector=_VECTOR, expects=DRAFT_INTENT, needs=DRAFTS)
async def expires_once(case: StationCase) -> None:
    """An intent expires once, and the replay of its proposal does not bring it back."""
    desk = await _desk(case)
    proposal, first, feed = await _ended(desk, "expired")
    case.expect(await _is_replayed(desk, proposal, first))
    items = (await feed.drain()).of(Channel.INTENTS)
    ends = [item for item in items if item.value.get("state") != "available"]
    actual, cause = f"{len(ends)} that differ", [ends[0].exchange]
    case.expect(ends[-1].expect(len(ends) == 1, "one expiry of the intent", actual, cause=cause))


async def _conflicts(desk: _Desk, second: Proposal) -> Expectation:
    reply, is_still = await _sent_in_vain(await desk.watched(), desk.agent, second.request)
    flaw = "another proposal under a draft id that is taken"
    return reply.refused("duplicate_conflict", flaw) and is_still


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


@scenario(
    vector=_VECTOR,
    expects=DRAFT_INTENT,
    needs=[*DRAFTS, "gc"],
    variants=for_each("state", ["consumed", "expired"]),
)
async def proposal_after_gc(case: StationCase, state: str) -> None:
    """An intent that the collector has been over keeps its metadata, its outcome and its key."""
    desk, retention_ms = await _desk(case), case.connection.limit("intent_retention_ms")
    proposal, first, feed = await _ended(desk, state)
    ended = proposal.seen_in(feed)
    collection = await case.collect(desk.phone.account, after_ms=almost(retention_ms))
    kept = proposal.shows_in(await desk.watched(), ended.value if ended else {})
    case.expect(kept.after(collection.evidence))
    case.expect(await _is_replayed(desk, proposal, first))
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
    if reply.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        case.recorder.expect_nothing("an Agent's session may submit no shared Event at all")
    absent = proposal.is_in(await feed.drain(), "absent").after(reply.exchange)
    is_refused = reply.is_refusal or reply.is_rejected_softly or reply.code == WRONG_KIND
    refused = reply.expect(is_refused, "a refusal of a proposal by the operation for shared Events")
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
    is_conflict = reply.status == HTTPStatus.CONFLICT or str(reply.code).endswith("conflict")
    conflict = reply.expect(
        reply.is_refusal and is_conflict, "a conflict for an intent's second consumer"
    )
    case.expect(
        (reply.accepted("the exact retry") and reply.confirms(first.outcome))
        if is_retry
        else conflict
    )
    case.expect(is_still and await still_shows(desk.laptop, first.outcome, reply))
    case.expect(proposal.shows_in(feed, {"consumption": consumption(first)}))
