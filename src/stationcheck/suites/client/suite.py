"""The client suite, assembled for the engine."""

from collections.abc import Callable
from functools import partial

from stationcheck.arkret.mls import extra
from stationcheck.arkret.official.cataloguing import with_official
from stationcheck.arkret.registry import Registry
from stationcheck.engine.authoring.clauses import read_clauses
from stationcheck.engine.authoring.faults import declared_in, mutants_in, variations_in
from stationcheck.engine.authoring.scenario import Scenario
from stationcheck.engine.authoring.suite import Feature, Program, Suite
from stationcheck.engine.authoring.vectors import VectorReader, refuse
from stationcheck.errors import FileError
from stationcheck.spec.bundle import Spec
from stationcheck.spec.clauses import load_wire_rules
from stationcheck.suites.client import ENTRY, scenarios
from stationcheck.suites.client.actors.target import open_client
from stationcheck.suites.client.explore import STRATEGIES
from stationcheck.suites.client.fixtures import PLAYERS
from stationcheck.suites.client.mutants import MUTANTS
from stationcheck.suites.client.variations import VARIATIONS

SCENARIOS = declared_in(scenarios, Scenario)
FEATURES = {
    "restart": Feature("state that outlives a kill"),
    "contacts": Feature("keys derived from a namespace key, and their rotation"),
    "new_namespace_key": Feature("making a namespace key of its own"),
    "intents": Feature("the channel of pending intents"),
    "deliveries": Feature("device messages, their handlers and ACKs"),
    "welcomes": Feature("MLS Welcomes, and `lost`"),
    "notifications": Feature("handlers for notifications"),
    "realms": Feature("Realm streams, snapshots and current results"),
    "roster": Feature("a Realm's members"),
    "backfill": Feature("older history on demand"),
    "resolve": Feature("looking up an Event's committed_event_ref"),
    "submit": Feature("submitting an Event to a Realm"),
    "handoffs": Feature("Realms that have changed their governing Station", is_new=True),
    "agent_signers": Feature("looking up an Agent's current key", is_new=True),
    "mls": Feature("real MLS groups", is_new=True, missing_extra=extra.lack),
    "clear_plaintexts": Feature("clearing the cache of MLS plaintext", is_new=True),
    "runtime_approvals": Feature("approving an Agent's runtime", is_new=True),
    "strand_watches": Feature("reading the watch of a Strand", is_new=True),
    "key_backup": Feature("backing up and recovering the account secret", is_new=True),
    "managed_devices": Feature("a device of a Realm's Bot or Ghost", is_new=True),
}


def load_suite(spec: Spec, on_fault: Callable[[FileError], None] = refuse) -> Suite:
    registry, clauses = Registry(spec), read_clauses(spec) | load_wire_rules(spec)
    reader = VectorReader("client", spec, SCENARIOS, clauses, on_fault=on_fault)
    vectors, official = with_official("client", spec, reader.read_all(), PLAYERS)
    return Suite(
        name="client",
        subject=ENTRY.subject,
        target_noun="client",
        spec=spec,
        clauses=clauses,
        vectors=vectors,
        features=FEATURES,
        reach=Program(f"{__package__}.launcher", partial(open_client, spec, registry)),
        strategies=STRATEGIES,
        mutants=mutants_in(spec, MUTANTS),
        variations=variations_in(spec, VARIATIONS),
        smoke_case="saved_cursor[running]",
        broad_vector="stories",
        official=official,
        for_a_person=tuple(
            c for c in clauses.values() if c.subject == "ui" and c.id.startswith("CS-")
        ),
    )
