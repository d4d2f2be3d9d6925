"""Whether a slow but lawful Station passes with default settings.

It runs the station suite on the variation `sparse`, behind a proxy that holds each piece of a
request back for up to 300 ms. The runs go at once. `--busy` keeps every core busy meanwhile.
"""

import argparse
import asyncio
import os
import random
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from urllib.parse import urlsplit

from latency import copy
from processes import STATIONCHECK, goal

MOST_DELAY_SECONDS = 0.3


async def run(number):
    start, pipe = asyncio.create_subprocess_exec, asyncio.subprocess.PIPE
    station = await start(*STATIONCHECK, "serve", "--port=0", "--variation=sparse", stdout=pipe)
    try:
        port = urlsplit((await station.stdout.readline()).decode().strip()).port

        async def relay(from_runner, to_runner):
            from_station, to_station = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(
                copy(from_runner, to_station, lambda: random.uniform(0, MOST_DELAY_SECONDS)),
                copy(from_station, to_runner, lambda: 0),
            )

        async with await asyncio.start_server(relay, "127.0.0.1", 0, backlog=1024) as proxy:
            url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            out = tempfile.mkdtemp(prefix="stationcheck-jitter-")
            arguments = ("run", "--no-config", f"--url={url}", f"--out={out}")
            runner = await start(*STATIONCHECK, *arguments, stdout=pipe)
            lines = (await runner.communicate())[0].decode().splitlines()
        ending = next((each for each in lines if " s: " in each and each.split()[0].isupper()), "")
        print(f"  run {number}: {ending} ({out})", flush=True)
        return runner.returncode == 0
    finally:
        station.terminate()
        await station.wait()


async def main(runs):
    return sum(await asyncio.gather(*(run(number + 1) for number in range(runs))))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--busy", action="store_true")
    given = parser.parse_args()
    with ExitStack() as stack:
        for _ in range(os.cpu_count() if given.busy else 0):
            spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
            stack.enter_context(spinner)
            stack.callback(spinner.kill)
        passed = asyncio.run(main(given.runs))
    sys.exit(not goal(f"{passed} of {given.runs} runs passed", passed == given.runs))
