"""What the Station says of itself."""

from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.station.accounts import HOST
from stationcheck.arkret.station.key_policy import MAX_VALUE_BYTES
from stationcheck.arkret.station.messages import Answer, Refusal
from stationcheck.arkret.station.station import Station


def describe(station: Station, base_url: str, service_kind: str) -> Answer:
    if service_kind != "station":
        raise Refusal("param_invalid", "this service is a station only")
    accounts = station.accounts
    did = accounts.station_did
    return Answer(
        {
            "protocol_version": "1.0",
            "service_kind": "station",
            "service_id": accounts.station_id,
            "service_resolution": {
                "did": did,
                "method_history_head": digest(did.encode()),
                "version_id": f"1-{did.split(':')[2]}",
            },
            "trust_domain": f"ak:trust_domain:{HOST}",
            "development_mode": True,
            "supported_profiles": [],
            "verified_profiles": [],
            "supported_features": list(station.cursors.features),
            "interop_surfaces": [],
            # A bundle claims every operation in it, and only this one is complete here.
            "supported_operation_bundles": ["ak.operation_bundle.station.describe.v1"],
            "transport_bindings": [
                {"kind": "http_json", "base_url": base_url, "extension_profile_required": None}
            ],
            "auth_metadata": {"methods": []},
            "limits": {"account_data_value_bytes": MAX_VALUE_BYTES},
            "plaintext_visibility": {},
            "rate_limit_policy": {"entries": []},
        }
    )
