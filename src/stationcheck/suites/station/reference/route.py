"""Stand-ins for what a log would prove. This Station's DID is random, and so has none."""

from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.station_log import route_record_of
from stationcheck.jsondata import JsonObject


def resolution(did: str) -> JsonObject:
    scid = did.split(":")[2]
    return {"did": did, "method_history_head": digest(did.encode()), "version_id": f"1-{scid}"}


def route_record(did: str) -> JsonObject:
    resolved = resolution(did)
    return route_record_of(resolved, {}, {"versionId": resolved["version_id"]}, {"id": did})
