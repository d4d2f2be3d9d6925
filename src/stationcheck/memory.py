"""Whether there is room for something large.

The parser and the validator are native code that aborts or hangs when memory runs out, and a
container's limit kills without a word. So we ask beforehand.
"""

from pathlib import Path

_CONTROL_GROUP = Path("/sys/fs/cgroup")


def has_room(size: int) -> bool:
    if size > _left_in_container():
        return False
    try:
        bytes(size)  # the system promises the pages, and none of them is touched
    except (MemoryError, OverflowError):
        return False
    return True


def _left_in_container() -> float:
    """The cache of files is left out, since the system gives that back."""
    try:
        limit = int((_CONTROL_GROUP / "memory.max").read_bytes())
        usage = dict(map(bytes.split, (_CONTROL_GROUP / "memory.stat").read_bytes().splitlines()))
        return limit - int(usage[b"anon"])
    except (OSError, ValueError, KeyError):
        return float("inf")
