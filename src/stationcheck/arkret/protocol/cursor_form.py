"""What stands behind the prefix of a version 1 cursor: a handle and two times, in plain."""

import secrets
from contextlib import suppress

from stationcheck.arkret.protocol.canonical import decode, encode
from stationcheck.arkret.protocol.encoding import DAY_MS, b64u, from_b64u, timestamp
from stationcheck.jsondata import JsonObject, members

PREFIX = "ak:cursor:"
LONGEST_TTL_MS = 7 * DAY_MS


def new_handle() -> str:
    return secrets.token_urlsafe(16)


def stream_claims(handle: str, issued_ms: int, expires_ms: int) -> JsonObject:
    times = {"issued_at": timestamp(issued_ms), "expires_at": timestamp(expires_ms)}
    return {"v": "1", "purpose": "stream", "h": handle} | times


def cursor_of(claims: JsonObject) -> str:
    return PREFIX + b64u(encode(claims))


def claims_of(cursor: str) -> JsonObject:
    """Empty for one that holds no JSON object. Nothing else is checked."""
    with suppress(ValueError):
        return members(decode(from_b64u(cursor.removeprefix(PREFIX))))
    return {}
