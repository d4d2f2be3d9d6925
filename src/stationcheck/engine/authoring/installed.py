"""The suites that packages announce in the entry-point group `stationcheck.suites`.

Every command reads these entries, so a suite's code is imported only when it is asked for.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from stationcheck.engine.settings import DEFAULT_SUITE
from stationcheck.errors import UsageError, describe_exception

if TYPE_CHECKING:
    from stationcheck.engine.authoring.suite import Suite
    from stationcheck.spec.bundle import Spec

GROUP = "stationcheck.suites"


@dataclass(frozen=True)
class OwnTable:
    """A setting of named values, such as `--store NAME=URL` and `[stores]`."""

    name: str
    entry: str
    """The singular, for the flag and the variables."""
    help: str


@dataclass(frozen=True)
class SuiteEntry:
    package: str
    """It has the modules `suite` and `launcher`."""
    subject: str
    """The clauses of this subject are the suite's."""
    judges_a_server: bool = True
    tables: tuple[OwnTable, ...] = ()
    serve_tables: tuple[OwnTable, ...] = ()
    """Those of `tables` that its reference server takes too, with their meaning there."""
    data: Path | None = None
    """A folder with its own `registry`, `schemas` and `vectors`, laid over the bundled ones."""
    has_editions: bool = False

    def spec(self, overlay: Path | None, edition: str | None = None) -> "Spec":
        from stationcheck.spec.bundle import Spec

        if self.has_editions:
            return Spec(overlay, edition, suite_data=self.data)
        spec = Spec(overlay, "base", suite_data=self.data)
        spec.edition_given_by = None
        return spec

    @property
    def load(self) -> "Callable[..., Suite]":
        """Takes a specification, and what to do with a faulty vector."""
        loader: Callable[..., Suite] = resolve_name(f"{self.package}.suite:load_suite")
        return loader

    @property
    def build_app(self) -> Any:
        """Of its reference server."""
        return resolve_name(f"{self.package}.launcher:build_app")


class _Installed(Mapping[str, SuiteEntry]):
    """By name, with the default first. A broken one costs only those who ask for it."""

    @cached_property
    def _entries(self) -> dict[str, SuiteEntry | str]:
        found: dict[str, SuiteEntry | str] = {}
        points = sorted(entry_points(group=GROUP), key=lambda p: (p.name != DEFAULT_SUITE, p.name))
        for point in points:
            try:
                entry = point.load()
            except Exception as error:
                entry = describe_exception(error)
            if point.name in found:
                entry = "two packages have a suite of that name"
            elif not point.name.isidentifier() or not point.name.islower():
                entry = "a suite's name has only lower-case letters, digits and _"
            elif not isinstance(entry, SuiteEntry | str):
                entry = f"{point.value} is no SuiteEntry"
            found[point.name] = entry
        return found

    def __getitem__(self, name: str) -> SuiteEntry:
        entry = self._entries[name]
        if isinstance(entry, str):
            raise UsageError(f"The suite {name} cannot be loaded: {entry}.")
        return entry

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    @property
    def working(self) -> dict[str, SuiteEntry]:
        return {n: each for n, each in self._entries.items() if isinstance(each, SuiteEntry)}


SUITES = _Installed()
