"""Answers at the edge of what the runner's HTTP takes."""

import socketserver
import threading
from contextlib import contextmanager

import pytest

from support.harness import fake_server, forward

SETTINGS_FRAME = bytes.fromhex("000006040000000000000300000064")
GOAWAY_FRAME = bytes.fromhex("0000080700000000000000000000000001")


def adding(url, headers):
    async def handler(request):
        response = await forward(request, url)
        response.headers.update(headers)
        return response

    return fake_server(handler)


@contextmanager
def answering(data):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.rfile.readline()
            self.wfile.write(data)
            self.rfile.read()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    "headers",
    [{"X-Policy": "a" * 60_000}, {f"X-{n}": "a" for n in range(200)}],
    ids=["long", "many"],
)
def test_large_headers_are_read(cli, station, headers):
    with adding(station, headers) as url:
        assert cli("run", "first_write", "--url", url).code == 0


@pytest.mark.parametrize(
    ("headers", "cause"),
    [
        ({"X-Policy": "a" * 70_000}, "a header of more than 64 KiB"),
        ({f"X-{n}": "a" for n in range(300)}, "more than 256 headers"),
    ],
    ids=["long", "many"],
)
def test_the_limit_on_headers_is_named(cli, station, headers, cause):
    with adding(station, headers) as url:
        run = cli("run", "first_write", "--url", url)
    assert (run.code, cause in run.report["stopped"]) == (3, True)


def test_the_reference_takes_a_large_header(cli, station):
    run = cli("run", "first_write", "--url", station, STATIONCHECK_HEADER_X_TOKEN="a1" * 4500)
    assert run.code == 0


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SETTINGS_FRAME, "HTTP/2"),
        (GOAWAY_FRAME, "HTTP/2"),
        (b"HTTP/1.1 505 HTTP Version Not Supported\r\nContent-Length: 0\r\n\r\n", "HTTP/1.1"),
        (b"SSH-2.0-OpenSSH\r\n\r\n", "not well-formed HTTP"),
    ],
    ids=["settings", "goaway", "505", "another protocol"],
)
def test_a_server_without_http_1_is_told_from_noise(cli, data, cause):
    with answering(data) as url:
        run = cli("run", "first_write", "--url", url)
    assert (run.code, cause in run.report["stopped"]) == (3, True)
