"""The relay changes and delays nothing, and reads what passes."""

import asyncio
import gzip
import pickle
import socket
import ssl
from contextlib import contextmanager
from itertools import count
from random import Random
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.watch.answers import Answer
from stationcheck.watch.events import Closed, Miss, Missed, Opened, Piece
from stationcheck.watch.live import Backlog
from stationcheck.watch.tap import Tap
from support.certificates import Authority
from support.harness import wait_until
from support.watching import ROUTES, recording

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
CONVERSATION = [
    (
        b'PUT /a HTTP/1.1\r\nhOsT: public.example\r\nContent-Length: 10\r\n\r\n{"b":1, "a',
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 201 Made\r\nContent-Length: 2\r\n\r\n\xff\x00",
    ),
    (b"HEAD /b HTTP/1.1\r\nHost: h\r\n\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n"),
    (
        b"POST /c HTTP/1.1\r\nHost: h\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n"
        b"Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
        CHUNKED + b"1\r\nx\r\n1\r\ny\r\n0\r\nTrailer: t\r\n\r\n",
    ),
    (b"GET /d HTTP/1.1\r\nHost: h\r\n\r\n", b"HTTP/1.0 200 OK\r\n\r\nuntil the end"),
]
READ = [
    ("PUT", "http://public.example/a", b'{"b":1, "a', 201, b"\xff\x00", None),
    ("HEAD", "http://h/b", b"", 200, b"", None),
    ("POST", "http://h/c", b"hi", 200, b"xy", None),
    ("GET", "http://h/d", b"", 200, b"until the end", None),
]


def exchanges(events):
    def of(kind, opened):
        return [e for e in events if isinstance(e, kind) and e.number == opened.number]

    return [
        (
            *(each.head.method, each.head.url, each.data, each.head.status),
            b"".join(piece.data for piece in of(Piece, each)),
            *(closed.miss for closed in of(Closed, each)),
        )
        for each in events
        if isinstance(each, Opened)
    ]


@contextmanager
def connected(to_server=None, as_server=None, to_clients=None, as_client=None):
    """Yields a client's socket, the server's for it, and the events."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"{'https' if as_server else 'http'}://127.0.0.1:{listener.getsockname()[1]}"
        with recording(url, lambda *_: True, to_server=to_server, to_clients=to_clients) as found:
            client = socket.create_connection(("127.0.0.1", urlsplit(found[0]).port), 30)
            if as_client:
                client = as_client.wrap_socket(client, server_hostname="127.0.0.1")
            server = listener.accept()[0]
            server.settimeout(30)
            server = as_server.wrap_socket(server, server_side=True) if as_server else server
            with client, server:
                yield client, server, found[1]


def passes(data, sender, receiver):
    sender.sendall(data)
    got = b""
    while len(got) < len(data) and (more := receiver.recv(2**16)):
        got += more
    return got == data


def test_both_ends_receive_the_bytes_that_were_sent():
    with connected() as (client, server, events):
        for request, answer in CONVERSATION:
            assert passes(request, client, server)
            assert passes(answer, server, client)
        server.close()
        assert client.recv(1) == b""
    assert exchanges(events) == READ


@given(st.integers())
def test_it_reads_the_same_however_the_bytes_are_split(seed):
    random, events = Random(seed), []
    tap = Tap("http", lambda *_: True, count(), events.append)
    for pair in CONVERSATION:
        for feed, data in zip((tap.asked, tap.answered), pair, strict=True):
            while data:
                size = random.choice([1, 3, 20, 1000])
                feed(data[:size], 0)
                data = data[size:]
    tap.end(0, by_the_server=True)
    assert exchanges(events) == READ


def test_a_frame_arrives_before_the_next_is_written_over_tls_too(tmp_path):
    authority = Authority(tmp_path)
    trusting, serving = (
        ssl.create_default_context(cafile=authority.file),
        authority.server_context(),
    )
    for tls in ((), (trusting, serving, serving, trusting)):
        with connected(*tls) as (client, server, events):
            assert passes(b"GET /s HTTP/1.1\r\nHost: h\r\n\r\n", client, server)
            assert passes(CHUNKED, server, client)
            for number in range(20):
                assert passes(b'8\r\n{"n":%d}\n\r\n' % (number % 10), server, client)
            client.close()
            assert server.recv(1) == b""
        assert exchanges(events)[0][-1] is Miss.CUT


def test_what_is_no_http_passes_too_and_so_does_a_half_close():
    with connected() as (client, server, events):
        for _ in range(3):
            assert passes(Random(1).randbytes(50_000), client, server)
        client.shutdown(socket.SHUT_WR)
        assert server.recv(1) == b""
        assert passes(b"\x00 still here", server, client)
    assert events == [Missed(Miss.UNREADABLE)]


def test_a_reader_that_stalls_holds_the_writer_back():
    with connected() as (client, server, _):
        assert passes(b"no http\r\n", client, server)
        server.settimeout(1)
        with pytest.raises(TimeoutError):
            server.sendall(bytes(2**28))


def test_a_server_that_is_gone_gets_the_connection_closed_and_no_answer_is_made_up():
    with socket.create_server(("127.0.0.1", 0)) as vacant:
        url = f"http://127.0.0.1:{vacant.getsockname()[1]}"
    with recording(url) as (relay, events):
        with socket.create_connection(("127.0.0.1", urlsplit(relay).port), 30) as client:
            assert client.recv(1) == b""
        assert wait_until(lambda: events)[0].why is Miss.UNREACHED


def answer_to_a_subscription(coding):
    url = "http://h/_arkret/self/account/subscribe"
    head = Exchange("GET", url, (), "", 200, (("Content-Encoding", coding),), "")
    answer = Answer(ROUTES.overheard(head, b"", 0))
    assert answer.request.op is Op.SUBSCRIBE
    return answer


def test_a_packed_stream_is_read_and_a_bomb_is_not():
    answer, packed = answer_to_a_subscription("gzip"), gzip.compress(b"one\r\n\ntwo\nthr")
    lines = [line for byte in packed for line in answer.add(bytes([byte]))]
    assert (lines, answer.pending) == ([b"one\r", b"two"], b"thr")
    answer = answer_to_a_subscription("gzip")
    assert list(answer.add(gzip.compress(bytes(2**26), 1))) == []
    assert (answer.miss, len(answer.pending) < 2**25) == (Miss.LARGE, True)
    assert answer_to_a_subscription("br").miss is Miss.ENCODED


def test_a_judge_that_lags_costs_whole_exchanges_which_are_counted():
    head, (ours, theirs) = Exchange("GET", "u", (), "", 200, (), ""), socket.socketpair()

    async def flood():
        loop = asyncio.get_running_loop()
        transport, backlog = await loop.create_connection(lambda: Backlog(2**20), sock=ours)
        for n in range(100):
            for event in (Opened(n, head, b"", 0), Piece(n, bytes(2**17), 0), Closed(n, 0)):
                backlog.add(event)
                await asyncio.sleep(0)
        assert transport.get_write_buffer_size() < 2**21
        return (await asyncio.gather(asyncio.to_thread(read), backlog.end(None)))[0]

    def read():
        with theirs, theirs.makefile("rb") as file:
            return [event for batch in iter(lambda: pickle.load(file), None) for event in batch]

    events = asyncio.run(flood())
    sent = exchanges(events)
    assert all(miss is Miss.LAG or len(body) == 2**17 for *_, body, miss in sent)
    assert 0 < len(sent) < 100
    assert events[-1] == Missed(Miss.LAG, 100 - len(sent))
