"""Ctrl-C for the commands that have nothing to tidy up."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def ending_at_once() -> Iterator[None]:
    """Python would act on it only when native code returns, which may take hours."""
    # The system spares a container's first process any signal that has no handler.
    if os.getpid() == 1 or signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
