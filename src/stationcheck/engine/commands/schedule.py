"""Runs cases against an open target: one, or a whole plan."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from random import Random

from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Suite, Target
from stationcheck.engine.http.pace import Pace
from stationcheck.engine.http.transcript import transcribing
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.settings import Transcripts
from stationcheck.engine.tasks.waiting import deadline, is_set_within, together
from stationcheck.engine.verdicts.endings import (
    Blocked,
    Inconclusive,
    Lacking,
    Unanswered,
    Unjudged,
)
from stationcheck.engine.verdicts.recorder import Ended, Recorder
from stationcheck.engine.verdicts.records import CaseRecord, Result, Timed, Verdict
from stationcheck.engine.verdicts.stories import with_its_past
from stationcheck.errors import describe_exception

_FEWEST_SILENCES_TO_GIVE_UP = 3
_PROBE_SECONDS = 5
_CASES_AT_FIRST, _JOINING_SECONDS = 2, 0.1
_BEARABLE_SHARE = 1 / 30  # of the timeout, for one answer

OnRecord = Callable[[CaseRecord], None]


def as_planned(case: Case, results: Iterable[Result]) -> list[Result]:
    """What a part of a checkout cannot settle is no reason to hold a target back."""

    def is_advisory(result: Result) -> bool:
        is_unsettled = case.offline and not case.obstacle and result.verdict is Verdict.UNTESTED
        return result.clause == case.expects and (case.advisory or is_unsettled)

    return [replace(result, advisory=is_advisory(result)) for result in results]


@dataclass
class Scheduler:
    suite: Suite
    target: Target
    secrets: Secrets
    seed: int
    timeout: float
    transcripts: Transcripts = Transcripts.NONE
    strict: bool = False
    pace: Pace | None = None
    """Of a server."""
    _silences: int = 0

    async def run_case(self, case: Case) -> CaseRecord:
        recorder = Recorder(
            self.suite.clauses,
            case.clauses,
            case.may_fail,
            void=self.suite.void_clauses,
            expects=case.expects,
        )
        started = time.monotonic()
        ending: Unjudged | None = None
        with transcribing() as transcript:
            try:
                await self._play(case, recorder)
            except Ended:
                pass
            except Unjudged as unjudged:
                ending = unjudged
            except Exception as error:
                ending = Inconclusive(f"stationcheck itself failed: {describe_exception(error)}")
        results = as_planned(case, recorder.results(ending))
        if any(result.is_breach for result in results):
            past = sorted(transcript, key=lambda step: step.started)
            results = [with_its_past(result, past, recorder.found_at(result)) for result in results]
        if self.strict:
            results = [replace(each, strict=each.verdict is Verdict.WARN) for each in results]
        else:
            results = [replace(each, optional=each.without in case.may_lack) for each in results]
        in_passing = (r.clause for r in results if r.incidental and r.verdict is Verdict.FAIL)
        record = CaseRecord(
            case.id,
            case.vector,
            tuple(results),
            case.description,
            seconds=round(time.monotonic() - started, 3),
            unanswered=isinstance(ending, Unanswered),
            violations=recorder.violations,
            failed_in_passing=tuple(dict.fromkeys(in_passing)),
        )
        is_wanted = self.transcripts is Transcripts.FAILED and record.went_wrong
        if is_wanted or self.transcripts is Transcripts.ALL:
            record = replace(
                record, transcript=tuple(s for s in transcript if isinstance(s, Timed))
            )
        return self.secrets.scrub_record(record)

    async def _play(self, case: Case, recorder: Recorder) -> None:
        # First, so that no other missing feature makes the case gate.
        for feature in sorted(case.may_lack):
            if lack := self.target.lacks(feature):
                raise Lacking(lack, feature)
        if case.obstacle:
            raise Blocked(case.obstacle)
        if case.offline:
            await case.scenario.play(recorder, **case.arguments)
            return
        async with deadline(self.timeout):
            await self.target.play(case, recorder, Random(f"{self.seed}/{case.id}"))

    async def run_next(self, case: Case, jobs: int, on_record: OnRecord) -> None:
        """Raises Unanswered if the target is gone, rather than wait out every case's deadline."""
        record = await self.run_case(case)
        on_record(record)
        self._silences = self._silences + 1 if record.unanswered else 0
        if record.unanswered and self.pace:
            self.pace.forget()  # or a server that has fallen silent would get one case at a time
        if self._silences >= max(jobs, _FEWEST_SILENCES_TO_GIVE_UP):
            in_a_row, self._silences = self._silences, 0
            if await self._is_gone():
                cause = record.results[0].reason
                raise Unanswered(f"gave up after {in_a_row} cases got no answer: {cause}")

    async def run_all(self, cases: Sequence[Case], jobs: int, on_record: OnRecord) -> None:
        running, turn = set[str](), asyncio.Lock()

        async def work(queue: Iterator[Case]) -> None:
            for case in queue:
                async with turn:
                    await self._room(running)
                    running.add(case.id)
                await self.run_next(case, jobs, on_record)
                running.remove(case.id)
                await asyncio.sleep(0)  # a case may end without ever yielding to an interrupt

        # The broad cases are the longest, and would otherwise be left to finish on their own.
        in_order = sorted(cases, key=lambda case: case.vector != self.suite.broad_vector)
        shared = iter([case for case in in_order if not self.suite.is_exclusive(case)])
        await together(work(shared) for _ in range(jobs))
        await work(filter(self.suite.is_exclusive, cases))

    async def _room(self, running: Sized) -> None:
        """Cases join one by one, and none joins while the server is saturated."""
        while self.pace and len(running) >= _CASES_AT_FIRST:
            self.pace.answered.clear()
            await is_set_within(self.pace.answered, _JOINING_SECONDS)
            if not self.pace.is_saturated(self.timeout * _BEARABLE_SHARE):
                return

    async def _is_gone(self) -> bool:
        """Perhaps only one operation hangs, and the cases that avoid it can still be judged."""
        quick = replace(self, timeout=min(self.timeout, _PROBE_SECONDS))
        for case in self.suite.cases:
            if case.id == self.suite.smoke_case:
                return (await quick.run_case(case)).unanswered
        return True
