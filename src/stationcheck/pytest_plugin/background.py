"""A run whose target stays open in a thread, while pytest asks for one case after another."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any

from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.suite import Access
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.commands.schedule import Scheduler
from stationcheck.engine.verdicts.records import CaseRecord, prevailing


class BackgroundRun:
    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="stationcheck", daemon=True)
        self._cases = asyncio.Queue[Case | None]()
        self._stop = asyncio.Event()
        self._changed = threading.Condition()
        self.access: Access | None = None
        self._has_opened = self._has_ended = False
        self._error: Exception | None = None

    def open(self) -> bool:
        """False if the run has stopped. Raises what `stationcheck run` would end in."""
        if self._thread.ident is None:
            self._thread.start()
        with self._changed:
            self._changed.wait_for(lambda: self._has_opened or self._has_ended)
        if self._error:
            raise self._error
        return not self._has_ended

    def play(self, case: Case) -> CaseRecord:
        """Once: a plugin that reruns a red item until it is green gets the first result again."""
        if case.id not in self.runner.records and self.open():
            self._loop.call_soon_threadsafe(self._cases.put_nowait, case)
            with self._changed:
                self._changed.wait_for(lambda: case.id in self.runner.records or self._has_ended)
        return self.runner.record_of(case)

    def keep(self, record: CaseRecord) -> None:
        """Of a case that several workers ran, the worst record."""
        with self._changed:
            earlier = self.runner.records.get(record.id)
            if not earlier or prevailing([earlier.verdict, record.verdict]) is not earlier.verdict:
                self.runner.records[record.id] = record
            self._changed.notify_all()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self, *, interrupted: bool) -> None:
        if interrupted:
            self._loop.call_soon_threadsafe(self._stop.set)
        else:
            self._loop.call_soon_threadsafe(self._cases.put_nowait, None)
        if self._thread.ident is not None:
            self._thread.join()
        elif interrupted:
            self.runner.note_interruption()
        self._loop.close()

    def _run(self) -> None:
        try:
            self._loop.run_until_complete(self.runner.play(self._stop, self._drive))
        except Exception as error:
            self._error = error
        finally:
            with self._changed:
                self._has_ended = True
                self._changed.notify_all()

    async def _drive(self, scheduler: Scheduler, access: Access | None) -> None:
        with self._changed:
            self.access, self._has_opened = access, True
            self._changed.notify_all()
        while case := await self._cases.get():
            await scheduler.run_next(case, 1, self.keep)
