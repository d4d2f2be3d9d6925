"""Requests that revoke a cursor."""

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import present
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.model.replies import Reply


def offers_revocation(case: StationCase, clause: str) -> bool:
    if not (offered := case.connection.offers_cursor_revocation):
        case.recorder.not_applicable(clause, "describe does not offer cursor revocation")
    return offered


async def revoke(device: Device, cursor: str | None, scope: str | None = None) -> Reply:
    body = present(cursor=cursor, reason_code="invalid_cursor", revoke_scope=scope)
    return await device.send(Request(Op.REVOKE_CURSOR, body=encode(body)))


async def given_revoked(device: Device, cursor: str | None, scope: str | None = None) -> Reply:
    reply = await revoke(device, cursor, scope)
    given(reply.accepted())
    given(reply.expect(reply.body.get("revoked") is True, "revoked true", "another value, or none"))
    return reply
