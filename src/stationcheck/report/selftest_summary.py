"""A selftest's result, for a person."""

from pathlib import Path

from stationcheck.engine.authoring.faults import Mutant
from stationcheck.engine.commands.selftest import Selftest
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.report.catalogue import flags_for
from stationcheck.report.terminal import STYLES, Terminal


def show_selftest(terminal: Terminal, selftest: Selftest, report: Path) -> None:
    bad = STYLES[Verdict.FAIL]
    if selftest.reference and selftest.reference_problem:
        terminal.prose(("REFERENCE", bad), f" {selftest.reference_problem}")
    good = {"mutant": 0, "variation": 0}
    for trial in selftest.trials:
        kind = _kind(trial.subject)
        if trial.problem:
            terminal.prose((f"{kind.upper()} {trial.subject.name}", bad), f": {trial.problem}")
            verb = "explore" if getattr(trial.subject, "found_by", None) else "run"
            chosen = f"--{kind} {trial.subject.name} --seed {selftest.seed}"
            command = " ".join(["stationcheck", verb, *flags_for(selftest.suite), chosen])
            terminal.line(("rerun  ", "dim"), command, indent=2)
        else:
            good[kind] += 1

    watched = selftest.under_watch
    for clause, problem in watched.problems.items() if watched else ():
        terminal.prose((f"WATCH {clause}", bad), f": {problem}")

    kinds = [_kind(subject) for subject in selftest.subjects]
    suite, outcome = selftest.suite, selftest.outcome
    terminal.prose(
        (outcome.upper(), STYLES[outcome]),
        f": {good['mutant']} of {kinds.count('mutant')} mutants caught,",
        f" {good['variation']} of {kinds.count('variation')} variations passed",
    )
    terminal.line(
        f"Proven: {len(selftest.proven)} of {len(suite.own_clauses)} {suite.name} clauses"
    )
    proven, passed = selftest.proven_officially
    if passed:
        terminal.line(f"Proven: {proven} of the {passed} official cases that the reference passes")
    if watched:
        terminal.line(f"Proven under watch: {len(watched.proven)} {suite.name} clauses")
    if not selftest.finished:
        terminal.line("Interrupted: the report is partial.")
    terminal.line(f"Report: {report}")


def _kind(subject: object) -> str:
    return "mutant" if isinstance(subject, Mutant) else "variation"
