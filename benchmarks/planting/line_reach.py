"""Which lines of the sound reference each case reaches."""

import json
import mmap
import re
import sys
from dataclasses import asdict, dataclass

from planting.faults import files_of
from stationcheck.engine.settings import DEFAULT_TIMEOUT

_FORMAT = 1


@dataclass(frozen=True)
class LineReach:
    at_start: dict[str, list[int]]
    """Line numbers by module."""
    by_case: dict[str, dict[str, list[int]]]
    seconds: dict[str, float]

    def cases_at(self, module, lines):
        def reaches(reached):
            return any(line in lines for line in reached.get(module, ()))

        everywhere = reaches(self.at_start)
        return {case for case, reached in self.by_case.items() if everywhere or reaches(reached)}

    def cases_reaching(self, fault):
        return self.cases_at(fault.module, fault.lines) if fault.function else set(self.by_case)


def cached_reach(stage, file, source):
    """Measures anew unless `file` is of this source and seed."""
    key = {"format": _FORMAT, "source": source, "seed": stage.seed}
    if file.exists() and (kept := json.loads(file.read_bytes()))["key"] == key:
        return LineReach(**kept["reach"])
    print(f"Measuring what each of {len(stage.cases)} cases reaches", flush=True)
    reach, unfinished = _measure(stage), file.with_suffix(".tmp")
    unfinished.write_text(json.dumps({"key": key, "reach": asdict(reach)}), "utf-8")
    unfinished.replace(file)
    return reach


def _measure(stage):
    marks, reach = _Marks(files_of(stage.suite.name)), LineReach({}, {}, {})

    def keep(record):
        # Otherwise every fault would look caught.
        for result in record.results:
            if result.gates or result.is_breach:
                sys.exit(f"Without any fault, {record.id} is {result.verdict}: {result.reason}")
        reach.by_case[record.id], reach.seconds[record.id] = marks.take(), record.seconds

    async def drive(scheduler):
        reach.at_start.update(marks.take())
        await scheduler.run_all(stage.cases, 1, keep)

    stage.play(drive, DEFAULT_TIMEOUT, marks.trace)
    return reach


class _Marks:
    """A byte for each line, in memory that forks share: it outlives a driver that is killed."""

    def __init__(self, files):
        self._files = files
        self._lines = {
            module: mmap.mmap(-1, file.read_bytes().count(b"\n") + 2)
            for module, file in files.items()
        }

    def trace(self):
        tracers = {str(file): _marking(self._lines[name]) for name, file in self._files.items()}
        sys.settrace(lambda frame, *_: tracers.get(frame.f_code.co_filename))

    def take(self):
        """The lines that were reached since the last time."""
        reached = {}
        for module, lines in self._lines.items():
            for found in re.finditer(b"\1", lines[:]):
                reached.setdefault(module, []).append(found.start())
                lines[found.start()] = 0
        return reached


def _marking(lines):
    def tracer(frame, event, _):
        if event == "line":
            lines[frame.f_lineno] = 1
        return tracer

    return tracer
