"""The reference Station as `serve` runs it: with its control API, and any parts replaced."""

from pathlib import Path

from aiohttp import web

from stationcheck.arkret.adapter import CALLS
from stationcheck.arkret.mutants import MUTANTS, VARIATIONS
from stationcheck.arkret.registry import Registry
from stationcheck.arkret.station.app import station_app
from stationcheck.arkret.station.control import Control
from stationcheck.arkret.station.control.accounts import SECOND_STATION_PATH
from stationcheck.arkret.station.station import Station
from stationcheck.engine.control_routes import control_routes
from stationcheck.engine.faults import chosen_parts
from stationcheck.engine.serving import ServeOptions


def build_app(options: ServeOptions, database: Path) -> web.Application:
    for given in options.stores.values():
        raise given.error("is for another suite. The Station keeps all in --db.")
    parts = chosen_parts(options.mutants, options.variation, MUTANTS, VARIATIONS)
    registry = Registry(options.spec).with_own_schemas()
    station, second = (Station(registry, file, parts) for file in (database, Path(":memory:")))
    app = station_app(station, options.public_url)
    app.add_subapp(SECOND_STATION_PATH, station_app(second, options.public_url))
    control = Control(station, second)
    app.add_routes(control_routes(CALLS, options.spec, control, options.control_token))
    return app
