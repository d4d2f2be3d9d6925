"""The entries of a did:webvh log: their verification, and their publication."""

from datetime import datetime
from typing import Any

import orjson

from stationcheck.arkret.protocol.canonical import digest_of, encode
from stationcheck.arkret.protocol.encoding import b64u, from_b58, sha256
from stationcheck.arkret.protocol.ids import multihash
from stationcheck.arkret.protocol.signing import verifies
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.variations.coland.checks import (
    DID,
    DIGEST,
    agreeing,
    closed,
    demand,
    ed25519_key,
    matching,
    need,
    refusing,
)
from stationcheck.suites.station.variations.coland.store import Facts

METHOD = "did:webvh:1.0"
PLACEHOLDER = "{SCID}"

_KEY_MEMBERS = ("verificationMethod", "authentication", "assertionMethod", "capabilityDelegation")


def hash_of(entry: JsonObject, version_id: str) -> str:
    return multihash(sha256(encode(_without(entry, "proof") | {"versionId": version_id})))


def replaced(entry: JsonObject, old: str, new: str) -> JsonObject:
    changed: JsonObject = orjson.loads(encode(entry).replace(old.encode(), new.encode()))
    return changed


def proof_input(entry: JsonObject, proof: JsonObject) -> bytes:
    """What eddsa-jcs-2022 signs."""
    return sha256(encode(_without(proof, "proofValue"))) + sha256(encode(_without(entry, "proof")))


def check_proofs(entry: JsonObject) -> None:
    need(entry["proof"], "the entry has no proof")
    for proof in entry["proof"]:
        agreeing(
            proof,
            type="DataIntegrityProof",
            cryptosuite="eddsa-jcs-2022",
            proofPurpose="assertionMethod",
        )
        key, value = proof["verificationMethod"].rpartition("#")[2], proof["proofValue"]
        need(key in entry["parameters"]["updateKeys"], "the proof is by no update key")
        signature = b64u(from_b58(value[1:]))
        need(
            value[0] == "z" and verifies(ed25519_key(key), proof_input(entry, proof), signature),
            "the entry's proof does not verify",
        )


def check_chain(did: str, entry: JsonObject) -> None:
    scid = did.split(":")[2]
    need(PLACEHOLDER.encode() not in encode(entry), f"the entry still holds {PLACEHOLDER}")
    agreeing(entry["parameters"], method=METHOD, scid=scid)
    need(hash_of(replaced(entry, scid, PLACEHOLDER), PLACEHOLDER) == scid, "the SCID is wrong")
    agreeing(entry, versionId=f"1-{hash_of(entry, scid)}")
    need(datetime.fromisoformat(entry["versionTime"]).tzinfo, "versionTime has no zone")
    need(not entry["parameters"].get("witness"), "no witness has signed")


def parse_operation(body: object) -> JsonObject:
    operation = closed(body, "did did_method operation", "seq prev_event_digest")
    matching(operation, DID, "did")
    matching(operation, DIGEST, "prev_event_digest")
    return operation


def principal_root(operation: JsonObject) -> str:
    """The root's multikey. A person's DID is held to more than publication asks of it."""
    agreeing(operation, did_method="webvh", seq=1, prev_event_digest=None)
    entry = operation["operation"]
    check_proofs(entry)
    check_chain(operation["did"], entry)
    for name in ("updateKeys", "nextKeyHashes"):
        need(len(entry["parameters"][name]) == 1, f"{name} must hold exactly one item")
    root: str = entry["parameters"]["updateKeys"][0]
    agreeing(entry["proof"][0], verificationMethod=f"did:key:{root}#{root}")
    document = entry["state"]
    agreeing(document, id=operation["did"])
    need(document.keys().isdisjoint(_KEY_MEMBERS), "a principal's document must hold no keys")
    need(root.encode() not in encode(document), "the document must not show the root key")
    return root


def normalized(document: JsonObject) -> JsonObject:
    """Of a document without keys."""
    plain = document.keys() <= {"@context", "id", "alsoKnownAs", "service"}
    services = document.get("service", [])
    plain = plain and all(each.keys() == {"id", "type", "serviceEndpoint"} for each in services)
    demand(plain, "not_implemented", "the stand-in normalizes only a plain principal's document")
    empty = (
        "controller_dids",
        "verification_methods",
        "authentication",
        "assertion_methods",
        "key_agreements",
        "capability_invocations",
        "capability_delegations",
        "extensions",
    )
    return {name: [] for name in empty} | {
        "did": document["id"],
        "contexts": _listed(document.get("@context", [])),
        "also_known_as": sorted(document.get("alsoKnownAs", [])),
        "services": [
            {
                "uri": each["id"],
                "protocol_names": _listed(each["type"]),
                "endpoint": each["serviceEndpoint"],
                "extensions": [],
            }
            for each in sorted(services, key=lambda service: service["id"])
        ],
        "metadata": {},
    }


def publish(facts: Facts, body: object, now: str) -> JsonObject:
    with refusing("schema_violation"):
        request = parse_operation(body)
    did, entry, seq = request["did"], request["operation"], request.get("seq")
    with refusing("param_invalid"):
        need(request["did_method"] == did.split(":")[1] == "webvh", "only did:webvh is taken")
        need(isinstance(seq, int), "seq is required")
        number, _ = entry["versionId"].split("-", 1)
        demand(int(number) == seq, "cas_conflict", "seq is not the number in versionId")
        agreeing(entry["state"], id=did)
    key = (did,) if seq == 1 else (did, seq)
    known, log = facts.get("did", *key), log_of(facts, did)
    if not known or known["entry"] != entry:
        head = digest_of(log[-1]) if log else None
        follows = seq == len(log) + 1 and request.get("prev_event_digest") in (None, head)
        demand(follows, "cas_conflict", "the entry does not follow the head of the log")
        with refusing("signature_invalid"):
            check_proofs(entry)
        with refusing("schema_violation"):
            if log:
                _check_successor(log[-1], entry)
            else:
                check_chain(did, entry)
        facts.put("did", *key, value={"entry": entry, "at": now})
    status, at = ("duplicate", known["at"]) if known else ("accepted", now)
    return {
        "status": status,
        "did": did,
        "seq": seq,
        "accepted_at": at,
        "operation_ref": f"{did}?versionId={entry['versionId']}",
    }


def log_of(facts: Facts, did: str) -> list[JsonObject]:
    log: list[JsonObject] = []
    known = facts.get("did", did)
    while known:
        log.append(known["entry"])
        known = facts.get("did", did, len(log) + 1)
    return log


def _check_successor(head: JsonObject, entry: JsonObject) -> None:
    before, parameters = head["parameters"], entry["parameters"]
    need(PLACEHOLDER.encode() not in encode(entry), f"the entry still holds {PLACEHOLDER}")
    agreeing({"scid": before.get("scid")} | parameters, method=METHOD, scid=before.get("scid"))
    number = int(head["versionId"].partition("-")[0]) + 1
    agreeing(entry, versionId=f"{number}-{hash_of(entry, head['versionId'])}")
    earlier, later = (datetime.fromisoformat(each["versionTime"]) for each in (head, entry))
    need(earlier < later, "versionTime must advance")
    need(not parameters.get("witness"), "no witness has signed")
    for key in parameters["updateKeys"]:
        need(
            multihash(sha256(key.encode())) in before["nextKeyHashes"],
            "the entry before did not commit to this key",
        )


def _without(value: JsonObject, member: str) -> JsonObject:
    return {name: each for name, each in value.items() if name != member}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
