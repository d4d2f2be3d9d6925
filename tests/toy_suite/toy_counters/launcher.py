"""The reference service as `serve` runs it."""

from aiohttp import web

from stationcheck.engine.authoring.faults import Mutant, Variation, chosen_parts, declared_in
from stationcheck.engine.hosting.control_routes import control_routes
from stationcheck.engine.hosting.parts import assembling
from toy_counters import mutants, variations
from toy_counters.adapter import CALLS
from toy_counters.reference.counting import Counters


def build_app(options, _database):
    known = declared_in(mutants, Mutant), declared_in(variations, Variation)
    with assembling(chosen_parts(options.mutants, options.variation, *known)) as part:
        counters = part(Counters)()

    async def answer(request):
        name = request.match_info["id"]
        if request.method == "POST":
            counters.add(name)
        return web.json_response(counters.show(name))

    app = web.Application()
    app.router.add_route("*", "/counters/{id}", answer)
    app.add_routes(control_routes(CALLS, options.spec, counters, options.control_token))
    return app
