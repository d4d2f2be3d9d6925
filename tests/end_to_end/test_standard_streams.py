"""Nothing is lost on a non-blocking pipe, such as Node.js and some CI hosts hand us."""

import os
import select
import subprocess
import time
from contextlib import suppress

import pytest

from support.harness import COMMAND, environment, wait_until, write

PAGE = 4096


@pytest.mark.parametrize(
    "arguments",
    [
        ["validate", "--schema", "s.json", "many.ndjson"],
        ["list", "clauses"],
        ["vectors", "export"],
        ["validate", "--schema", "x" * 3 * PAGE, "many.ndjson"],
    ],
    ids=["findings", "a table", "bytes", "stderr"],
)
def test_a_reader_that_is_late_gets_everything(tmp_path, arguments):
    write(tmp_path, "s.json", {"type": "object"})
    write(tmp_path, "many.ndjson", "1\n" * 200)
    command, how = [*COMMAND, *arguments], {"cwd": tmp_path, "env": environment()}
    prompt = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **how)
    assert len(prompt.stdout) > PAGE

    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    filled = 0
    with suppress(BlockingIOError):
        while True:
            filled += os.write(writing, bytes(PAGE))
    filled -= len(os.read(reading, PAGE))
    with subprocess.Popen(command, stdout=writing, stderr=writing, **how) as late:
        wait_until(lambda: not select.select([], [writing], [], 0)[1] or late.poll() is not None)
        with suppress(subprocess.TimeoutExpired):
            late.wait(0.5)
        assert not os.get_blocking(writing)  # the others who share it rely on that
        os.close(writing)
        with os.fdopen(reading, "rb") as pipe:
            printed = pipe.read()[filled:]
    assert (late.returncode, printed) == (prompt.returncode, prompt.stdout)


def test_a_writer_that_is_late_is_waited_for(tmp_path):
    write(tmp_path, "s.json", {"type": "object"})
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    os.write(writing, b"{}\n")
    command = [*COMMAND, "validate", "--schema", "s.json", "--as", "ndjson"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), stdin=reading) as validate:
        wait_until(lambda: not select.select([reading], [], [], 0)[0])
        time.sleep(0.5)
        os.write(writing, b"1\n")
        os.close(writing)
    os.close(reading)
    assert validate.returncode == 1
