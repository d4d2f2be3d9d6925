"""The stream, cursor and queue cases against slow, hookless and stalling servers."""

import asyncio
import json
import subprocess
import sys

import pytest
from aiohttp import web

from support.harness import (
    COMMAND,
    Finished,
    environment,
    fake_server,
    forward,
    jittery,
    serving,
)

RARE_HOOKS = {"clock", "gc", "station_write"}
ONLY_BY_RARE_HOOK = {
    "AD-5.1-5": "gc",
    "AD-5.3-2": "gc",
    "AD-5.3-6": "gc",
    "AD-5.5-5": "station_write",
    "AD-5.5-9": "gc",
    "AD-5.5-10": "gc",
    "CS-3.3-13": "gc",
    "CS-3.3-14": "gc",
    "CS-5.2-8": "clock",
    "CS-5.2-9": "clock",
    "CS-10.1-7": "clock",
    "CS-12.1-3": "clock",
}


def test_a_server_whose_clock_has_been_moved_passes_again(cli):
    with serving() as url:
        for _ in range(2):
            assert cli("run", "*_cursor", "expired_intent", "--url", url, "--seed", 1).code == 0


def test_without_the_rare_hooks_all_that_is_public_is_still_judged(cli, station, suite, sample):
    async def handler(request):
        response = await forward(request, station)
        if request.path.endswith("capabilities/get"):
            offer = json.loads(response.body)
            response.body = json.dumps(offer | {"hooks": [*{*offer["hooks"]} - RARE_HOOKS]})
        return response

    def is_rare(case):
        return case.needs & RARE_HOOKS

    assert {c for case in filter(is_rare, suite.cases) for c in case.clauses} == set(
        ONLY_BY_RARE_HOOK
    )
    chosen = [case.id for case in suite.cases if is_rare(case)]
    with fake_server(handler) as control:
        run = cli("run", *chosen, *sample, "--url", station, "--control-url", control)
    assert (run.code, run.having("untested")) == (3, set(ONLY_BY_RARE_HOOK))
    assert set(run.verdicts.values()) == {"pass", "untested"}
    for clause, hook in ONLY_BY_RARE_HOOK.items():
        assert f"no {hook} hook" in run.reason(clause)


def test_jitter_changes_no_verdict(cli, sample, whole_run):
    with serving() as station, jittery(station, seed=1) as url:
        run = cli("run", *sample, "--url", url, "--timeout", 120)
    assert run.code == 0, run.output
    assert run.case_verdicts.items() <= whole_run.case_verdicts.items()


def segment(completed=()):
    baseline = {"snapshot_cursor": "ak:cursor:S", "channels": ["station_cas"]}
    frame = {"kind": "delta", "cursor": "ak:cursor:A", "baseline": baseline}
    frame["baseline"]["completed_channels"] = list(completed)
    return json.dumps(frame).encode() + b"\n"


async def one_frame_then_silence(write):
    await write(segment())
    await asyncio.Future()


async def endless_heartbeats(write):
    while True:
        await write(b'{"kind":"heartbeat"}\n' * 100)
        await asyncio.sleep(0)


async def a_byte_a_second(write):
    for byte in segment():
        await write(bytes([byte]))
        await asyncio.sleep(1)


async def a_line_without_end(write):
    await write(b'{"kind":"delta","cursor":"')
    while True:
        await write(b"A" * 2**16)
        await asyncio.sleep(0)


async def a_baseline_that_never_completes(write):
    await write(segment() + b'{"kind":"catchup_complete","cursor":"ak:cursor:A"}\n')


async def endless_deltas(write):
    while True:
        await write(segment())
        await asyncio.sleep(0)


async def no_frames_at_all(write):
    await write(b"<html>\n")


# Reports the child's peak memory, which only a parent can ask for.
MEASURED = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:])
mib = 2**20 if sys.platform == "darwin" else 2**10
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // mib)
sys.exit(code)
"""


@pytest.mark.parametrize(
    ("stream", "failed", "cause"),
    [
        (one_frame_then_silence, set(), "timed out after 3 s, waiting for the baseline"),
        (endless_heartbeats, set(), "timed out after 3 s"),
        (a_byte_a_second, set(), "timed out after 3 s"),
        (a_baseline_that_never_completes, set(), "baseline"),
        (no_frames_at_all, set(), "is no frame"),
        (a_line_without_end, {"CS-2.3-6", "CS-2.3-7"}, "over 16 MiB"),
        (endless_deltas, {"CS-2.3-7"}, "baseline"),
    ],
)
def test_a_stream_that_never_gets_anywhere_ends_in_bounded_memory(
    tmp_path, station, stream, failed, cause
):
    async def handler(request):
        if not request.path.endswith("subscribe"):
            return await forward(request, station)
        headers = {"Content-Type": "application/x-ndjson"}
        response = web.StreamResponse(
            headers=headers | {"Arkret-Operation": request.headers["Arkret-Operation"]}
        )
        await response.prepare(request)
        await stream(response.write)
        return response

    with fake_server(handler) as url:
        arguments = [
            "run",
            "five_channels",
            "cursor_of_other_filter",
            "--url",
            url,
            "--timeout",
            "3",
        ]
        done = subprocess.run(
            [sys.executable, "-c", MEASURED, *COMMAND, *arguments],
            cwd=tmp_path,
            env=environment(),
            capture_output=True,
            text=True,
        )
    run = Finished(done.returncode, done.stdout, tmp_path)
    assert (run.code, run.having("fail"), done.stderr) == (1 if failed else 3, failed, "")
    assert run.having("error") == {"CS-2.3-3", "CS-11.1-1"}
    assert cause in run.reason("CS-2.3-3")
    assert int(run.output.split()[-1]) < 400


def test_a_station_that_refuses_large_set_up_is_untested_not_failed(cli, station):
    async def handler(request):
        if (request.content_length or 0) > 100_000:
            await request.content.read()
            return web.Response(status=413)
        return await forward(request, station)

    with fake_server(handler) as url:
        run = cli("run", "large_intents", "--url", url)
    assert (run.code, run.having("untested")) == (3, {"CS-2.3-6", "CS-2.3-7", "CS-2.3-10"})
    assert "refuses for size or quota" in run.output


@pytest.mark.parametrize(("before", "verdict"), [([], "pass"), (["delta"], "fail")])
def test_a_gap_is_admitted_before_any_delta_from_beyond_it(cli, station, before, verdict):
    async def handler(request):
        response = await forward(request, station)
        if b"resync_required" not in response.body:
            return response
        kinds = [*before, "dropped"]
        frames = [json.dumps({"kind": kind, "cursor": request.query["after"]}) for kind in kinds]
        return web.Response(text="\n".join(frames), content_type="application/x-ndjson")

    with fake_server(handler) as url:
        run = cli("run", "gap_is_admitted[*invite*", "--url", url)
    assert run.verdicts["AD-5.5-10"] == verdict
