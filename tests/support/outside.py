"""Test data that others published. It stays outside the project, beside the checkout."""

import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3] / "shared"


def outside(path):
    if not (ROOT / path).exists():
        pytest.skip(f"the outside test data {path} is not beside this checkout")
    return ROOT / path


def outside_json(path):
    return json.loads(outside(path).read_text(encoding="utf-8"))
