"""HAR files as browsers, proxies and we write them. Whatever is in doubt is left unjudged."""

import base64
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from stationcheck.arkret.overheard import STREAMS, Routes
from stationcheck.engine.verdicts.records import CUT, Exchange, Headers
from stationcheck.errors import FileError
from stationcheck.jsondata import JsonObject, JsonPath, elements, members
from stationcheck.spec import json_source
from stationcheck.textfile import as_text, read_bytes
from stationcheck.watch.events import Closed, Event, Miss, Missed, Opened, Piece

MOST_MIB = 256

_ROUNDING_SECONDS = 0.002
# It stamps a request when word of it reaches its own process, which may be after it was sent.
_PLAYWRIGHT_SECONDS = 0.25
_SHORTEST_GRANT = 20
_PLACEHOLDER = re.compile(
    r"redact|remove|scrub|saniti[sz]|hidden|[<>\[\]{}*]|\.\.\.|^\S+ (.)\1*$", re.I
)
_REDACTED = re.compile(rb"\[redacted\]|\"redacted\"", re.I)
_ACTOR = re.compile(r'"actor_id":\s*\{\s*"account_id":\s*\{\s*"principal_id":\s*"([^"]*)"')
_GZIP = b"\x1f\x8b"
_NOT_FROM_THE_STATION = ("_fromCache", "_fetchedViaServiceWorker", "_wasFulfilled")


class _Flaw(Exception):
    def __init__(self, cause: str, *path: str | int) -> None:
        self.cause, self.path = cause, path


def events_in(file: Path, routes: Routes) -> Iterator[Event]:
    text = as_text(read_bytes(file, MOST_MIB), file)
    log = members(members(json_source.parse(text, file)).get("log"))
    if not isinstance(entries := log.get("entries"), list):
        raise FileError(file, 1, 1, "not a HAR file: it has no list log.entries")
    is_late = "playwright" in str(members(log.get("creator")).get("name")).lower()
    slack = _PLAYWRIGHT_SECONDS if is_late else _ROUNDING_SECONDS
    has_grants = not _has_one_grant_for_all(entries)
    timed: list[tuple[float, list[Event]]] = []
    for number, entry in enumerate(entries):
        try:
            timed.append(_events_of(number, members(entry), slack, routes, has_grants))
        except _Flaw as flaw:
            path: JsonPath = ("log", "entries", number, *flaw.path)
            raise FileError(file, *json_source.Positions(text).of(path), flaw.cause) from None
    for _, events in sorted(timed, key=lambda pair: pair[0]):
        yield from events


def _events_of(
    number: int, entry: JsonObject, slack: float, routes: Routes, has_grants: bool
) -> tuple[float, list[Event]]:
    """With the time of its end. When each frame came is not recorded, so all count as then."""
    request, response = members(entry.get("request")), members(entry.get("response"))
    method, url = request.get("method"), request.get("url")
    if not isinstance(method, str) or not isinstance(url, str):
        raise _Flaw("an entry needs request.method and request.url", "request")
    method, url = method.upper(), url.partition("#")[0]
    if not (route := routes.find(method, url)):
        return 0, [Missed(Miss.FOREIGN)]
    if any(each.get(name) for each in (entry, response) for name in _NOT_FROM_THE_STATION):
        return 0, [Missed(Miss.CACHED)]
    started, status, took = _start_of(entry), response.get("status"), entry.get("time")
    if type(status) is not int:
        raise _Flaw("an entry needs a number as response.status", "response", "status")
    is_timed = isinstance(took, int | float) and 0 <= took < 10**12
    ended = started + (took / 1000 if is_timed else 0) + slack  # type: ignore[operator]
    asked = tuple(
        (name, value)
        for name, value in _headers(request)
        if name.lower() != "authorization" or (has_grants and _may_be_real(value))
    )
    if isinstance(session := entry.get("_session"), str):  # ours has it, in place of the grant
        asked += (("Authorization", f"Bearer {session.encode(errors='replace').hex()}"),)
    body, miss = _answer(response) if is_timed and status > 0 else (b"", Miss.CUT)
    # A recording should hold a body as it was after decoding.
    told = tuple(pair for pair in _headers(response) if pair[0].lower() != "content-encoding")
    told += (("Content-Encoding", "gzip"),) * body.startswith(_GZIP)
    head = Exchange(method, url, asked, "", max(status, 0), told, "")
    opened = Opened(number, head, _request_body(request, head), started - slack)
    if not miss and route[1] in STREAMS and 200 <= status < 300:
        miss = Miss.CUT  # nothing says whether the Station ended it
    return ended, [opened, Piece(number, body, ended), Closed(number, ended, miss)]


def _start_of(entry: JsonObject) -> float:
    try:
        moment = datetime.fromisoformat(str(entry.get("startedDateTime")))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        raise _Flaw("startedDateTime must be a time in ISO 8601", "startedDateTime") from None


def _headers(message: JsonObject) -> Headers:
    pairs = map(members, elements(message.get("headers")))
    return tuple((str(pair.get("name")), str(pair.get("value"))) for pair in pairs)


def _may_be_real(grant: str) -> bool:
    """Tools that clean a recording put one word for every grant, which would make one session."""
    return len(grant) >= _SHORTEST_GRANT and not _PLACEHOLDER.search(grant)


def _has_one_grant_for_all(entries: list[Any]) -> bool:
    """With several accounts' writes under it, that is a placeholder however it looks."""
    requests = [members(members(entry).get("request")) for entry in entries]
    grants = {v for each in requests for n, v in _headers(each) if n.lower() == "authorization"}
    bodies = (_ACTOR.search(str(members(each.get("postData")).get("text"))) for each in requests)
    return len(grants) == 1 and len({found[1] for found in bodies if found}) > 1


def _request_body(request: JsonObject, head: Exchange) -> bytes | None:
    """mitmproxy, for one, leaves out that of a DELETE."""
    text = members(request.get("postData")).get("text")
    if not isinstance(text, str):
        return b"" if head.method == "GET" else None
    data, stated = text.encode(errors="replace"), head.request_header("Content-Length")
    is_altered = (
        text.endswith(CUT) or _REDACTED.search(data) or stated not in (None, str(len(data)))
    )
    return None if is_altered else data


def _answer(response: JsonObject) -> tuple[bytes, Miss | None]:
    """Of one that is not whole, the lines before the first that may have been altered."""
    content = members(response.get("content"))
    text, size = content.get("text"), _size_of(content)
    if not isinstance(text, str) or not text:
        return b"", Miss.UNRECORDED
    if str(content.get("encoding")).lower() == "base64":
        try:
            data = base64.b64decode(text)
        except ValueError:
            raise _Flaw("this text is not base64", "response", "content", "text") from None
    else:
        data = text.encode(errors="replace")
    # A browser that took the bytes for another character set has changed them.
    is_recoded = not content.get("encoding") and size and len(data) not in size
    found = re.search(rb"[\x80-\xff]" if is_recoded else b"(?!)", data)
    doubts = [each.start() for each in (found, _REDACTED.search(data)) if each]
    doubts += [len(data) - len(CUT)] * text.endswith(CUT)
    if (first := min(doubts, default=None)) is not None:
        return data[: data.rfind(b"\n", 0, first) + 1], Miss.UNRECORDED
    is_short = size and len(data) < min(size)
    return data, Miss.UNRECORDED if is_short or response.get("_error") else None


def _size_of(content: JsonObject) -> set[int]:
    """Recorders differ on whether it counts the bytes that compression has saved."""
    size: Any = content.get("size")
    saved = content.get("compression")
    if type(size) is not int or size <= 0:
        return set()
    return {size, size + saved} if type(saved) is int else {size}
