"""SIGTERM and SIGHUP end pytest as Ctrl-C does, so that they too leave a report."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from stationcheck.engine.tasks.early_signals import stop_signals


class StopSignals:
    """Takes only those signals that the user's own code has not taken."""

    def __init__(self) -> None:
        self._pid, self._are_muted = os.getpid(), False
        in_main = threading.current_thread() is threading.main_thread()
        self._usual = {
            number: usual
            for number in (stop_signals() if in_main else ())
            if (usual := signal.getsignal(number)) in (signal.SIG_DFL, signal.default_int_handler)
        }
        for number in self._usual:
            signal.signal(number, self._on_signal)

    @contextmanager
    def muted(self) -> Iterator[None]:
        """While the run ends anyway, and a signal could only cost the report."""
        self._are_muted = True
        try:
            yield
        finally:
            self._are_muted = False

    def give_back(self) -> None:
        for number, usual in self._usual.items():
            if signal.getsignal(number) == self._on_signal:
                signal.signal(number, usual)

    def _on_signal(self, number: int, _: object) -> None:
        if os.getpid() != self._pid:  # a child that one of the user's tests has forked
            self.give_back()
            signal.raise_signal(number)
        elif not self._are_muted:
            raise KeyboardInterrupt
