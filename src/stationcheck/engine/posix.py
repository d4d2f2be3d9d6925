"""Running cases takes POSIX's signals and process groups. Reading files does not."""

import signal

from stationcheck.errors import UsageError

IS_POSIX = hasattr(signal, "SIGHUP")


def demand_posix(what: str) -> None:
    if not IS_POSIX:
        raise UsageError(
            f"{what} needs Linux or macOS. On Windows, run it in WSL or a container. "
            "lint, validate, report, list, explain, init and vectors work here."
        )
