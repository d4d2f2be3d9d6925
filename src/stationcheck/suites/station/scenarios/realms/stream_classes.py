"""Client Sync §1, §3, §9 and §15: only Commits are Commits, and the old ways to them are gone."""

from dataclasses import replace
from urllib.parse import urlencode

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.registry import Channel, Op, Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device, carrying
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import given_sent
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.reads import history, scan
from stationcheck.suites.station.actors.realms.subscribing import (
    given_windows,
    realm_feed,
    rows_come,
)
from stationcheck.suites.station.model.frames import TO_DEVICE

_COORDINATES = {"stream_position", "commit_id"}


async def _is_gone(
    reader: Device, method: str, path: str, operation: str, body: JsonObject
) -> Expectation:
    route, content = f"{method} /_arkret/self/{path}", encode(body)
    if method == "GET":
        route, content = f"{route}?{urlencode({'realm_id': body['realm_id']})}", b""
    answer = await reader.wire.link.send_unregistered(route, operation, content, reader.session)
    status = answer.exchange.status
    served = 200 <= status < 300
    return Expectation(
        not served, f"self/{path} not to be served", str(status), (answer.exchange,), STATUS
    )


@scenario(vector="realm_streams", judges=["CS-1-1"], needs=["realms"])
async def no_frontiers(case: StationCase) -> None:
    """The frontier paths of earlier editions serve a member nothing, by any method."""
    member = await case.device("a member")
    realm = await case.realm(member)
    await history(member, realm)
    by_actor = {"actor_id": member.account.actor_id}
    for method in ("QUERY", "POST", "GET"):
        for family, more in (("seals", {}), ("events", by_actor)):
            operation, body = f"ak.self.{family}.read.frontier.v1", {"realm_id": realm.id} | more
            case.check(
                "CS-1-1", await _is_gone(member, method, f"{family}/frontier", operation, body)
            )


@scenario(vector="realm_streams", judges=["CS-15-6"], needs=["realms", "mls"])
async def no_second_source_of_welcomes(case: StationCase) -> None:
    """The accepted-artifact and Welcome-ref paths serve nothing of a real Commit and Welcome."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder)
    await mls.given_active(realm)
    await realm.join(member)
    added = await mls.given_commit(realm, member)

    group = {"effective_scope": realm.ref, "mls_group_id": b64u(realm.id.encode())}
    for name, more in (
        ("accepted_artifact", {"artifact_ref": added.event_id}),
        ("welcome_refs", {}),
    ):
        path, operation = f"seals/mls-{name.replace('_', '-')}", f"ak.self.seals.read.mls_{name}.v1"
        for method in ("POST", "QUERY"):
            case.check("CS-15-6", await _is_gone(member, method, path, operation, group | more))


@scenario(vector="realm_streams", judges=["CS-3-1"], needs=["realms", "stream", "queue"])
async def only_commits_have_positions(case: StationCase) -> None:
    """Beside a Realm's rows, account data and deliveries come with no Commit coordinates."""
    phone, laptop = await case.devices("phone", "laptop")
    realm = await case.realm(phone)
    live = await given_windows(realm_feed(phone, realm), realm)
    await phone.given_value(case.ordinary_key())
    await given_sent(laptop, phone)
    newest = await realm.post()

    for feed in (live, realm_feed(phone, realm)):
        given(await rows_come(feed, newest))
        await (await feed.baseline()).drain()
        for item in (*feed.of(Channel.EVENTS), *feed.of(TO_DEVICE)):
            inner = members(item.value.get("device_message"))
            found = sorted(_COORDINATES & (item.value.keys() | inner.keys()))
            paths = [(name,) if name in item.value else ("device_message", name) for name in found]
            expected = "no Commit coordinates on account data or a delivery"
            actual = f"an item with {', '.join(found)}"
            case.check(
                "CS-3-1", item.expect(not found, expected, actual, paths[0] if found else ())
            )


@scenario(vector="realm_streams", judges=["CS-9-1"], needs=["realms"])
async def private_state_gets_no_commit(case: StationCase) -> None:
    """Account data enters no chain, even if it is signed in a Realm's scope and submitted there."""
    phone = await case.device()
    realm = await case.realm(phone)
    await history(phone, realm)

    usual = phone.prepare(Verb.PUT, case.ordinary_key(), 0)
    given((await phone.send(usual)).accepted())
    for op in (Op.REPLACE, Op.SUBMIT_EVENT):
        key = case.ordinary_key()
        payload = phone.prepare(Verb.PUT, key, 0).event["payload"]
        event = phone.sign(payload, realm_id=realm.id, scope_ref=realm.ref)
        body = carrying(event) if op is Op.REPLACE else {"event": event}
        reply = await phone.send(Request(op, key, encode(body)))
        committed = reply.ok and "commit" in reply.body
        expected = "no Commit for account data, though it is signed in a Realm's scope"
        at = (reply.body, ("commit",))
        case.check("CS-9-1", reply.expect(not committed, expected, "a Commit for it", at))

    await realm.post()
    control = replace(realm, ref=stream_ref(phone.account.control_realm_id))
    await scan(phone, control)
