"""What the Station says of itself."""

from stationcheck.arkret.description import station_description
from stationcheck.suites.station.reference.account_data.key_policy import MAX_VALUE_BYTES
from stationcheck.suites.station.reference.messages import Answer, Refusal
from stationcheck.suites.station.reference.route import resolution
from stationcheck.suites.station.reference.station import Station


def describe(station: Station, base_url: str, service_kind: str) -> Answer:
    if service_kind != "station":
        raise Refusal("param_invalid", "this service is a station only")
    own = {
        "supported_features": list(station.cursors.features),
        "limits": {"account_data_value_bytes": MAX_VALUE_BYTES},
    }
    resolved = resolution(station.accounts.station_did)
    usual = station_description(station.registry.edition, resolved, base_url)
    return Answer(station.extensions.amend_description(usual | own))
