"""What a Station of ours says of itself: its describe, and its record in a bundle."""

from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.protocol.ids import core_id
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition


def station_description(edition: Edition, did: str, base_url: str) -> JsonObject:
    host = did.rpartition(":")[2]
    return {
        "protocol_version": "1.0",
        "service_kind": "station",
        "service_id": core_id(did),
        "service_resolution": _resolution(did),
        "trust_domain": f"ak:trust_domain:{host}",
        "development_mode": True,
        "supported_profiles": [],
        "verified_profiles": [],
        "supported_features": [],
        "interop_surfaces": [],
        # A bundle claims every operation in it, and only this one is complete here.
        "supported_operation_bundles": ["ak.operation_bundle.station.describe.v1"],
        "transport_bindings": [
            {"kind": "http_json", "base_url": base_url, "extension_profile_required": None}
        ],
        edition.name("auth_metadata"): _authentication(base_url),
        "limits": {},
        "plaintext_visibility": {},
        "rate_limit_policy": {"entries": []},
    }


def route_record(did: str) -> JsonObject:
    """It has the form of a resolution, and proves nothing: our DIDs have no log."""
    resolved = _resolution(did)
    boundary = {
        f"{end}_{name}": resolved[name]
        for end in ("from", "to")
        for name in ("method_history_head", "version_id")
    }
    evidence = {
        "evidence_kind": "webvh_log",
        "boundary": boundary,
        "evidence": {},
        "log_entries": [{"versionId": resolved["version_id"]}],
        "witness_records": [],
    }
    return {
        "service_id": core_id(did),
        "service_kind": "station",
        "method_history_evidence": evidence,
        "normalized_did_document": {"id": did},
    }


def _resolution(did: str) -> JsonObject:
    scid = did.split(":")[2]
    return {"did": did, "method_history_head": digest(did.encode()), "version_id": f"1-{scid}"}


def _authentication(base_url: str) -> JsonObject:
    """A Station must name an Account Authority. Ours has none: sessions come from its hooks."""
    scheme, _, rest = base_url.partition("://")
    host = rest.partition("/")[0].lower().removesuffix(":443" if scheme == "https" else ":80")
    gate = f"{base_url}/_arkret/gate/account"
    return {
        "account_authority": {"origin": f"{scheme}://{host}", "gate_account_base_url": gate},
        "methods": [{"method": "device_pairing", "grant_exchange": {"kind": "account_handoff"}}],
    }
