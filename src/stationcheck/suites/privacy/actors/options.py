"""The suite's own settings: the stores to search, the names that the text leaves open, the page."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stationcheck.engine.settings import SuiteOptions
from stationcheck.errors import did_you_mean
from stationcheck.jsondata import JsonObject, JsonPath, members
from stationcheck.suites.privacy.actors.workbench.settings import PageSettings, read_page_settings
from stationcheck.suites.privacy.store_urls import StoreUrl

DEFAULT_PATHS = {
    **{name: name for name in ("type", "categories", "reason", "confirmation")},
    "envelope": "",
    **{name: name for name in ("id", "status", "counts", "category", "count", "subtasks")},
    "subsystem": "subsystem",
    "subtask_status": "status",
    "items": "items",
    "summary": "counts",
}


@dataclass(frozen=True)
class Names:
    """Each is a path, with dots between nested members."""

    paths: Mapping[str, str]

    def body(self, **values: Any) -> JsonObject:
        """None leaves a member out."""
        body: JsonObject = {}
        for name, value in values.items():
            if value is not None:
                *outer, last = self.paths[name].split(".")
                inner = body
                for step in outer:
                    inner = inner.setdefault(step, {})
                inner[last] = value
        return body

    def path(self, name: str) -> JsonPath:
        return tuple(filter(None, self.paths[name].split(".")))

    def find(self, value: Any, name: str) -> Any:
        for step in filter(None, self.paths[name].split(".")):
            value = members(value).get(step)
        return value


@dataclass(frozen=True)
class Options:
    names: Names
    stores: Mapping[str, StoreUrl]
    page: PageSettings


def read_options(tables: SuiteOptions) -> Options:
    paths = dict(DEFAULT_PATHS)
    for name, given in tables.get("members", {}).items():
        if name not in paths:
            hint = did_you_mean(name, paths) or f" There are {', '.join(paths)}."
            raise given.error(f'maps "{name}", which is no member that the suite uses.{hint}')
        paths[name] = given.value
    stores = {name: StoreUrl.of(given) for name, given in tables.get("stores", {}).items()}
    return Options(Names(paths), stores, read_page_settings(tables.get("workbench", {})))
