"""The specification's normative clauses: their sections and their evidence."""

import re
from urllib.parse import unquote

from stationcheck.jsondata import elements, members
from stationcheck.lint import registries
from stationcheck.lint.paths import Paths
from stationcheck.lint.prose import Prose
from stationcheck.lint.registries import CLAUSES, OPERATION_CLAUSES, Row, texts
from stationcheck.lint.tree import ARTIFACTS, Tree
from stationcheck.spec.documents import Document

_EVIDENCE_OF_GRADE = {"vector": "evidence_refs", "api_shape": "test_plan", "audit": "test_plan"}


def check_evidence(tree: Tree) -> None:
    for row in registries.rows_of(tree, CLAUSES):
        grade = str(row.members.get("testability_grade"))
        due = _EVIDENCE_OF_GRADE.get(grade)
        if due is None:
            message = f"the grade of {row.id} must be one of {', '.join(_EVIDENCE_OF_GRADE)}"
            tree.report("clause-evidence", *row.at("testability_grade"), message)
            continue
        if row.is_active and not row.members.get(due):
            tree.report("clause-evidence", *row.at(due), f"{row.id} is {grade}, so it needs {due}")
        for other in sorted({*_EVIDENCE_OF_GRADE.values()} - {due}):
            if row.members.get(other):
                message = f"{row.id} is {grade}, so it has no {other}"
                tree.report("clause-evidence", *row.at(other), message)


def check_categories(tree: Tree) -> None:
    for row in registries.rows_of(tree, CLAUSES):
        scope = members(members(row.document.value).get("coverage_scope"))
        known = elements(scope.get("included_categories"))
        if known and row.members.get("category") not in known:
            message = f"the category of {row.id} must be one of {', '.join(map(str, known))}"
            tree.report("clause-evidence", *row.at("category"), message)


def check_cited_fixtures(tree: Tree) -> None:
    """`sync_fixture` stands for fixtures/sync-fixture.json."""
    for row in registries.rows_of(tree, OPERATION_CLAUSES):
        cited = texts(("required_evidence",), row.members.get("required_evidence"))
        for at, name in cited if row.is_active else ():
            stem = name.replace("_", "-")
            if not name.endswith("_fixture") or tree.named(f"fixtures/{stem}"):
                continue
            message = f"{row.id} cites {name}, and there is no {stem}.json"
            # A part lacks most fixtures, but something else names each that still exists.
            named = re.compile(rf'["/]{re.escape(stem)}\.json')
            if tree.is_partial and any(named.search(each.text) for each in tree.documents.values()):
                file = f"{ARTIFACTS}fixtures/{stem}.json"
                tree.report_missing_file("clause-evidence", row.at(*at), message, file)
            elif tree.is_partial:
                message += ", nor does any profile or vector name it"
                tree.report("clause-evidence", *row.at(*at), message, doubtful=True)
            else:
                tree.report("clause-evidence", *row.at(*at), message)


def check_digests(tree: Tree, paths: Paths) -> None:
    for row in registries.rows_of(tree, CLAUSES):
        if not row.is_active:
            continue
        file, slug = anchor_of(row)
        if not file or not slug:
            message = f"{row.id} needs a source_anchor of the form path#slug"
            tree.report("clause-digest", *row.at("source_anchor"), message)
            continue
        prose = paths.target("", file)
        if isinstance(prose, Document):
            tree.report("clause-digest", *row.at("source_anchor"), f"{file} is no Markdown")
        section = prose.sections.get(slug) if isinstance(prose, Prose) else None
        if isinstance(prose, Prose) and not section and slug in prose.anchors:
            message = f"#{slug} is no heading, so {row.id} has no section to digest"
            tree.report("clause-digest", *row.at("source_anchor"), message)
        if section and row.members.get("section_digest") != section.digest:
            message = (
                f'this is not the digest of "{section.title}". '
                f"Review {row.id}, and then store {section.digest}"
            )
            tree.report("clause-digest", *row.at("section_digest"), message)


def anchor_of(row: Row) -> tuple[str, str]:
    anchor = row.members.get("source_anchor")
    file, _, slug = anchor.partition("#") if isinstance(anchor, str) else ("", "", "")
    return file, unquote(slug)
