"""The shape of a replication, whose parts are those that members send and read."""

from stationcheck.arkret.protocol.events import MLS_COMMIT, MLS_GENESIS
from stationcheck.arkret.registry import Op, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Refusal, require_valid

_ANY_KEY = "00000000-0000-7000-8000-000000000000"


def require_replications(registry: Registry, body: JsonObject) -> None:
    require_valid(registry.peer_shape("replication"), body)
    for item in body["replications"]:
        event = item["event_submission"]["event"]
        row = {"commit": item["source_commit"], "event": event}
        page = {"committed_events": [row], "truncated": False}
        require_valid(registry.operations[Op.SCAN].response, page)
        if event["kind"] == MLS_COMMIT and "genesis_event_ref" in item:
            welcomes = item.get("welcomes", [])
            whole = {"commit_event": event, "welcomes": welcomes, "idempotency_key": _ANY_KEY}
            require_valid(registry.operations[Op.SUBMIT_EVENT].request, whole)
        elif event["kind"] == MLS_COMMIT or item.keys() & {"genesis_event_ref", "welcomes"}:
            raise Refusal("schema_violation", "an MLS Commit, and nothing else, names its Genesis")
        elif event["kind"] == MLS_GENESIS:
            require_valid(registry.peer_shape("mls_genesis"), event["payload"])
