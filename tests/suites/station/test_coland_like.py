"""`coland_like` and the `coland_` mutants, held to what the sources of Coland show.

Each test names its file in arkret-org/coland, at 2e35f802c66ff81d47bf9f5302065eb6293ffc45. Those
without a folder are in crates/http/src/routing/events/sync.
"""

import asyncio

import pytest

from stationcheck.arkret.registry import Channel, Op, Verb
from stationcheck.suites.station.actors.drafts import given_proposed
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import given_sent
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.actors.realms.checks import window_above
from stationcheck.suites.station.actors.realms.reads import given_snapshot, snapshot
from stationcheck.suites.station.actors.realms.subscribing import realm_feed, selection
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.mutants import MUTANTS
from stationcheck.suites.station.variations.coland.polls import POLLS
from support.harness import serving, with_case

DEPARTURES = [f"--mutant={name}" for name in MUTANTS if name.startswith("coland_")]
SILENCE_SECONDS = 0.5


@pytest.fixture(scope="module")
def coland():
    with serving("--variation", "coland_like", *DEPARTURES) as url:
        yield url


def codes(feed):
    return [bucket.value["unavailable"]["error_code"] for bucket in feed.realms.unavailable]


async def wakes(feed, act, patience=SILENCE_SECONDS):
    """Whether a poll that is waiting is ended by `act`."""
    poll = asyncio.ensure_future(feed.poll())
    await asyncio.sleep(0.2)
    assert not poll.done()
    await act()
    done, _ = await asyncio.wait([poll], timeout=patience)
    poll.cancel()
    await asyncio.wait([poll])
    return bool(done)


def test_a_poll_waits_30_seconds():
    """subscribe.rs"""
    assert {part.wait_seconds for part in POLLS if hasattr(part, "wait_seconds")} == {30}


@pytest.mark.parametrize("devices", [["phone"], ["phone", "laptop"]], ids=len)
def test_a_write_wakes_a_poll_only_if_a_hint_is_queued(coland, devices):
    """crates/http/src/state/actor_private.rs"""

    async def story(case):
        phone, *others = await case.devices(*devices)
        feed = await Feed(phone).baseline()
        patience = 10 if others else SILENCE_SECONDS
        return await wakes(feed, lambda: phone.given_value(case.ordinary_key()), patience)

    assert with_case(coland, story) == (len(devices) > 1)


def test_a_message_or_a_proposal_wakes_nobody_but_a_commit_does(coland):
    """subscribe.rs, and crates/http/src/routing/identity/device_messages.rs"""

    async def story(case):
        phone, sender = await case.people("phone", "a sender")
        agent, realm = await case.agent(phone.account), await case.realm(phone)
        woken = []
        for act, patience in (
            (lambda: given_sent(sender, phone), SILENCE_SECONDS),
            (lambda: given_proposed(agent, [phone]), SILENCE_SECONDS),
            (realm.post, 10),
        ):
            woken.append(await wakes(await realm_feed(phone, realm).baseline(), act, patience))
        return woken

    assert with_case(coland, story) == [False, False, True]


def test_an_unavailable_realm_takes_turns_with_the_account_and_holds_the_poll(coland):
    """subscribe.rs and current_details.rs"""

    async def story(case):
        founder, stranger = await case.people("the founder", "a stranger")
        feed = realm_feed(stranger, await case.realm(founder))
        await feed.poll()
        assert (codes(feed), feed.completed) == (["not_found"], set())
        await feed.poll()
        assert (codes(feed), feed.completed) == (["not_found"], set(Channel))
        written = await stranger.given_value(case.ordinary_key())
        assert not await feed.poll(patience=SILENCE_SECONDS)
        # The runner gets past that, and well before the 30 s are over.
        await asyncio.wait_for(feed.drain(), 20)
        assert feed.latest(Channel.EVENTS, written.key)
        assert len(codes(feed)) > 1

    with_case(coland, story)


def test_a_frame_has_one_realm_and_all_its_selected_streams_again(coland):
    """current_details.rs, and crates/storage-postgres/src/issued_realm_snapshots.rs"""

    async def story(case):
        member = await case.device()
        realm, other = await case.realm(member), await case.realm(member)
        circle = await realm.circle("a Circle", member)
        feed = await realm_feed(member, realm, other, window_limit=2).baseline()
        assert [len(frame.buckets) for frame in feed.realms.frames[:2]] == [1, 1]
        await circle.post()
        await feed.poll()
        first, again = feed.realms.of(realm)
        assert [row.id for row in again.rows] == [row.id for row in first.rows] != []
        assert feed.realms.of(circle)[-1].basis  # from the first frame's heads, though unasked

    with_case(coland, story)


def test_current_is_whole_whatever_the_selection(coland):
    """current_details.rs"""

    async def story(case):
        realm = await case.realm(member := await case.device())
        feed = selection(member, await realm.circle("a Circle", member))
        await feed.poll()
        (bucket,), whole = feed.realms.buckets, (await given_snapshot(member, realm)).body
        assert len(bucket.windows) == 1
        assert bucket.listed("current", "stream_heads") == whole["visible_stream_heads"]
        assert bucket.listed("current", "entries") == whole["current_state_entries"]

    with_case(coland, story)


def test_a_hidden_or_missing_stream_and_a_limit_of_0_cost_the_whole_bucket(coland):
    """crates/storage-postgres/src/issued_realm_snapshots.rs, and current_details.rs"""

    async def story(case):
        founder, member = await case.people("the founder", "a member")
        realm = await case.realm(founder, member)
        hidden = await realm.circle("a Circle", founder)
        for feed in (
            selection(member, realm, hidden),
            selection(member, realm, hidden.made_up_sibling()),
            realm_feed(member, realm, window_limit=0),
        ):
            await feed.poll()
            assert (codes(feed), feed.realms.windows) == (["temporarily_unavailable"], [])

    with_case(coland, story)


def test_a_basis_is_withheld_once_a_result_is_superseded(coland):
    """crates/storage-postgres/src/issued_realm_snapshots.rs"""

    async def story(case):
        founder, member = await case.people("the founder", "a member")
        realm = await case.realm(founder, member)
        await given_snapshot(founder, realm)
        name = (await window_above(founder, realm))[0].basis["snapshot_ref"]
        assert (await snapshot(founder, realm, name)).ok
        await realm.leave(member)
        assert (await snapshot(founder, realm, name)).code == "realm_state_snapshot_unavailable"

    with_case(coland, story)


def test_an_agent_gets_403_on_account_data_and_the_account_stream(coland):
    """crates/http/src/routing/identity/auth/sessions.rs"""

    async def story(case):
        agent, key = await case.agent((await case.device()).account), case.ordinary_key()
        writes = (agent.prepare(verb, key, 0).request for verb in (Verb.PUT, Verb.DELETE))
        requests = (Request(Op.LIST), Request(Op.GET, key), *writes)
        replies = [
            await agent.wire.call(Reply, r, agent.session, by_holder=False) for r in requests
        ]
        with pytest.raises(Refused) as refusal:
            await Feed(agent).poll()
        return {reply.status for reply in (*replies, refusal.value.reply)}

    assert with_case(coland, story) == {403}


def test_the_departures_fail_their_own_clauses_and_block_no_other(cli):
    """And limit_exceeded: crates/storage-postgres/src/issued_realm_snapshots.rs"""
    cases = ("hidden_stream[circle]", "basis_can_be_verified", "long_messages", "zero_window")
    run = cli("run", *cases, "--variation", "coland_like", *DEPARTURES, "--timeout", 120)
    assert run.having("fail") == {"CS-5.2-7", "CS-7-1"}
    assert run.having("pass") == {"CS-1-3", "CS-4-4", "CS-4.1-2", "CS-5.2-3", "CS-7-2", "CS-11-1"}
    assert run.case_verdicts["zero_window"] == "fail"
