"""All that is done in a case, and not only what a verdict cites."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from stationcheck.engine.verdicts.records import Timed
from stationcheck.engine.verdicts.stories import Deed

_MOST_STEPS = 2000  # of a case that polls until its deadline, the last ones

_current: ContextVar[deque[Timed | Deed] | None] = ContextVar("transcript", default=None)


@contextmanager
def transcribing() -> Iterator[deque[Timed | Deed]]:
    transcript = deque[Timed | Deed](maxlen=_MOST_STEPS)
    token = _current.set(transcript)
    try:
        yield transcript
    finally:
        _current.reset(token)


def transcribe(step: Timed | Deed) -> None:
    if (transcript := _current.get()) is not None:
        transcript.append(step)


def narrate(who: str, what: str) -> None:
    """For the steps that a report shows beside a breach."""
    transcribe(Deed(time.time(), who, what))
