"""The station suite, assembled for the engine."""

from collections.abc import Callable
from functools import partial

from stationcheck.arkret import scenarios
from stationcheck.arkret.actors.connection import RESTARTS
from stationcheck.arkret.actors.examination import examine
from stationcheck.arkret.actors.link import OWN_HEADERS, describe_probe
from stationcheck.arkret.actors.target import open_station
from stationcheck.arkret.adapter import CALLS, HOOKS
from stationcheck.arkret.explore import strategies
from stationcheck.arkret.mutants import MUTANTS, VARIATIONS
from stationcheck.arkret.registry import Registry
from stationcheck.arkret.scenarios.rows import RowExpander
from stationcheck.engine.faults import declared_in
from stationcheck.engine.scenario import Scenario
from stationcheck.engine.suite import Feature, Server, Suite
from stationcheck.engine.vectors import VectorReader, refuse
from stationcheck.errors import FileError
from stationcheck.spec.bundle import Spec
from stationcheck.spec.clauses import load_clauses, load_wire_rules

SCENARIOS = declared_in(scenarios, Scenario)
FEATURES = {
    "stream": Feature("the account stream"),
    "queue": Feature("sending, listing and acknowledging device messages"),
    "consent": Feature("consent requests, which make the Station write a key"),
    **{
        hook: Feature(f"the adapter's {hook} hook", exclusive=hook in ("clock", *RESTARTS))
        for hook in sorted(HOOKS)
    },
}


def load_suite(spec: Spec, on_fault: Callable[[FileError], None] = refuse) -> Suite:
    registry, clauses = Registry(spec), load_clauses(spec) | load_wire_rules(spec)
    reader = VectorReader(
        "station", spec, SCENARIOS, clauses, RowExpander(spec, registry.rows), on_fault
    )
    return Suite(
        name="station",
        subject="station",
        target_noun="Station",
        spec=spec,
        clauses=clauses,
        vectors=reader.read_all(),
        features=FEATURES,
        reach=Server(
            calls=CALLS,
            probe=partial(describe_probe, registry),
            own_headers=OWN_HEADERS,
            examine=partial(examine, spec, registry),
            open_target=partial(open_station, spec, registry),
        ),
        strategies=strategies(registry),
        mutants=MUTANTS,
        variations=VARIATIONS,
        smoke_case="first_write",
    )
