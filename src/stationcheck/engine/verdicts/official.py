"""Verdicts in the specification's own terms: its vectors, their cases, and its profiles. Pure."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from stationcheck.engine.verdicts.records import CaseRecord, Result, Verdict


class VectorVerdict(StrEnum):
    PASS = "pass"
    PARTIAL = "partial"
    FAIL = "fail"
    ERROR = "error"
    UNTESTED = "untested"
    NOT_APPLICABLE = "not_applicable"


# A case that is mapped to several of ours has held only if each of them has.
_GRAVEST_FIRST = (
    Verdict.FAIL,
    Verdict.WARN,
    Verdict.ERROR,
    Verdict.UNTESTED,
    Verdict.NOT_APPLICABLE,
    Verdict.PASS,
)


@dataclass(frozen=True)
class OfficialCase:
    """A case or variant of an official vector, under the specification's name for it."""

    name: str
    of: str | None = None
    """The case of which it is a variant."""
    judged_by: tuple[str, ...] = ()
    """The ids of our cases."""
    clauses: tuple[str, ...] = ()
    """Whose results in those cases count. The vector's id stands for what only it expects."""
    offline: bool = False
    """It judges the specification and us, and not the target."""
    note: str | None = None
    """What was substituted or, if no case judges it, why."""
    otherwise: Verdict = Verdict.UNTESTED
    """Its verdict if no case judges it."""
    unobserved: tuple[str, ...] = ()
    """Its expectations that no tester can see, each with why."""
    mutant: str | None = None
    """The one that proves it."""


@dataclass(frozen=True)
class OfficialVector:
    id: str
    cases: tuple[OfficialCase, ...] = ()
    note: str | None = None
    """Why it has no cases."""
    outside: bool = False
    """It is about other chapters than ours."""
    selected: bool = False
    """By its id, suite, clause or profile. Only then does all that it expects gate."""
    demanded: bool = False
    """A selector asked for it and brought nothing to run, so the run cannot pass."""

    @property
    def case_ids(self) -> set[str]:
        return {case_id for case in self.cases for case_id in case.judged_by}

    @property
    def is_broken(self) -> bool:
        return any(case.otherwise is Verdict.ERROR for case in self.cases)

    @property
    def is_playable(self) -> bool:
        """Offline cases count only where it has no others."""
        live = [case for case in self.cases if not case.offline]
        return any(case.judged_by for case in live or self.cases)


@dataclass(frozen=True)
class Profile:
    id: str
    vectors: tuple[str, ...]
    """Those of the run's vectors that it requires."""
    outside: int
    """How many that it requires are about other chapters, whether the run lists them or not."""
    is_whole: bool = False
    """All that defines it was at hand. If not, it may require more."""


@dataclass(frozen=True)
class JudgedCase:
    case: OfficialCase
    verdict: Verdict
    reason: str | None
    deciding: Sequence[tuple[str, Result]] = ()
    """The results behind the verdict, news first, each with the id of our case."""

    @property
    def known(self) -> str | None:
        return self.deciding[0][1].known if self.deciding else None


@dataclass(frozen=True)
class JudgedVector:
    vector: OfficialVector
    cases: Sequence[JudgedCase]
    own: Sequence[tuple[str, Result]]
    """The results of what it expects beyond any clause."""

    @property
    def verdict(self) -> VectorVerdict:
        return _summed([each.verdict for each in self.cases] or [Verdict.UNTESTED])

    def having(self, verdict: Verdict) -> list[JudgedCase]:
        return [each for each in self.cases if each.verdict is verdict]

    @property
    def known(self) -> bool:
        """It fails, and the known-failures file lists all of that."""
        failed = self.having(Verdict.FAIL)
        return bool(failed) and all(each.known for each in failed)

    @property
    def offline_only(self) -> bool:
        """Its verdict says nothing of the target."""
        deciding = self.having(Verdict.FAIL) or self.having(Verdict.PASS)
        return bool(deciding) and all(each.case.offline for each in deciding)

    @property
    def reason(self) -> str | None:
        """Why none of its cases was judged."""
        if self.having(Verdict.PASS) or self.having(Verdict.FAIL):
            return None
        own = (each.reason for each in self.cases if each.verdict.value == self.verdict.value)
        return self.vector.note or next(own, None)


def judge_vectors(
    vectors: Iterable[OfficialVector], cases: Sequence[CaseRecord], left_out: Collection[str]
) -> list[JudgedVector]:
    records = {record.id: record for record in cases}
    return [
        JudgedVector(
            vector,
            [judge_case(case, records, left_out) for case in vector.cases],
            [
                (case_id, result)
                for case_id in sorted(vector.case_ids & records.keys())
                for result in records[case_id].results
                if result.clause == vector.id
            ],
        )
        for vector in vectors
    ]


def judge_case(
    case: OfficialCase, records: Mapping[str, CaseRecord], left_out: Collection[str] = ()
) -> JudgedCase:
    if not case.judged_by:
        return JudgedCase(case, case.otherwise, case.note)
    results = [
        (case_id, result)
        for case_id in case.judged_by
        for result in _results_for(case, records.get(case_id), is_left_out=case_id in left_out)
    ]
    gravest = min((result.verdict for _, result in results), key=_GRAVEST_FIRST.index)
    deciding = [pair for pair in results if pair[1].verdict is gravest]
    deciding.sort(key=lambda pair: bool(pair[1].known))
    verdict = Verdict.FAIL if gravest is Verdict.WARN else gravest
    return JudgedCase(case, verdict, deciding[0][1].reason, deciding)


def _results_for(
    case: OfficialCase, record: CaseRecord | None, *, is_left_out: bool
) -> list[Result]:
    played = record.results if record else ()
    own = [each for each in played if each.clause in case.clauses and not each.incidental]
    if not record or not own:
        why = "left out by --without" if is_left_out else "not part of this run"
        return [Result("", Verdict.UNTESTED, why)]
    # That breach may or may not be one of this expectation, so it neither fails nor passes.
    doubts = (f"{record.id} also failed {clause}" for clause in record.failed_in_passing)
    return [*own, *(Result("", Verdict.UNTESTED, why) for why in doubts)]


def verdict_of_profile(profile: Profile, vectors: Iterable[JudgedVector]) -> VectorVerdict:
    verdicts = [each.verdict for each in vectors if each.vector.id in profile.vectors]
    is_covered = profile.is_whole and not profile.outside
    return _summed(verdicts if verdicts and is_covered else [*verdicts, Verdict.UNTESTED])


def _summed(verdicts: Iterable[Verdict | VectorVerdict]) -> VectorVerdict:
    seen = {VectorVerdict(verdict.value) for verdict in verdicts}
    for grave in (VectorVerdict.FAIL, VectorVerdict.ERROR):
        if grave in seen:
            return grave
    if len(seen) == 1:
        return seen.pop()
    held = seen & {VectorVerdict.PASS, VectorVerdict.PARTIAL}
    return VectorVerdict.PARTIAL if held else VectorVerdict.UNTESTED
