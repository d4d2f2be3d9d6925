"""What a case leaves behind: plain data, fit to cross a process boundary."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from stationcheck.engine.verdicts.schema_counts import SchemaCount


class Verdict(StrEnum):
    """In order of precedence."""

    FAIL = "fail"
    ERROR = "error"
    UNTESTED = "untested"
    WARN = "warn"
    PASS = "pass"
    NOT_APPLICABLE = "not_applicable"


def prevailing(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(Verdict).index)


Headers = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Exchange:
    method: str
    url: str
    request_headers: Headers
    request_body: str
    status: int
    response_headers: Headers
    response_body: str
    sender: str = ""
    """Who of the case's actors has asked."""

    @property
    def request(self) -> str:
        """Without the query, which may hold a cursor."""
        return f"{self.method} {self.url.partition('?')[0]}"

    def header(self, name: str) -> str | None:
        """The first response header of that name."""
        return _first(self.response_headers, name)

    def request_header(self, name: str) -> str | None:
        return _first(self.request_headers, name)


def _first(headers: Headers, name: str) -> str | None:
    name = name.lower()
    return next((value for own, value in headers if own.lower() == name), None)


@dataclass(frozen=True)
class Timed:
    """An exchange in a transcript. Its status is 0 if no answer came."""

    exchange: Exchange
    started: float
    """In seconds since 1970."""
    seconds: float
    session: int = 0
    """Numbers the credentials of one case, which are themselves redacted. 0 stands for none."""


@dataclass(frozen=True)
class Observation:
    """Evidence that is not an HTTP exchange."""

    name: str
    value: str


@dataclass(frozen=True)
class Span:
    lane: str
    label: str
    start_ms: float
    end_ms: float | None
    """None if no answer came."""


@dataclass(frozen=True)
class Timeline(Observation):
    """Concurrent operations. `value` says in words what a page can draw."""

    spans: tuple[Span, ...]

    @classmethod
    def of(cls, name: str, spans: Sequence[Span]) -> Self:
        ends = ("no answer" if s.end_ms is None else f"{s.end_ms:.1f} ms" for s in spans)
        lines = (
            f"{s.start_ms:.1f} to {end}: {s.lane}, {s.label}"
            for s, end in zip(spans, ends, strict=True)
        )
        return cls(name, "\n".join(lines), tuple(spans))


MOST_JPEG_BYTES = 150_000


@dataclass(frozen=True)
class Screenshot(Observation):
    """`value` says what it is, for the formats that show no picture."""

    jpeg: str
    """In base64. It cannot be redacted, so whoever takes it answers for what it shows."""


Evidence = Exchange | Observation

TARGET = "the client"
"""The sender of a request that the target has made, and that we have answered."""

STATUS, URL = "status", "url"
IN_REQUEST, IN_HEADER, IN_REQUEST_HEADER = "request", "header ", "request header "
"""Each comes before a JSON pointer, or a header's name."""
MARK = "[redacted]"
"""Stands in a record where a credential stood."""
CUT = "... (cut)"
PHRASE_LIMIT, BODY_LIMIT = 600, 4000


@dataclass(frozen=True)
class Result:
    clause: str
    """Or the id of an official vector, for what that expects beyond any clause."""
    verdict: Verdict
    reason: str | None = None
    expected: str | None = None
    actual: str | None = None
    evidence: tuple[Evidence, ...] = ()
    blocked_by: str | None = None
    """The clause whose failure ended the case before this one was judged."""
    without: str | None = None
    """The feature that the target lacks, and that --without would leave out."""
    incidental: bool = False
    """Seen in passing, not provoked on purpose."""
    offending: str | None = None
    """Where the last evidence is wrong: a JSON pointer into its answer or value, or as above."""
    check: int | None = None
    """Of the places at which the case judges this clause, the one that showed the breach."""
    known: str | None = None
    """The reason that the known-failures file gives for it, or for the failure that blocked it."""
    strict: bool = False
    """A warning that gates, under --strict."""
    optional: bool = False
    """Untested for want of a feature that no released case needed, which does not gate."""
    advisory: bool = False
    """About an official vector that was not selected, so it does not gate."""
    steps: tuple[str, ...] = ()
    """Who did what before a breach."""
    observed: int = 0
    """For a pass under `watch`: how often the clause's situation was seen."""

    @property
    def is_breach(self) -> bool:
        return self.verdict in (Verdict.FAIL, Verdict.WARN)

    @property
    def gates(self) -> bool:
        """Whether it keeps the run from passing, if its clause is selected."""
        always = self.verdict in (Verdict.FAIL, Verdict.ERROR, Verdict.UNTESTED)
        return (always or self.strict) and not (self.known or self.optional or self.advisory)


@dataclass(frozen=True)
class CaseRecord:
    id: str
    vector: str
    results: tuple[Result, ...]
    description: str = ""
    seconds: float = 0.0
    ran: bool = True
    transcript: tuple[Timed, ...] = ()
    unanswered: bool = False
    """The case ended because the target could not be reached or stayed silent."""
    rerun: tuple[str, ...] = ()
    """The command and arguments that repeat it, if that is not `run` with its id."""
    violations: tuple[SchemaCount, ...] = ()
    failed_in_passing: tuple[str, ...] = ()
    """Clauses. They stay here when a habit's results are kept in the first case only."""

    @property
    def verdict(self) -> Verdict:
        return prevailing(result.verdict for result in self.results)

    @property
    def is_complete(self) -> bool:
        """As far as its results show, it was played to its end."""
        return all(r.verdict not in (Verdict.ERROR, Verdict.UNTESTED) for r in self.results)

    @property
    def is_skipped(self) -> bool:
        """For want of a new feature. It then counts as one that --without left out."""
        return any(result.optional for result in self.results)

    @property
    def went_wrong(self) -> bool:
        """In a way that its exchanges may explain. A missing hook is no such way."""
        return any(
            r.verdict in (Verdict.FAIL, Verdict.ERROR)
            or r.strict
            or (r.verdict is Verdict.UNTESTED and r.evidence and not r.without)
            for r in self.results
        )

    def fails(self, clause: str) -> bool:
        """For a SHOULD, whether it warns."""
        return any(r.clause == clause and r.is_breach for r in self.results)
