"""The reference Station as `serve` runs it: with its control API, and any parts replaced."""

from pathlib import Path

from aiohttp import web

from stationcheck.arkret.registry import Registry
from stationcheck.engine.authoring.faults import chosen_parts, mutants_in, variations_in
from stationcheck.engine.authoring.suite import no_options
from stationcheck.engine.hosting.control_routes import control_routes
from stationcheck.engine.hosting.serving import ServeOptions
from stationcheck.errors import UsageError
from stationcheck.spec.bundle import Spec
from stationcheck.spec.editions import editions
from stationcheck.suites.station.adapter import CALLS
from stationcheck.suites.station.mutants import MUTANTS
from stationcheck.suites.station.reference.app import station_app
from stationcheck.suites.station.reference.control import Control
from stationcheck.suites.station.reference.control.accounts import SECOND_STATION_PATH
from stationcheck.suites.station.reference.database import edition_in
from stationcheck.suites.station.reference.station import Station
from stationcheck.suites.station.variations import VARIATIONS


def build_app(options: ServeOptions, database: Path) -> web.Application:
    no_options(options.suite_options)
    spec = _in_edition_of(options.database, options.spec)
    mutants, variations = mutants_in(spec, MUTANTS), variations_in(spec, VARIATIONS)
    parts = chosen_parts(options.mutants, options.variation, mutants, variations)
    registry = Registry(spec).with_own_schemas()
    station = Station(registry, database, parts, temporary=options.database is None)
    app = station_app(station, options.public_url)
    if not options.control_api:
        return app
    second = Station(registry, Path(":memory:"), parts)
    app.add_subapp(SECOND_STATION_PATH, station_app(second, options.public_url))
    control = Control(station, second)
    app.add_routes(control_routes(CALLS, spec, control, options.control_token))
    return app


def _in_edition_of(database: Path | None, spec: Spec) -> Spec:
    """What a Station has signed and issued is of one edition, and cannot be served in another."""
    stored = edition_in(database) if database else None
    if stored in (None, spec.edition.id):
        return spec
    if stored not in editions():
        raise UsageError(
            f"{database} is of the edition {stored}, which takes a newer stationcheck."
        )
    if spec.edition_given_by:
        chosen = f"{spec.edition.id}, chosen by {spec.edition_given_by}"
        raise UsageError(
            f"{database} is of the edition {stored}, and cannot be served as {chosen}."
        )
    return Spec(spec.overlay, stored)
