"""Actors present each other's cursors and ACK tokens, for the model to judge what comes of it."""

from stationcheck.arkret.registry import Op
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.jsondata import elements
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import acknowledge
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.model.traffic import Call


async def trespass(case: StationCase, owner: Device, *others: Device) -> None:
    """The others try the owner's newest of each kind, and the owner tries each elsewhere."""
    world = case.wire.world
    issued = world.cursors.newest(owner.caller)
    attempts = [
        (reader, call, cursor)
        for cursor, call in issued
        for reader, call in (
            *((other, call) for other in others),
            *((owner, elsewhere) for _, elsewhere in issued if elsewhere is not call),
        )
    ]
    await in_turns(present(case, *attempt) for attempt in attempts)
    for token in world.queues.tokens_of(owner.caller)[-1:]:
        for other in others:
            await acknowledge(other, token)


async def present(case: StationCase, reader: Device, like: Call, cursor: str) -> None:
    chosen = like.chosen
    if like.op is Op.SUBSCRIBE:
        await Feed(reader, cursor, chosen=chosen or None).glimpse()
    elif like.op is Op.FOLLOW_COMMITS:
        realms = [each for each in case.realms if each.id in elements(chosen.get("realm_ids"))]
        if realms:
            await CommitFeed(reader, *realms, cursor=cursor).glimpse()
    else:
        name = "cursor" if like.op is Op.LIST_STREAMS else "after"
        await reader.send(Request(like.op, like.key or None, query={**like.query, name: cursor}))
