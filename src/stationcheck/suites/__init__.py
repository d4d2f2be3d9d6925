"""The suites that the setting `suite` names. Each is imported only when it is asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from stationcheck.engine.settings import DEFAULT_SUITE
from stationcheck.errors import UsageError

if TYPE_CHECKING:
    from stationcheck.engine.authoring.suite import Suite
    from stationcheck.engine.hosting.serving import BuildApp


@dataclass(frozen=True)
class Listed:
    package: str
    subject: str
    """The clauses of this subject are the suite's."""
    judges_a_server: bool = True

    @property
    def load(self) -> "Callable[..., Suite]":
        """Takes a specification, and what to do with a faulty vector."""
        loader: Callable[..., Suite] = resolve_name(f"{self.package}.suite:load_suite")
        return loader


SUITES = {
    DEFAULT_SUITE: Listed("stationcheck.suites.station", "station"),
    "client": Listed("stationcheck.suites.client", "client", judges_a_server=False),
    "privacy": Listed("stationcheck.suites.privacy", "service"),
}


def load_suite(name: str, overlay: Path | None) -> "Suite":
    from stationcheck.spec.bundle import Spec

    spec = Spec(overlay)
    loaded = SUITES[name].load(spec)
    if overlay and all(document.bundled for document in spec.folders.used):
        names = ", ".join(document.name for document in spec.folders.unused[:3])
        raise UsageError(
            f"Nothing in --spec {overlay} would be used. A registry or schema must have the name "
            f"of the bundled file that it replaces, and a vector the suite {name}, unlike {names}."
        )
    return loaded


def suite_that_judges(subject: str) -> str | None:
    return next((name for name, listed in SUITES.items() if listed.subject == subject), None)


def reference_builder(name: str) -> "BuildApp":
    if not SUITES[name].judges_a_server:
        raise UsageError(f"The {name} suite has no server to run: each case scripts its own.")
    builder: BuildApp = resolve_name(f"{SUITES[name].package}.launcher:build_app")
    return builder
