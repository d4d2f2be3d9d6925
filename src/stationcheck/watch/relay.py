"""A reverse proxy that copies bytes. Each client's connection has one to the server for itself."""

import asyncio
import socket
import ssl
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count

from yarl import URL

from stationcheck.watch.events import Miss, Missed, Sink
from stationcheck.watch.tap import Tap, Wants

_BACKLOG = 1024
_NUMBERS = count()


@dataclass(frozen=True)
class Relay:
    listener: socket.socket
    url: str
    """The server's."""
    to_server: ssl.SSLContext | None = None
    to_clients: ssl.SSLContext | None = None

    @property
    def own_url(self) -> str:
        """With the server's base path, since no path is rewritten."""
        host, port = self.listener.getsockname()[:2]
        path = URL(self.url, encoded=True).raw_path.rstrip("/")
        return f"{self._scheme}://{host}:{port}{path}"

    @property
    def _scheme(self) -> str:
        return "https" if self.to_clients else "http"

    @asynccontextmanager
    async def running(self, wants: Wants, sink: Sink) -> AsyncIterator[None]:
        clients: set[_Client] = set()

        def accept() -> _Client:
            return _Client(self, Tap(self._scheme, wants, _NUMBERS, sink), sink, clients)

        server = await asyncio.get_running_loop().create_server(
            accept, sock=self.listener, ssl=self.to_clients, backlog=_BACKLOG
        )
        try:
            yield
        finally:
            server.close()
            for client in list(clients):
                client.abort()


class _Side(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(
        self, tap: Tap, read: Callable[[bytes, float], None], other: "_Side | None"
    ) -> None:
        self.tap, self.other, self._read = tap, other, read
        self.has_ended = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        assert self.other
        at = time.monotonic()
        if not self.other.transport.is_closing():
            self.other.transport.write(data)
        self._read(data, at)

    def eof_received(self) -> bool:
        """A half-close is passed on where both sides have one, which TLS has not."""
        assert self.other
        self.has_ended, other = True, self.other.transport
        if self.other.has_ended or not (other.can_write_eof() and self.transport.can_write_eof()):
            return False
        try:
            other.write_eof()
        except OSError:
            return False
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        self.tap.end(time.monotonic())
        if self.other:
            self.other.transport.close()

    def pause_writing(self) -> None:
        if self.other and not self.other.transport.is_closing():
            self.other.transport.pause_reading()

    def resume_writing(self) -> None:
        if self.other and not self.other.transport.is_closing():
            self.other.transport.resume_reading()


class _Server(_Side):
    def eof_received(self) -> bool:
        # After a client's hang-up, the end of an answer is not the server's doing.
        assert self.other
        self.tap.end(time.monotonic(), by_the_server=not self.other.has_ended)
        return super().eof_received()


class _Client(_Side):
    def __init__(self, relay: Relay, tap: Tap, sink: Sink, clients: "set[_Client]") -> None:
        super().__init__(tap, tap.asked, None)
        self._relay, self._sink, self._clients = relay, sink, clients
        self._early: list[bytes] = []
        """What has come before the server's connection stood. An empty one is the end."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._clients.add(self)
        self._connecting = asyncio.ensure_future(self._connect())

    def data_received(self, data: bytes) -> None:
        if self.other:
            super().data_received(data)
        else:
            self._early.append(data)
            self.transport.pause_reading()

    def eof_received(self) -> bool:
        if self.other:
            return super().eof_received()
        self._early.append(b"")
        return self.transport.can_write_eof()

    def connection_lost(self, exc: Exception | None) -> None:
        self._clients.discard(self)
        self._connecting.cancel()
        super().connection_lost(exc)

    def abort(self) -> None:
        self.tap.end(time.monotonic())
        self.transport.abort()
        if self.other:
            self.other.transport.abort()

    async def _connect(self) -> None:
        relay, url = self._relay, URL(self._relay.url, encoded=True)
        try:
            _, self.other = await asyncio.get_running_loop().create_connection(
                lambda: _Server(self.tap, self.tap.answered, self),
                str(url.host),
                int(url.port or 0),
                ssl=relay.to_server if url.scheme == "https" else None,
            )
        except (OSError, UnicodeError) as error:
            self._sink(Missed(Miss.UNREACHED, remark=f"Cannot reach {relay.url}: {error}"))
            self.transport.abort()
            return
        if self._early and self._early[-1]:
            self.transport.resume_reading()
        for data in self._early:
            if data:
                super().data_received(data)
            elif not super().eof_received():
                self.transport.close()
        self._early.clear()
