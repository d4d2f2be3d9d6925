"""Transcripts as HAR 1.2, with a page for each case."""

from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import parse_qsl

from stationcheck import __version__
from stationcheck.engine.verdicts.records import CaseRecord, Headers, Timed
from stationcheck.jsondata import JsonObject

_UNKNOWN = -1


def har_of(records: Iterable[CaseRecord]) -> JsonObject | None:
    kept = [record for record in records if record.transcript]
    pages = [
        {
            "id": record.id,
            "title": f"{record.id}: {record.verdict}",
            "startedDateTime": _moment(min(timed.started for timed in record.transcript)),
            "pageTimings": {},
        }
        for record in kept
    ]
    entries = [_entry(record.id, timed) for record in kept for timed in record.transcript]
    return har_with(pages, entries)


def har_with(pages: list[JsonObject], entries: list[JsonObject]) -> JsonObject | None:
    if not pages:
        return None
    creator = {"name": "stationcheck", "version": __version__}
    entries = sorted(entries, key=lambda entry: str(entry.get("startedDateTime")))
    return {"log": {"version": "1.2", "creator": creator, "pages": pages, "entries": entries}}


def _entry(page: str, timed: Timed) -> JsonObject:
    exchange, milliseconds = timed.exchange, max(round(timed.seconds * 1000, 1), 0)
    unsized = {
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headersSize": _UNKNOWN,
        "bodySize": _UNKNOWN,
    }
    request = {
        "method": exchange.method,
        "url": exchange.url,
        "headers": _pairs(exchange.request_headers),
        "queryString": _pairs(tuple(parse_qsl(exchange.url.partition("?")[2]))),
        **unsized,
    }
    if exchange.request_body:
        request["postData"] = {"mimeType": "application/json", "text": exchange.request_body}
    response = {
        "status": exchange.status,
        "statusText": "" if exchange.status else "no answer",
        "headers": _pairs(exchange.response_headers),
        "content": {
            "size": len(exchange.response_body.encode()),
            "mimeType": exchange.header("Content-Type") or "",
            "text": exchange.response_body,
        },
        "redirectURL": exchange.header("Location") or "",
        **unsized,
    }
    return {
        "pageref": page,
        "startedDateTime": _moment(timed.started),
        "time": milliseconds,
        "request": request,
        "response": response,
        **({"_session": f"{page} {timed.session}"} if timed.session else {}),
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
    }


def _pairs(pairs: Headers) -> list[JsonObject]:
    return [{"name": name, "value": value} for name, value in pairs]


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")
