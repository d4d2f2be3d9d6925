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
from support.harness import CHECKOUT, SPEC, serving

OPENAPI = "docs/control-api.openapi.json"
MATRICES = {
    "station": "reports/matrix.md",
    "client": "reports/matrix-client.md",
    "privacy": "reports/matrix-privacy.md",
}
COUNTED = {"README.md": 1, "docs/coverage.md": 4}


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


@pytest.mark.parametrize("suite_name", MATRICES)
def test_the_matrix_is_current(cli, suite_name):
    listed = cli("list", "matrix", "--suite", suite_name)
    assert listed.output == (CHECKOUT / MATRICES[suite_name]).read_text("utf-8")


def with_current_counts(page):
    """The page's text, with the counts of clauses, cases, mutants and variations put right."""
    text = (CHECKOUT / page).read_text("utf-8")
    for name in MATRICES:
        suite = load_suite(name, None)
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
    for name, file in MATRICES.items():
        Path(file).write_text("\n".join([*matrix(load_suite(name, None)), ""]), "utf-8")
    for page in COUNTED:
        Path(page).write_text(with_current_counts(page), "utf-8")
