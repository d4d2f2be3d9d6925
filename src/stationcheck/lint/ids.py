"""References by id, each against the registry of its kind."""

from collections.abc import Iterator
from dataclasses import dataclass

from stationcheck.errors import did_you_mean
from stationcheck.jsondata import JsonPath, members
from stationcheck.lint import registries
from stationcheck.lint.absences import slip_of
from stationcheck.lint.paths import fields_of
from stationcheck.lint.profiles import PROFILES, profiles_of
from stationcheck.lint.registries import (
    CLAUSES,
    EVENT_KINDS,
    OPERATIONS,
    RUNNERS,
    SCHEMAS,
    VECTORS,
    names_a_schema,
    texts,
    walk,
)
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document

_KIND_OF_FIELD = {
    "plaintext_schema": SCHEMAS,
    "write_event_kinds": EVENT_KINDS,
    "covers_vectors": VECTORS,
    "evidence_refs": VECTORS,
    "required_vectors": VECTORS,
    "required_schemas": SCHEMAS,
    "required_event_kinds": EVENT_KINDS,
    "operation_ids": OPERATIONS,
}
_USES_OF_PROFILES = ("applies_to_profiles", "applies_to_vector_groups", "inherits", "profile")
_IN_A_FIXTURE = {"vector_id": VECTORS, "clause_id": CLAUSES}
_MOST_HINTS = 200  # each compares an id with all the others


@dataclass(frozen=True)
class _Use:
    noun: str
    stem: str
    document: Document
    path: JsonPath
    id: str


def check_ids(tree: Tree) -> None:
    known = _registered(tree)
    vectors = registries.rows_of(tree, VECTORS)
    active = {row.id for row in vectors if row.is_active}
    reserved = {row.id for row in vectors if row.members.get("status") == "reserved"}
    noted, hints = set(), _MOST_HINTS
    for use in _uses(tree):
        place, file = (use.document, use.path), f"{use.stem}.json"
        if use.stem in known:
            if use.id not in known[use.stem]:
                hints -= 1
                others = known[use.stem] if hints >= 0 else {}
                message = f"the {use.noun} {use.id} is not registered."
                if use.noun == RUNNERS.noun or not tree.is_partial:  # a closed set is never cut
                    tree.report("ref-id", *place, message + did_you_mean(use.id, others))
                else:
                    slip = None if use.noun == CLAUSES.noun else slip_of(use.id, others)
                    tree.report_absent("ref-id", place, message, ("id", use.id), slip=slip)
            elif "evidence_refs" in use.path and use.id not in active:
                tree.report("ref-id", *place, f"{use.id} is not active, so it is no evidence")
            elif "covers_vectors" in use.path and use.id in reserved:
                tree.report("ref-id", *place, f"{use.id} is reserved, so nothing can claim it")
        elif tree.named(use.stem):
            continue  # it is reported as broken
        elif use.noun == SCHEMAS.noun:
            message = f"the schema id {use.id} leads nowhere: there is no {file}"
            tree.report_absent("ref-id", place, message, ("id", use.id))
        elif tree.is_partial:
            message = f"the {use.noun} {use.id} cannot be checked: there is no {file}"
            tree.report_absent("ref-id", place, message, ("id", use.id))
        elif use.stem not in noted and not tree.is_ours:
            noted.add(use.stem)
            tree.report(
                "ref-unchecked", use.document, (), f"no {use.noun} is checked: there is no {file}"
            )


def _registered(tree: Tree) -> dict[str, dict[str, None]]:
    known = {
        f"registry/{kind.stem}": dict.fromkeys(row.id for row in registries.rows_of(tree, kind))
        for kind in (SCHEMAS, EVENT_KINDS, VECTORS, OPERATIONS, CLAUSES, RUNNERS)
        if registries.document_of(tree, kind)
    }
    # Profiles are declared in many lists and maps, so any name or text counts that is no use.
    if document := profiles_of(tree):
        found = (member for member in walk(document.value) if member[1] not in _USES_OF_PROFILES)
        words = (w for p, n, v in found for w in (n, *(text for _, text in texts(p, v))))
        known[PROFILES] = dict.fromkeys(word for word in words if word.startswith("ak."))
    return known


def _uses(tree: Tree) -> Iterator[_Use]:
    for document, path, name, value in fields_of(tree):
        kind = _KIND_OF_FIELD.get(name)
        if path[-2:] == ("source_intent", "event_kind"):
            kind = EVENT_KINDS
        elif name == "operation_id" and (
            "error-mapping" in document.name or "operation_requirements" in path
        ):
            kind = OPERATIONS
        elif document.name.startswith("fixtures/") and name in _IN_A_FIXTURE:
            kind = _IN_A_FIXTURE[name]
        elif name == "evidence_refs" and document is not registries.document_of(
            tree, registries.CLAUSES
        ):
            kind = None
        for at, text in texts(path, value):
            own = SCHEMAS if names_a_schema(name) and text.startswith("ak.schema.") else kind
            if own and text.strip():
                yield _Use(own.noun, f"registry/{own.stem}", document, at, text.partition("#")[0])
            # A fixture's own `profile` may also be a free label, such as a vector's id.
            elif name in _USES_OF_PROFILES and (name != "profile" or "ak.profile." in text):
                yield _Use("profile", PROFILES, document, at, text)
        if path == ("runner",) and isinstance(runner := members(value).get("kind"), str):
            yield _Use(RUNNERS.noun, f"registry/{RUNNERS.stem}", document, (*path, "kind"), runner)
