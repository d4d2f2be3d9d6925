"""The privacy suite, assembled for the engine."""

from collections.abc import Callable
from functools import partial

from stationcheck.engine.authoring.clauses import read_clauses
from stationcheck.engine.authoring.faults import declared_in
from stationcheck.engine.authoring.scenario import Scenario
from stationcheck.engine.authoring.suite import Feature, Server, Suite
from stationcheck.engine.authoring.vectors import VectorReader, refuse
from stationcheck.engine.http.client import Outgoing
from stationcheck.errors import FileError
from stationcheck.spec.bundle import Spec
from stationcheck.suites.privacy import ENTRY, scenarios
from stationcheck.suites.privacy.actors.examination import examine
from stationcheck.suites.privacy.actors.options import read_options
from stationcheck.suites.privacy.actors.target import open_service
from stationcheck.suites.privacy.actors.workbench.browser import SharedBrowser, lack_of_extra
from stationcheck.suites.privacy.adapter import CALLS, HOOKS
from stationcheck.suites.privacy.mutants import MUTANTS
from stationcheck.suites.privacy.terms import API
from stationcheck.suites.privacy.variations import VARIATIONS

SCENARIOS = declared_in(scenarios, Scenario)
FEATURES = {
    "stores": Feature("stores to search, named by --store"),
    "logs": Feature("a folder of logs among those stores"),
    "endpoints": Feature("other_paths and export, in what the adapter says of a subject"),
    "browser": Feature(
        "the extra `workbench`, and Chromium", is_new=True, missing_extra=lack_of_extra
    ),
    "workbench": Feature("the page's controls and words, in [workbench]", is_new=True),
    **{
        h: Feature(f"the adapter's {h} hook", exclusive=h == "worker", is_new=h == "sign_in")
        for h in sorted(HOOKS)
    },
}


def load_suite(spec: Spec, on_fault: Callable[[FileError], None] = refuse) -> Suite:
    clauses, browser = read_clauses(spec), SharedBrowser()
    return Suite(
        name="privacy",
        subject=ENTRY.subject,
        target_noun="privacy service",
        spec=spec,
        clauses=clauses,
        vectors=VectorReader("privacy", spec, SCENARIOS, clauses, on_fault=on_fault).read_all(),
        features=FEATURES,
        reach=Server(
            calls=CALLS,
            probe=lambda url: Outgoing("GET", f"{url}{API}/privacy-requests/none", dict),
            own_headers=frozenset({"authorization", "content-type", "idempotency-key"}),
            open_target=partial(open_service, spec, browser),
            examine=partial(examine, spec, browser),
            read_options=read_options,
        ),
        strategies={},
        mutants=MUTANTS,
        variations=VARIATIONS,
        smoke_case="accepted[ACCESS]",
        broad_vector="households",
        keeping_tools=browser.held,
    )
