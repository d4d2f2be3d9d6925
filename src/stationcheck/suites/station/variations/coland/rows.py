"""An account's row, without which none of its sessions is accepted."""

from stationcheck.arkret.protocol.ids import core_id
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.variations.coland.checks import (
    DEVICE_ID,
    DID,
    agreeing,
    closed,
    demand,
    matching,
    need,
    refusing,
)
from stationcheck.suites.station.variations.coland.store import Facts


def project(facts: Facts, given: object) -> JsonObject:
    """May be repeated."""
    with refusing("schema_violation"):
        body = closed(given, "principal_id did", "display_name device_id")
        matching(body, DID, "did")
        matching(body, DEVICE_ID, "device_id")
    with refusing("param_invalid"):
        agreeing(body, principal_id=core_id(body["did"]))
    facts.put("row", body["principal_id"], value=True)
    return {"principal_id": body["principal_id"], "state": "active"}


def register(facts: Facts, given: object) -> JsonObject:
    with refusing("schema_violation"):
        body = closed(given, "did handle", "display_name device_id")
    with refusing("param_invalid"):
        matching(body, DID, "did")
        matching(body, DEVICE_ID, "device_id")
        account, handle = core_id(body["did"]), body["handle"].strip().removeprefix("@").lower()
        need(handle and not {":", "@"} & set(handle), "handle must be a bare local part")
    demand(
        not facts.get("row", account) and not facts.get("handle", handle),
        "duplicate_conflict",
        "the account or the handle exists",
    )
    with facts.database.transaction():
        facts.put("row", account, value=True)
        facts.put("handle", handle, value=account)
    return {"principal_id": account, "handle": handle}
