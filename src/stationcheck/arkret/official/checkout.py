"""What a checkout says of its vectors: fixtures, registry rows, clauses and profiles."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

from stationcheck.arkret.official.layouts import BY_KIND, BY_SUITE, Entry, Layout
from stationcheck.engine.verdicts.official import Profile
from stationcheck.engine.verdicts.records import Verdict
from stationcheck.jsondata import JsonObject, elements, members, show_json
from stationcheck.spec.documents import Document

NAMED_SUITE = "named_suite"
SUITE_ID = re.compile(r"ak\.suite\.[a-z0-9_.-]+\.v1")


def _texts(value: Any) -> list[str]:
    return [each for each in elements(value) if isinstance(each, str) and each]


@dataclass(frozen=True)
class Fixture:
    document: Document
    named_by: tuple[str, ...] = ()
    """The vectors whose rows in the registry name it."""

    @property
    def name(self) -> str:
        return PurePosixPath(self.document.name).name

    @property
    def root(self) -> JsonObject:
        return members(self.document.value)

    @property
    def kind(self) -> Any:
        return members(self.root.get("runner")).get("kind")

    @property
    def suite(self) -> str | None:
        entrypoint = members(self.root.get("runner")).get("entrypoint")
        return entrypoint if isinstance(entrypoint, str) else None

    @property
    def layout(self) -> Layout | None:
        if self.kind == NAMED_SUITE:
            return BY_SUITE.get(str(self.suite))
        return BY_KIND.get(str(self.kind))

    @cached_property
    def vectors(self) -> list[str]:
        """One that no vector names stands for itself."""
        said = _texts([self.root.get("vector_id"), *elements(self.root.get("covers_vectors"))])
        own = _texts([each.vector for each in self._entries])
        return list(dict.fromkeys([*said, *self.named_by, *own])) or [self.name]

    @cached_property
    def entries(self) -> list[tuple[str, Entry]]:
        """Each with its vector. One that names none belongs to the fixture's first."""
        return [(each.vector or self.vectors[0], each) for each in self._entries]

    @cached_property
    def _entries(self) -> list[Entry]:
        return list(self.layout.entries(self.root)) if self.layout else []


class Checkout:
    def __init__(
        self, find: Callable[[str], Document | None], fixtures: Iterable[Document]
    ) -> None:
        self._find = find
        self.rows = self._rows("vector-registry", "vectors", "vector_id")
        self._kinds = self._rows("runner-kind-registry", "runner_kinds", "kind")
        self.active = {n: row for n, row in self.rows.items() if _is_active(row)}
        runnable = (Fixture(each) for each in fixtures if "runner" in members(each.value))
        self.fixtures = [
            replace(each, named_by=tuple(self._naming("applies_to_fixtures", [each.name])))
            for each in runnable
        ]

    def obstacle(self, fixture: Fixture) -> tuple[Verdict, str] | None:
        """Why none of its cases can be played."""
        kind, row = show_json(fixture.kind), self._kinds.get(str(fixture.kind))
        if not isinstance(fixture.kind, str) or (self._kinds and row is None):
            return Verdict.ERROR, f"The runner-kind registry does not have the kind {kind}."
        if fixture.kind == NAMED_SUITE and not SUITE_ID.fullmatch(fixture.suite or ""):
            return Verdict.ERROR, f"Its entrypoint, {show_json(fixture.suite)}, is no suite id."
        if row and row.get("execution_status", "contract_published") != "contract_published":
            return Verdict.UNTESTED, f"The contract of the kind {kind} is not published."
        if fixture.layout is None:
            what = f"suite {fixture.suite}" if fixture.kind == NAMED_SUITE else f"kind {kind}"
            return Verdict.UNTESTED, f"stationcheck has no runner for the {what}."
        return None

    @property
    def groups(self) -> dict[str, list[str]]:
        """By the id of a suite or of a normative clause, its vectors."""
        clauses = self._rows("normative-clause-registry", "clauses", "clause_id")
        groups = {name: _texts(row.get("evidence_refs")) for name, row in clauses.items()}
        for fixture in self.fixtures:
            if fixture.suite:
                groups.setdefault(fixture.suite, []).extend(fixture.vectors)
        return groups

    def profiles(self, ours: Collection[str]) -> Iterator[Profile]:
        """Vector groups too. A profile takes in those of its ancestors, and no group."""
        root = self._root("profiles/conformance-profiles")
        universal = [name for name, row in self.active.items() if row.get("scope") == "universal"]
        by_file = {fixture.name: fixture.vectors for fixture in self.fixtures}
        for member, selector, common in (
            ("profile_requirements", "applies_to_profiles", universal),
            ("vector_group_requirements", "applies_to_vector_groups", []),
        ):
            defined = members(root.get(member))
            for name in defined:
                lineage = _lineage(name, defined)
                needs = [members(defined.get(each)) for each in lineage]
                files = [file for own in needs for file in _texts(own.get("required_fixtures"))]
                required = {
                    *common,
                    *self._naming(selector, lineage),
                    *self._naming("applies_to_fixtures", files),
                    *(vector for file in files for vector in by_file.get(file, ())),
                    *(vector for own in needs for vector in _texts(own.get("required_vectors"))),
                } - (self.rows.keys() - self.active.keys())
                is_whole = bool(self.rows) and all(needs) and by_file.keys() >= {*files}
                yield Profile(name, tuple(sorted(required)), len(required - {*ours}), is_whole)

    def _naming(self, selector: str, names: Collection[str]) -> Iterator[str]:
        rows = self.active.items()
        return (n for n, row in rows if any(each in names for each in _texts(row.get(selector))))

    def _root(self, name: str) -> JsonObject:
        document = self._find(f"{name}.json")
        return members(document and document.value)

    def _rows(self, registry: str, member: str, identifier: str) -> dict[str, JsonObject]:
        rows = map(members, elements(self._root(f"registry/{registry}").get(member)))
        return {name: row for row in rows for name in _texts([row.get(identifier)])}


def _is_active(row: JsonObject) -> bool:
    return bool(row.get("status", "active") == "active")


def _lineage(name: str, defined: JsonObject) -> list[str]:
    found = [name]
    for each in found:
        found += [p for p in _texts(members(defined.get(each)).get("inherits")) if p not in found]
    return found
