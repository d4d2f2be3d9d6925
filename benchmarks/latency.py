"""How much longer the station suite takes when every request is 50 ms late.

Both runs go through the same proxy to a fresh reference Station. The proxy only copies bytes, so it
adds little to the baseline. Exits 1 if a run does not pass, or the ratio is above the goal.
"""

import asyncio
import json
import statistics
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

from processes import STATIONCHECK

DELAY_SECONDS = 0.05
GOAL = 3
ROUNDS = 3


async def copy(reader, writer, delay):
    """A delay line: bytes leave in order, each `delay()` after it came."""
    loop, line = asyncio.get_running_loop(), asyncio.Queue()

    async def fill():
        with suppress(ConnectionError):
            while data := await reader.read(2**18):
                line.put_nowait((loop.time() + delay(), data))
        line.put_nowait(None)

    filling = asyncio.create_task(fill())
    with closing(writer), suppress(ConnectionError):
        while entry := await line.get():
            await asyncio.sleep(entry[0] - loop.time())
            writer.write(entry[1])
            await writer.drain()
    await filling


async def seconds_through_proxy(delay):
    start = asyncio.create_subprocess_exec
    station = await start(*STATIONCHECK, "serve", "--port=0", stdout=asyncio.subprocess.PIPE)
    try:
        port = urlsplit((await station.stdout.readline()).decode().strip()).port

        async def relay(from_runner, to_runner):
            from_station, to_station = await asyncio.open_connection("127.0.0.1", port)
            await asyncio.gather(
                copy(from_runner, to_station, lambda: delay),
                copy(from_station, to_runner, lambda: 0),
            )

        async with await asyncio.start_server(relay, "127.0.0.1", 0, backlog=1024) as proxy:
            url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            with tempfile.TemporaryDirectory() as out:
                arguments = ("run", "--no-config", f"--url={url}", f"--out={out}", "--seed=1")
                run = await start(*STATIONCHECK, *arguments, stdout=asyncio.subprocess.PIPE)
                output, _ = await run.communicate()
                if run.returncode:
                    sys.exit(output.decode())
                return json.loads(await asyncio.to_thread(Path(out, "report.json").read_text))[
                    "seconds"
                ]
    finally:
        station.terminate()
        await station.wait()


async def main():
    ratios = []
    for _ in range(ROUNDS):
        prompt, late = await seconds_through_proxy(0), await seconds_through_proxy(DELAY_SECONDS)
        ratios.append(late / prompt)
        print(f"no delay {prompt:.1f} s, delayed {late:.1f} s: {ratios[-1]:.2f} times", flush=True)
    ratio = statistics.median(ratios)
    print(f"Median: {ratio:.2f} times as long. The goal is at most {GOAL}.")
    return int(ratio > GOAL)


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
