"""The reference Station's Realms, beyond what clauses demand."""

import pytest

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.arkret.registry import Op
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.reads import given_snapshot, history, scan, snapshot
from stationcheck.suites.station.actors.realms.subscribing import (
    given_windows,
    realm_feed,
    rows_come,
)
from support.harness import serving, with_case


@pytest.mark.parametrize(
    "members",
    [
        {"limit": 1},
        {"limit": 1, "after_position": None, "before_position": None},
        {"limit": 0, "after_position": None},
        {"limit": 1001, "after_position": None},
        {"limit": 1, "after_position": -1},
        {"limit": 1, "after_position": None, "realm_id": f"ak:realm:{'A' * 44}"},
    ],
    ids=str,
)
def test_a_bad_scan_is_a_schema_violation(station, members):
    async def story(case):
        realm = await case.realm(await case.device())
        body = {"realm_id": realm.id, "stream_ref": realm.ref} | members
        return await realm.host.send(Request(Op.SCAN, body=encode(body)))

    assert with_case(station, story).code == "schema_violation"


@pytest.mark.parametrize(
    "query", [{"realm_ids": []}, {"catchup": "true"}, {"stream_refs": "x"}, {"after": "x"}], ids=str
)
def test_a_bad_subscription_to_commits_is_param_invalid(station, query):
    async def story(case):
        realm = await case.realm(await case.device())
        return await realm.host.send(
            Request(Op.FOLLOW_COMMITS, query={"realm_ids": [realm.id]} | query)
        )

    assert with_case(station, story).code == "param_invalid"


def test_a_scan_beyond_either_end_is_empty_and_not_truncated(station):
    async def story(case):
        realm = await case.realm(await case.device())
        bounds = (("after_position", 2**53 - 1), ("before_position", 0))
        return [await scan(realm.host, realm, *bound) for bound in bounds]

    assert [(p.ok, p.rows, p.truncated) for p in with_case(station, story)] == [
        (True, [], False)
    ] * 2


def test_leaving_a_realm_ends_access_to_its_circles(station):
    async def story(case):
        founder, member = await case.people("founder", "member")
        realm = await case.realm(founder, member)
        circle = await realm.circle("circle", founder, member)
        before = await scan(member, circle)
        await realm.leave(member)
        await realm.join(member)
        return before.ok, (await scan(member, circle)).code

    assert with_case(station, story) == (True, "capability_denied")


def test_a_non_member_cannot_submit_what_it_signed_as_a_member(station):
    async def story(case):
        founder, member = await case.people("founder", "member")
        realm = await case.realm(founder, member)
        message = await mls.message(realm, member, encrypted=False)
        await realm.leave(member)
        return (await message.send()).code

    assert with_case(station, story) == "capability_denied"


def test_chains_snapshots_and_cursors_outlive_a_restart_and_are_collected_in_time():
    async def story(case):
        phone = await case.device()
        realm = await case.realm(phone)
        issued = await given_snapshot(phone, realm)
        feed = await given_windows(realm_feed(phone, realm), realm)
        before = [row.value for row in await history(phone, realm)]

        await case.restart()
        assert await rows_come(feed, await realm.post())
        assert [row.value for row in await history(phone, realm)][:-1] == before
        answers = []
        for days in (6, 8):
            await case.collect(phone.account, after_ms=days * DAY_MS)
            answers.append(await snapshot(phone, realm, issued.body["snapshot_id"]))
        assert answers[0].body == issued.body
        assert answers[1].code == "realm_state_snapshot_unavailable"

    with serving() as url:
        with_case(url, story)
