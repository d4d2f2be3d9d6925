"""Awkward data may be refused with a 4xx and no effect, but not mangled or answered with 500."""

from contextlib import suppress

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.suites.station.actors import awkward
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import TWO_PAGES
from stationcheck.suites.station.actors.drafts import (
    consuming,
    given_consumed,
    given_proposed,
    propose,
)
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.keys import FREE_TEXT
from stationcheck.suites.station.actors.mail import (
    batch,
    given_queued,
    letter,
    list_page,
)
from stationcheck.suites.station.actors.needs import BOTH, BUCKETS, DRAFTS
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms.checks import naming
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import history, scan, snapshot
from stationcheck.suites.station.actors.realms.subscribing import given_windows, realm_feed

_MOST_REALMS = 16
_ODD_DRAFT = "a draft with an awkward draft_id"


async def _catches_up(case: StationCase, clause: str, feed: Feed) -> None:
    try:
        await (await feed.baseline()).catches_up()
    except Refused as refusal:
        case.require(clause, refusal.instead_of("the subscription to be served"))


@scenario(vector="whole_world", judges=["CS-10-1"], needs=BOTH)
async def awkward_messages(case: StationCase) -> None:
    """Whatever a message holds, it is refused or comes unaltered, by list and by stream."""
    phone, sender = await case.people("phone", "a sender")
    await given_queued(sender, phone, 1)
    following = await Feed(phone).baseline()
    for name, content in awkward.CONTENTS.items():
        reply = await sender.send(batch(letter(phone, content=content)))
        what = f"a message with awkward content ({name})"
        case.require("CS-10-1", naming(what, reply.accepted_or_refused()))
    case.require("CS-10-1", (await list_page(phone))[0].accepted())
    await _catches_up(case, "CS-10-1", following)


@scenario(vector="whole_world", judges=["AD-5.1-1"])
async def awkward_keys(case: StationCase, row: KeyRow) -> None:
    """Whatever a key ends in, it is refused or is a register of its own, under that very name."""
    if row.placeholders != [FREE_TEXT]:
        raise Blocked(f"it takes a registry row whose only placeholder is <{FREE_TEXT}>")
    phone = await case.device()
    await case.given_working(phone)
    tails = ("a", "a.", "a:", "a:b", "a::b", "a.json", "..", "-", "0", "00", "1e1", "10", "null")
    for tail in tails:
        key = row.pattern.replace(f"<{FREE_TEXT}>", tail)
        reply = await phone.send(phone.prepare(Verb.PUT, key, 0))
        what = f'a new key that ends in "{tail}"'
        own = reply.expect(reply.code != "cas_conflict", "a register of its own")
        case.require("AD-5.1-1", naming(what, own))
        case.require("AD-5.1-1", naming(what, reply.accepted_or_refused()))
        if reply.ok:
            read = (await phone.read(key)).accepted().after(reply.exchange)
            case.require("AD-5.1-1", naming(f"a read of {what}", read))
    case.check("AD-5.1-1", (await phone.list_keys()).accepted())


@scenario(vector="whole_world", judges=["CS-3.3-3", "CS-3.3-9"], needs=DRAFTS)
async def awkward_drafts(case: StationCase) -> None:
    """Whatever its id, a draft is refused, or is an intent of its own that can be consumed."""
    phone = await case.device()
    agent = await case.agent(phone.account)
    await given_consumed(phone, await given_proposed(agent, [phone]))
    following, accepted = await Feed(phone).baseline(), []
    for draft_id in (
        *awkward.TEXTS.values(),
        "a",
        "a ",
        "a:b",
        "a/b",
        "n" * 300 + "a",
        "n" * 300 + "b",
    ):
        with suppress(Blocked):  # the schemas of the run forbid it
            proposal = propose(agent, [phone], draft_id=draft_id)
            reply = await agent.send(proposal.request)
            case.require("CS-3.3-3", naming(_ODD_DRAFT, reply.accepted_or_refused()))
            accepted += [proposal] if reply.ok else []
    await _catches_up(case, "CS-3.3-9", following)
    for proposal in accepted:
        reply = await phone.send(consuming(phone, proposal))
        case.require("CS-3.3-3", naming(f"consuming {_ODD_DRAFT}", reply.accepted()))


@scenario(vector="whole_world", judges=["CS-5.1-4"], needs=BUCKETS)
async def awkward_posts(case: StationCase) -> None:
    """Whatever a message says, every surface shows the very Event that was committed."""
    member = await case.device("a member")
    realm = await case.realm(member)
    await realm.post()
    feed = await given_windows(realm_feed(member, realm), realm)
    following = await CommitFeed(member, realm).start()
    for text in (*awkward.TEXTS.values(), "a\nb\r\nc"):
        await awkward.post(realm, member, text)
    case.require("CS-5.1-4", (await scan(member, realm)).accepted())
    await _catches_up(case, "CS-5.1-4", feed)
    await following.catches_up()


@scenario(vector="whole_world", judges=["CS-7-1", "CS-13-1"], needs=BUCKETS)
async def crowded_realm(case: StationCase) -> None:
    """More members and current results than a page holds are all shown, or said to be cut."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    feed = await given_windows(realm_feed(member, realm, lazy_load_members=False), realm)
    crowd = await case.extras(TWO_PAGES, "one of a crowd")
    for each in crowd:
        await realm.join(each)
    await realm.leave(crowd[0])
    await history(founder, realm)
    case.require("CS-13-1", (await snapshot(member, realm)).accepted())
    for reader in (feed, realm_feed(founder, realm, lazy_load_members=False)):
        await _catches_up(case, "CS-7-1", reader)


@scenario(vector="whole_world", judges=["CS-7-1"], needs=BUCKETS)
async def as_many_realms_as_fit(case: StationCase) -> None:
    """With news in all the sixteen Realms that a filter can name, the cursor leads to each."""
    member = await case.device("a member")
    realms = [await case.realm(member) for _ in range(_MOST_REALMS)]
    feed = realm_feed(member, *realms, window_limit=1)
    await _catches_up(case, "CS-7-1", feed)
    await in_turns(realm.post() for realm in realms)
    await _catches_up(case, "CS-7-1", feed)
