"""What a Station of ours says of itself in its describe."""

from stationcheck.arkret.protocol.ids import core_id
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition


def station_description(edition: Edition, resolution: JsonObject, base_url: str) -> JsonObject:
    """`base_url` has no final slash. A client compares the binding with a URL that has one."""
    did = resolution["did"]
    host = did.rpartition(":")[2]
    return {
        "protocol_version": "1.0",
        "service_kind": "station",
        "service_id": core_id(did),
        "service_resolution": resolution,
        "trust_domain": f"ak:trust_domain:{host}",
        "development_mode": True,
        "supported_profiles": [],
        "verified_profiles": [],
        "supported_features": [],
        "interop_surfaces": [],
        # A bundle claims every operation in it, and only this one is complete here.
        "supported_operation_bundles": ["ak.operation_bundle.station.describe.v1"],
        "transport_bindings": [
            {"kind": "http_json", "base_url": f"{base_url}/", "extension_profile_required": None}
        ],
        edition.name("auth_metadata"): _authentication(base_url),
        "limits": {},
        "plaintext_visibility": {},
        "rate_limit_policy": {"entries": []},
    }


def _authentication(base_url: str) -> JsonObject:
    """A Station must name an Account Authority. Ours has none: sessions come from its hooks."""
    scheme, _, rest = base_url.partition("://")
    host = rest.partition("/")[0].lower().removesuffix(":443" if scheme == "https" else ":80")
    gate = f"{base_url}/_arkret/gate/account"
    return {
        "account_authority": {"origin": f"{scheme}://{host}", "gate_account_base_url": gate},
        "methods": [{"method": "device_pairing", "grant_exchange": {"kind": "account_handoff"}}],
    }
