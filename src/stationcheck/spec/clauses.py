"""The normative clauses, and our own wire rules beside them."""

from dataclasses import dataclass

from stationcheck.spec.bundle import Spec, rows_by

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

    @property
    def only_warns(self) -> bool:
        return self.level.startswith("SHOULD")


def load_clauses(spec: Spec) -> dict[str, Clause]:
    document = spec.registry("clause-registry", "clauses")
    chapters = {chapter["id"]: chapter["title"] for chapter in document.value["chapters"]}
    titles = {(s["chapter"], s["section"]): s["title"] for s in document.value["sections"]}
    clauses = {}
    for clause_id, (index, row) in rows_by(document, "clauses", "id").items():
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
        )
    return clauses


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
