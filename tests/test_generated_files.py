"""Files that are derived from the code. Run this one, in the checkout, to write them anew."""

import json
import re
from pathlib import Path
from urllib.request import urlopen

import pytest
from openapi_spec_validator import validate

from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.hosting.openapi import openapi_document
from stationcheck.report.catalogue import matrix
from stationcheck.suites.station.adapter import CALLS
from stationcheck.watch.situations import SITUATIONS
from support.harness import CHECKOUT, SPEC, serving

OPENAPI = "docs/control-api.openapi.json"
MATRICES = {
    ("station", "base"): "reports/matrix.md",
    ("client", "base"): "reports/matrix-client.md",
    ("privacy", "base"): "reports/matrix-privacy.md",
    ("station", "2026-10"): "reports/matrix-2026-10.md",
    ("client", "2026-10"): "reports/matrix-client-2026-10.md",
}
WATCH_MATRIX = "reports/matrix-watch.md"
COUNTED = {"README.md": 1, "docs/coverage.md": 4}


def suite_in(name, edition):
    return load_suite(name, None, None if edition == "base" else edition)


def served_openapi(url):
    with urlopen(f"{url}/_conformance/v1/openapi.json") as response:
        return json.load(response)


def test_the_openapi_document_is_valid_and_is_what_the_station_serves(station):
    document = json.loads((CHECKOUT / OPENAPI).read_text(encoding="utf-8"))
    validate(document)
    assert served_openapi(station) == document


def test_the_privacy_service_serves_a_valid_one_too():
    with serving("--suite", "privacy") as url:
        validate(served_openapi(url))


@pytest.mark.parametrize(("suite_name", "edition"), MATRICES)
def test_the_matrix_is_current(cli, suite_name, edition):
    chosen = () if edition == "base" else ("--edition", edition)
    listed = cli("list", "matrix", "--suite", suite_name, *chosen)
    assert listed.output == (CHECKOUT / MATRICES[suite_name, edition]).read_text("utf-8")


def watch_matrix():
    clauses = suite_in("station", "base").clauses
    rows = [
        f"| {name} | {clauses[name].subject} | {s.seen} | {s.beyond or ''} | `{s.mutant}` |"
        for name, s in SITUATIONS.items()
    ]
    head = ["| Clause | Binds | Is counted for | Not judged | Proven by |", "|---" * 5 + "|"]
    return "\n".join(["# The clauses that can pass under watch", "", *head, *rows, ""])


def test_the_clauses_of_watch_are_current():
    assert (CHECKOUT / WATCH_MATRIX).read_text("utf-8") == watch_matrix()
    counts = [watch_matrix().count(f" | {end} | ") for end in ("station", "client")]
    said = "{} station clauses and {} client clauses".format(*counts)
    assert said in (CHECKOUT / "docs/watch.md").read_text("utf-8")


def with_current_counts(page):
    """The page's text, with the counts of clauses, cases, mutants and variations put right."""
    text = (CHECKOUT / page).read_text("utf-8")
    for suite_name, edition in MATRICES:
        suite = suite_in(suite_name, edition)
        name = suite_name if edition == "base" else f"{suite_name}, {edition}"
        judged = len({clause for case in suite.cases for clause in case.clauses})
        clauses = f"{judged} of {len(suite.own_clauses)}"
        counts = [clauses, len(suite.cases), len(suite.mutants), len(suite.variations)]
        columns = COUNTED[page]
        row = " | ".join(map(str, [name, *counts[:columns]]))
        text, found = re.subn(rf"(?m)^\| {name}( \| [\d of]+){{{columns}}} ", f"| {row} ", text)
        assert found == 1
    return text


@pytest.mark.parametrize("page", COUNTED)
def test_the_counts_are_current(page):
    assert with_current_counts(page) == (CHECKOUT / page).read_text("utf-8")


if __name__ == "__main__":
    Path(OPENAPI).write_text(json.dumps(openapi_document(CALLS, SPEC), indent=2) + "\n", "utf-8")
    for chosen, file in MATRICES.items():
        Path(file).write_text("\n".join([*matrix(suite_in(*chosen)), ""]), "utf-8")
    Path(WATCH_MATRIX).write_text(watch_matrix(), "utf-8")
    for page in COUNTED:
        Path(page).write_text(with_current_counts(page), "utf-8")
