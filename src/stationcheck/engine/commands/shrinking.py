"""Shrinks each new finding of `explore`, and saves it as a vector that `run` replays."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from stationcheck.engine.authoring.suite import Example
from stationcheck.engine.commands.schedule import Scheduler
from stationcheck.engine.settings import found_name
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.findings import Finding
from stationcheck.engine.verdicts.records import CaseRecord

_ALL_SECONDS = 120
"""Each finding may use half of what is left."""

SaveVector = Callable[[str, str], Path]
"""Takes a name and YAML, and gives the folder with which --spec finds it."""
Note = Callable[[CaseRecord], list[Finding]]
"""Takes note of a record's findings, and gives those that are new and gate."""
Played = tuple[Example, CaseRecord]


@dataclass
class Shrinker:
    scheduler: Scheduler
    jobs: int
    save: SaveVector
    _seconds_left: float = _ALL_SECONDS
    _saved: int = 0

    async def shrink(self, note: Note, played: Iterable[Played]) -> None:
        waiting: dict[Finding, Played] = {}

        def consider(example: Example, record: CaseRecord) -> None:
            """What one fault is shrunk by may show another."""
            waiting.update(dict.fromkeys(note(record), (example, record)))
            for finding, (smallest, _) in waiting.items():
                if example.size < smallest.size and finding.shows_in(record):
                    waiting[finding] = (example, record)

        for each in sorted(played, key=lambda each: each[0].size):
            consider(*each)
        while finding := next(iter(waiting), None):
            self._saved += 1
            name = found_name(self.scheduler.seed, self._saved)
            example, record = await self._smallest(finding, name, waiting.pop(finding), consider)
            folder = self.save(name, example.vector(name, finding.clause))
            description = f"Found by explore, and shrunk to: {example.summary}"
            rerun = ("run", name, "--spec", str(folder))
            finding.show_by(replace(record, id=name, description=description, rerun=rerun))

    async def _smallest(
        self,
        finding: Finding,
        name: str,
        best: Played,
        consider: Callable[[Example, CaseRecord], None],
    ) -> Played:
        """Only the same breach will do, or a new fault could shrink to a known one."""
        started = time.monotonic()
        give_up = started + self._seconds_left / 2
        candidates = list(best[0].simpler())
        jobs = 1 if self.scheduler.suite.is_exclusive(best[0].case(name)) else self.jobs
        while candidates and time.monotonic() < give_up:
            tried, candidates = candidates[:jobs], candidates[jobs:]
            plays = (self.scheduler.run_case(each.case(name)) for each in tried)
            played = list(zip(tried, await in_turns(plays, jobs), strict=True))
            for each in played:
                consider(*each)
            if smaller := next((each for each in played if finding.shows_in(each[1])), None):
                best, candidates = smaller, list(smaller[0].simpler())
        self._seconds_left -= time.monotonic() - started
        return best
