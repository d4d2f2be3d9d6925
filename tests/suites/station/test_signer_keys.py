"""A Station that does not offer the query for an Agent's key gets no verdict on it, and passes."""

import pytest
from aiohttp import web

from support.harness import problem
from support.proxies import Proxy

UNOFFERED = {
    "unrouted": lambda: problem(404, "not_found"),
    "out_of_scope": lambda: problem(403, "capability_denied"),
    "unresolved": lambda: web.json_response({"results": [{"status": "unavailable"}]}),
}


@pytest.mark.parametrize("answer", UNOFFERED)
def test_the_clause_is_untested_and_does_not_gate(cli, station, answer):
    proxy = Proxy(intercept=lambda request: "signer-keys" in request.path and UNOFFERED[answer]())
    with proxy.before(station) as url:
        run = cli("run", "first_write", "signer_keys", "--url", url)
    assert (run.code, run.having("untested")) == (0, {"CS-3.2-1"})
