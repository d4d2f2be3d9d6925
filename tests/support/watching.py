"""Traffic for `watch`: recorded through its relay, and replayed with parts of it hidden."""

import asyncio
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from random import Random

from stationcheck.arkret.overheard import Routes
from stationcheck.arkret.registry import Registry
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.hosting.serving import listen
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.spec.editions import editions
from stationcheck.watch.concluding import conclude
from stationcheck.watch.events import Closed, Miss, Missed, Opened
from stationcheck.watch.relay import Relay
from stationcheck.watch.watcher import Options, Watcher
from support import warm
from support.harness import SPEC, Finished, environment

ROUTES = Routes(Registry(SPEC))


@cache
def suites(edition=None):
    return [load_suite("station", None, name) for name in ([edition] if edition else editions())]


REFERENCES = [
    f"{suite.spec.edition.id} {variation}".strip()
    for suite in suites()
    for variation in ("", *suite.variations)
]


@contextmanager
def recording(url, wants=ROUTES.find, **tls):
    """Yields the URL of a relay, and the list of what it has seen."""
    loop, events, relay = asyncio.new_event_loop(), [], Relay(listen("127.0.0.1", 0), url, **tls)
    own_url, stop = relay.own_url, asyncio.Event()

    async def run():
        async with relay.running(wants, events.append):
            await stop.wait()
        await asyncio.sleep(0)

    thread = threading.Thread(target=loop.run_until_complete, args=[run()])
    thread.start()
    try:
        yield own_url, events
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
        loop.close()


def judged(events, edition=None, **options):
    watcher = Watcher(suites(edition), Options(**options))
    for event in events:
        watcher.take(event)
    return conclude(watcher, "a test", datetime.now(UTC))


def having(run, verdict):
    return {each.clause.id for each in run.judgement.clauses if each.verdict == verdict}


def breaches(run):
    results = (result for record in run.judgement.cases for result in record.results)
    return [f"{result.clause}: {result.reason}" for result in results if result.is_breach]


def with_gaps(events, seed):
    """Some mixture of all the ways in which a watcher misses traffic. Gives it, with options."""
    random = Random(seed)
    opened = [event for event in events if isinstance(event, Opened)]
    grants = {event.number: event.head.request_header("Authorization") for event in opened}
    devices = sorted(set(map(str, grants.values())))
    absent = {grant for grant in devices if random.random() < random.choice([0, 0.4])}
    share, start = random.choice([0, 0.05, 0.3, 0.7]), random.choice([0, random.random()])
    hidden = {event.number for event in opened[: int(start * len(opened))]}
    hidden |= {n for n, grant in grants.items() if grant in absent or random.random() < share}
    dropped = random.choice([(), (), ("authorization",), ("authorization", "dpop")])
    kept = []
    for event in events:
        if isinstance(event, Missed) or event.number in hidden:
            continue
        if isinstance(event, Opened):
            headers = tuple(h for h in event.head.request_headers if h[0].lower() not in dropped)
            event = replace(event, head=replace(event.head, request_headers=headers))
        elif random.random() < share / 10:
            event = Closed(event.number, event.at, Miss.LAG)
        kept.append(event)
    return kept, {"memory_bytes": random.choice([2**25, 2**25, 300_000, 20_000])}


def assert_nothing_is_found(events, edition, seeds):
    """Returns the clauses that pass on all of the traffic."""
    whole = judged(events)
    assert (breaches(whole), whole.stopped) == ([], None)
    assert Miss.FAULT not in whole.watching.missed, whole.watching.remarks
    for seed in seeds:
        seen, options = with_gaps(events, seed)
        run = judged(seen, edition, **options)
        assert breaches(run) == [], f"with the gaps of seed {seed}"
        assert Miss.FAULT not in run.watching.missed, run.watching.remarks
    return having(whole, Verdict.PASS)


class LiveWatch:
    """The real command, in the background."""

    def __init__(self, folder, *arguments):
        self._folder = folder
        self.command = warm.Command(["watch", *arguments], folder, environment())
        self.url = self.line()

    def line(self):
        return self.command.stdout.buffer.raw.readline().decode().strip()

    def end(self):
        self.command.terminate()
        code, output = self.command.finish()
        assert "Traceback" not in output, output
        return Finished(code, output, self._folder)
