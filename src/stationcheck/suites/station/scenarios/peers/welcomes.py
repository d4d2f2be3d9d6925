"""Client Sync §10.1 and §15: Welcomes that come with a Commit of another Station's."""

from dataclasses import replace

from stationcheck.arkret.protocol.signed_objects import COMMIT
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.mail import (
    Letter,
    acknowledge,
    batch,
    given_sent,
    letter,
    mailbox,
)
from stationcheck.suites.station.actors.needs import MLS
from stationcheck.suites.station.actors.peers.foreign_realm import ForeignRealm
from stationcheck.suites.station.actors.peers.lies import forged
from stationcheck.suites.station.actors.peers.peer import Peer, Signer, playing
from stationcheck.suites.station.actors.peers.replicating import (
    as_read_by,
    given_joined,
    given_replicated,
    hosted,
    hosted_beside,
    offer,
    once_shown,
    realm_of,
    replicate,
    row_of,
)
from stationcheck.suites.station.actors.queue_checks import filled, free_one_place
from stationcheck.suites.station.actors.realms import mls

_NEEDS = (*MLS, "queue", "peers")


async def _with_group(
    case: StationCase, peer: Peer, author: Device, *others: Device
) -> ForeignRealm:
    """The author is the target's too, so that its adapter can build the group and claim keys."""
    realm = await realm_of(case, peer)
    await given_joined(realm, author, *others)
    genesis = await mls.genesis(as_read_by(author, realm))
    await given_replicated(realm, item := realm.add(realm.draft(Signer.of(author), genesis.event)))
    await once_shown(author, realm, item)
    return realm


async def _adding(
    realm: ForeignRealm, author: Device, *added: Device
) -> tuple[JsonObject, list[Letter]]:
    commit = await mls.commit(as_read_by(author, realm), *added)
    welcomes = {"welcomes": [each.value for each in commit.welcomes]}
    return realm.draft(Signer.of(author), commit.event) | welcomes, commit.welcomes


async def _queued(welcome: Letter, why: str, *, due: bool = True) -> Expectation:
    queue = await mailbox(welcome.recipient)
    expected = f"{'the' if due else 'no'} Welcome in its recipient's queue, {why}"
    is_there = welcome.id in queue.ids
    actual = f"a queue that {'holds' if is_there else 'lacks'} it"
    found = queue.expect(is_there == due, expected, actual, welcome.id)
    return found.after(welcome.observation)


async def _has_no_room(sender: Device, recipient: Device, why: str) -> Expectation:
    request = replace(batch(letter(recipient)), expected_refusal="quota_exceeded")
    reply = await sender.send(request)
    return reply.expect(not reply.ok, f"a device message to be refused, {why}")


@scenario(vector="replication", judges=["CS-15-2"], may_fail=["CS-15-4"], needs=_NEEDS)
async def welcome_with_its_replica(case: StationCase) -> None:
    """A refused replica leaves no Welcome. A stored one has each of its Welcomes queued, once."""
    author, bob, cy = await hosted(case, "Ann", "Bob", "Cy")
    laptop = await hosted_beside(case, bob, "Bob's laptop")
    async with playing(case) as peer:
        realm = await _with_group(case, peer, author, bob, cy)
        item, welcomes = await _adding(realm, author, bob, laptop, cy)
        forgery = item | {"source_commit": forged(item["source_commit"], COMMIT, peer)}

        narrate(peer.name, "replicates a Commit that adds Bob, under a forged signature")
        receipt = await offer(peer, forgery)
        absent = await _queued(welcomes[0], "as its Commit was refused", due=False)
        # Checking that signature is another chapter's demand.
        if not receipt.is_held and not await row_of(author, realm, item):
            case.require("CS-15-2", absent.after(receipt.response.exchange))

        receipt = await replicate(peer, realm.add(item))
        given(receipt.expect(receipt.is_held, "a flawless replicated Commit to be stored"))
        await once_shown(author, realm, item)
        why = "as its Commit is stored, and a scan shows that"
        queued = first_broken([await _queued(each, why) for each in welcomes])
        if not queued:
            # A Station drops a Welcome with a bad claim in silence, but in its own Realm says so.
            host, guest = await case.people("Di", "Ed")
            await mls.given_active(own := await case.realm(host, guest))
            await mls.given_commit(own, guest)
        case.require("CS-15-2", queued.after(receipt.response.exchange))

        given((await acknowledge(cy, (await mailbox(cy)).token)).accepted())
        narrate(peer.name, "replicates the same item again, after Cy's ACK")
        again = await replicate(peer, item)
        for device in (bob, cy):
            due = [each for each in welcomes if each.recipient is device and device is not cy]
            case.check("CS-15-4", (await mailbox(device)).holds(due).after(again.response.exchange))


@scenario(vector="replication", judges=["CS-10.1-18"], needs=_NEEDS)
async def replicated_welcome_for_full_queue(case: StationCase) -> None:
    """A full queue takes a replicated Welcome, loses nothing for it, and counts it."""
    author, bob, full = await hosted(case, "Ann", "Bob", "Cy")
    async with playing(case) as peer:
        realm = await _with_group(case, peer, author, bob, full)
        item, (welcome,) = await _adding(realm, author, bob)
        await given_replicated(realm, realm.add(item))
        await once_shown(author, realm, item)
        given(await _queued(welcome, "which has room"))
        letters = await filled(case, author, full)
        given(await _has_no_room(author, full, "as the queue is full"))

        item, (welcome,) = await _adding(realm, author, full)
        receipt = await replicate(peer, realm.add(item))
        expected = "a replicated Commit to be stored, though its Welcome meets a full queue"
        case.require("CS-10.1-18", receipt.expect(receipt.is_held, expected))
        await once_shown(author, realm, item)
        queued = await _queued(welcome, "though that was full")
        case.require("CS-10.1-18", queued.after(receipt.response.exchange))
        letters.append(welcome)
        case.require("CS-10.1-18", (await mailbox(full)).holds(letters, in_order=False))
        case.require("CS-10.1-18", await _has_no_room(author, full, "as the queue is overfull"))

        await free_one_place(full, letters)
        given(await _queued(welcome, "as the ACK was of an older delivery"))
        why = "as the replicated Welcome takes the one place that an ACK has freed"
        if counted := await _has_no_room(author, full, why):
            await free_one_place(full, letters)
            await given_sent(author, full)
        case.check("CS-10.1-18", counted.after(receipt.response.exchange))
