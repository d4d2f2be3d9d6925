"""A deadline means no progress, under an outer bound."""

import asyncio
import inspect

import pytest

from stationcheck.engine.http.pace import Pace
from stationcheck.engine.tasks.waiting import (
    deadline,
    is_set_within,
    made_progress,
    seconds_left,
    together,
)
from stationcheck.engine.verdicts.endings import Unanswered
from stationcheck.report import terminal
from support.harness import fake_server, forward, wait_until


def left_after_progress(seconds, pauses):
    """By a clock of its own, which no load can slow."""

    async def main():
        loop, now, left = asyncio.get_running_loop(), 0, []
        loop.time = lambda: now
        async with deadline(seconds):
            for pause in pauses:
                now += pause
                for _ in range(3):
                    await asyncio.sleep(0)
                made_progress()
                left.append(seconds_left())
        return left

    return asyncio.run(main())


def test_progress_starts_a_deadline_anew():
    assert left_after_progress(30, [20, 20, 20]) == [30, 30, 30]


@pytest.mark.parametrize(
    ("pauses", "said"), [([20, 31], "after 30 s$"), ([20] * 46, "after 900 s of slow progress$")]
)
def test_it_passes_without_progress_or_at_ten_times_its_length(pauses, said):
    with pytest.raises(Unanswered, match=said):
        left_after_progress(30, pauses)


@pytest.mark.parametrize(
    ("answers", "is_saturated"),
    [
        ([2] * 20, False),
        ([0.01] + [0.5] * 20, False),
        ([0.1] + [2] * 20, True),
        ([2] * 20 + [0.1] * 10, False),
    ],
)
def test_a_distant_server_is_not_taken_for_a_saturated_one(answers, is_saturated):
    pace = Pace()
    for seconds in answers:
        pace.note(seconds)
    assert pace.is_saturated(bearable_seconds=1) == is_saturated


def test_cases_that_time_out_together_are_told_of_once(cli, station):
    async def handler(request):
        if request.method == "DELETE":
            await asyncio.Event().wait()
        return await forward(request, station)

    with fake_server(handler) as url:
        run = cli("run", "replace_then_delete", "recreate", "--url", url, "--timeout", 3)
    said = " ".join(run.output.split())
    assert (run.code, said.count("2 cases got no answer in time")) == (3, 1)
    assert "raise --timeout or lower --jobs" in said


def test_a_pipe_hears_of_a_run_that_is_stuck(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "STATUS_SECONDS", 0.01)
    with terminal.Terminal().progress(7, "cases") as done:
        done("1 pass")
        wait_until(lambda: "1 of 7 cases; 1 pass" in capsys.readouterr().out)


def test_a_deadline_still_passes_after_concurrent_work_has_failed():
    async def refused():
        await asyncio.sleep(0)
        raise LookupError

    async def main():
        with pytest.raises(LookupError):
            await together([refused(), asyncio.sleep(60)])
        assert not asyncio.current_task().cancelling()
        with pytest.raises(Unanswered):
            async with deadline(0.01):
                await asyncio.sleep(60)

    asyncio.run(main())


def test_work_that_is_cancelled_before_it_began_leaves_no_warning():
    async def main():
        work = [asyncio.sleep(1), asyncio.sleep(1)]
        task = asyncio.ensure_future(together(work))
        await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        return {inspect.getcoroutinestate(each) for each in work}

    assert asyncio.run(main()) == {inspect.CORO_CLOSED}


@pytest.mark.parametrize("turns", [0, 1])
def test_a_cancellation_that_comes_as_the_event_is_set_is_not_lost(turns):
    async def wait_and_go_on(event):
        await is_set_within(event, 60)
        await asyncio.sleep(0.1)

    async def main():
        task = asyncio.ensure_future(wait_and_go_on(event := asyncio.Event()))
        await asyncio.sleep(0.01)
        event.set()
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert asyncio.run(main())
