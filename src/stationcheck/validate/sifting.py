"""Finds the blocks of a long NDJSON file in which every line passes, on several cores.

It only saves work. A block that is in any doubt is left to the caller, who reads it line by line.
"""

import os
import signal
import struct
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import cycle, pairwise
from typing import BinaryIO, NoReturn

BLOCK_BYTES = 2**20

_FEWEST_BLOCKS, _MOST_WORKERS = 4, 8
_LONGEST_LINE = 2**16
_COUNT = struct.Struct("I")


def sift(descriptor: int, passes: Callable[[bytes], bool]) -> Iterator[tuple[int, int]]:
    """For each block but the last: where it ends, and its number of lines if all pass, or 0."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    size, workers = os.fstat(descriptor).st_size, min(cores or 1, _MOST_WORKERS)
    if not hasattr(os, "fork") or workers == 1 or size < _FEWEST_BLOCKS * BLOCK_BYTES:
        return
    blocks = list(pairwise([0, *_line_starts(descriptor, size)]))
    with ExitStack() as stack:
        try:
            pipes = [_start(stack, descriptor, blocks[n::workers], passes) for n in range(workers)]
        except OSError:  # there is no room for more processes
            return
        for (_, end), pipe in zip(blocks, cycle(pipes)):
            answer = pipe.read(_COUNT.size)
            yield end, _COUNT.unpack(answer)[0] if answer else 0


def _line_starts(descriptor: int, size: int) -> Iterator[int]:
    for offset in range(BLOCK_BYTES, size, BLOCK_BYTES):
        if length := os.pread(descriptor, min(_LONGEST_LINE, BLOCK_BYTES), offset).find(b"\n") + 1:
            yield offset + length


def _start(
    stack: ExitStack,
    descriptor: int,
    blocks: list[tuple[int, int]],
    passes: Callable[[bytes], bool],
) -> BinaryIO:
    reading, writing = os.pipe()
    pipe = stack.enter_context(os.fdopen(reading, "rb"))
    with os.fdopen(writing, "wb", buffering=0) as answers:
        if not (worker := os.fork()):
            pipe.close()  # so that a write fails once the parent has gone
            _work(answers, descriptor, blocks, passes)
    stack.callback(os.waitpid, worker, 0)
    stack.callback(os.kill, worker, signal.SIGKILL)
    return pipe


def _work(
    answers: BinaryIO,
    descriptor: int,
    blocks: list[tuple[int, int]],
    passes: Callable[[bytes], bool],
) -> NoReturn:
    try:
        for start, end in blocks:
            data = os.pread(descriptor, min(end - start, 2 * BLOCK_BYTES), start)
            lines = data.split(b"\n")[:-1]
            is_clean = len(data) == end - start and all(map(passes, lines))
            answers.write(_COUNT.pack(len(lines) if is_clean else 0))
    finally:
        os._exit(0)
