"""Whether a run's report leads its reader to the fault that a mutant has."""

from stationcheck.engine.verdicts.run_record import Run
from stationcheck.report.groups import groups_of
from stationcheck.report.marking import spot_of


def shortfall(run: Run, clause: str, *, is_whole: bool) -> str | None:
    """A run that was ended at its first catch cannot show which failure weighs most."""
    groups = groups_of(run)
    own = [
        pair for each in run.judgement.clauses if each.clause.id == clause for pair in each.deciding
    ]
    for case_id, result in [*own[:1], *(group[0].first for group in groups[: int(is_whole)])]:
        if result.is_breach and not spot_of(result):
            return f"nothing is marked in the evidence for {result.clause} in {case_id}"
    places = [
        n for n, group in enumerate(groups) for each in group if each.judged.clause.id == clause
    ]
    if is_whole and places and places[0]:
        return f"{groups[0][0].judged.clause.id} comes first, in a group without {clause}"
    return None
