"""All that the engine knows of a protocol."""

from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any, Protocol

from stationcheck.engine.adapters.calls import Backend, CallTable
from stationcheck.engine.authoring.catalogue import Catalogue
from stationcheck.engine.authoring.examination import Examination
from stationcheck.engine.authoring.faults import Mutant, Variation
from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.authoring.vectors import Vector
from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.processes.driver import Launcher
from stationcheck.engine.processes.started_server import StartedServer
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.settings import SuiteOptions
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.engine.verdicts.records import CaseRecord
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec
from stationcheck.spec.clauses import Clause, clauses_of_other_editions


@dataclass(frozen=True)
class Access:
    """The way to a running target and to its adapter."""

    url: str
    http: HttpClient
    backend: Backend
    adapter_timeout: float
    secrets: Secrets
    server: StartedServer | None
    """If --start started it."""
    is_reference: bool
    options: Any
    """What the suite has made of its own settings."""
    without: frozenset[str]
    """Features that no case may use, even where it could do without them."""


class Target(Protocol):
    @property
    def description(self) -> JsonObject:
        """What it says of itself, for the report."""

    @property
    def name(self) -> str | None:
        """What it calls itself, if anything."""

    @property
    def side_effects(self) -> Sequence[str]:
        """What the cases have done to it so far that its other users could notice."""

    @property
    def waivers(self) -> Sequence[str]:
        """What the specification demands of it, and this run does not."""

    def lacks(self, feature: str) -> str | None:
        """Why no case that needs it can run, if that is known before one is tried."""

    async def play(self, case: Case, recorder: Recorder, random: Random) -> None:
        """Plays the case's scenario, with the suite's monitors watching."""


@dataclass(frozen=True)
class Feature:
    summary: str
    exclusive: bool = False
    """It disturbs the whole target, so cases that need it run alone, after the others."""
    is_new: bool = False
    """No released case needed it, so an upgrade must not turn a target that lacks it red."""
    missing_extra: Callable[[], str | None] = lambda: None
    """What the runner itself has not installed for it."""


class Example(Protocol):
    """What a generated case is made of, where it can be made simpler and written as a vector."""

    @property
    def size(self) -> int: ...

    @property
    def summary(self) -> str: ...

    def case(self, case_id: str) -> Case: ...

    def simpler(self) -> Sequence["Example"]:
        """The simplest first."""

    def vector(self, name: str, clause: str) -> str:
        """YAML with one case of that name."""


@dataclass(frozen=True)
class StrategyContext:
    """What a strategy of `explore` works with."""

    seed: int
    jobs: int
    features: frozenset[str]
    """Those that its cases may need."""
    run_case: Callable[[Case], Coroutine[Any, Any, CaseRecord]]
    shrink: Callable[[Iterable[tuple[Example, CaseRecord]]], Awaitable[None]]
    """Takes a round's examples with their records. Each new finding is shrunk and saved."""


@dataclass(frozen=True)
class Strategy:
    """One way in which `explore` generates cases."""

    name: str
    summary: str
    clause: str
    """One that it always judges."""
    play_round: Callable[[StrategyContext, int], Awaitable[Sequence[CaseRecord]]]
    """Gives every record of the round. The engine knows which findings are new."""
    needs: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Sign:
    """Something that a target has sent, and that not every edition has."""

    where: str
    what: str
    editions: tuple[str, ...]
    is_only_a_claim: bool = False
    """No exchange depends on it, so a user who names another edition is believed."""


def no_options(tables: SuiteOptions) -> None:
    for table in tables.values():
        if table:
            first = next(iter(table.values()))
            raise first.error("is for another suite. See --suite.")


@dataclass(frozen=True)
class Server:
    """How to reach a target that answers HTTP, with an adapter beside it."""

    calls: CallTable
    probe: Callable[[str], Outgoing]
    """For a base URL, a request without effect that a running target answers."""
    own_headers: frozenset[str]
    """In lower case. Cases depend on them, so the user cannot set them."""
    open_target: Callable[[Access], Awaitable[Target]]
    examine: Callable[[Access, Examination], Awaitable[None]]
    """The suite's own steps of `doctor`."""
    read_options: Callable[[SuiteOptions], Any] = no_options
    """Raises UsageError."""
    read_signs: Callable[[Access], Awaitable[Sequence[Sign]]] | None = None
    """Those that it can get. Whatever goes wrong meanwhile is left to the cases."""


@dataclass(frozen=True)
class Program:
    """How to reach a target that each case starts, through its driver."""

    reference_module: str
    """The reference's driver, which `processes.forking` starts."""
    open_target: Callable[[Launcher, frozenset[str]], Awaitable[Target]]
    """It is also given the features that no case may use."""


@dataclass(frozen=True)
class Suite:
    name: str
    subject: str
    """The clauses of this subject are the suite's."""
    target_noun: str
    spec: Spec
    clauses: Mapping[str, Clause]
    vectors: Sequence[Vector]
    features: Mapping[str, Feature]
    reach: Server | Program
    strategies: Mapping[str, Strategy]
    mutants: Mapping[str, Mutant]
    variations: Mapping[str, Variation]
    smoke_case: str
    """A case that every mutant passes, which shows that it is not simply broken."""
    broad_vector: str | None = None
    """A vector whose cases can fail many clauses that they are not about."""
    official: Catalogue = field(default_factory=Catalogue)
    for_a_person: tuple[Clause, ...] = ()
    """Clauses that no case judges, and that its reports list for someone to check by eye."""
    keeping_tools: Callable[[], AbstractAsyncContextManager[object]] = nullcontext
    """What its cases start and share, such as a browser, lasts until the last of these ends."""

    @property
    def server(self) -> Server:
        assert isinstance(self.reach, Server)
        return self.reach

    @property
    def judges_a_server(self) -> bool:
        return isinstance(self.reach, Server)

    @cached_property
    def void_clauses(self) -> frozenset[str]:
        """Those of other editions. A check of one does nothing."""
        return clauses_of_other_editions(self.spec)

    @property
    def cases(self) -> list[Case]:
        return [case for vector in self.vectors for case in vector.cases]

    @property
    def own_clauses(self) -> list[Clause]:
        return [clause for clause in self.clauses.values() if clause.subject == self.subject]

    def is_exclusive(self, case: Case) -> bool:
        return case.scenario.alone or any(self.features[need].exclusive for need in case.needs)

    def new_needs(self, case: Case) -> frozenset[str]:
        """A user's own case has none: it was written to need what it needs."""
        return frozenset(need for need in case.needs if case.bundled and self.features[need].is_new)

    def provers_of(self, clause: str) -> list[Mutant]:
        return [m for m in self.mutants.values() if m.breaks == clause and not m.found_by]

    def can_catch(self, mutant: Mutant) -> bool:
        """One that breaks no clause may need a fixture, or another edition."""
        cases = self.cases_of(mutant.breaks)
        if cases and all(any(self.features[n].missing_extra() for n in c.needs) for c in cases):
            return False
        return mutant.breaks in self.clauses or bool(self.official.proven_by(mutant.name))

    def cases_of(self, clause: str) -> list[Case]:
        return [case for case in self.cases if clause in case.clauses]
