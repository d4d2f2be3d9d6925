"""The suites that the setting `suite` names. Each is imported only when it is asked for."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from stationcheck.errors import UsageError

if TYPE_CHECKING:
    from stationcheck.engine.serving import BuildApp
    from stationcheck.engine.suite import Suite

SUITES = {"station": "stationcheck.arkret"}


def load_suite(name: str, overlay: Path | None) -> "Suite":
    from stationcheck.spec.bundle import Spec

    spec = Spec(overlay)
    loaded: Suite = resolve_name(f"{SUITES[name]}.suite:load_suite")(spec)
    if overlay and all(document.bundled for document in spec.folders.used):
        names = ", ".join(document.name for document in spec.folders.unused[:3])
        raise UsageError(
            f"Nothing in --spec {overlay} would be used. A registry or schema must have the name "
            f"of the bundled file that it replaces, unlike {names}."
        )
    return loaded


def reference_builder(name: str) -> "BuildApp":
    builder: BuildApp = resolve_name(f"{SUITES[name]}.reference:build_app")
    return builder
