"""Commands that reach the same target again."""

import shlex
from collections.abc import Sequence

from stationcheck.engine.verdicts.records import MARK
from stationcheck.engine.verdicts.run_record import Judged, Run

_FREE_TEXT_FLAGS = ("--start", "--client", "--header", "--adapter-option", "--store")


def run_command(*arguments: str) -> str:
    return shlex.join(["stationcheck", "run", *arguments])


def rerun_command(run: Run, case_id: str) -> str:
    """Empty under `watch`, whose traffic we cannot repeat."""
    if run.watching:
        return ""
    flags = rerun_flags(run.flags, run.target, run.seed)
    record = next((record for record in run.judgement.cases if record.id == case_id), None)
    if record and record.rerun:
        command, subject, *overriding = record.rerun
        if run.without:  # it decides what a generated case is made of
            overriding += ["--without", ",".join(run.without)]
        return shlex.join(["stationcheck", command, subject, *flags, *overriding])
    return run_command(case_id, *flags)


def rerun_flags(flags: Sequence[str], target: Judged, seed: int) -> tuple[str, ...]:
    changes = [word for name in target.mutants for word in ("--mutant", name)]
    changes += ["--variation", target.variation] if target.variation else []
    return (*flags, *changes, "--seed", str(seed))


def storable_flags(flags: Sequence[str]) -> tuple[str, ...]:
    """CI masks its secrets in a log but not in files, and these values may hold some."""
    before = ("", *flags)
    return tuple(MARK if before[i] in _FREE_TEXT_FLAGS else word for i, word in enumerate(flags))
