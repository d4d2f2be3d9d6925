"""The normative clauses, and our own wire rules beside them."""

from dataclasses import dataclass

from stationcheck.spec.bundle import Spec, rows_by
from stationcheck.spec.editions import Span

WIRE_SUBJECT = "wire"


@dataclass(frozen=True)
class Clause:
    id: str
    requirement: str
    level: str
    basis: str
    subject: str
    source: str
    """Chapter and section, such as "Account Data §5.1"."""
    heading: str
    """The titled section under which summaries count it."""
    no_case: str | None = None
    not_judged: str | None = None
    """The part of the requirement that no case judges, and why. A pass does not cover it."""
    sentences: tuple[str, ...] | None = None
    """Those that it comes from, if a checkout has the text."""

    @property
    def only_warns(self) -> bool:
        return self.level.startswith("SHOULD")


def load_clauses(spec: Spec) -> dict[str, Clause]:
    """Those of the specification's edition, in that edition's words."""
    document = spec.registry("clause-registry", "clauses")
    chapters = {chapter["id"]: chapter["title"] for chapter in document.value["chapters"]}
    titles = {(s["chapter"], s["section"]): s["title"] for s in document.value["sections"]}
    sentences = {name: own for each in spec.chapters for name, own in each.words_by_clause.items()}
    clauses = {}
    for clause_id, (index, first_words) in rows_by(document, "clauses", "id").items():
        if spec.edition not in Span.of(first_words):
            continue
        row = dict(first_words)
        for edition in spec.edition.lineage:
            row |= first_words.get("changes", {}).get(edition, {})
        prefix, section = clause_id.partition("-")[0], row["section"]
        titled = section
        while titled and (prefix, titled) not in titles:
            titled = titled.rpartition(".")[0]
        if not titled or prefix not in chapters:
            cause = f"{prefix} §{section} is not under chapters and sections"
            raise document.error(("clauses", index, "section"), cause)
        clauses[clause_id] = Clause(
            clause_id,
            row["requirement"],
            row["level"],
            row["basis"],
            row["subject"],
            source=f"{chapters[prefix]} §{section}",
            heading=f"{chapters[prefix]} §{titled} {titles[prefix, titled]}",
            no_case=row.get("no_case"),
            not_judged=row.get("not_judged"),
            sentences=sentences.get(clause_id),
        )
    return clauses


def clauses_of_other_editions(spec: Spec) -> frozenset[str]:
    """A supplied registry need not list them."""
    name = "registry/clause-registry.json"
    documents = (spec.own_document(name), spec.folders.get(name))
    rows = {row["id"]: row for document in documents for row in document.value["clauses"]}
    return frozenset(name for name, row in rows.items() if spec.edition not in Span.of(row))


def load_wire_rules(spec: Spec) -> dict[str, Clause]:
    """For the suites whose wire we know only from a neighbouring revision."""
    clauses = {}
    for rule in spec.registry("wire-rule-registry", "wire_rules").value["rules"]:
        clauses[rule["id"]] = Clause(
            rule["id"],
            rule["requirement"],
            level="SHOULD",
            basis="neighbouring-revision",
            subject=WIRE_SUBJECT,
            source="stationcheck's wire rules",
            heading="Wire rules",
        )
    return clauses
