"""Files that are derived from the code. Run this one to write the OpenAPI document anew."""

import json
from urllib.request import urlopen

from openapi_spec_validator import validate

from harness import CHECKOUT, SPEC
from stationcheck.arkret.adapter import CALLS
from stationcheck.engine.openapi import openapi_document

OPENAPI = CHECKOUT / "docs/control-api.openapi.json"


def test_the_openapi_document_is_valid_and_is_what_the_station_serves(station):
    document = json.loads(OPENAPI.read_text(encoding="utf-8"))
    validate(document)
    with urlopen(f"{station}/_conformance/v1/openapi.json") as response:
        assert json.load(response) == document


def test_the_matrix_is_current(cli):
    assert cli("list", "matrix").output == (CHECKOUT / "reports/matrix.md").read_text("utf-8")


if __name__ == "__main__":
    OPENAPI.write_text(json.dumps(openapi_document(CALLS, SPEC), indent=2) + "\n", encoding="utf-8")
