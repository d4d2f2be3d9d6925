"""How long each suite's embedded run takes, beside an earlier commit's.

That commit is installed into a virtual environment of its own. Exits 1 if a goal is missed.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from processes import STATIONCHECK, goal, median_seconds

CHECKOUT = Path(__file__).resolve().parents[1]
RELEASE = "0046ee3"
GOALS = {"station": 1.8, "client": 1.0, "privacy": 1.5}


def install(commit, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    source = f"git+{CHECKOUT.as_uri()}@{commit}"
    subprocess.run([folder / "bin/pip", "install", "--quiet", source], check=True)
    return folder / "bin/stationcheck"


def main(commit=RELEASE):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # pip compiles the other's source
    met = []
    with tempfile.TemporaryDirectory() as scratch:
        programs = {commit: [install(commit, Path(scratch, "venv"))], "now": STATIONCHECK}
        for suite, most in GOALS.items():
            run = ["run", "--no-config", f"--suite={suite}", "--seed=1"]
            commands = {
                name: [*program, *run, f"--out={scratch}/{name}"]
                for name, program in programs.items()
            }
            seconds = median_seconds(commands, rounds=3)
            ratio = seconds["now"] / seconds[commit]
            met.append(goal(f"{suite}: {ratio:.2f} of its time, at most {most}", ratio <= most))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
