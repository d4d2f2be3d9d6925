"""The reference service as `serve` runs it: on its stores, with its control API."""

from pathlib import Path

from aiohttp import web

from stationcheck.engine.authoring.faults import chosen_parts
from stationcheck.engine.hosting.control_routes import control_routes
from stationcheck.engine.hosting.serving import ServeOptions
from stationcheck.engine.settings import Given
from stationcheck.errors import UsageError
from stationcheck.suites.privacy.adapter import CALLS
from stationcheck.suites.privacy.mutants import MUTANTS
from stationcheck.suites.privacy.reference.app import service_app
from stationcheck.suites.privacy.reference.blobs import open_blobs
from stationcheck.suites.privacy.reference.control import Control, Outages
from stationcheck.suites.privacy.reference.database import Database
from stationcheck.suites.privacy.reference.service import Service
from stationcheck.suites.privacy.store_urls import StoreUrl
from stationcheck.suites.privacy.variations import VARIATIONS

_KINDS = {
    "database": ("sqlite", "postgresql"),
    "cache": ("folder", "redis"),
    "objects": ("folder", "s3"),
    "logs": ("logs",),
}


def build_app(options: ServeOptions, database: Path) -> web.Application:
    parts = chosen_parts(options.mutants, options.variation, MUTANTS, VARIATIONS)
    own = {name: f"{kinds[0]}:{database.absolute()}.files/{name}" for name, kinds in _KINDS.items()}
    own["database"] = f"sqlite:{database.absolute()}"
    urls = {name: StoreUrl.of(Given(text, name)) for name, text in own.items()}
    for name, given in options.suite_options["stores"].items():
        urls[name] = StoreUrl.of(given)
        if urls[name].kind not in _KINDS.get(name, ()):
            choices = "; ".join(f"{n}={' or '.join(kinds)}" for n, kinds in _KINDS.items())
            raise given.error(f"takes one of: {choices}.")
        del own[name]  # its URL may hold a password
    opened = Database(urls["database"])
    try:
        urls["logs"].path.mkdir(parents=True, exist_ok=True)
        cache, outages = open_blobs(urls["cache"]), Outages(open_blobs(urls["objects"]))
    except OSError as error:
        raise UsageError(f"Cannot make {error.filename}: {error.strerror}.") from None
    service = Service(opened, cache, outages, urls["logs"].path / "service.log", parts)
    app = service_app(service)
    control = Control(service, outages, own)
    if options.control_api:
        app.add_routes(control_routes(CALLS, options.spec, control, options.control_token))
    return app
