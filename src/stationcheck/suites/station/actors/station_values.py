"""Keys that only the Station writes, and the public way to make it write one."""

import asyncio

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import timestamp
from stationcheck.arkret.registry import KeyRow, Op
from stationcheck.engine.tasks.waiting import waiting_for
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.model.values import State

QUARANTINE = "ak.account.holder_quarantine"

_LISTS = {QUARANTINE: "quarantine_entries", "ak.account.invite_delivery": "delivery_entries"}
_POLL_SECONDS = 0.05


def quarantine_row(rows: list[KeyRow]) -> KeyRow:
    for row in rows:
        if row.pattern == QUARANTINE and row.station_only:
            return row
    raise Blocked(f"the key registry has no Station row {QUARANTINE}")


def ask_consent(holder: Device, scope: str) -> Request:
    asking = {"holder_account_id": holder.account.id, "consent_scope": scope}
    return Request(Op.REQUEST_CONSENT, body=encode(asking))


async def given_quarantined(caller: Device, holder: Device, scope: str) -> State:
    """What the holder's quarantine holds once the caller's request has reached it."""
    quarantine_row(holder.wire.link.registry.rows)
    before = await holder.given_current(QUARANTINE)
    reply = await caller.send(ask_consent(holder, scope))
    if not reply.ok:
        reason = f"a consent request got {reply.summary}; serve it, or run --without consent"
        raise Blocked(reason, reply.exchange)
    with waiting_for(f"the consent request to reach {QUARANTINE}"):
        while (state := await holder.given_current(QUARANTINE)).revision == before.revision:
            await asyncio.sleep(_POLL_SECONDS)
    return state


def plain_value(device: Device, key: str) -> JsonObject:
    """A value with no entries, valid under the key's plaintext schema."""
    return {
        "schema": f"ak.schema.{key.rpartition('.')[2]}.v1",
        "updated_at": timestamp(device.wire.link.now_ms()),
        _LISTS.get(key, "entries"): [],
    }
