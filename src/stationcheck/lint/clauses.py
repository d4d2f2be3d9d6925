"""The specification's normative clauses: their sections and their evidence."""

from urllib.parse import unquote

from stationcheck.lint import registries
from stationcheck.lint.paths import Paths
from stationcheck.lint.prose import Prose
from stationcheck.lint.registries import CLAUSES, Row
from stationcheck.lint.tree import Tree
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
