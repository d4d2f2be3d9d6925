"""The reference Station's stream, proposals and messages, beyond what clauses demand."""

import asyncio
from dataclasses import replace

import pytest

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.registry import Channel, Op
from stationcheck.engine.tasks.waiting import meanwhile
from stationcheck.suites.station.actors.drafts import given_consumed, given_proposed, propose
from stationcheck.suites.station.actors.feed import Feed, subscription_refused
from stationcheck.suites.station.actors.feed_reader import hinted_key
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import Letter, batch, letter, mailbox
from stationcheck.suites.station.model.frames import TO_DEVICE
from support.harness import with_case


@pytest.mark.parametrize(
    "query",
    [
        {"catchup": "yes"},
        {"filter.realm_ids": "x"},
        {"filter": '{"window_limit": 5}'},
        {"filter": '{"window_limit":101}'},
        {"filter": "[]"},
        {"filter": ""},
        {"after": "nonsense"},
        [("catchup", "true"), ("catchup", "true")],
    ],
    ids=str,
)
def test_a_bad_subscribe_parameter_is_param_invalid(station, query):
    async def story(case):
        return await (await case.device()).send(Request(Op.SUBSCRIBE, query=query))

    assert with_case(station, story).code == "param_invalid"


def test_a_poll_with_nothing_pending_stays_open_until_a_write(station):
    async def story(case):
        phone = await case.device()
        feed = await Feed(phone).baseline()
        frames = feed.frames
        async with meanwhile(feed.poll()):
            for _ in range(5):
                await phone.list_keys()
            assert feed.frames == frames
            value = await phone.given_value(case.ordinary_key())
            while feed.frames == frames:
                await asyncio.sleep(0.01)
        return feed.history(Channel.EVENTS, value.key)

    assert [item.order for item in with_case(station, story)] == [1]


def test_hints_go_to_the_other_devices_and_device_lists_to_acquaintances(station):
    async def story(case):
        phone, laptop = await case.devices("phone", "laptop")
        friend, stranger = await case.device(), await case.device()
        await case.realm(phone, friend)
        value = await phone.given_value("ak.push_rules")
        feeds = [await Feed(device).baseline() for device in (phone, laptop, friend, stranger)]
        hinted = [[hinted_key(i.value) for i in feed.of(TO_DEVICE)] for feed in feeds]
        knows = [
            phone.account.actor_id in [i.value for i in f.of(Channel.DEVICE_LISTS)] for f in feeds
        ]
        return value.key, hinted, knows

    key, hinted, knows = with_case(station, story)
    assert hinted == [[], [key], [], []]
    assert knows == [True, True, True, False]


def test_sends_are_idempotent_by_key_and_by_message_id(station):
    async def story(case):
        phone, laptop = await case.devices("phone", "laptop")
        first = letter(phone)
        request = batch(first)
        changed = Letter(phone, first.kind, first.value | {"content": {}})
        requests = [
            request,
            request,
            batch(first),
            replace(batch(letter(phone)), idempotency_key=request.idempotency_key),
            batch(changed),
            replace(batch(letter(phone)), idempotency_key=None),
            batch(letter(phone, lifetime_ms=-1000)),
            batch(letter(phone, lifetime_ms=25 * 3_600_000)),
        ]
        codes = [(await laptop.send(each)).code for each in requests]
        assert (await mailbox(phone)).holds([first])
        await case.revoke(phone)
        return codes, (await laptop.send(batch(letter(phone)))).body

    codes, to_revoked = with_case(station, story)
    assert (
        codes == [None] * 3 + ["duplicate_conflict"] * 2 + ["param_missing"] + ["param_invalid"] * 2
    )
    assert (to_revoked["delivered"], len(to_revoked["unknown_devices"])) == ({}, 1)


def test_a_proposal_needs_the_controllers_agent_and_its_true_devices(station):
    async def story(case):
        phone, stranger = await case.device(), await case.device()
        agent = await case.agent(phone.account)
        wrong_key = replace(phone, hpke_key=stranger.hpke_key)
        attempts = [
            (agent, propose(agent, [stranger])),
            (phone, propose(phone, [phone])),
            (agent, propose(agent, [wrong_key])),
            (agent, propose(agent, [phone, phone])),
            (agent, propose(agent, [phone], lifetime_ms=-1000)),
        ]
        return [(await sender.send(proposal.request)).code for sender, proposal in attempts]

    expected = ["capability_denied"] * 2 + ["param_invalid"] * 2 + ["failed_precondition"]
    assert with_case(station, story) == expected


def test_no_old_cursor_brings_the_ciphertext_of_a_consumed_intent(station):
    async def story(case):
        phone = await case.device()
        feed = await Feed(phone).baseline()
        await given_consumed(phone, await given_proposed(await case.agent(phone.account), [phone]))
        return (await feed.drain()).of(Channel.INTENTS)

    assert [item.value["state"] for item in with_case(station, story)] == ["consumed"]


def test_revoking_a_devices_cursors_spares_the_other_devices(station):
    async def story(case):
        phone, laptop = await case.devices("phone", "laptop")
        named, other, laptops = [await Feed(d).baseline() for d in (phone, phone, laptop)]
        body = {
            "cursor": named.cursor,
            "reason_code": "invalid_cursor",
            "revoke_scope": "same_device",
        }
        request = Request(Op.REVOKE_CURSOR, body=encode(body))
        assert (await laptop.send(request)).code == "cursor_integrity_invalid"
        assert (await phone.send(request)).ok
        return [
            (await subscription_refused(f.fork(), "cursor_revoked")).held for f in (other, laptops)
        ]

    assert with_case(station, story) == [True, False]
