"""Holds back a Ctrl-C that comes while a run still loads, until there is a report to write.

Apart from `interrupts`, since it must be in place before asyncio has been imported.
"""

import signal

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

held: list[int] = []


def hold_first_signal() -> None:
    """A second one acts at once, in case loading itself hangs."""

    def hold(number: int, _: object) -> None:
        held.append(number)
        signal.signal(number, signal.default_int_handler)

    for number in heeded_signals():
        signal.signal(number, hold)


def heeded_signals() -> list[signal.Signals]:
    under_nohup = signal.getsignal(signal.SIGHUP) is signal.SIG_IGN
    return [number for number in STOP_SIGNALS if number is not signal.SIGHUP or not under_nohup]
