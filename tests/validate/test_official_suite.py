"""The JSON Schema Test Suite, through our loader."""

import json

import pytest

from stationcheck.spec.bundle import Spec
from stationcheck.validate.checking import Checker
from stationcheck.validate.choosing import choose_schema
from support.harness import write
from support.outside import ROOT, outside

REQUIRED = "*.json"
OPTIONAL = (
    "optional/format/*.json",
    "optional/ecmascript-regex.json",
    "optional/non-bmp-regex.json",
)
DRAFTS = {
    "draft4": "http://json-schema.org/draft-04/schema#",
    "draft6": "http://json-schema.org/draft-06/schema#",
    "draft7": "http://json-schema.org/draft-07/schema#",
    "draft2019-09": "https://json-schema.org/draft/2019-09/schema",
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
}
REMOTES = [f"http://localhost:1234/={ROOT / 'json-schema-test-suite/remotes'}"]


def groups_of(folder, draft, files):
    """Each with its compiled schema."""
    for file in outside(f"json-schema-test-suite/tests/{draft}").glob(files):
        for group in json.loads(file.read_text(encoding="utf-8")):
            schema = group["schema"]
            schema = {"$schema": DRAFTS[draft]} | schema if isinstance(schema, dict) else schema
            saved = write(folder, "schema.json", json.dumps(schema))
            yield group, choose_schema(f"{saved}#", REMOTES, Spec, formats=files != REQUIRED)


@pytest.mark.parametrize(
    ("draft", "files"),
    [*((draft, REQUIRED) for draft in DRAFTS), *(("draft2020-12", files) for files in OPTIONAL)],
)
def test_the_json_schema_test_suite(tmp_path, draft, files):
    wrong, tried = [], 0
    for group, chosen in groups_of(tmp_path, draft, files):
        lines = "\n".join(json.dumps(test["data"]) for test in group["tests"])
        file = write(tmp_path, "d.ndjson", lines)
        found = list(Checker(chosen, False, None).check_all([str(file)]))
        assert {finding.rule for finding in found} <= {"schema"}
        invalid = {finding.line for finding in found}
        tried += len(group["tests"])
        wrong += [
            (group["description"], test["description"])
            for line, test in enumerate(group["tests"], 1)
            if test["valid"] == (line in invalid)
        ]
    assert (wrong, tried > 10) == ([], True)


@pytest.mark.parametrize("draft", DRAFTS)
def test_a_value_that_is_taken_apart_gets_the_findings_of_a_whole_one(tmp_path, monkeypatch, draft):
    tried = 0
    for group, chosen in groups_of(tmp_path, draft, REQUIRED):
        for test in group["tests"]:
            whole = set(chosen.violations(test["data"]))
            with monkeypatch.context() as patch:
                patch.setattr("stationcheck.spec.error_search._SMALL_DOCUMENT", 0)
                patch.setattr("stationcheck.spec.error_search._SMALL_PIECE", 0)
                apart = set(chosen.violations(test["data"]))
            tried += bool(whole)
            assert bool(apart) != test["valid"], group["description"]
            # An additional item is then blamed by itself, and unevaluated ones come last.
            missed = {violation.keyword for violation in whole - apart}
            missed -= {"multipleOf"}  # no real number is large enough to be taken apart
            assert missed <= {"additionalItems", "unevaluatedItems", "unevaluatedProperties"}
            assert apart <= whole or missed == {"additionalItems"}, group["description"]
    assert tried > (250 if draft == "draft4" else 300)
