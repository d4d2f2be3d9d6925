"""The suite, assembled for the engine."""

from functools import partial

from stationcheck.engine.authoring.clauses import read_clauses
from stationcheck.engine.authoring.faults import Mutant, Variation, declared_in
from stationcheck.engine.authoring.scenario import Scenario
from stationcheck.engine.authoring.suite import Server, Suite
from stationcheck.engine.authoring.vectors import VectorReader, refuse
from stationcheck.engine.http.client import Outgoing
from toy_counters import ENTRY, mutants, scenarios, variations
from toy_counters.actors.target import examine, open_service, read_options
from toy_counters.adapter import CALLS


def load_suite(spec, on_fault=refuse):
    clauses = read_clauses(spec)
    reader = VectorReader("toy", spec, declared_in(scenarios, Scenario), clauses, on_fault=on_fault)
    return Suite(
        name="toy",
        subject=ENTRY.subject,
        target_noun="counter service",
        spec=spec,
        clauses=clauses,
        vectors=reader.read_all(),
        features={},
        reach=Server(
            calls=CALLS,
            probe=lambda url: Outgoing("GET", url, dict),
            own_headers=frozenset(),
            open_target=partial(open_service, spec),
            examine=partial(examine, spec),
            read_options=read_options,
        ),
        strategies={},
        mutants=declared_in(mutants, Mutant),
        variations=declared_in(variations, Variation),
        smoke_case="first_count",
    )
