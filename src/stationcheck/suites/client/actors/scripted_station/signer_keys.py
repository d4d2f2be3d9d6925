"""Which key signed an Event: another chapter's operation, on which the real client waits."""

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, digest
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.client.actors.scripted_station.calls import Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Cast, Device

PATH = "/_arkret/self/signer-keys/query"

_AUTHORIZED_AT = "2020-01-01T00:00:00.000Z"  # before any Event, however it is dated


def fact_digest(cast: Cast, event: JsonObject) -> str | None:
    """For the Commit of an Event that one of the cast's devices has signed."""
    device = _device(cast, event["producer_proof"]["verification_method"])
    if device is None:
        return None
    fact = {
        "event_id": event["event_id"],
        "actor": device.actor,
        "device_id": device.id,
        "verification_method": device.signer.method,
    }
    return digest(encode(fact | _authorized_key(device)))


def query(cast: Cast, body: object) -> JsonObject:
    """It vouches for a forged row's producer too: only the row's own flaw may give it away."""
    asked = members(body)
    if not (selectors := elements(asked.get("queries"))):
        raise Refusal("schema_violation")
    echoed = {name: value for name, value in asked.items() if name != "queries"}
    return echoed | {"resolutions": [_result(cast, members(each)) for each in selectors]}


def _result(cast: Cast, selector: JsonObject) -> JsonObject:
    device = _device(cast, selector.get("verification_method"))
    if device is None or selector.get("actor") != device.actor:
        return {"selector": selector, "status": "unavailable"}
    is_of_an_event = selector.get("verification_mode") == "historical_event"
    told = _authorized_key(device) if is_of_an_event else {"key": _public_key(device)}
    return {"selector": selector, "status": "resolved"} | told


def _device(cast: Cast, method: object) -> Device | None:
    return next((each for each in cast.devices if each.signer.method == method), None)


def _public_key(device: Device) -> JsonObject:
    return {"public_key_base64url": b64u(device.signer.key.public)}


def _authorized_key(device: Device) -> JsonObject:
    source = device.authorization
    held = {
        "authorization_ref": source,
        "revision": {name: source[name] for name in ("commit_id", "stream_position")},
        "governance_generation": 0,
    }
    key = _public_key(device) | device.signer.edition.spell(held)
    return {"key": key, "accepted_at": _AUTHORIZED_AT}
