"""Takes the events of traffic, and keeps what they prove. Its memory has a bound."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from stationcheck.arkret.overheard import Overheard, Routes
from stationcheck.arkret.registry import OPERATION_HEADER
from stationcheck.engine.authoring.suite import Suite
from stationcheck.engine.commands.edition_choice import WrongEdition
from stationcheck.engine.http.responses import Response, excerpt, parsed
from stationcheck.engine.verdicts.breaches import breach_of
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.findings import Findings
from stationcheck.engine.verdicts.known_failures import KnownFailures
from stationcheck.engine.verdicts.records import CaseRecord, Result
from stationcheck.errors import describe_exception
from stationcheck.jsondata import members
from stationcheck.suites.station.actors.signs import signs_in
from stationcheck.suites.station.model.replies import problem_code
from stationcheck.watch.answers import Answer
from stationcheck.watch.events import MOST_BODY_BYTES, Closed, Event, Miss, Missed, Opened, Piece
from stationcheck.watch.judges import CLIENT, ENDS, STATION, Judges, end_of
from stationcheck.watch.masking import Masker
from stationcheck.watch.refused_proofs import RefusedProofs

MEMORY_BYTES = 32 * 2**20
"""Of traffic. After so much, the models start afresh."""

_BYTES_OF_AN_EXCHANGE = 2000
_MOST_REMEMBERED_BREACHES = 4096
_MOST_REMARKS = 5
_AT_FAULT = {STATION: "The Station is at fault.", CLIENT: "A client is at fault."}


@dataclass(frozen=True)
class Options:
    ends: Collection[str] = ENDS
    shows_content: bool = False
    strict: bool = False
    known: KnownFailures | None = None
    label: str | None = None
    memory_bytes: int = MEMORY_BYTES


class Watcher:
    def __init__(self, suites: Sequence[Suite], options: Options) -> None:
        """`suites` has the station suite in each edition that is possible."""
        self.options, self.judges = options, Judges(suites, options.ends)
        self.routes = Routes(self.judges.first.registry)
        self.findings = Findings(options.known, only_one=False)
        self.broken: set[str] = set()
        self.judged, self.misses = 0, Counter[Miss]()
        self.proofs, self.remarks = RefusedProofs(), list[str]()
        self.stopped: str | None = None
        self.on_finding: Callable[[CaseRecord], None] = lambda _: None
        self.on_remark: Callable[[str], None] = lambda _: None
        self.masker = Masker(shows_content=options.shows_content)
        self._answers: dict[int, Answer] = {}
        self._breaches: set[tuple[object, ...]] = set()
        self._spent = 0

    def take(self, event: Event) -> None:
        """It never raises."""
        if self.stopped:
            return
        try:
            self._take(event)
        except WrongEdition as trouble:
            self.stopped = self.masker.phrase(trouble.reason)
            self.on_remark(f"No more is judged: {self.stopped}")
        except Exception as error:
            self._recover(event, error)

    def forget(self) -> None:
        self.judges.forget()
        self._spent = 0

    def _take(self, event: Event) -> None:
        if isinstance(event, Missed):
            self.misses[event.why] += event.count
            self._remark(event.remark)
        elif isinstance(event, Opened):
            self._open(event)
        elif isinstance(event, Piece) and (answer := self._answers.get(event.number)):
            self._add(answer, event)
        elif isinstance(event, Closed) and (answer := self._answers.get(event.number)):
            self._close(answer, event)
            del self._answers[event.number]

    def _open(self, event: Opened) -> None:
        head = replace(event.head, request_body=excerpt(event.data or b""))
        if not (request := self.routes.overheard(head, event.data, event.started)):
            self.misses[Miss.FOREIGN] += 1
            return
        self._answers[event.number] = Answer(request)
        self._spent += len(event.data or b"") + _BYTES_OF_AN_EXCHANGE
        if self.proofs.note(request):
            self.on_remark(str(self.proofs.advice))

    def _add(self, answer: Answer, piece: Piece) -> None:
        if answer.miss:
            return
        for line in answer.add(piece.data):
            if not answer.miss:
                self._judge(answer, line, piece.at)
        if answer.is_stream and len(answer.pending) > MOST_BODY_BYTES:
            evidence = replace(answer.request.head, response_body=excerpt(answer.pending))
            for judge in self.judges.all:
                judge.station.oversized(answer.request, evidence)
            self._collect()
        if answer.miss:
            answer.pending.clear()

    def _close(self, answer: Answer, closed: Closed) -> None:
        request, body = answer.request, bytes(answer.pending)
        answer.miss = answer.miss or closed.miss
        if not answer.miss and (body.strip() or not answer.is_stream):
            self._judge(answer, body, closed.at)
        for judge in self.judges.all:
            judge.station.ended(request, by_the_station=not answer.miss)
            if answer.miss is not Miss.FOREIGN or request.head.request_header(OPERATION_HEADER):
                judge.client.asked(request, b"" if answer.miss else body, closed.at)
        # A stream has no end of its own but its reader's hang-up.
        is_hang_up = answer.is_stream and answer.miss is Miss.CUT
        if answer.miss and not is_hang_up:
            self.misses[answer.miss] += 1
        else:
            self.judged += 1
        self._collect()

    def _judge(self, answer: Answer, content: bytes, at: float) -> None:
        request = answer.request
        try:
            response = parsed(request.head, content)
        except Inconclusive:
            answer.miss = Miss.LARGE
            return
        if not _is_arkrets(request, response):
            answer.miss = Miss.FOREIGN
            return
        self._spent += len(content) + _BYTES_OF_AN_EXCHANGE * answer.is_stream
        self.judges.narrow(signs_in(members(response.json)))
        for judge in self.judges.all if STATION in self.options.ends else ():
            tell = judge.station.streamed if answer.is_stream else judge.station.answered
            tell(request, response, at)
        if answer.is_stream and not isinstance(members(response.json).get("kind"), str):
            answer.miss = Miss.GARBLED
        self._collect()

    def _collect(self) -> None:
        for result in self.judges.take_breaches():
            self.broken.add(result.clause)
            # A habit shows in every exchange, and masking takes time.
            if (identity := (result.clause, breach_of(result))) not in self._breaches:
                if len(self._breaches) > _MOST_REMEMBERED_BREACHES:
                    self._breaches.clear()
                self._breaches.add(identity)
                self._keep(result)
        if self._spent > self.options.memory_bytes:
            self.forget()

    def _keep(self, result: Result) -> None:
        end = end_of(result.clause, self.judges.first.suite)
        is_strict = self.options.strict and not result.gates
        result = replace(result, incidental=False, strict=is_strict)
        record = self.masker.mask(CaseRecord(end, end, (result,), _AT_FAULT[end]))
        before = len(self.findings)
        self.findings.add(record, end, ())
        if len(self.findings) > before:
            known = self.options.known
            self.on_finding(known.excuse(record) if known else record)

    def _recover(self, event: Event, error: Exception) -> None:
        """A model that was left halfway may accuse wrongly, so it starts afresh."""
        answer = None if isinstance(event, Missed) else self._answers.pop(event.number, None)
        for judge in self.judges.all:
            judge.recorder.take_breaches()
            if answer:
                judge.station.ended(answer.request, by_the_station=False)
        self.forget()
        self.misses[Miss.FAULT] += 1
        # The error's own words may quote the traffic.
        where = describe_exception(error).rpartition(" (")[2].rstrip(")")
        self._remark(f"stationcheck failed on an exchange: {type(error).__name__} {where}.")

    def _remark(self, remark: str | None) -> None:
        if remark and remark not in self.remarks and len(self.remarks) < _MOST_REMARKS:
            self.remarks.append(remark)
            self.on_remark(remark)


def _is_arkrets(request: Overheard, response: Response) -> bool:
    """A gateway, or a web app that has a page for every path, may answer in a Station's place."""
    if not 200 <= request.head.status < 300:
        return problem_code(response.json) is not None
    return isinstance(response.json, dict) or request.head.header(OPERATION_HEADER) is not None
