"""The station suite, assembled for the engine."""

from collections.abc import Callable
from functools import partial

from stationcheck.arkret.official.cataloguing import with_official
from stationcheck.arkret.registry import Registry
from stationcheck.engine.authoring.clauses import read_clauses
from stationcheck.engine.authoring.faults import declared_in, mutants_in, variations_in
from stationcheck.engine.authoring.scenario import Scenario
from stationcheck.engine.authoring.suite import Feature, Server, Suite
from stationcheck.engine.authoring.vectors import VectorReader, refuse
from stationcheck.errors import FileError
from stationcheck.spec.bundle import Spec
from stationcheck.spec.clauses import load_wire_rules
from stationcheck.suites.station import ENTRY, scenarios
from stationcheck.suites.station.actors.connection import RESTARTS
from stationcheck.suites.station.actors.examination import examine
from stationcheck.suites.station.actors.key_rows import RowExpander
from stationcheck.suites.station.actors.link import OWN_HEADERS, describe_probe
from stationcheck.suites.station.actors.target import open_station, read_signs
from stationcheck.suites.station.adapter import CALLS, HOOKS
from stationcheck.suites.station.explore import strategies
from stationcheck.suites.station.fixtures import players
from stationcheck.suites.station.mutants import MUTANTS
from stationcheck.suites.station.variations import VARIATIONS

SCENARIOS = declared_in(scenarios, Scenario)
FEATURES = {
    "stream": Feature("the account stream"),
    "queue": Feature("sending, listing and acknowledging device messages"),
    "consent": Feature("consent requests, which make the Station write a key"),
    "signer_keys": Feature("the query for an Agent's current key", is_new=True),
    **{
        hook: Feature(
            f"the adapter's {hook} hook",
            exclusive=hook in ("clock", *RESTARTS),
            is_new=hook in ("kill", "lag", "peers", "remote_members"),
        )
        for hook in sorted(HOOKS)
    },
}


def load_suite(spec: Spec, on_fault: Callable[[FileError], None] = refuse) -> Suite:
    registry, clauses = Registry(spec), read_clauses(spec) | load_wire_rules(spec)
    reader = VectorReader(
        "station", spec, SCENARIOS, clauses, RowExpander(spec, registry.rows), on_fault
    )
    vectors, official = with_official("station", spec, reader.read_all(), players(registry))
    return Suite(
        name="station",
        subject=ENTRY.subject,
        target_noun="Station",
        spec=spec,
        clauses=clauses,
        vectors=vectors,
        features=FEATURES,
        reach=Server(
            calls=CALLS,
            probe=partial(describe_probe, registry),
            own_headers=OWN_HEADERS,
            examine=partial(examine, spec, registry),
            read_signs=partial(read_signs, spec, registry),
            open_target=partial(open_station, spec, registry),
        ),
        strategies=strategies(registry),
        mutants=mutants_in(spec, MUTANTS),
        variations=variations_in(spec, VARIATIONS),
        smoke_case="first_write",
        broad_vector="whole_world",
        official=official,
    )
