"""The describe object of a Station of ours."""

from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.protocol.ids import core_id
from stationcheck.jsondata import JsonObject


def station_description(did: str, base_url: str) -> JsonObject:
    _, _, scid, host = did.split(":")
    return {
        "protocol_version": "1.0",
        "service_kind": "station",
        "service_id": core_id(did),
        "service_resolution": {
            "did": did,
            "method_history_head": digest(did.encode()),
            "version_id": f"1-{scid}",
        },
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
        "auth_metadata": {"methods": []},
        "limits": {},
        "plaintext_visibility": {},
        "rate_limit_policy": {"entries": []},
    }
