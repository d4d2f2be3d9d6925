"""What every format says of the official vectors and of profiles."""

from collections import Counter
from collections.abc import Iterable, Iterator

from stationcheck.engine.verdicts.official import (
    JudgedCase,
    JudgedVector,
    Profile,
    VectorVerdict,
    verdict_of_profile,
)
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.engine.verdicts.run_record import Run
from stationcheck.report.wording import KNOWN_FAIL, count, some

OFFLINE = "offline, of the specification and stationcheck"

_MOST_NAMED = 5


def standing(judged: JudgedVector | JudgedCase) -> str:
    is_excused = judged.verdict.value == Verdict.FAIL.value and judged.known
    return KNOWN_FAIL if is_excused else judged.verdict.replace("_", " ")


def tally_text(judged: Iterable[JudgedVector | JudgedCase]) -> str:
    counts = Counter(map(standing, judged))
    order = [*(verdict.replace("_", " ") for verdict in VectorVerdict), KNOWN_FAIL]
    return ", ".join(f"{counts[name]} {name}" for name in order if counts[name])


def in_figures(judged: JudgedVector) -> str:
    """Its cases, with those that say nothing of the target apart."""
    live = tally_text(each for each in judged.cases if not each.case.offline)
    offline = tally_text(each for each in judged.cases if each.case.offline)
    return "; ".join(filter(None, [live, offline and f"offline: {offline}"])) or "no cases"


def ours(run: Run) -> list[JudgedVector]:
    """Those that bear on our chapters."""
    return [each for each in run.judgement.vectors if not each.vector.outside]


def worth_showing(run: Run) -> list[JudgedVector]:
    """Of the many about other chapters, only those that were asked for or have a result."""
    vectors = run.judgement.vectors
    return [v for v in vectors if not v.vector.outside or v.vector.selected or was_tried(v)]


def was_tried(judged: JudgedVector) -> bool:
    return judged.verdict is not VectorVerdict.UNTESTED and any(
        each.deciding or each.verdict is Verdict.ERROR for each in judged.cases
    )


def failures(run: Run) -> list[tuple[JudgedVector, JudgedCase]]:
    """The cases that fail by what only their vector expects, and are not listed as known."""
    return [
        (judged, case)
        for judged in run.judgement.vectors
        for case in judged.having(Verdict.FAIL)
        if not case.known and case.deciding[0][1].clause == judged.vector.id
    ]


def profile_text(run: Run, profile: Profile) -> str:
    verdict = verdict_of_profile(profile, run.judgement.vectors)
    inside = [each for each in ours(run) if each.vector.id in profile.vectors]
    said = {VectorVerdict.PASS: "passes", VectorVerdict.FAIL: "fails"}.get(verdict, "is not passed")
    at_least = "" if profile.is_whole else "at least "
    return (
        f"{profile.id} {said}. Of its vectors, {at_least}{profile.outside} lie outside our "
        f"chapters, and {len(inside)} within{(inside and ': ') or ''}{tally_text(inside)}."
    )


def remarks(run: Run) -> Iterator[str]:
    vectors = run.judgement.vectors
    if any(map(was_tried, ours(run))):
        offline = sum(each.offline_only for each in ours(run))
        aside = f" For {offline}, that rests on offline cases alone." if offline else ""
        yield f"Official vectors of our chapters: {tally_text(ours(run))}.{aside}"
    failed = [each for each in vectors if each.verdict is VectorVerdict.FAIL and not each.known]
    if named := some((each.vector.id for each in failed), _MOST_NAMED):
        yield f"Failed: {named}."
    if advisory := [case for _, case in failures(run) if case.deciding[0][1].advisory]:
        yield (
            f"{count(len(advisory), 'official case')} failed beyond any clause. "
            "That gates only when its vector or profile is selected."
        )
    unplayable = (each.vector.id for each in vectors if each.verdict is VectorVerdict.ERROR)
    if not run.stopped and (named := some(unplayable, _MOST_NAMED)):
        yield f"In error, and so without a verdict: {named}."
    yield from (profile_text(run, profile) for profile in run.scope.profiles)


def trouble(run: Run) -> str | None:
    """Why a vector that was asked for keeps the run from passing."""
    if not (unplayed := run.judgement.unplayed):
        return None
    first = unplayed[0]
    live = (each.reason for each in first.cases if not each.case.offline)
    why = first.reason or next(live, None) or ""
    return (
        f"Nothing could be run of {some((each.vector.id for each in unplayed), 2)}. {why}".strip()
    )
