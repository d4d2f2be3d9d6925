"""What a page sends, and what it complains of."""

import asyncio
import re
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from yarl import URL

from stationcheck.engine.http.transcript import transcribe
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.tasks.waiting import waiting_for
from stationcheck.engine.verdicts.records import Exchange, Timed
from stationcheck.suites.privacy.actors.workbench.browser import address_of
from stationcheck.suites.privacy.terms import KEY_HEADER

if TYPE_CHECKING:
    from playwright.async_api import BrowserContext, ConsoleMessage, Page, Request, WebError

_SUBMISSION = re.compile(r"/subjects/[^/]+/privacy-requests/?$")
_SHOWN_HEADERS = ("content-type", KEY_HEADER.lower())  # any other may be a credential
_ENDLESS = ("eventsource", "media")
_FAILED_LOAD = "Failed to load resource"
_REFUSED = re.compile(r"status of 4\d\d")
_MOST_ERRORS, _MOST_CHARACTERS = 20, 2**15
_POLL_SECONDS = 0.02


@dataclass
class Traffic:
    origins: Collection[URL]
    expected_errors: Collection[str]
    secrets: Secrets
    sent: int = 0
    kept_from: set[str] = field(default_factory=set)
    """The origins that it asked for, and may not reach."""
    errors: list[str] = field(default_factory=list)
    _pending: set["Request"] = field(default_factory=set)
    _calls: set[str] = field(default_factory=set)
    _unread: list[tuple["Request", float]] = field(default_factory=list)
    _submissions: list[Exchange] = field(default_factory=list)

    def listen_to(self, context: "BrowserContext", page: "Page") -> None:
        context.on("request", self._on_request)
        context.on("requestfinished", self._on_end)
        context.on("requestfailed", self._on_end)
        context.on("console", self._on_console)
        context.on("weberror", self._on_uncaught)
        page.on("websocket", lambda socket: self._note_origin(socket.url.replace("ws", "http", 1)))

    async def is_answered(self, seconds: float) -> bool:
        """Waits so long for what is under way. A long poll never ends."""
        until = time.monotonic() + seconds
        while self._pending and time.monotonic() < until:
            await asyncio.sleep(_POLL_SECONDS)
        return not self._pending

    async def submissions(self) -> list[Exchange]:
        """Each POST of a privacy request so far, once it has been answered or given up."""
        while self._unread:
            request, started = self._unread.pop(0)
            with waiting_for("the answer to the page's POST"):
                self._submissions.append(exchange := await _exchange_of(request))
            transcribe(Timed(exchange, started, time.time() - started))
        return list(self._submissions)

    def _on_request(self, request: "Request") -> None:
        self.sent += 1
        self._note_origin(request.url)
        if len(token := request.headers.get("authorization", "").partition(" ")[2]) > 8:
            self.secrets.add(token)  # the page may have got it by itself
        if request.is_navigation_request() and not request.frame.parent_frame:
            self._pending = {each for each in self._pending if each.method != "GET"}
        if request.resource_type not in _ENDLESS:
            self._pending.add(request)
        if request.resource_type in ("fetch", "xhr"):
            self._calls.add(request.url)
        if request.method == "POST" and _SUBMISSION.search(urlsplit(request.url).path):
            self._unread.append((request, time.time()))

    def _on_end(self, request: "Request") -> None:
        self._pending.discard(request)

    def _is_out_of_reach(self, url: str) -> bool:
        return url.startswith("http") and address_of(URL(url)) not in map(address_of, self.origins)

    def _note_origin(self, url: str) -> None:
        if self._is_out_of_reach(url):
            self.kept_from.add(str(URL(url).origin()))

    def _on_console(self, message: "ConsoleMessage") -> None:
        if message.type != "error":
            return
        text, url = message.text, message.location.get("url", "")
        if text.startswith(_FAILED_LOAD):
            # The browser asks for an icon unbidden, and a page may well handle a refusal.
            path, is_refusal = urlsplit(url).path, url in self._calls and _REFUSED.search(text)
            if path == "/favicon.ico" or is_refusal or self._is_out_of_reach(url):
                return
            text = f"{text}: {path}"
        self._note_error(text)

    def _on_uncaught(self, uncaught: "WebError") -> None:
        self._note_error(f"Uncaught {uncaught.error.name}: {uncaught.error.message}")

    def _note_error(self, text: str) -> None:
        is_expected = any(words in text for words in self.expected_errors)
        if not is_expected and len(self.errors) < _MOST_ERRORS:
            self.errors.append(text[:_MOST_CHARACTERS])


async def _exchange_of(request: "Request") -> Exchange:
    from playwright.async_api import Error

    response, answer = await request.response(), b""
    try:
        answer = await response.body() if response else b""
    except Error:  # the page has moved on, and the browser has dropped it
        answer = b""
    sent, answered = (
        body[:_MOST_CHARACTERS].decode(errors="replace")
        for body in (request.post_data_buffer or b"", answer)
    )
    headers = tuple(each for each in request.headers.items() if each[0] in _SHOWN_HEADERS)
    url, status = request.url.partition("?")[0], response.status if response else 0
    return Exchange("POST", url, headers, sent, status, (), answered, "the page")
