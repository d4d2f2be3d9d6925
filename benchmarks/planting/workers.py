"""Calls functions in forks of this process, a few at a time."""

import gc
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path

_MOST_DATA_BYTES = 2**31  # a fault may fill a list for ever
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def in_forks(tasks, jobs):
    """Takes pairs of a key and a function. Yields each key, the result and its CPU seconds.

    A task is drawn only when a place is free, so it can build on the results before it.
    """
    gc.freeze()  # a collection in a child would copy every page
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    running = {}
    try:
        for key, work in tasks:
            folder = Path(tempfile.mkdtemp(prefix="stationcheck-"))
            running[_start(work, folder)] = key, folder
            if len(running) >= jobs:
                yield _finish_one(running)
        while running:
            yield _finish_one(running)
    finally:
        for pid, (_, folder) in running.items():
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            shutil.rmtree(folder, ignore_errors=True)


def _start(work, folder):
    if pid := os.fork():
        os.setpgid(pid, pid)
        return pid
    try:
        os.setpgid(0, 0)
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_DATA_BYTES, _MOST_DATA_BYTES))
        tempfile.tempdir = str(folder)
        (folder / "result").write_text(json.dumps(work()), "utf-8")
        os._exit(0)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _finish_one(running):
    pid, status, usage = os.wait4(-1, 0)
    key, folder = running.pop(pid)
    try:
        if status:
            sys.exit(f"The benchmark itself failed at {key}")
        return key, json.loads((folder / "result").read_bytes()), usage.ru_utime + usage.ru_stime
    finally:
        shutil.rmtree(folder, ignore_errors=True)
