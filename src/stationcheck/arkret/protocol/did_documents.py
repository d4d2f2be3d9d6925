"""A Station's DID document, and the normalized form in which Arkret carries and digests any."""

from stationcheck.arkret.protocol.ids import multikey
from stationcheck.jsondata import JsonObject

_RELATIONSHIPS = {
    "authentication": "authentication",
    "assertionMethod": "assertion_methods",
    "keyAgreement": "key_agreements",
    "capabilityInvocation": "capability_invocations",
    "capabilityDelegation": "capability_delegations",
}


def station_document(method: str, public_key: bytes, endpoint: str) -> JsonObject:
    """With the one key that signs its Commits, snapshots and assertions."""
    did = method.partition("#")[0]
    key = {"type": "Multikey", "controller": did, "publicKeyMultibase": multikey(public_key)}
    service = {"type": "ArkretService", "serviceKind": "station", "serviceEndpoint": endpoint}
    return {
        "@context": ["https://www.w3.org/ns/did/v1"],
        "id": did,
        "verificationMethod": [key | {"id": method}],
        "assertionMethod": [method],
        "service": [service | {"id": f"{did}#station"}],
    }


def normalized(document: JsonObject) -> JsonObject:
    """Only for documents like ours: Multikeys, and no controller or extension at the top."""
    methods, services = (
        sorted(document.get(name, ()), key=lambda entry: entry["id"])
        for name in ("verificationMethod", "service")
    )
    relationships = {
        name: [{"verification_method": method} for method in sorted(document.get(own, ()))]
        for own, name in _RELATIONSHIPS.items()
    }
    return relationships | {
        "did": document["id"],
        "contexts": document["@context"],
        "controller_dids": [],
        "also_known_as": sorted(document.get("alsoKnownAs", ())),
        "verification_methods": [*map(_method, methods)],
        "services": [*map(_service, services)],
        "metadata": document.get("metadata", {}),
        "extensions": [],
    }


def _method(entry: JsonObject) -> JsonObject:
    return {
        "verification_method": entry["id"],
        "controller_did": entry["controller"],
        "verification_method_suite": entry["type"],
        "public_key_material": {"publicKeyMultibase": entry["publicKeyMultibase"]},
        "extensions": [],
    }


def _service(entry: JsonObject) -> JsonObject:
    others = sorted(entry.keys() - {"id", "type", "serviceEndpoint"})
    return {
        "uri": entry["id"],
        "protocol_names": [entry["type"]],
        "endpoint": entry["serviceEndpoint"],
        "extensions": [{"name": name, "value": entry[name]} for name in others],
    }
