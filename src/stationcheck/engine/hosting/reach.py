"""Which members of the reference's parts a case uses.

A replacement changes nothing until one of its members is used, so `selftest --full` need not try it
on a case that uses none of them.
"""

import os
from pathlib import Path
from typing import IO, Any

Reached = set[str]

CONSTRUCTORS = {"__init__", "__post_init__"}

_log: int | None = None


def trace_into(file: Path) -> None:
    """From now on this process notes each use, at once: it may be killed."""
    global _log
    _log = os.open(file, os.O_WRONLY | os.O_APPEND)


def member_of(part: type, name: str) -> str:
    return f"{part.__module__}.{part.__qualname__}.{name}"


def tracing_members(part: type) -> dict[str, Any]:
    """For the subclass that is built in the part's place."""
    if (log := _log) is None:
        return {}
    kinds = part.__mro__[:-1]
    lines = {
        name: "".join(f"{member_of(kind, name)}\n" for kind in kinds).encode() for name in dir(part)
    }
    os.write(log, "".join(f"{member_of(k, n)}\n" for n in CONSTRUCTORS for k in kinds).encode())

    def noting(self: object, name: str) -> Any:
        if name in lines:
            os.write(log, lines[name])
        return object.__getattribute__(self, name)

    return {"__getattribute__": noting}


def read_new(log: IO[str]) -> Reached:
    return set(log.read().split())
