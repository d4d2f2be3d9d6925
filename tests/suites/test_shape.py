"""The suites have one shape."""

from pathlib import Path

import pytest

from stationcheck import suites

ROOT = Path(suites.__file__).parent
SUITES = sorted(entry.parent for entry in ROOT.glob("*/suite.py"))


def modules(folder):
    return {file.relative_to(folder) for file in folder.rglob("*.py")}


@pytest.mark.parametrize("suite", SUITES, ids=lambda suite: suite.name)
def test_a_topic_has_one_name_in_scenarios_reference_and_mutants(suite):
    for folder in ("actors", "scenarios", "reference", "mutants", "variations"):
        assert modules(suite / folder)
    scenarios = modules(suite / "scenarios")
    unmatched = {file.stem for file in modules(suite / "mutants") - scenarios}
    assert unmatched <= {"coland", "common", "explore", "fixtures"}
    assert {file.parent for file in scenarios} <= {f.parent for f in modules(suite / "reference")}
