"""selftest.json."""

from dataclasses import asdict

from stationcheck.engine.authoring.faults import Mutant
from stationcheck.engine.commands.selftest import Selftest
from stationcheck.jsondata import JsonObject, present

FORMAT = 1


def selftest_report(selftest: Selftest) -> JsonObject:
    mutants, variations = [], []
    for trial in selftest.trials:
        good, common = not trial.problem, {"name": trial.subject.name, "problem": trial.problem}
        if isinstance(trial.subject, Mutant):
            clause = trial.subject.breaks
            mutants.append(present(**common, clause=clause, caught=good, case=trial.case))
        else:
            variations.append(present(**common, passed=good))
    return present(
        format=FORMAT,
        outcome=selftest.outcome,
        suite=selftest.suite.name,
        edition=selftest.suite.spec.edition.id,
        seed=selftest.seed,
        full=selftest.full,
        reference_passed=not selftest.reference_problem,
        problem=selftest.reference_problem,
        proven=selftest.proven,
        watch=selftest.under_watch and asdict(selftest.under_watch),
        mutants=mutants,
        variations=variations,
    )
