"""Holds back a Ctrl-C that comes while a run still loads, until there is a report to write.

Apart from `interrupts`, since it must be in place before asyncio has been imported.
"""

import signal

held: list[int] = []


def hold_first_signal() -> None:
    """A second one acts at once, in case loading itself hangs."""

    def hold(number: int, _: object) -> None:
        held.append(number)
        signal.signal(number, signal.default_int_handler)

    for number in stop_signals():
        signal.signal(number, hold)


def stop_signals() -> list[signal.Signals]:
    under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return [signal.SIGINT, signal.SIGTERM, *([] if under_nohup else [signal.SIGHUP])]
