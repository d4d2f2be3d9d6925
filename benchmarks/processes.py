"""Times whole processes, taking turns so that a change in the machine's load falls on all alike."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

STATIONCHECK = (sys.executable, "-m", "stationcheck")


@dataclass
class Cost:
    seconds: float
    peak_mib: float


def cost_of(command, *, expected_exit=0):
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != expected_exit:
            output.seek(0)
            said = output.read(2000).decode(errors="replace")
            sys.exit(f"{command[0]} exited with {process.returncode}:\n{said}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def median_seconds(commands, rounds=5):
    """`commands` maps names to argument lists. A first round, not counted, warms the caches."""
    taken = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, command in commands.items():
            taken[name].append(cost_of(command).seconds)
    medians = {name: statistics.median(seconds[1:]) for name, seconds in taken.items()}
    for name, seconds in medians.items():
        print(f"  {name:<28}{seconds:6.2f} s", flush=True)
    return medians


def goal(text, is_met):
    print(f"{text}: {'met' if is_met else 'MISSED'}\n", flush=True)
    return is_met
