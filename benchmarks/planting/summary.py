"""Prints what a sweep has found."""

import json
import os
from collections import Counter

from planting.faults import files_of
from planting.survivors import KINDS
from planting.trial import OUTCOMES


def print_counts(faults, results):
    operators = sorted({fault.change.operator for fault in faults})
    counts = Counter((fault.change.operator, results.outcome_of(fault)) for fault in faults)
    rows = {name: [counts[name, outcome] for outcome in OUTCOMES] for name in operators}
    rows["all"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    print(f"\n{'':<10}", *(f"{heading:>9}" for heading in (*OUTCOMES, "all")))
    for name, row in rows.items():
        print(f"{name:<10}", *(f"{count:9}" for count in (*row, sum(row))))
    seconds = sum(results.by_id[fault.id]["cpu_seconds"] for fault in faults)
    print(f"\nThese took {seconds:.0f} s of CPU, and are kept in {results.file}")
    if older := sum(not results.is_current(fault) for fault in faults):
        print(f"{older} of them were measured before the source last changed")


def print_reasons(faults, reasons):
    kinds = Counter(reasons.get(fault.id) for fault in faults)
    if accepted := [f"{kinds[kind]} {kind}" for kind in KINDS if kinds[kind]]:
        print(f"Survivors with a reason: {', '.join(accepted)}")


def print_faults(title, suite, faults):
    """An id is printed as a file of `survivors/` takes it."""
    files = files_of(suite)
    if faults:
        print(f"\n{title}: {len(faults)}")
    for fault in faults:
        place = f"{os.path.relpath(files[fault.module])}:{fault.change.old.lineno}"
        print(f"  {place}: {fault.change.text}  =>  {fault.change.effect}")
        print(f"    - {json.dumps(fault.id, ensure_ascii=False)}")


def print_ids(title, ids):
    if ids:
        print(f"\n{title}: {len(ids)}", *sorted(ids), sep="\n  ")
