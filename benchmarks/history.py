"""Whether the reference Station answers more slowly in a Realm with a long history.

One Station holds a Realm of 1,000 Commits and another one of 100,000. The same requests go to them
in turns. Exits 1 if any takes more than GOAL times as long on the longer history.
"""

import asyncio
import statistics
import sys
import time
from contextlib import AsyncExitStack
from random import Random

from processes import goal

from stationcheck.engine.commands.contact import Contact
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.spec.bundle import Spec
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import BACKWARD, FORWARD, given_snapshot, scan
from stationcheck.suites.station.actors.realms.subscribing import realm_feed
from stationcheck.suites.station.suite import load_suite

SIZES = (1_000, 100_000)
BATCH = 1_000
ROUNDS = 101
GOAL = 1.5


async def realm_of(stack, size):
    suite = load_suite(Spec())
    access = await stack.enter_async_context(Contact(suite, Settings(seed=1)).open())
    case = (await suite.server.open_target(access)).new_case(Recorder.deaf(), Random(1))
    realm = await case.realm(await case.device())
    for _ in range(size // BATCH):
        await realm.post(BATCH)
    case.wire.ledger.keys.clear()  # the runner's own checks would only dilute the ratio
    return realm


async def timed(request):
    start = time.perf_counter()
    await request
    return time.perf_counter() - start


async def one_round(realm, size):
    reader, seconds = realm.host, {}
    for name, direction, bound in (
        ("scan from the floor", FORWARD, None),
        ("scan from the middle", FORWARD, size // 2),
        ("scan back from the head", BACKWARD, None),
    ):
        seconds[name] = await timed(scan(reader, realm, direction, bound, limit=20))
    feed, following = realm_feed(reader, realm), await CommitFeed(reader, realm).start()
    seconds["subscribe, first window"] = await timed(feed.poll())
    await realm.post()
    seconds["subscribe, resumed"] = await timed(feed.poll())
    seconds["committed events, resumed"] = await timed(following.poll())
    seconds["snapshot"] = await timed(given_snapshot(reader, realm))
    assert len(feed.realms.rows) == 21
    assert len(following.rows) == 1
    return seconds


async def main():
    async with AsyncExitStack() as stack:
        realms = {size: await realm_of(stack, size) for size in SIZES}
        rounds = [{s: await one_round(realms[s], s) for s in SIZES} for _ in range(ROUNDS)]
    ratios = []
    for name in rounds[0][SIZES[0]]:
        short, long = (statistics.median(each[size][name] for each in rounds) for size in SIZES)
        ratios.append(long / short)
        print(f"  {name:<28}{short * 1000:5.1f} ms {long * 1000:5.1f} ms {ratios[-1]:5.2f} times")
    return int(not goal(f"At most {GOAL} times as long", max(ratios) <= GOAL))


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
