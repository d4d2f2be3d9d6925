"""How fast `explore` checks a history, and how fast it makes one. Exits 1 if a goal is missed."""

import asyncio
import statistics
import sys
import time
from random import Random

import aiohttp
from processes import goal

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.registry import OPERATION_HEADER, Op, Verb
from stationcheck.engine.commands.contact import Contact
from stationcheck.engine.http.transcript import transcribing
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.spec.bundle import Spec
from stationcheck.suites.station.actors.devices import carrying
from stationcheck.suites.station.explore.load import Load
from stationcheck.suites.station.model.account_data.history import History, Look
from stationcheck.suites.station.model.account_data.writes import Attempt
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.traffic import Call
from stationcheck.suites.station.suite import load_suite

DEVICES = 8
WRITES = 250
ROUNDS = 5


def seconds_to_check(length):
    """A register's history in which each read overlaps the writes before and after it."""
    history, start = History(whole=True), time.perf_counter()
    for moment in range(0, length, 2):
        revision, read = moment // 2, Call(Op.GET, None, period=Period(moment - 1.5))
        call = Call(Op.REPLACE, None, period=Period(moment))
        history.sent(
            write := Attempt(call, {"event_id": moment}, revision, f"value {revision + 1}")
        )
        seen = f"value {revision}" if revision else None
        assert history.looked(Look(read, None, revision, seen), moment + 0.5) is None
        assert history.accepted(write, moment + 1) is None
    return time.perf_counter() - start


def checker_goals():
    rounds = [[seconds_to_check(length) for length in (100_000, 1_000_000)] for _ in range(ROUNDS)]
    short, long = map(statistics.median, zip(*rounds, strict=True))
    print(f"  100,000 operations {short:.2f} s, a million {long:.2f} s: {long / short:.1f} times")
    return goal("A million within 10 s, and at most 15 times", long <= 10 and long <= 15 * short)


async def by_runner(case, devices):
    load = Load(case, [])

    async def work(device):
        key = case.ordinary_key()
        for revision in range(WRITES):
            assert await load.write(device, Verb.PUT, key, revision) == revision + 1

    with transcribing(at_all=True):
        await asyncio.gather(*map(work, devices))


async def by_bare_loop(case, devices):
    """Seals and signs the same writes, and neither parses nor checks nor records the answers."""
    link = case.wire.link

    async def work(http, device):
        key = case.ordinary_key()
        url = link.url_of(Op.REPLACE, key)
        for revision in range(WRITES):
            payload = {"key": key, "expected_server_revision": revision}
            event = device.sign(payload | {"encrypted_payload": device.seal(key)})
            headers = {OPERATION_HEADER: Op.REPLACE.value, "Content-Type": "application/json"}
            headers |= device.session.headers("PUT", url, link.now_ms())
            async with http.put(url, data=encode(carrying(event)), headers=headers) as answer:
                await answer.read()
                assert answer.status == 200

    async with aiohttp.ClientSession() as http:
        await asyncio.gather(*(work(http, device) for device in devices))


async def rate_goal():
    suite, costs = load_suite(Spec()), {by_runner: [], by_bare_loop: []}
    async with Contact(suite, Settings(seed=1)).open() as access:
        target = await suite.server.open_target(access)
        for number in range(ROUNDS):
            for send, taken in costs.items():
                case = target.new_case(Recorder(suite.clauses, ["AD-5.1-3"]), Random(number))
                devices = await case.people(*map(str, range(DEVICES)))
                start, cpu = time.perf_counter(), time.process_time()
                await send(case, devices)
                taken.append((time.perf_counter() - start, time.process_time() - cpu))
    rates = {
        send: [DEVICES * WRITES / statistics.median(each) for each in zip(*taken, strict=True)]
        for send, taken in costs.items()
    }
    shares = [ours / bare for ours, bare in zip(*rates.values(), strict=True)]
    # The second is what a server that took no time at all would see.
    for index, unit in enumerate(("a second", "a second of the sender's CPU")):
        ours, bare = (rate[index] for rate in rates.values())
        print(f"  writes {unit}: {ours:.0f} against {bare:.0f}, or {shares[index]:.0%}")
    return goal("At least half the bare loop's rate", min(shares) >= 0.5)


if __name__ == "__main__":
    sys.exit(int(not all([checker_goals(), asyncio.run(rate_goal())])))
