"""A mutant or a variation that would change nothing is refused, and none can get lost."""

from importlib import import_module
from pathlib import Path

import pytest

from stationcheck.arkret.registry import Registry
from stationcheck.engine.authoring.faults import Mutant, declared_in
from stationcheck.errors import UsageError
from stationcheck.suites.station.reference.clock import Clock
from stationcheck.suites.station.reference.deliveries.queue import Queue
from stationcheck.suites.station.reference.station import Station
from support.harness import SPEC, write


class NeverApplied(Clock):
    def now_ms(self):
        return 0


class OverridesNothing(Queue):
    def _helper(self):
        pass


class OverridesAnOldName(Queue):
    capacity = 40

    def acknowledge_all(self):
        pass


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        (NeverApplied, "NeverApplied is no subclass of a part"),
        (OverridesNothing, "OverridesNothing overrides nothing of Queue"),
        (OverridesAnOldName, "OverridesAnOldName.acknowledge_all overrides nothing"),
    ],
)
def test_a_replacement_without_effect_is_refused(part, cause):
    with pytest.raises(UsageError, match=cause):
        Station(Registry(SPEC), Path(":memory:"), [part])


def mutants_in(tmp_path, monkeypatch, **modules):
    package = tmp_path.name
    for path, name in modules.items():
        text = (
            f"from {declared_in.__module__} import mutant\n@mutant(breaks='X')\nclass {name}: ..."
        )
        write(tmp_path, f"{package}/{path.replace('__', '/')}.py", text)
    monkeypatch.syspath_prepend(tmp_path)
    return declared_in(import_module(package), Mutant)


def test_discovery_enters_every_folder(tmp_path, monkeypatch):
    found = mutants_in(tmp_path, monkeypatch, top="One", deep__deeper__down="Two")
    assert set(found) == {"one", "two"}


def test_a_name_cannot_be_declared_twice(tmp_path, monkeypatch):
    with pytest.raises(TypeError, match="same is declared again"):
        mutants_in(tmp_path, monkeypatch, first="Same", second="Same")
