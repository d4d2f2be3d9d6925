"""What lingers while the world moves on: an open poll, or an old intent."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from functools import partial

from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.tasks.waiting import meanwhile
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.cursors import PAST_LONGEST_TTL_MS
from stationcheck.suites.station.actors.drafts import given_consumed, given_proposed
from stationcheck.suites.station.actors.feed import Feed, subscription_refused
from stationcheck.suites.station.actors.needs import BUCKETS
from stationcheck.suites.station.actors.polling import EMPTY_ROUND_PAUSE_SECONDS, Refused
from stationcheck.suites.station.actors.realms.checks import naming
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.streams import Stream
from stationcheck.suites.station.actors.realms.subscribing import realm_feed

_SETTLING_SECONDS = 5 * EMPTY_ROUND_PAUSE_SECONDS


async def _hold_open(feed: Feed | CommitFeed) -> None:
    with suppress(Refused):
        while True:
            await feed.poll()
            await asyncio.sleep(EMPTY_ROUND_PAUSE_SECONDS)


@scenario(vector="whole_world", judges=["CS-2-1"], needs=BUCKETS)
async def open_polls(case: StationCase) -> None:
    """A poll that is open when its reader is revoked, or leaves, brings nothing later."""
    ann, stolen = await case.devices("Ann", "a stolen laptop")
    bob, cy = await case.people("Bob", "Cy")
    realm = await case.realm(ann, bob, cy)
    circles = (
        [await realm.circle("a Circle", ann, bob)] if "circles" in case.connection.hooks else []
    )
    witness = await CommitFeed(ann, realm).start()
    feeds: list[Feed | CommitFeed] = []
    for reader in (stolen, bob, cy):
        feeds.append(await CommitFeed(reader, realm).start())
        feeds.append(await (await realm_feed(reader, realm).baseline()).catches_up())

    losses: list[tuple[Callable[[], Awaitable[object]], Stream]] = [
        *((partial(circle.leave, bob), circle) for circle in circles),
        (partial(realm.leave, cy), realm),
    ]
    if "revocation" in case.connection.hooks:
        losses.append((partial(case.revoke, stolen), realm))

    async with AsyncExitStack() as polls:
        for feed in feeds:
            await polls.enter_async_context(meanwhile(_hold_open(feed)))
        for lose, stream in losses:
            await asyncio.sleep(_SETTLING_SECONDS)
            await ann.list_keys()  # a round trip, so that the polls get there first
            await lose()
            case.check("CS-2-1", await witness.brings(await stream.post()))
        await asyncio.sleep(_SETTLING_SECONDS)


@scenario(
    vector="whole_world", judges=["CS-12.1-3"], may_fail=["CS-3.3-11"], needs=["stream", "clock"]
)
async def long_absence(case: StationCase) -> None:
    """Weeks later a cursor is refused, and a consumed intent is consumed still, or is gone."""
    phone = await case.device()
    if await case.readable("agents"):
        await given_consumed(phone, await given_proposed(await case.agent(phone.account), [phone]))
    feed = await (await Feed(phone).baseline()).catches_up()
    retention_ms = case.connection.limits.get("intent_retention_ms", 0)
    await case.advance_clock(max(retention_ms + 2 * HOUR_MS, PAST_LONGEST_TTL_MS))
    await (await Feed(phone).baseline()).catches_up()
    refused = await subscription_refused(feed.fork())
    case.check("CS-12.1-3", naming("a cursor that is over a week old", refused))
