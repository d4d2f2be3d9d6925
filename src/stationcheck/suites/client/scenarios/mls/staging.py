"""A Commit of the client's own (Client Sync §15)."""

import math

from stationcheck.arkret.mls.library import SHARED
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import for_each
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.mls.demands import mls_scenario
from stationcheck.suites.client.actors.mls.member import Member
from stationcheck.suites.client.actors.mls.room import Room, built
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call, HangUp
from stationcheck.suites.client.actors.scripted_station.server import Serve


def _submits_commit(call: Call) -> bool:
    return call.op is Op.SUBMIT_EVENT and "commit_event" in call.body


async def _addition(case: ClientCase, room: Room) -> JsonObject:
    """The arguments of the call that adds the second peer, who never takes its Welcome."""
    cast, newcomer = case.station.cast, case.station.cast.second_peer
    package = await built(SHARED.key_package, newcomer.actor, newcomer.signer.key)
    claim = room.claim(package.public, newcomer, by=cast.phone)
    return {"realm_id": room.realm.id, "claim": claim.outcome(cast)}


@mls_scenario(judges=["CS-15-3"], variants=for_each("answer", ["given", "lost"]))
async def accepted_mls_commit(case: ClientCase, answer: str) -> None:
    """Once its Commit is accepted the client is in the new epoch, though no Welcome is ACKed."""
    station, room = case.station, Room(case.station)
    member = await Member.of(case)
    await member.given_joined(room)
    epoch = room.group.epoch + 1

    async def accept(call: Call, _: Serve) -> Answer:
        event = call.body["commit_event"]
        if row := room.realm.dependencies.get(event["event_id"]):
            return {"status": "duplicate", "commit": row["commit"]}
        row = room.enter(event, epoch)
        if answer == "lost":
            raise HangUp
        station.announce(room.realm)
        return {"status": "committed", "commit": row["commit"]}

    cue = station.on(_submits_commit, accept, math.inf)
    await member.client.ask("add_member", **await _addition(case, room))
    commits = {call.body["commit_event"]["event_id"]: call for call in cue.calls}
    given(expect(len(commits) == 1, "one MLS Commit to be submitted", str(len(commits))))
    (call,) = commits.values()
    await room.follow(str(call.body["commit_event"]["payload"].get("commit_bytes_b64")))
    standing = await (member.told(room) if answer == "lost" else member.standing(room, call))
    case.require(
        "CS-15-3", standing.is_in(epoch, "as soon as it learns of its Commit's acceptance")
    )
    said = await room.say()
    case.check("CS-15-3", (await member.told(room)).reads(said, "a message in that epoch"))


@mls_scenario(judges=["CS-15-3"])
async def refused_mls_commit(case: ClientCase) -> None:
    """The newcomer's queue is full, so the client's Commit is refused and stays uninstalled."""
    room = Room(case.station)
    member = await Member.of(case)
    await member.given_joined(room)

    cue = case.station.refuse(_submits_commit, "quota_exceeded")
    await member.client.ask("add_member", **await _addition(case, room))
    given(expect(cue.calls, "an MLS Commit to be submitted", "none"))
    standing = await member.standing(room, cue.calls[0])
    case.require("CS-15-3", standing.is_short_of(room.group.epoch + 1, "a Commit that was refused"))

    await room.commit()
    said, what = await room.say(), "a message after the rival Commit that has won that epoch"
    case.check("CS-15-3", (await member.told(room)).reads(said, what))
