"""Every exchange of a case, and not only those that a verdict cites."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from stationcheck.engine.verdicts.records import Timed

_MOST_EXCHANGES = 2000  # of a case that polls until its deadline, the last ones

_current: ContextVar[deque[Timed] | None] = ContextVar("transcript", default=None)


@contextmanager
def transcribing(*, at_all: bool = True) -> Iterator[deque[Timed]]:
    transcript = deque[Timed](maxlen=_MOST_EXCHANGES if at_all else 0)
    token = _current.set(transcript)
    try:
        yield transcript
    finally:
        _current.reset(token)


def transcribe(timed: Timed) -> None:
    if (transcript := _current.get()) is not None:
        transcript.append(timed)
