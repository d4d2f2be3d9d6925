"""What the Station says of itself."""

from stationcheck.arkret.description import station_description
from stationcheck.arkret.station.key_policy import MAX_VALUE_BYTES
from stationcheck.arkret.station.messages import Answer, Refusal
from stationcheck.arkret.station.station import Station


def describe(station: Station, base_url: str, service_kind: str) -> Answer:
    if service_kind != "station":
        raise Refusal("param_invalid", "this service is a station only")
    own = {
        "supported_features": list(station.cursors.features),
        "limits": {"account_data_value_bytes": MAX_VALUE_BYTES},
    }
    return Answer(station_description(station.accounts.station_did, base_url) | own)
