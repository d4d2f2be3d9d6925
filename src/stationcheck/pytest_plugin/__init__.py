"""Runs each case as a pytest item, if a --stationcheck flag asks for that.

Every pytest beside us loads this module, however old it is.
"""

from __future__ import annotations

from typing import Any

import pytest

from stationcheck.configuration.table import RUN_SETTINGS, TABLES
from stationcheck.engine.posix import demand_posix
from stationcheck.errors import UsageError

_PREFIX = "stationcheck_"
_OLDEST_PYTEST = 8


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup(
        "stationcheck", "conformance cases, with the settings of stationcheck run"
    )
    group.addoption(
        "--stationcheck",
        action="store_true",
        help="Add the cases to the tests. Any of the flags below does so too.",
    )

    def add(flag: str, name: str, metavar: str, words: str, *, repeated: bool = False) -> None:
        kind = {"metavar": metavar, "action": "append" if repeated else "store"}
        how: dict[str, Any] = kind if metavar else {"action": "store_const", "const": True}
        group.addoption(f"--stationcheck{flag[1:]}", dest=_PREFIX + name, help=words, **how)

    add("--select", "select", "SELECTOR", "A vector, case or clause.", repeated=True)
    for name, setting in RUN_SETTINGS.items():
        if setting.metavar is not None:
            add(setting.flag, name, setting.metavar, setting.help, repeated=setting.is_list)
    for name, table in TABLES.items():
        add(table.flag, name, f"NAME{table.separator}VALUE", table.help, repeated=True)
    add("--config", "config", "FILE", "Read settings here.  [default: stationcheck.toml]")
    add("--no-config", "no_config", "", "Read no settings file.")
    add("--mutant", "mutants", "NAME", "Plant a fault in the reference.", repeated=True)
    add("--variation", "variation", "NAME", "Have the reference make other valid choices.")


def pytest_configure(config: pytest.Config) -> None:
    flags = {
        name.removeprefix(_PREFIX): tuple(value) if isinstance(value, list) else value
        for name, value in vars(config.option).items()
        if name.startswith(_PREFIX) and value is not None
    }
    if not (flags or config.option.stationcheck) or config.option.help:
        return
    try:
        _demand_recent_pytest()
        demand_posix("The pytest plugin")
    except UsageError as error:
        raise pytest.UsageError(f"stationcheck: {error}") from None
    if hasattr(config, "workerinput"):
        from stationcheck.pytest_plugin.worker import Worker

        config.pluginmanager.register(Worker(config.workerinput), "stationcheck-worker")
    else:
        from stationcheck.pytest_plugin.controller import Controller

        config.pluginmanager.register(Controller(config, flags), "stationcheck-controller")


def _demand_recent_pytest() -> None:
    if int(pytest.__version__.partition(".")[0]) < _OLDEST_PYTEST:
        raise UsageError(
            f"The plugin needs pytest {_OLDEST_PYTEST} or later, and this is {pytest.__version__}. "
            "Upgrade pytest, or use `stationcheck run`."
        )
