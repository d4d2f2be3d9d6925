"""Loads the suite that the settings name."""

from pathlib import Path
from typing import TYPE_CHECKING

from stationcheck.engine.authoring.installed import SUITES
from stationcheck.errors import UsageError

if TYPE_CHECKING:
    from stationcheck.engine.authoring.suite import Suite


def load_suite(name: str, overlay: Path | None, edition: str | None = None) -> "Suite":
    if name not in SUITES:
        raise UsageError(f"The suite {name} is not installed.")
    spec = SUITES[name].spec(overlay, edition)
    loaded = SUITES[name].load(spec)
    if overlay and all(document.bundled for document in spec.folders.used):
        names = ", ".join(document.name for document in spec.folders.unused[:3])
        raise UsageError(
            f"Nothing in --spec {overlay} would be used. A registry or schema must have the name "
            f"of the bundled file that it replaces, and a vector the suite {name}, unlike {names}."
        )
    return loaded


def suite_that_judges(subject: str) -> str | None:
    return next((name for name, entry in SUITES.working.items() if entry.subject == subject), None)
