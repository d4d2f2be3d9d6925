"""Account Data §1: a draft's first write consumes its pending intent, or nothing happens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from stationcheck.arkret.protocol.data_keys import (
    AGENT_ID_DOMAIN,
    DRAFT_ID_DOMAIN,
    DRAFT_KEY_PREFIX,
    draft_component,
    draft_key,
)
from stationcheck.arkret.protocol.events import DRAFT_PROPOSE
from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import Demands, scenario
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    one_accepted,
    refused_without_effect,
    release,
    still_shows,
)
from stationcheck.suites.station.actors.devices import REVISION, Device, Write
from stationcheck.suites.station.actors.drafts import (
    Proposal,
    consuming,
    consumption,
    given_consumed,
    given_proposed,
)
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.forgeries import EVENT
from stationcheck.suites.station.actors.needs import DRAFTS
from stationcheck.suites.station.model.account_data.writes import SOURCE
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.values import State

_BASE64URL = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"
_AFTERWARDS = "a flawless first write, after a refused one,"


@dataclass(frozen=True)
class _Desk:
    """A holder with two available intents, of which `proposal` is the one to consume."""

    phone: Device
    agent: Device
    proposal: Proposal
    other: Proposal
    draft: Write
    """Of a third intent, which it has consumed."""

    @property
    def ids(self) -> tuple[str, str]:
        return self.proposal.payload["agent_id"], self.proposal.payload["draft_id"]

    def under(self, key: str) -> list[Write]:
        return [consuming(self.phone, self.proposal, key)]

    def malformed(self, key: str) -> list[Write]:
        """Also without a source, in case the Station takes it for some ungated key."""
        return [*self.under(key), consuming(self.phone, self.proposal, key, **{SOURCE: ...})]

    def changed(self, **changes: object) -> list[Write]:
        return [consuming(self.phone, self.proposal, None, **changes)]


def _hashed(agent_domain: str, draft_domain: str, desk: _Desk) -> list[Write]:
    agent, draft = desk.ids
    parts = draft_component(agent_domain, agent), draft_component(draft_domain, draft)
    return desk.under(DRAFT_KEY_PREFIX + ":".join(parts))


def _unused_bits_set(key: str) -> str:
    return key[:-1] + _BASE64URL[_BASE64URL.index(key[-1]) + 1]


Flaw = Callable[[_Desk], Sequence[Write]]
_FLAWS: dict[str, tuple[str, Flaw]] = {
    "literal_ids": ("AD-1-5", lambda d: d.malformed(DRAFT_KEY_PREFIX + ":".join(d.ids))),
    "padded": ("AD-1-5", lambda d: d.malformed(f"{d.proposal.key}=")),
    "too_short": ("AD-1-5", lambda d: d.malformed(d.proposal.key[:-1])),
    "too_long": ("AD-1-5", lambda d: d.malformed(f"{d.proposal.key}A")),
    "unused_bits": ("AD-1-5", lambda d: d.malformed(_unused_bits_set(d.proposal.key))),
    "extra_separator": ("AD-1-5", lambda d: d.malformed(f"{d.proposal.key}:")),
    "one_component": ("AD-1-5", lambda d: d.malformed(d.proposal.key[:-44])),
    "wrong_prefix": ("AD-1-5", lambda d: d.under(d.proposal.key.replace(".v1:", ".v2:"))),
    "no_source": ("AD-1-6", lambda d: d.changed(**{SOURCE: ...})),
    "tombstone_first": (
        "AD-1-6",
        lambda d: [d.phone.prepare(Verb.DELETE, d.proposal.key, 0, changes={SOURCE: ...})],
    ),
    "proposal_as_write": (
        "AD-1-11",
        lambda d: [
            replace(write, event=event)
            for write in d.changed()
            for event in (
                d.proposal.event,
                d.phone.sign(write.event["payload"], kind=DRAFT_PROPOSE),
            )
        ],
    ),
    "revision_one": ("AD-1-6", lambda d: d.changed(**{REVISION: 1})),
    "signed_by_agent": (
        "AD-1-6",
        lambda d: [consuming(replace(d.agent, account=d.phone.account), d.proposal)],
    ),
    "unknown_source": ("AD-1-7", lambda d: d.changed(**{SOURCE: content_id("event", bytes(32))})),
    "source_of_other_kind": ("AD-1-7", lambda d: d.changed(**{SOURCE: d.draft.event["event_id"]})),
    "cas_conflict": ("AD-1-10", lambda d: d.changed(**{REVISION: 1, SOURCE: ...})),
    "bad_signature": (
        "AD-1-10",
        lambda d: [consuming(replace(d.phone, signing_key=SigningKey.generate()), d.proposal)],
    ),
    "other_draft": ("AD-1-12", lambda d: d.under(d.other.key)),
    "other_agent": ("AD-1-12", lambda d: d.under(draft_key("ak:did_core:web:x.invalid", d.ids[1]))),
    "swapped_domains": ("AD-1-12", lambda d: _hashed(DRAFT_ID_DOMAIN, AGENT_ID_DOMAIN, d)),
    "one_domain": ("AD-1-12", lambda d: _hashed(AGENT_ID_DOMAIN, AGENT_ID_DOMAIN, d)),
    "draft_domain_twice": ("AD-1-12", lambda d: _hashed(DRAFT_ID_DOMAIN, DRAFT_ID_DOMAIN, d)),
    "callers_selector": (
        "AD-1-12",
        lambda d: [
            consuming(d.phone, d.proposal, draft_key(d.ids[0], "x"), **selector)
            for selector in ({"agent_id": d.ids[0], "draft_id": "x"}, {})
        ],
    ),
}


_KEY, _SOURCE = f"{EVENT}/payload/key", f"{EVENT}/payload/{SOURCE}"
_REVISION = f"{EVENT}/payload/{REVISION}"
_IN_WORDS = {
    "literal_ids": ("a draft key with the ids in place of their digests", _KEY),
    "padded": ("a draft key with base64 padding", _KEY),
    "too_short": ("a draft key that is a character too short", _KEY),
    "too_long": ("a draft key that is a character too long", _KEY),
    "unused_bits": ("a draft key whose unused base64 bits are set", _KEY),
    "extra_separator": ("a draft key that ends in a colon", _KEY),
    "one_component": ("a draft key with only one digest", _KEY),
    "wrong_prefix": ("a draft key of another version", _KEY),
    "no_source": ("a draft's first write with no source", _SOURCE),
    "tombstone_first": ("a tombstone as a draft's first write", f"{EVENT}/payload/tombstone"),
    "proposal_as_write": ("a proposal's kind of Event as a write", f"{EVENT}/kind"),
    "revision_one": ("a draft's first write that expects revision 1", _REVISION),
    "signed_by_agent": (
        "a draft that the Agent has signed",
        f"{EVENT}/producer_proof/verification_method",
    ),
    "unknown_source": ("a draft whose source is unknown", _SOURCE),
    "source_of_other_kind": ("a draft whose source is a write, and no proposal", _SOURCE),
    "cas_conflict": ("a write that expects revision 1 of an unwritten draft", _REVISION),
    "bad_signature": ("a draft that is signed with a wrong key", f"{EVENT}/producer_proof/jws"),
    "other_draft": ("a draft under the key of another intent than its source", _KEY),
    "other_agent": ("a draft key with the digest of another Agent", _KEY),
    "swapped_domains": ("a draft key whose digests have each other's domain", _KEY),
    "one_domain": ("a draft key whose digests both have the Agent's domain", _KEY),
    "draft_domain_twice": ("a draft key whose digests both have the draft's domain", _KEY),
    "callers_selector": ("a draft key of another draft id than its source's", _KEY),
}


@scenario(
    vector="draft_pending_intent",
    judges=lambda clause, **_: Demands(tuple({clause: 0, "AD-1-10": 0}), frozenset(DRAFTS)),
    variants={
        name: {"clause": clause, "flaw": flaw, "in_words": _IN_WORDS[name]}
        for name, (clause, flaw) in _FLAWS.items()
    },
)
async def source_gate(
    case: StationCase, clause: str, flaw: Flaw, in_words: tuple[str, str]
) -> None:
    """A flawed first write of a draft is refused, writes no key, and spares the intent."""
    phone = await case.device()
    agent = await case.agent(phone.account)
    control, *proposals = [await given_proposed(agent, [phone]) for _ in range(3)]
    desk = _Desk(phone, agent, proposals[0], proposals[1], await given_consumed(phone, control))
    await phone.given_shown(State(case.ordinary_key()))
    # One that is lost before any refusal is not lost by it.
    feed = await Feed(phone).baseline()
    for proposal in proposals:
        given(proposal.is_in(feed, "available"))

    for write in flaw(desk):
        reply = await phone.send(write)
        case.require(
            clause,
            reply.refused(None, *in_words) and await _no_key_written(phone, write.key, reply),
        )
        feed = await Feed(phone).baseline()
        for proposal in proposals:
            case.require("AD-1-10", _is_spared(proposal, feed, reply, in_words[0]))
        case.require("AD-1-10", await still_shows(phone, State(desk.proposal.key), reply))
    case.check("AD-1-10", (await phone.send(consuming(phone, desk.proposal))).accepted(_AFTERWARDS))


def _is_spared(proposal: Proposal, feed: Feed, refusal: Reply, flaw: str) -> Expectation:
    spared = proposal.is_in(feed, "available").after(refusal.exchange)
    return replace(spared, expected=f"{spared.expected}, after the refusal of {flaw}")


@scenario(judges=["AD-5.2-2"], may_fail=["AD-1-5", "AD-1-6", "AD-1-7"])
async def draft_without_agent(case: StationCase, row: KeyRow) -> None:
    """An account that has no Agent can create no draft, so its draft keys stay unwritten.

    It takes no hook. Without a draft that succeeds it can fail the gate, but not pass it.
    """
    phone = await case.device()
    await case.given_working(phone)
    unwritten = await phone.given_shown(State(case.fresh_key(row)))
    invented = {SOURCE: content_id("event", case.random.randbytes(32))}
    for clause, key, changes, at in (
        ("AD-1-6", unwritten.key, {SOURCE: ...}, _SOURCE),
        ("AD-1-7", unwritten.key, invented, _SOURCE),
        ("AD-1-5", unwritten.key[:-1], {SOURCE: ...}, _KEY),
    ):
        reply = await phone.send(phone.prepare(Verb.PUT, key, 0, changes=changes))
        refused = reply.expect(not reply.ok, "no draft without a pending intent", "it accepted", at)
        case.require(clause, refused and await _no_key_written(phone, key, reply))
    case.check("AD-5.2-2", await still_shows(phone, unwritten, reply))


async def _no_key_written(device: Device, key: str, reply: Reply) -> Expectation:
    """By list, since a Station may refuse even to get a malformed key."""
    return (await device.list_keys()).agrees_with(State(key)).after(reply.exchange)


@scenario(vector="draft_pending_intent", judges=["AD-1-7", "AD-1-10"], needs=DRAFTS)
async def foreign_source(case: StationCase) -> None:
    """Another account cannot create a draft from the holder's intent, nor use the intent up."""
    phone, stranger = await case.device(), await case.device("a stranger")
    proposal = await given_proposed(await case.agent(phone.account), [phone])
    await given_consumed(
        stranger, await given_proposed(await case.agent(stranger.account), [stranger])
    )
    given(proposal.is_in(await Feed(phone).baseline(), "available"))

    await stranger.given_shown(State(proposal.key))
    reply = await stranger.send(consuming(stranger, proposal))
    flaw, unwritten = "a draft whose source is another account's intent", State(proposal.key)
    case.require("AD-1-7", await refused_without_effect(reply, stranger, unwritten, flaw, _SOURCE))
    case.require("AD-1-10", _is_spared(proposal, await Feed(phone).baseline(), reply, flaw))
    case.check("AD-1-10", (await phone.send(consuming(phone, proposal))).accepted(_AFTERWARDS))


@scenario(
    vector="draft_pending_intent",
    judges=["AD-1-6", "AD-1-7", "AD-1-9", "AD-1-10"],
    may_fail=["AD-5.1-3", "AD-5.1-14", "CS-3.3-11"],
    needs=DRAFTS,
)
async def draft_lifecycle(case: StationCase) -> None:
    """Revision 1 and the consumption show together. From then on the key is plain CAS."""
    phone, laptop = await case.devices("phone", "laptop")
    await case.given_working(phone, Verb.PUT, Verb.DELETE, Verb.PUT)
    proposal = await given_proposed(await case.agent(phone.account), [phone, laptop])
    given(proposal.is_in(await Feed(laptop).baseline(), "available"))

    first = consuming(phone, proposal)
    reply = await phone.send(first)
    case.require("AD-1-6", reply.accepted("a draft's flawless first write"))
    case.require(
        "AD-1-9", proposal.is_in(await Feed(laptop).baseline(), "consumed").after(reply.exchange)
    )
    case.require(
        "AD-1-9", reply.confirms(first.outcome) and await still_shows(laptop, first.outcome, reply)
    )
    retry = await phone.send(first)
    case.require("AD-5.1-14", retry.repeats_or_conflicts(first.outcome))

    state = first.outcome
    for verb in (Verb.PUT, Verb.DELETE, Verb.PUT):
        reuse = await laptop.send(consuming(laptop, proposal))
        case.require(
            "AD-1-7", reuse.refused(of="a draft whose source has been consumed", at=_SOURCE)
        )
        case.require("AD-1-10", await still_shows(laptop, state, reuse))
        stale = await laptop.send(laptop.prepare(verb, state.key, state.revision + 1))
        case.require("AD-5.1-14", stale.refused("cas_conflict"))
        write = laptop.prepare(verb, state.key, state.revision)
        reply, state = await laptop.send(write), write.outcome
        accepted = reply.accepted("a later write of a draft, which needs no source,")
        case.require("AD-5.1-3", accepted and await still_shows(phone, state, reply))
    case.require("AD-1-9", proposal.is_in(feed := await Feed(phone).baseline(), "consumed"))
    case.check("CS-3.3-11", proposal.shows_in(feed, {"consumption": consumption(first)}))


@scenario(judges=["AD-1-9"], needs=DRAFTS, parameters="rounds")
async def race_to_consume(case: StationCase, rounds: int) -> None:
    """Two devices race to consume one intent. One wins, and the intent names that very write."""
    devices = await case.devices("phone", "laptop")
    agent = await case.agent(devices[0].account)
    alone, *proposals = await in_turns(given_proposed(agent, devices) for _ in range(rounds + 1))
    control = await given_consumed(devices[0], alone)
    given(alone.shows_in(await Feed(devices[1]).baseline(), {"consumption": consumption(control)}))

    winners = []
    for proposal in proposals:
        racers = [(device, consuming(device, proposal)) for device in devices * 2]
        replies = await release(racers)
        won = [write for (_, write), reply in zip(racers, replies, strict=True) if reply.accepted()]
        case.require("AD-1-9", one_accepted(replies, "exactly one consumer of an intent"))
        for loser in (reply for reply in replies if not reply.ok):
            case.require("AD-1-9", await refused_without_effect(loser, devices[1], won[0].outcome))
        winners += won
    feed = await Feed(devices[0]).baseline()
    for proposal, write in zip(proposals, winners, strict=True):
        case.check("AD-1-9", proposal.shows_in(feed, {"consumption": consumption(write)}))
