"""References by id, each against the registry of its kind."""

from collections.abc import Iterator
from dataclasses import dataclass

from stationcheck.errors import did_you_mean
from stationcheck.jsondata import JsonPath, members
from stationcheck.lint import registries
from stationcheck.lint.paths import fields_of
from stationcheck.lint.registries import (
    EVENT_KINDS,
    OPERATIONS,
    SCHEMAS,
    VECTORS,
    names_a_schema,
    texts,
    walk,
)
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document

_PROFILES, _RUNNERS = "profiles/conformance-profiles", "registry/runner-kind-registry"
_KIND_OF_FIELD = {
    "plaintext_schema": SCHEMAS,
    "write_event_kinds": EVENT_KINDS,
    "covers_vectors": VECTORS,
    "evidence_refs": VECTORS,
}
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
                hint = did_you_mean(use.id, known[use.stem]) if hints >= 0 else ""
                tree.report("ref-id", *place, f"the {use.noun} {use.id} is not registered.{hint}")
            elif "evidence_refs" in use.path and use.id not in active:
                tree.report("ref-id", *place, f"{use.id} is not active, so it is no evidence")
            elif "covers_vectors" in use.path and use.id in reserved:
                tree.report("ref-id", *place, f"{use.id} is reserved, so nothing can claim it")
        elif tree.named(use.stem):
            continue  # it is reported as broken
        elif use.noun == SCHEMAS.noun:
            tree.report(
                "ref-id", *place, f"the schema id {use.id} leads nowhere: there is no {file}"
            )
        elif use.stem not in noted and not tree.is_ours:
            noted.add(use.stem)
            tree.report(
                "ref-unchecked", use.document, (), f"no {use.noun} is checked: there is no {file}"
            )


def _registered(tree: Tree) -> dict[str, dict[str, None]]:
    known = {
        f"registry/{kind.stem}": dict.fromkeys(row.id for row in registries.rows_of(tree, kind))
        for kind in (SCHEMAS, EVENT_KINDS, VECTORS, OPERATIONS)
        if registries.document_of(tree, kind)
    }
    # We know less of how these two are laid out, so any name or text in them counts.
    for stem in (_PROFILES, _RUNNERS):
        if document := tree.documents.get(tree.named(stem) or ""):
            found = walk(document.value)
            known[stem] = {w: None for p, n, v in found for w in (n, *(t for _, t in texts(p, v)))}
    return known


def _uses(tree: Tree) -> Iterator[_Use]:
    for document, path, name, value in fields_of(tree):
        kind = _KIND_OF_FIELD.get(name)
        if path[-2:] == ("source_intent", "event_kind"):
            kind = EVENT_KINDS
        elif name == "operation_id" and "error-mapping" in document.name:
            kind = OPERATIONS
        elif name == "evidence_refs" and document is not registries.document_of(
            tree, registries.CLAUSES
        ):
            kind = None
        for at, text in texts(path, value):
            own = SCHEMAS if names_a_schema(name) and text.startswith("ak.schema.") else kind
            if own and text.strip():
                yield _Use(own.noun, f"registry/{own.stem}", document, at, text.partition("#")[0])
            elif name == "applies_to_profiles" or (path == ("profile",) and text.startswith("ak.")):
                yield _Use("profile", _PROFILES, document, at, text)
        if path == ("runner",) and isinstance(runner := members(value).get("kind"), str):
            yield _Use("runner kind", _RUNNERS, document, ("runner", "kind"), runner)
