"""doctor behind gateways that answer as nginx 1.22 and Fastify 4.29 and 5.12 do by default."""

import re

import pytest
from aiohttp import web

from support.harness import problem
from support.proxies import Proxy

MIB = 2**20
SETTINGS = ("client_max_body_size", "large_client_header_buffers", "maxParamLength")


def body_of(request):
    return request.content_length or 0


def key_of(request):
    return request.path.partition("/account_data/")[2]


def page(status, words):
    text = f"<html><head><title>{status} {words}</title></head></html>"
    return web.Response(status=status, text=text, content_type="text/html")


def error(status, words, **more):
    return web.json_response({"statusCode": status, "error": words, **more}, status=status)


def nginx(request):
    if len(request.raw_path) > 8192:
        return page(414, "Request-URI Too Large")
    return body_of(request) > MIB and page(413, "Request Entity Too Large")


def fastify_5(request):
    if len(key_of(request)) > 100:
        return error(414, "Bad Request", code="FST_ERR_MAX_PARAM_LENGTH")
    too_large = error(413, "Payload Too Large", code="FST_ERR_CTP_BODY_TOO_LARGE")
    return body_of(request) > MIB and too_large


def fastify_4(request):
    return error(404, "Not Found") if len(key_of(request)) > 100 else fastify_5(request)


def unrouted_as(code):
    return lambda request: len(key_of(request)) > 128 and problem(404, code)


def hanging_up(request):
    if body_of(request) <= 100_000:
        return False
    request.transport.abort()
    return web.Response()


def strict_station(request):
    if len(request.raw_path) > 180:
        return problem(400, "param_invalid")
    return body_of(request) > 100_000 and problem(413, "payload_too_large")


@pytest.mark.parametrize(
    ("gateway", "flags", "stopped", "settings"),
    [
        (nginx, [], ["just over 1 MiB gets 413", "14 kB gets 414"], SETTINGS[:2]),
        (fastify_5, [], ["just over 1 MiB gets 413", "105 characters gets 414"], SETTINGS[::2]),
        (fastify_4, ["--without", "stream"], ["105 characters gets 404"], SETTINGS[2:]),
        (unrouted_as("not_found"), ["--without", "stream"], ["197 characters"], SETTINGS[2:]),
        (hanging_up, [], ["970 kB does not get through"], SETTINGS[:1]),
        (strict_station, [], [], ()),
    ],
)
def test_a_gateways_limit_is_noted_with_its_setting(
    cli, station, gateway, flags, stopped, settings
):
    with Proxy(intercept=gateway).before(station) as url:
        doctor = cli("doctor", "--url", url, *flags)
    notes = re.findall(r"^note +sizes +(.*)", doctor.output, re.MULTILINE)
    assert (doctor.code, len(notes)) == (0, len(stopped))
    assert [what for what, note in zip(stopped, notes, strict=True) if what not in note] == []
    assert tuple(name for name in SETTINGS if name in doctor.output) == settings
