"""Why a call on the client did not do all that was asked."""

from collections.abc import Iterator
from contextlib import contextmanager

from stationcheck.arkret.protocol.canonical import NotCanonical
from stationcheck.jsondata import JsonObject, members


class ClientError(Exception):
    pass


class Unreachable(ClientError):
    """No whole answer came. The request may or may not have had its effect."""


class Refused(ClientError):
    """The Station answered with a Problem."""

    def __init__(self, op: str, code: str, problem: JsonObject) -> None:
        super().__init__(f"the Station refused {op} with {code}")
        self.op, self.code = op, code
        self.details = members(problem.get("details")) or problem


class Rejected(ClientError):
    """What the Station sent did not verify, and was not kept."""


class Unreadable(Rejected):
    """One value cannot be used. The rest of its frame is sound."""


class Jump(Rejected):
    """A stream leaves out positions that no floor explains."""

    def __init__(self, stream_ref: JsonObject) -> None:
        super().__init__(f"a {stream_ref['kind']} stream skips positions")
        self.stream_ref = stream_ref


def demand(holds: object, otherwise: str) -> None:
    if not holds:
        raise Rejected(otherwise)


@contextmanager
def sendable() -> Iterator[None]:
    """Around the encoding of what the application has handed in."""
    try:
        yield
    except (NotCanonical, TypeError) as error:
        raise ClientError(f"the value cannot be sent as canonical JSON: {error}") from None


@contextmanager
def readable(what: str) -> Iterator[None]:
    """Around the use of an answer to which no schema has been applied."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise Rejected(f"{what} is malformed: {error!r}") from None
