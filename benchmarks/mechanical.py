"""How many mechanical faults in a reference its suite notices. They are planted one at a time.

A fault drops a guard, an operand, a call or a WHERE term, or moves a bound. Its outcome is:
  failed     a clause fails
  warned     none fails, but one warns
  stopped    neither, but the run is not green: a case is cut short, or the reference does not start
  survived   every case that reaches the line passes
  unreached  no case reaches the line

Exits 1 if a survivor has no reason in survivors/SUITE.yaml, or a reason has no place.
"""

import argparse
import os
import signal
import sys
import tempfile
from fnmatch import fnmatchcase
from pathlib import Path
from random import Random

from planting import summary, survivors
from planting.faults import faults_of
from planting.results import Results, source_digest
from planting.sweep import sweep
from planting.trial import OUTCOMES

UNNOTICED = ("survived", "unreached")


def parse_arguments():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("suite", nargs="?", default="station", choices=("station", "client", "privacy"))
    add("--out", type=Path, metavar="FILE", help="results to go on from (default: a temp file)")
    add("--only", action="append", metavar="PATTERN", help="ids that hold this text or glob")
    add("--again", action="store_true", help="retry only what survived or was unreached")
    add("--retry", action="append", default=[], choices=OUTCOMES, help="retry only this outcome")
    add("--sample", type=positive, metavar="N", help="only so many faults, drawn by the seed")
    add("--seed", type=int, default=1, metavar="S", help="of the sample and of the cases")
    add("--jobs", type=positive, default=os.cpu_count() or 1, metavar="N", help="faults at once")
    add("--timeout", type=positive, default=8, metavar="SECONDS", help="each case's deadline")
    return parser.parse_args()


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def select(faults, options):
    if options.only:
        faults = [
            fault
            for fault in faults
            if any(text in fault.id or fnmatchcase(fault.id, f"*{text}*") for text in options.only)
        ]
    if options.sample:
        # Each has its own lot, so that the sample hardly changes when other places come and go.
        drawn = sorted(faults, key=lambda fault: Random(f"{options.seed}/{fault.id}").random())
        ids = {fault.id for fault in drawn[: options.sample]}
        faults = [fault for fault in faults if fault.id in ids]
    return faults or sys.exit("No fault's id matches --only.")


def conclude(suite, faults, chosen, results, reasons):
    tried = [fault for fault in chosen if results.outcome_of(fault)]
    print(f"\n{suite}: {len(tried)} of {len(faults)} places tried")
    summary.print_counts(tried, results)
    survived, unreached = ([f for f in tried if results.outcome_of(f) == o] for o in UNNOTICED)
    summary.print_reasons(survived, reasons)
    unexplained = [fault for fault in survived if fault.id not in reasons]
    placeless = reasons.keys() - {fault.id for fault in faults}
    noticed = {fault.id for fault in tried if results.outcome_of(fault) not in UNNOTICED}
    summary.print_faults("Unreached", suite, [f for f in unreached if f.id not in reasons])
    summary.print_faults("Survivors with no reason", suite, unexplained)
    summary.print_ids("Reasons for faults that are now noticed", noticed & reasons.keys())
    summary.print_ids("Reasons whose place no longer exists", placeless)
    return int(bool(unexplained or placeless))


def main(options):
    suite, faults = options.suite, faults_of(options.suite)
    try:
        reasons = survivors.read_reasons(suite)
    except ValueError as error:
        sys.exit(str(error))
    out = options.out or Path(tempfile.gettempdir(), f"stationcheck-mechanical-{suite}.jsonl")
    out.parent.mkdir(parents=True, exist_ok=True)
    results, chosen = Results(out, suite, source_digest()), select(faults, options)
    wanted = [*options.retry, *(UNNOTICED if options.again else ())] or [None]
    due = [fault for fault in chosen if results.outcome_of(fault) in wanted]
    due.sort(key=results.is_current)  # so that an interrupted retry goes on where it was
    if due:
        limits = {"seed": options.seed, "jobs": options.jobs, "timeout": options.timeout}
        sweep(suite, due, faults, results, **limits)
    return conclude(suite, faults, chosen, results, reasons)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main(parse_arguments()))
    except KeyboardInterrupt:
        print("\nInterrupted. The same command goes on from here.", file=sys.stderr)
        sys.exit(130)
