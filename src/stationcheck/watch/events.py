"""What the judge is told of traffic, in the order of time, whether it is live or recorded."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from stationcheck.engine.http.responses import LARGE_ANSWER_BYTES
from stationcheck.engine.verdicts.records import Exchange

MOST_BODY_BYTES = LARGE_ANSWER_BYTES


class Miss(StrEnum):
    """Why something was not judged. Each follows a number in the report."""

    FOREIGN = "with no operation or answer of Arkret's"
    LAG = "while the judge lagged"
    CUT = "with no whole answer"
    UNRECORDED = "whose answer is not in the recording"
    CACHED = "answered by a cache"
    GARBLED = "with a line that is no frame"
    ENCODED = "in a Content-Encoding that we cannot read"
    LARGE = "too large, or nested too deep"
    UNREADABLE = "on a connection that is not HTTP/1"
    UNREACHED = "for which the Station could not be reached"
    FAULT = "for a fault of stationcheck's own"


@dataclass(frozen=True, slots=True)
class Opened:
    """A request, once the head of its answer has come or never will."""

    number: int
    head: Exchange
    """Without either body."""
    data: bytes | None
    """The request's body, or None if it is not known whole."""
    started: float
    """No later than the Station can have had the request."""


@dataclass(frozen=True, slots=True)
class Piece:
    number: int
    data: bytes
    at: float
    """No earlier than the Station has sent it."""


@dataclass(frozen=True, slots=True)
class Closed:
    number: int
    at: float
    miss: Miss | None = None
    """None if the Station has ended its answer."""


@dataclass(frozen=True, slots=True)
class Missed:
    why: Miss
    count: int = 1
    remark: str | None = None


Event = Opened | Piece | Closed | Missed
Sink = Callable[[Event], None]
