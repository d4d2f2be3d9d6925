"""How soon `explore --fail-fast` finds each mutant that passes every named vector, over ten seeds.

Exits 1 unless each is found within 60 s for nine seeds, and every saved vector has at most 8 steps.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from processes import STATIONCHECK, goal

from stationcheck.suites.station.mutants import MUTANTS

SEEDS = range(10)
SECONDS = 60


def trial(mutant, seed):
    """Seconds to the finished report, or None, and the steps of the saved vector."""
    with tempfile.TemporaryDirectory() as out:
        flags = (
            f"--mutant={mutant.name}",
            f"--seed={seed}",
            f"--duration={SECONDS}",
            f"--out={out}",
            "--fail-fast",
        )
        subprocess.run([*STATIONCHECK, "explore", "--no-config", *flags], capture_output=True)
        report = json.loads(Path(out, "report.json").read_text(encoding="utf-8"))
        saved = [yaml.safe_load(file.read_bytes()) for file in Path(out).rglob("*.yaml")]
    failed = {clause["id"] for clause in report["clauses"] if clause["verdict"] == "fail"}
    is_found = failed and failed <= {mutant.breaks, *mutant.also} and report["seconds"] <= SECONDS
    if not is_found:
        print(f"  seed {seed}: {report['outcome']} in {report['seconds']} s, {sorted(failed)}")
    return report["seconds"] if is_found else None, sum(len(v["cases"][0]["steps"]) for v in saved)


def main(names):
    met = True
    for mutant in (each for each in MUTANTS.values() if each.found_by):
        if names and mutant.name not in names:
            continue
        times, steps = zip(*(trial(mutant, seed) for seed in SEEDS), strict=True)
        found = [seconds for seconds in times if seconds] or [0]
        spread = f"median {statistics.median(found):4.1f} s, at most {max(found):4.1f} s"
        shrunk = f", at most {max(steps)} steps" if any(steps) else ""
        print(f"{mutant.name:<32}{sum(map(bool, times)):2} of 10, {spread}{shrunk}", flush=True)
        met &= times.count(None) <= 1 and max(steps) <= 8
    return int(not goal("Nine seeds of ten, and at most 8 steps", met))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
