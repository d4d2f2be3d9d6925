"""Reads a file that a user wrote."""

from pathlib import Path

from stationcheck.errors import FileError, UsageError


def read_bytes(file: Path, limit_mib: int) -> bytes:
    try:
        with file.open("rb") as opened:
            data = opened.read(limit_mib * 2**20 + 1)
    except OSError as error:
        raise UsageError(f"{file}: cannot be read: {error.strerror}") from None
    if len(data) > limit_mib * 2**20:
        raise FileError(file, 1, 1, f"larger than the limit of {limit_mib} MiB")
    return data


def as_text(data: bytes, file: Path) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode()
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        raise FileError(file, line, column, "not UTF-8 text; save the file as UTF-8") from None
