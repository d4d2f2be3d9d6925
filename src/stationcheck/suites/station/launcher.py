"""The reference Station as `serve` runs it: with its control API, and any parts replaced."""

from pathlib import Path

from aiohttp import web

from stationcheck.arkret.registry import Registry
from stationcheck.engine.authoring.faults import chosen_parts
from stationcheck.engine.authoring.suite import no_options
from stationcheck.engine.hosting.control_routes import control_routes
from stationcheck.engine.hosting.serving import ServeOptions
from stationcheck.suites.station.adapter import CALLS
from stationcheck.suites.station.mutants import MUTANTS
from stationcheck.suites.station.reference.app import station_app
from stationcheck.suites.station.reference.control import Control
from stationcheck.suites.station.reference.control.accounts import SECOND_STATION_PATH
from stationcheck.suites.station.reference.station import Station
from stationcheck.suites.station.variations import VARIATIONS


def build_app(options: ServeOptions, database: Path) -> web.Application:
    no_options(options.suite_options)
    parts = chosen_parts(options.mutants, options.variation, MUTANTS, VARIATIONS)
    registry = Registry(options.spec).with_own_schemas()
    station = Station(registry, database, parts, temporary=options.database is None)
    second = Station(registry, Path(":memory:"), parts)
    app = station_app(station, options.public_url)
    app.add_subapp(SECOND_STATION_PATH, station_app(second, options.public_url))
    control = Control(station, second)
    app.add_routes(control_routes(CALLS, options.spec, control, options.control_token))
    return app
