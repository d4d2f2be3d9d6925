"""The clause registry, as a suite reads it."""

from stationcheck.engine.authoring.installed import SUITES
from stationcheck.errors import did_you_mean
from stationcheck.spec.bundle import Spec, rows_by
from stationcheck.spec.clauses import Clause, load_clauses

_OTHER_SUBJECTS = ("registry", "vector", "ui")


def read_clauses(spec: Spec) -> dict[str, Clause]:
    """A clause with a mistyped subject would be in no suite, and so in no report."""
    clauses = load_clauses(spec)
    subjects = [*(entry.subject for entry in SUITES.working.values()), *_OTHER_SUBJECTS]
    for clause in clauses.values():
        if clause.subject not in subjects:
            hint = did_you_mean(clause.subject, subjects) or f" There are {', '.join(subjects)}."
            document = spec.registry("clause-registry", "clauses")
            index, _ = rows_by(document, "clauses", "id")[clause.id]
            cause = f'there is no subject "{clause.subject}".{hint}'
            raise document.error(("clauses", index, "subject"), cause)
    return clauses
