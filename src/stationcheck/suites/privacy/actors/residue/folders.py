"""The files of a folder, with their names and extended attributes."""

import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import partial
from itertools import chain
from pathlib import Path

from stationcheck.suites.privacy.actors.residue.contents import (
    CHUNK_BYTES,
    Contents,
    Reading,
    Unsearchable,
)
from stationcheck.suites.privacy.store_urls import StoreUrl


def read_folder(url: StoreUrl, _: Reading) -> Contents:
    """Logs have no canary to show that they can be read, so there must be some."""
    has_content, seen = False, set[tuple[Path, int]]()
    # Twice, as a log that is rotated meanwhile has moved to a name that we had not listed.
    for path, status in chain(_entries(url.path), _entries(url.path)):
        if (path, status.st_ino) in seen:
            continue
        seen.add((path, status.st_ino))
        name = path.relative_to(url.path).as_posix()
        with suppress(FileNotFoundError):  # others are being deleted
            target = [os.fsencode(path.readlink())] if path.is_symlink() else []
            yield name, [os.fsencode(name), *target, *_attributes(path)]
            if stat.S_ISREG(status.st_mode):
                with path.open("rb") as opened:
                    has_content |= bool(opened.peek(1))
                    yield name, [iter(partial(opened.read, CHUNK_BYTES), b"")]
    if url.kind == "logs" and not has_content:
        raise Unsearchable("it holds no log")


def _entries(root: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Links are followed, as a container's logs are links, but each folder is entered once."""
    waiting, entered = [root], set[Path]()
    while waiting:
        folder = waiting.pop()
        if folder.resolve() in entered:
            continue
        entered.add(folder.resolve())
        with nullcontext() if folder == root else suppress(FileNotFoundError):
            for path in sorted(folder.iterdir()):
                if path.is_symlink() and not path.exists():
                    raise Unsearchable(f"the link {path.relative_to(root)} leads nowhere")
                with suppress(FileNotFoundError):
                    yield path, (status := path.stat())
                    if stat.S_ISDIR(status.st_mode):
                        waiting.append(path)


def _attributes(path: Path) -> Iterator[bytes]:
    """Object stores on a file system keep an object's metadata there."""
    if sys.platform == "linux":
        try:
            for name in os.listxattr(path):
                if name.startswith("user."):
                    yield from (os.fsencode(name), os.getxattr(path, name))
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.ENODATA):
                raise
