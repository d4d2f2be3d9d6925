"""What `watch` costs: the request rate beside the direct one, and its judge's memory over time.

`--prism COMMAND` adds Prism's proxy to the rates. Exits 1 if a goal is missed.
"""

import argparse
import asyncio
import json
import pickle
import resource
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import aiohttp
from processes import STATIONCHECK, goal

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.dpop import make_proof
from stationcheck.arkret.protocol.encoding import from_b64u, now_ms, timestamp
from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES, seal
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET, sign_event
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import OPERATION_HEADER, Op
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.processes.started_server import free_port
from stationcheck.engine.settings import Settings
from stationcheck.watch.events import Opened, Piece
from stationcheck.watch.proving import relayed
from stationcheck.watch.watcher import Options, Watcher

CONNECTIONS, WRITES, ROUNDS = 8, 250, 5
RATE_GOAL, MEMORY_GOAL = 0.5, 1.5
MARKS = (100_000, 1_000_000)
ENTRY = "/_arkret/self/account_data/"
SCHEMA = Path(__file__).parents[1] / "schemas/account-data-operations.schema.json"


@contextmanager
def started(command):
    """Yields its first line."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
            process.communicate()


def requests_of(device, url):
    """Writes to one key, each read back. They are signed beforehand, to load only the servers."""
    key, secret = f"ak.reminders.v1:{secrets.token_hex(6)}", secrets.token_bytes(32)
    actor, session, realm = (
        account_actor(device["account_id"]),
        device["session"],
        "control_realm_id",
    )
    signer, prover = (
        SigningKey(from_b64u(s)) for s in (device["signing_key"], session["proof_key"])
    )

    def request(method, op, body=None):
        claims = {"jti": secrets.token_hex(), "htm": method, "htu": url + ENTRY + key}
        proof = make_proof(prover, session["grant"], claims | {"iat": now_ms() // 1000})
        headers = {"Authorization": f"DPoP {session['grant']}", "DPoP": proof}
        headers |= {OPERATION_HEADER: op.value} | (
            {"Content-Type": "application/json"} if body else {}
        )
        return method, url + ENTRY + key, headers, body

    for revision in range(WRITES):
        value = seal(secret, actor, key, {"n": revision}, secrets.token_bytes(NONCE_BYTES))
        content = {
            "kind": ACCOUNT_DATA_SET,
            "actor_id": actor,
            "realm_id": device[realm],
            "scope_ref": stream_ref(device[realm]),
            "created_at": timestamp(now_ms()),
            "payload": {
                "key": key,
                "expected_server_revision": revision,
                "encrypted_payload": value,
            },
        }
        event = sign_event(content, signer, device["verification_method"])
        yield request("PUT", Op.REPLACE, encode({"set_event": {"event": event}}))
        yield request("GET", Op.GET)


async def rate(station, url):
    async with aiohttp.ClientSession(raise_for_status=True) as http:

        async def prepare():
            async with http.post(f"{station}/_conformance/v1/devices/create", json={}) as answer:
                return list(requests_of(await answer.json(), url))

        async def send(requests):
            for method, target, headers, body in requests:
                async with http.request(method, target, headers=headers, data=body) as answer:
                    await answer.read()

        work = [await prepare() for _ in range(CONNECTIONS)]
        start = time.perf_counter()
        await asyncio.gather(*map(send, work))
        return sum(map(len, work)) / (time.perf_counter() - start)


def openapi():
    def json_of(name):
        return {"content": {"application/json": {"schema": {"$ref": f"{SCHEMA}#/$defs/{name}"}}}}

    entry = {"responses": {"200": {"description": "The entry", **json_of("account_data_entry")}}}
    key = {"name": "key", "in": "path", "required": True, "schema": {"type": "string"}}
    put = entry | {"requestBody": json_of("account_data_replace_request_body")}
    paths = {ENTRY + "{key}": {"parameters": [key], "get": entry, "put": put}}
    return {"openapi": "3.1.0", "info": {"title": "Account data", "version": "1"}, "paths": paths}


@contextmanager
def behind_prism(command, folder):
    """Prism replaces Host, so this Station is told the URL that the proofs name."""
    url, document = f"http://127.0.0.1:{(port := free_port())}", folder / "openapi.json"
    document.write_text(json.dumps(openapi()))
    with started([*STATIONCHECK, "serve", "--port=0", f"--public-url={url}"]) as station:
        arguments = [command, "proxy", f"--port={port}", document, station]
        with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as prism:
            try:
                time.sleep(10)
                yield station, url
            finally:
                prism.terminate()


def rates(prism):
    with tempfile.TemporaryDirectory() as out:
        with ExitStack() as stack:
            station = stack.enter_context(started([*STATIONCHECK, "serve", "--port=0"]))
            watch = [*STATIONCHECK, "watch", "--no-config", f"--url={station}", f"--out={out}"]
            ways = {
                "direct": (station, station),
                "watch": (station, stack.enter_context(started(watch))),
            }
            ways |= {"Prism": stack.enter_context(behind_prism(prism, Path(out)))} if prism else {}
            taken = {name: [] for name in ways}
            for _ in range(ROUNDS):
                for name, way in ways.items():
                    taken[name].append(asyncio.run(rate(*way)))
                    time.sleep(3)  # for the judge to catch up, and not at another's cost
        report = json.loads(Path(out, "report.json").read_bytes())
    medians = {name: statistics.median(own) for name, own in taken.items()}
    for name, median in medians.items():
        print(f"  {name:<8}{median:8.0f} a second, {median / medians['direct']:.2f} of direct")
    print(f"  watch {report['outcome']}: {report['watching']}")
    is_met = medians["watch"] >= RATE_GOAL * medians["direct"] and report["outcome"] == "passed"
    return goal(f"At least {RATE_GOAL} of the direct rate", is_met)


def record(file):
    """The station suite's own traffic, which has every operation."""
    suite = load_suite("station", None)
    wants = Watcher([suite], Options()).routes.find
    settings = Settings(
        1, timeout=180, via=lambda url: relayed(wants, lambda e: pickle.dump(e, file), url)
    )
    asyncio.run(Runner(suite, make_plan(suite), settings).run(asyncio.Event()))


def laps(path):
    """Over and over. Each lap is another Station's, so that nothing in it is known already."""
    for lap in range(sys.maxsize):
        with open(path, "rb") as file:  # noqa: PTH123
            while file.peek(1):
                event = pickle.load(file)
                if isinstance(event, Opened):
                    url = event.head.url.replace("//", f"//lap{lap}.", 1)
                    event = replace(event, head=replace(event.head, url=url))
                    yield replace(event, started=event.started + lap * 1000)
                else:
                    yield (
                        replace(event, at=event.at + lap * 1000) if hasattr(event, "at") else event
                    )


def judge(path):
    """Prints its peak memory at each mark."""
    watcher, marks = Watcher([load_suite("station", None, "base")], Options()), list(MARKS)
    for event in laps(path):
        watcher.take(event)
        if not isinstance(event, Piece) and watcher.judged >= marks[0]:
            print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, flush=True)
            del marks[0]
            if not marks:
                return


def memory():
    with tempfile.NamedTemporaryFile() as file:
        record(file)
        file.flush()
        peaks = subprocess.check_output([sys.executable, __file__, "--judge", file.name]).split()
    per_mib = 2**20 if sys.platform == "darwin" else 2**10
    for mark, peak in zip(MARKS, peaks, strict=True):
        print(f"  after {mark:>9,} exchanges {int(peak) / per_mib:6.0f} MiB at most")
    ratio = int(peaks[1]) / int(peaks[0])
    return goal(f"Memory {ratio:.2f} times as much, at most {MEMORY_GOAL}", ratio <= MEMORY_GOAL)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["rate", "memory"])
    parser.add_argument("--prism", metavar="COMMAND")
    parser.add_argument("--judge", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.judge:
        sys.exit(judge(given.judge))
    met = [rates(given.prism) if part == "rate" else memory() for part in given.parts]
    sys.exit(not all(met))
