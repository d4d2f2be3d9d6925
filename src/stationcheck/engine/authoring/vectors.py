"""Reads the vectors folder into cases."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from stationcheck.engine.authoring.installed import SUITES
from stationcheck.engine.authoring.scenario import BadParameters, Case, Demands, Scenario
from stationcheck.engine.settings import DEFAULT_SUITE
from stationcheck.errors import FileError, did_you_mean
from stationcheck.jsondata import JsonObject, JsonPath, members
from stationcheck.spec.bundle import Spec
from stationcheck.spec.clauses import Clause, clauses_of_other_editions
from stationcheck.spec.documents import Document

_OWN_MEMBERS = ("id", "scenario", "description")


@dataclass(frozen=True)
class Vector:
    id: str
    name: str
    description: str
    cases: tuple[Case, ...]


@dataclass(frozen=True)
class Expansion:
    """One of the cases that a suite makes of an entry, such as one per registry row."""

    label: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    obstacle: str | None = None


Expand = Callable[[Scenario, JsonObject], Iterable[Expansion]]
"""Takes from an entry's members those that it understands. The rest are parameters."""


def as_written(_: Scenario, __: JsonObject) -> Iterable[Expansion]:
    return [Expansion()]


def suite_of(vector: Document) -> str:
    return str(members(vector.value).get("suite", DEFAULT_SUITE)).lower()


def refuse(fault: FileError) -> None:
    raise fault


@dataclass(frozen=True)
class VectorReader:
    suite: str
    spec: Spec
    scenarios: Mapping[str, Scenario]
    clauses: Mapping[str, Clause]
    expand: Expand = as_written
    on_fault: Callable[[FileError], None] = refuse
    """If it returns, reading goes on without the faulty vector or case."""

    def read_all(self) -> list[Vector]:
        vectors = []
        owners: dict[str, Document] = {}
        for document in self.spec.folders.all_in("vectors"):
            with self._tolerating():
                self.spec.own_schema("vector").fold_case(document.value)
                self.spec.own_schema("vector").require(document, document.value)
                if (owner := suite_of(document)) not in SUITES:
                    hint = did_you_mean(owner, SUITES) or f" There are {', '.join(SUITES)}."
                    raise document.error(("suite",), f'there is no suite "{owner}".{hint}')
                if owner == self.suite:
                    self._claim_names(document, owners)
                    vectors.append(self._vector(document))
                else:
                    self.spec.folders.set_aside(document)
        return vectors

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except FileError as fault:
            self.on_fault(fault)

    def _claim_names(self, document: Document, owners: dict[str, Document]) -> None:
        """Selectors do not say what kind of name they are, so all share one namespace."""
        source = document.value
        names: list[tuple[JsonPath, str]] = [(("name",), source["name"])]
        if source["id"] != source["name"]:
            names.append((("id",), source["id"]))
        names += [((*at, "id"), entry["id"]) for at, entry in self._entries(document)]
        for path, name in names:
            if owner := owners.get(name.lower()):
                self.on_fault(document.error(path, f'"{name}" is taken already, in {owner.name}'))
            owners[name.lower()] = document

    def _vector(self, document: Document) -> Vector:
        source, cases = document.value, []
        for at, entry in self._entries(document):
            with self._tolerating():
                cases += self._cases(document, at, entry)
        description = source.get("description", "").strip()
        return Vector(source["id"], source["name"], description, tuple(cases))

    def _entries(self, document: Document) -> list[tuple[JsonPath, JsonObject]]:
        """Those that the file lists, then those of the scenarios that name it."""
        source = document.value
        entries: list[tuple[JsonPath, JsonObject]] = [
            (("cases", index), entry) for index, entry in enumerate(source.get("cases", ()))
        ]
        if "with_scenarios" in source:
            names = [name for name, each in self.scenarios.items() if each.vector == source["name"]]
            if not names:
                cause = f'no scenario names the vector "{source["name"]}"'
                raise document.error(("with_scenarios",), cause)
            entries += [(("with_scenarios",), {"id": name, "scenario": name}) for name in names]
        return entries

    def _cases(self, document: Document, at: JsonPath, entry: JsonObject) -> list[Case]:
        try:
            every = list(self._expand(document.value["name"], entry))
            if not every and not document.bundled:
                raise BadParameters((), f"no registry row fits {entry['id']}, so it would not run")
        except BadParameters as error:
            raise document.error((*at, *error.path), str(error)) from None
        # A release adds to the cases of `with_scenarios` even in a user's copy of the vector.
        bundled = document.bundled or at == ("with_scenarios",)
        return [replace(case, bundled=bundled) for case in every if case]

    def _expand(self, vector: str, entry: JsonObject) -> Iterator[Case | None]:
        """None stands for a case of other editions."""
        scenario = self.scenarios.get(entry["scenario"].lower())
        if scenario is None:
            hint = did_you_mean(entry["scenario"], self.scenarios)
            raise BadParameters(("scenario",), f'there is no scenario "{entry["scenario"]}".{hint}')
        parameters = {n: _whole(value) for n, value in entry.items() if n not in _OWN_MEMBERS}
        expansions = list(self.expand(scenario, parameters))
        require_members(self.spec, scenario.parameters, parameters)
        for expansion in expansions:
            for variant, extra in scenario.variants.items():
                arguments = {**parameters, **expansion.arguments, **extra}
                label = ",".join(filter(None, (variant, expansion.label)))
                demands = self._demands(scenario, arguments)
                is_void = not demands.judges and not demands.expects
                if is_void or self.spec.edition not in demands.editions:
                    yield None
                    continue
                yield Case(
                    f"{entry['id']}[{label}]" if label else entry["id"],
                    vector,
                    entry.get("description", scenario.summary).strip(),
                    scenario,
                    arguments,
                    demands.judges,
                    demands.needs,
                    demands.may_fail,
                    expansion.obstacle,
                    expects=demands.expects,
                )

    def _demands(self, scenario: Scenario, arguments: Mapping[str, Any]) -> Demands:
        demands = scenario.demands(**arguments)
        if not demands.judges and not demands.expects:
            raise BadParameters((), "this case judges no clause")
        for clause in (*demands.judges, *demands.may_fail):
            if clause not in self.clauses and clause not in self._void:
                raise BadParameters((), f"it judges {clause}, which the clause registry lacks")
        return replace(
            demands,
            judges=tuple(each for each in demands.judges if each in self.clauses),
            may_fail=tuple(each for each in demands.may_fail if each in self.clauses),
        )

    @cached_property
    def _void(self) -> frozenset[str]:
        return clauses_of_other_editions(self.spec)


def require_members(spec: Spec, definition: str, given: JsonObject) -> None:
    """Checks members of an entry against a definition in the vector schema."""
    schema = spec.own_schema("vector", definition)
    schema.fold_case(given)
    if violation := schema.violation(given):
        raise BadParameters(violation.path, str(violation))


def _whole(value: Any) -> Any:
    """JSON Schema takes 7.0 for an integer, so scenarios must get it as one."""
    if isinstance(value, dict):
        return {name: _whole(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_whole(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
