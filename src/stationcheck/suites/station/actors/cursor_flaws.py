"""Cursors that differ from a good one in one way, for each step of Client Sync §12.2."""

import json

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.cursor_form import (
    LONGEST_TTL_MS,
    PREFIX,
    cursor_of,
    new_handle,
)
from stationcheck.arkret.protocol.encoding import DAY_MS, HOUR_MS, b64u, from_timestamp, timestamp
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.jsondata import JsonObject

Flawed = dict[str, str]
"""By what is wrong with each."""


def times_of(claims: JsonObject) -> tuple[int, int]:
    try:
        return from_timestamp(claims["issued_at"]), from_timestamp(claims["expires_at"])
    except (KeyError, TypeError, ValueError):
        raise Blocked("the Station's cursor is not in the form of version 1") from None


def _dated(claims: JsonObject, issued_ms: int, expires_ms: int) -> JsonObject:
    return claims | {"issued_at": timestamp(issued_ms), "expires_at": timestamp(expires_ms)}


def malformed(claims: JsonObject) -> Flawed:
    (issued, expires), text = times_of(claims), encode(claims)
    # Within the shorter lifetime, and not yet expired, so that nothing but the purpose is wrong.
    brief = _dated(claims, issued, min(expires, issued + HOUR_MS))
    spelt = {
        "bytes that are no JSON": bytes(range(33)),
        "JSON that is cut short": text[:-1],
        "a repeated member": b'{"v":"1",' + text[1:],
        "JSON that is not canonical": json.dumps(claims, sort_keys=True).encode(),
    }
    changed = {
        "an added member": claims | {"positions": {}},
        "a MAC": claims | {"_mac": new_handle()},
        "no purpose": {name: value for name, value in claims.items() if name != "purpose"},
        "no handle": {name: value for name, value in claims.items() if name != "h"},
        "another version": claims | {"v": "2"},
        "a version that is a number": claims | {"v": 1},
        "the other purpose": brief
        | {"purpose": "stream" if claims.get("purpose") == "barrier" else "barrier"},
        "an unknown purpose": claims | {"purpose": "page"},
        "a short handle": claims | {"h": str(claims.get("h"))[:21]},
        "a time without milliseconds": claims | {"expires_at": f"{claims['expires_at'][:-5]}Z"},
        "a time with an offset": claims | {"issued_at": f"{claims['issued_at'][:-1]}+00:00"},
        "an expiry before its issue": _dated(claims, issued, issued - HOUR_MS),
        "a lifetime above 7 days": _dated(claims, issued, issued + LONGEST_TTL_MS + 1),
        "an issue in the future": _dated(claims, issued + DAY_MS, expires + DAY_MS),
        "another version, and a past expiry": _long_ago(claims) | {"v": "2"},
        "too long a lifetime, now over": _dated(claims, issued - 30 * DAY_MS, issued - DAY_MS),
    }
    as_bytes = {what: PREFIX + b64u(data) for what, data in spelt.items()}
    as_bytes["unused bits that are set"] = _with_unused_bits(claims)
    return as_bytes | {what: cursor_of(each) for what, each in changed.items()}


def expired(claims: JsonObject) -> Flawed:
    issued, expires = times_of(claims)
    return {
        "a known handle with past times": cursor_of(_long_ago(claims)),
        "an unknown handle with past times": cursor_of(_long_ago(claims) | {"h": new_handle()}),
        "an expiry a second ago": cursor_of(_dated(claims, 2 * issued - expires, issued - 1000)),
    }


def not_issued(claims: JsonObject) -> Flawed:
    (issued, expires), handle = times_of(claims), str(claims.get("h"))
    altered = f"{handle[:10]}{'B' if handle[10:11] == 'A' else 'A'}{handle[11:]}"
    changed = {
        "an unknown handle": claims | {"h": new_handle()},
        "an altered handle": claims | {"h": altered},
        "an issue a millisecond later": _dated(claims, issued + 1, expires),
        "an expiry a millisecond earlier": _dated(claims, issued, expires - 1),
        "both times a millisecond later": _dated(claims, issued + 1, expires + 1),
    }
    if handle.swapcase() != handle:
        changed["a handle in the other letter case"] = claims | {"h": handle.swapcase()}
    return {what: cursor_of(each) for what, each in changed.items()}


def by_step(claims: JsonObject) -> list[tuple[str, str, str]]:
    """One cursor for each of the first three steps: what is wrong, itself, and the due code."""
    picked = (
        (malformed, "another version", "invalid_cursor"),
        (expired, "a known handle with past times", "cursor_expired"),
        (not_issued, "an unknown handle", "cursor_integrity_invalid"),
        (not_issued, "an expiry a millisecond earlier", "cursor_integrity_invalid"),
    )
    return [(what, flaws(claims)[what], code) for flaws, what, code in picked]


def _with_unused_bits(claims: JsonObject) -> str:
    """Its bytes are a good cursor's. A private member makes room where no bit is unused."""
    cursor = cursor_of(claims if len(encode(claims)) % 3 else claims | {"_p": ""})
    return cursor[:-1] + chr(ord(cursor[-1]) + 1)


def _long_ago(claims: JsonObject) -> JsonObject:
    issued, expires = times_of(claims)
    return _dated(claims, issued - 30 * DAY_MS, expires - 30 * DAY_MS)
