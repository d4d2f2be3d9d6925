"""The two ways to watch, from the first line that is printed to the exit code."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from stationcheck.engine.settings import Transcripts
from stationcheck.engine.tasks.interrupts import run_interruptibly, unless_stopped
from stationcheck.report import concluding
from stationcheck.report.findings import show_live_finding
from stationcheck.report.terminal import Terminal
from stationcheck.watch.concluding import conclude
from stationcheck.watch.live import watch_live
from stationcheck.watch.recordings import events_in
from stationcheck.watch.relay import Relay
from stationcheck.watch.watcher import Watcher


def watch_proxy(watcher: Watcher, relay: Relay, command: Sequence[str], out: Path) -> int:
    terminal, started = Terminal(), datetime.now(UTC)
    terminal.line(relay.own_url)
    until = "" if command else " Point your clients at that URL, and end with Ctrl-C."
    terminal.prose("Watching the traffic to ", (relay.url, "bold"), f".{until}")
    watcher.on_finding = partial(show_live_finding, terminal)
    watcher.on_remark = terminal.prose

    def finish(stopped: str | None) -> int:
        run = conclude(watcher, relay.url, started, stopped)
        return concluding.conclude(terminal, run, out, Transcripts.NONE)

    return watch_live(relay, watcher, command, finish)


def watch_recordings(watcher: Watcher, recordings: Sequence[Path], out: Path) -> int:
    terminal, started = Terminal(), datetime.now(UTC)
    names = ", ".join(map(str, recordings))
    terminal.prose("Judging the traffic in ", (names, "bold"))

    async def read() -> None:
        for file in dict.fromkeys(recordings):
            watcher.forget()  # two recorders' clocks need not agree
            for event in events_in(file, watcher.routes):
                watcher.take(event)
                await asyncio.sleep(0)

    async def judge(stop: asyncio.Event) -> int:
        stopped = None if await unless_stopped(read(), stop) else "interrupted"
        run = conclude(watcher, names, started, stopped)
        return concluding.conclude(terminal, run, out, Transcripts.NONE)

    return run_interruptibly(judge)
