"""Commands that reach the same target again."""

import os
import re
import shlex
from collections.abc import Sequence

from stationcheck.engine.verdicts.records import MARK
from stationcheck.engine.verdicts.run_record import Judged, Run

_FREE_TEXT_FLAGS = ("--start", "--client", "--header", "--adapter-option", "--store")
_WORD = re.compile(r"""[^\s'"=;&|<>()`,]+""")
_RUN_OF_SIGNS = re.compile(r"[^\W_]+")
_HARMLESS_RUN = re.compile(
    r"[A-Z]?[a-z]{1,14}\d{0,2}|[A-Z]{1,14}|\d{1,5}|(?:[A-Z][a-z]{1,11}){2,4}"
)
_LONGEST_PLAIN_WORD = 40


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
    """CI masks its secrets in a log but not in files, and free text may hold one that we do not
    know for one. So a word of it stays only if it is a path, or is spelt as no token is.
    """
    before = ("", *flags)
    return tuple(
        _WORD.sub(_unless_suspect, text) if before[i] in _FREE_TEXT_FLAGS else text
        for i, text in enumerate(flags)
    )


def _unless_suspect(found: re.Match[str]) -> str:
    word = found[0]
    if word.startswith("$") and re.fullmatch(r"\$\{?\w+\}?[/\w.]{0,20}", word):
        return word
    is_plain = all(map(_HARMLESS_RUN.fullmatch, _RUN_OF_SIGNS.findall(word)))
    is_plain &= all(len(part) <= _LONGEST_PLAIN_WORD for part in re.split("[/.]", word))
    return word if is_plain or os.path.lexists(word) else MARK
