"""Sends a foreign Realm's Commits to the target, and reads them there as a member."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, replace

from stationcheck.arkret import peer_routes
from stationcheck.arkret.editions import SIGNER_FACTS
from stationcheck.arkret.registry import Op
from stationcheck.engine.http.responses import Response
from stationcheck.engine.tasks.waiting import made_progress, waiting_for
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.peers.foreign_realm import ForeignRealm
from stationcheck.suites.station.actors.peers.peer import NOT_YET, Peer, Signer
from stationcheck.suites.station.actors.realms.reads import Page, history, scan_request
from stationcheck.suites.station.actors.realms.streams import Realm
from stationcheck.suites.station.model.realms.rows import Row
from stationcheck.suites.station.model.replies import problem_code
from stationcheck.suites.station.model.world import World


@dataclass(frozen=True)
class Receipt:
    """The answer to one replicated item."""

    response: Response

    @property
    def outcome(self) -> JsonObject:
        outcomes = elements(members(self.response.json).get("replication_outcomes"))
        return members(outcomes[0]) if outcomes else {}

    @property
    def is_held(self) -> bool:
        return self.outcome.get("status") in ("stored", "duplicate")

    @property
    def reason(self) -> object:
        return self.outcome.get("reason_code") or problem_code(self.response.json)

    @property
    def is_too_early(self) -> bool:
        return self.reason in (NOT_YET, "dependency_missing")

    def expect(self, held: bool, expected: str) -> Expectation:
        exchange = self.response.exchange
        words = (exchange.status, self.outcome.get("status"), self.reason)
        at = "/replication_outcomes/0/status" if self.outcome else STATUS
        return Expectation(held, expected, " ".join(str(w) for w in words if w), (exchange,), at)


async def attempts() -> AsyncIterator[None]:
    """Without end, and ever slower. The case's deadline ends them."""
    pause = 0.02
    while True:
        yield
        await asyncio.sleep(pause := min(2 * pause, 1))


async def hosted(case: StationCase, *names: str) -> list[Device]:
    """New accounts, kept from the case's model, which knows only Realms that the target governs."""
    world = World(case.registry.rows, case.connection.limits, case.edition)
    wire, devices = replace(case.wire, world=world), await case.people(*names)
    for device in devices:
        world.meet(device.caller, has_new_account=True)
    return [replace(device, wire=wire) for device in devices]


async def hosted_beside(case: StationCase, first: Device, name: str) -> Device:
    device = await case.another_device(first.account, name)
    first.wire.world.meet(device.caller, has_new_account=False)
    return replace(device, wire=first.wire)


async def realm_of(case: StationCase, governor: Peer) -> ForeignRealm:
    """In `base`, one Station demands signer facts and another knows none. Its own Commits tell."""
    own = await case.realm(reader := await case.device("a reader"))
    await own.post()
    commit = (await history(reader, own))[-1].commit
    has_facts = case.edition in SIGNER_FACTS or "producer_signer_fact_digest" in commit
    return ForeignRealm(governor, has_signer_facts=has_facts)


def as_read_by(member: Device, realm: ForeignRealm) -> Realm:
    return Realm("the peer's Realm", realm.ref, member)


async def offer(peer: Peer, item: JsonObject) -> Receipt:
    body = {"branch": peer_routes.REPLICATION, "replications": [item]}
    return Receipt(await peer.ask(peer_routes.SUBMIT, body))


async def replicate(peer: Peer, item: JsonObject) -> Receipt:
    """Again and again, while the Station says that it is not ready."""
    with waiting_for("the Station to be ready for a replicated Commit"):
        async for _ in attempts():
            if not (receipt := await offer(peer, item)).is_too_early:
                break
    made_progress()
    return receipt


async def given_replicated(realm: ForeignRealm, item: JsonObject) -> None:
    receipt = await replicate(realm.governor, item)
    given(receipt.expect(receipt.is_held, "a flawless replicated Commit to be stored"))


async def row_of(member: Device, realm: ForeignRealm, item: JsonObject) -> Row | None:
    """Page by page, up to the item's position."""
    commit, stream, after = item["source_commit"], as_read_by(member, realm), None
    while True:
        request = replace(scan_request(stream, bound=after), expected_refusal=NOT_YET)
        response = await member.wire.link.send(request, member.session)
        page = Page(Op.SCAN, None, response, member.wire.values)
        page.ensure_served()
        if row := next((row for row in page.rows if row.id == commit["commit_id"]), None):
            return row
        furthest = max((row.position for row in page.rows), default=-1)
        if not page.truncated or not (after or -1) < furthest < commit["stream_position"]:
            return None
        after = furthest


async def once_shown(member: Device, realm: ForeignRealm, item: JsonObject) -> Row:
    """A Station may fetch its first snapshot after it has answered."""
    with waiting_for(f"a scan by {member.name} that shows a replicated Commit"):
        pauses = attempts()
        while not (row := await row_of(member, realm, item)):
            await anext(pauses)
    made_progress()
    return row


async def given_joined(realm: ForeignRealm, *devices: Device) -> None:
    for device in devices:
        await given_replicated(realm, join := realm.move(Signer.of(device), "join"))
        await once_shown(device, realm, join)
