"""stationcheck's own chain: from each clause to its cases, and back."""

from stationcheck.engine.authoring.installed import SUITES
from stationcheck.engine.settings import DEFAULT_SUITE
from stationcheck.errors import FileError, UsageError
from stationcheck.lint import registries
from stationcheck.lint.registries import OUR_CLAUSES
from stationcheck.lint.tree import Tree
from stationcheck.spec.bundle import Spec
from stationcheck.spec.editions import BASE, Edition, editions


def check_chain(tree: Tree) -> None:
    from stationcheck.engine.authoring.vectors import suite_of

    named = {DEFAULT_SUITE, *(suite_of(vector) for vector in tree.within("vectors"))}
    for name in filter(named.__contains__, SUITES):
        for edition in editions().values() if SUITES[name].has_editions else [BASE]:
            found = len(tree.findings)
            _check_suite(tree, name, edition)
            if len(tree.findings) > found:
                break  # a later edition would repeat them


def _check_suite(tree: Tree, name: str, edition: Edition) -> None:
    faults: list[FileError] = []
    rows = registries.rows_of(tree, OUR_CLAUSES)
    try:
        # Without a clause registry, it is a folder to lay over the bundled ones.
        spec = Spec(tree.root, edition.id, alone=bool(rows), suite_data=SUITES[name].data)
        suite = SUITES[name].load(spec, faults.append)
    except UsageError as error:
        # The suite stops at its first fault, which another rule has usually put better.
        if not any(finding.severity == "error" for finding in tree.findings):
            fault = (
                error if isinstance(error, FileError) else FileError(tree.root, 1, 1, str(error))
            )
            tree.report_fault("chain-case", fault)
        return
    for fault in faults:
        tree.report_fault("chain-case", fault)
    judged = {clause for case in suite.cases for clause in case.clauses}
    for row in rows:
        if row.members["subject"] != suite.subject or row.id in suite.void_clauses:
            continue
        said = suite.clauses[row.id]
        if row.id in judged and said.no_case:
            tree.report(
                "chain-clause", *row.at("no_case"), f"{row.id} has a case, and says it has none"
            )
        if "no_case" in row.members and "not_judged" in row.members:
            message = f"{row.id} says that it has no case, so not_judged has no pass to qualify"
            tree.report("chain-clause", *row.at("not_judged"), message)
        is_bare = row.id not in judged and not said.no_case
        # A faulty case may be the one that is meant for it.
        if is_bare and not faults:
            tree.report(
                "chain-clause", *row.at(), f"{row.id} has no case, and no no_case to say why"
            )
