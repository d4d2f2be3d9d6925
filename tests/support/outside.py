"""Test data that others published. It stays outside the project, beside the checkout."""

import json
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3] / "shared"
ABSENT = "the outside test data is not beside this checkout"


def outside(path):
    if not (ROOT / path).exists():
        pytest.skip(f"{ABSENT}: {path}")
    return ROOT / path


def explains(skip):
    """Only if all of it is absent: a single missing file is more likely a mistyped name."""
    return ABSENT in skip and not ROOT.exists()


def outside_json(path):
    return json.loads(outside(path).read_text(encoding="utf-8"))


def copy_checkout(folder):
    """The specification's checkout, with stand-ins for what is cut from it."""
    for source, place in (("spec", "spec"), ("stand-ins", "spec/v1/artifacts/schemas")):
        for file in outside(f"arkret-spec/{source}").rglob("*.*"):
            copy = folder / place / file.relative_to(outside(f"arkret-spec/{source}"))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    return folder
