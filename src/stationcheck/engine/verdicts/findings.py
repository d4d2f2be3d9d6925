"""What `explore` or `watch` has found: each distinct breach once, as a case of its own."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from stationcheck.engine.verdicts.breaches import Breach, breach_of
from stationcheck.engine.verdicts.known_failures import KnownFailures
from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict

# A server can word its faults in endless ways, and a transcript can take megabytes.
MOST_OF_A_CLAUSE = 20
_MOST_TRANSCRIPTS = 10

Identity = tuple[str, Verdict, Breach]


def _breaches(record: CaseRecord) -> dict[Identity, Result]:
    """The number of a check says nothing where each case takes other steps."""
    results = (replace(result, check=None) for result in record.results if result.is_breach)
    return {(result.clause, result.verdict, breach_of(result)): result for result in results}


def _blocked(record: CaseRecord) -> list[Result]:
    return [each for each in record.results if each.blocked_by and record.fails(each.blocked_by)]


def remainder(record: CaseRecord) -> CaseRecord:
    """Less its breaches and what they blocked, which belong to findings."""
    blocked = _blocked(record)
    results = (each for each in record.results if not each.is_breach and each not in blocked)
    return replace(record, results=tuple(results))


@dataclass(eq=False)
class Finding:
    identity: Identity
    gates: bool
    record: CaseRecord
    """The one that shows it best, under the id and the rerun of the finding."""
    blocked: dict[tuple[str, str], Result] = field(default_factory=dict)
    """By strategy and clause, what it has kept from being judged in any case."""

    @property
    def clause(self) -> str:
        return self.identity[0]

    def shows_in(self, record: CaseRecord) -> bool:
        return self.identity in _breaches(record)

    def show_by(self, record: CaseRecord) -> None:
        """A finding that has no room for a transcript gets none later."""
        self.record = record if self.record.transcript else replace(record, transcript=())


class Findings:
    def __init__(self, known: KnownFailures | None, *, only_one: bool) -> None:
        """With `only_one`, the first that gates is the last, and its record is reported whole."""
        self._known, self._only_one = known, only_one
        self._found: dict[Identity, Finding] = {}
        self._numbers = Counter[str]()
        self._kept = Counter[tuple[str, Verdict, bool]]()
        self._transcripts = 0
        self.crowded: set[str] = set()
        """The clauses that had more findings than are kept."""

    def __len__(self) -> int:
        return len(self._found)

    @property
    def are_enough(self) -> bool:
        return self._only_one and any(finding.gates for finding in self._found.values())

    def add(self, record: CaseRecord, strategy: str, rerun: tuple[str, ...]) -> list[Finding]:
        """Gives those of its findings that are new, and gate."""
        news = []
        excused = self._known.excuse(record) if self._known else record
        for identity, result in _breaches(excused).items():
            if identity not in self._found and not self.are_enough and self._has_room(result):
                self._numbers[strategy] += 1
                name = f"{strategy}[finding_{self._numbers[strategy]}]"
                news.append(self._keep(identity, result, replace(record, id=name, rerun=rerun)))
            if finding := self._found.get(identity):
                for each in _blocked(record):
                    if each.blocked_by == result.clause:
                        finding.blocked.setdefault((strategy, each.clause), each)
        return [finding for finding in news if finding.gates]

    def as_cases(self, judged: Mapping[str, Collection[str]]) -> Iterator[CaseRecord]:
        """`judged` has the clauses of each strategy. Any other that was blocked is untested."""
        for finding in self._found.values():
            breaches = _breaches(finding.record)
            blocked = {
                clause: result
                for (strategy, clause), result in finding.blocked.items()
                if clause not in judged[strategy]
            }
            if not (self._only_one and finding.gates):
                breaches = {finding.identity: breaches[finding.identity]}
            for clause, _, _ in breaches:
                blocked.pop(clause, None)
            yield replace(finding.record, results=(*breaches.values(), *blocked.values()))

    def _has_room(self, result: Result) -> bool:
        """Known failures take no room from news, so no verdict and no exit code is lost."""
        kind = (result.clause, result.verdict, result.gates)
        if self._kept[kind] == MOST_OF_A_CLAUSE:
            self.crowded.add(result.clause)
            return False
        self._kept[kind] += 1
        return True

    def _keep(self, identity: Identity, result: Result, record: CaseRecord) -> Finding:
        self._transcripts += result.gates
        if not result.gates or self._transcripts > _MOST_TRANSCRIPTS:
            record = replace(record, transcript=())
        self._found[identity] = finding = Finding(identity, result.gates, record)
        return finding
