"""Which key signed an Event: another chapter's operation, on which the real client waits."""

from collections.abc import Sequence

from stationcheck.arkret import signer_query
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, digest
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.client.actors.scripted_station.calls import Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Cast, Device

_AUTHORIZED_AT = "2020-01-01T00:00:00.000Z"  # before any Event, however it is dated


def fact_digest(cast: Cast, event: JsonObject) -> str | None:
    """For the Commit of an Event that one of the cast's devices has signed."""
    device = _device(cast.devices, event["producer_proof"]["verification_method"])
    if device is None:
        return None
    fact = {
        "event_id": event["event_id"],
        "actor": device.actor,
        "device_id": device.id,
        "verification_method": device.signer.method,
    }
    return digest(encode(fact | _authorized_key(device)))


def query(
    cast: Cast, body: object, agents: Sequence[Device] = (), revoked: Sequence[Device] = ()
) -> JsonObject:
    """It vouches for a forged row's producer too: only the row's own flaw may give it away."""
    asked = members(body)
    if not (selectors := elements(asked.get("queries"))):
        raise Refusal("schema_violation")
    echoed = {name: value for name, value in asked.items() if name != "queries"}
    results = [_result([*cast.devices, *agents], revoked, members(each)) for each in selectors]
    return echoed | {signer_query.results_member(cast.edition): results}


def _result(known: Sequence[Device], revoked: Sequence[Device], selector: JsonObject) -> JsonObject:
    """A revoked key is still the one that signed its Events."""
    device = _device(known, selector.get("verification_method"))
    is_of_an_event = selector.get("verification_mode") == "historical_event"
    is_gone = device in revoked and not is_of_an_event
    if device is None or selector.get("actor") != device.actor or is_gone:
        return {"selector": selector, "status": "unavailable"}
    told = _authorized_key(device)
    if not is_of_an_event:
        told = {
            "key": told["key"] if selector.get("sender_kind") == "agent" else _public_key(device)
        }
    return {"selector": selector, "status": "resolved"} | told


def _device(known: Sequence[Device], method: object) -> Device | None:
    return next((each for each in known if each.signer.method == method), None)


def _public_key(device: Device) -> JsonObject:
    return {signer_query.key_member(device.signer.edition): b64u(device.signer.key.public)}


def _authorized_key(device: Device) -> JsonObject:
    source = device.authorization
    held = {
        "authorization_ref": source,
        "revision": {name: source[name] for name in ("commit_id", "stream_position")},
        "governance_generation": 0,
    }
    key = _public_key(device) | device.signer.edition.spell(held)
    return {"key": key, "accepted_at": _AUTHORIZED_AT}
