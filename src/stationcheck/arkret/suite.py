"""The station suite, assembled for the engine."""

from functools import partial

from stationcheck.arkret.actors.target import open_station
from stationcheck.arkret.mutants import MUTANTS, VARIATIONS
from stationcheck.arkret.registry import Registry
from stationcheck.arkret.scenarios import (
    access,
    envelopes,
    races,
    registers,
    row_rules,
    steps,
    write_requests,
)
from stationcheck.arkret.scenarios.rows import RowExpander
from stationcheck.engine.faults import declared_in
from stationcheck.engine.scenario import Scenario
from stationcheck.engine.suite import Feature, Suite
from stationcheck.engine.vectors import VectorReader
from stationcheck.spec.bundle import Spec
from stationcheck.spec.clauses import load_clauses

SCENARIOS = {
    scenario.name: scenario
    for scenario in declared_in(
        (access, envelopes, races, registers, row_rules, steps, write_requests), Scenario
    )
}
FEATURES = {
    "gc": Feature("the adapter's gc hook"),
    "restart": Feature("the adapter's restart hook", exclusive=True),
    "consent": Feature("consent requests, which make the Station write a key"),
    "stream": Feature("the account stream"),
    "realms": Feature("Realm streams"),
}


def load_suite(spec: Spec) -> Suite:
    registry, clauses = Registry(spec), load_clauses(spec)
    reader = VectorReader(spec, SCENARIOS, clauses, RowExpander(spec, registry.rows))
    return Suite(
        name="station",
        subject="station",
        target_noun="Station",
        spec=spec,
        clauses=clauses,
        vectors=reader.read_all(),
        features=FEATURES,
        open_target=partial(open_station, spec, registry),
        mutants=MUTANTS,
        variations=VARIATIONS,
        smoke_case="first_write",
    )
