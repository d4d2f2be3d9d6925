"""The Station's own DID, whose log tells a caller the keys that sign Commits."""

import hmac
import secrets
from datetime import UTC, datetime
from typing import Any

from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import b58, from_b64u, sha256
from stationcheck.arkret.protocol.ids import multihash, multikey
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.station_log import route_record_of
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition
from stationcheck.suites.station.reference.accounts import HOST, Accounts
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import Answer
from stationcheck.suites.station.reference.realms.authority import Authority
from stationcheck.suites.station.reference.realms.notary import Notary
from stationcheck.suites.station.variations.coland.dids import (
    METHOD,
    PLACEHOLDER,
    hash_of,
    normalized,
    proof_input,
    replaced,
)
from stationcheck.suites.station.variations.coland.settings import read_settings
from stationcheck.suites.station.variations.coland.store import Facts

# One key has both names. Which of them a Commit shows depends on the route that admitted it.
USUAL_KEY = "federation-fanout-key"
PAIRING_KEY = "notary-key"


class LoggedStation(Accounts):
    """A new Station that has an Account Authority gets a DID with a real log."""

    def __init__(self, database: Database, edition: Edition) -> None:
        if read_settings().authority_url and not database.value("SELECT did FROM station"):
            secret = secrets.token_bytes(32)
            entry = _first_entry(secret)
            did = entry["state"]["id"]
            with database.transaction():
                database.execute(
                    "INSERT INTO station VALUES (?, ?, 0, ?)", (did, secret, edition.id)
                )
                Facts(database).put("did", did, value={"entry": entry, "at": entry["versionTime"]})
        super().__init__(database, edition)


class NamedNotary(Notary):
    def __init__(self, *parts: Any) -> None:
        super().__init__(*parts)
        if own_entry(self.accounts):
            self.method = f"{self.accounts.station_did}#{USUAL_KEY}"
            self.key = _key(
                self.accounts.database.value("SELECT token_secret FROM station"), "notary"
            )


class KeysInBundle(Authority):
    def bundle(self, body: JsonObject) -> Answer:
        answer = super().bundle(body)
        if entry := own_entry(self.accounts):
            document = _normalized_with_keys(entry["state"])
            answer.body["current_route_record"] = route_record_of(
                resolution(entry), {}, entry, document
            )
        return answer


def own_entry(accounts: Accounts) -> JsonObject | None:
    known = Facts(accounts.database).get("did", accounts.station_did)
    return known["entry"] if known else None


def resolution(entry: JsonObject) -> JsonObject:
    return {
        "did": entry["state"]["id"],
        "method_history_head": digest_of(entry),
        "version_id": entry["versionId"],
    }


def _normalized_with_keys(document: JsonObject) -> JsonObject:
    """A route record spells the document as the SDK normalizes it, and not as W3C does."""
    methods = sorted(document["verificationMethod"], key=lambda each: each["id"])
    named = [{"verification_method": each["id"]} for each in methods]
    return normalized({name: document[name] for name in ("@context", "id")}) | {
        "verification_methods": [
            {
                "verification_method": each["id"],
                "controller_did": each["controller"],
                "verification_method_suite": each["type"],
                "public_key_material": {"publicKeyMultibase": each["publicKeyMultibase"]},
                "extensions": [],
            }
            for each in methods
        ],
        "authentication": named,
        "assertion_methods": named,
    }


def _key(secret: bytes, use: str) -> SigningKey:
    return SigningKey(hmac.digest(secret, f"station {use}".encode(), "sha256"))


def _first_entry(secret: bytes) -> JsonObject:
    did = f"did:webvh:{PLACEHOLDER}:{HOST}"
    root, following, notary = (
        multikey(_key(secret, use).public) for use in ("root", "next", "notary")
    )
    methods = [f"{did}#{name}" for name in (PAIRING_KEY, USUAL_KEY)]
    draft = {
        "versionTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "parameters": {
            "method": METHOD,
            "scid": PLACEHOLDER,
            "updateKeys": [root],
            "nextKeyHashes": [multihash(sha256(following.encode()))],
        },
        "state": {
            "@context": ["https://www.w3.org/ns/did/v1"],
            "id": did,
            "verificationMethod": [
                {"id": each, "type": "Multikey", "controller": did, "publicKeyMultibase": notary}
                for each in methods
            ],
            "authentication": methods,
            "assertionMethod": methods,
        },
    }
    scid = hash_of(draft, PLACEHOLDER)
    entry = replaced(draft, PLACEHOLDER, scid)
    entry["versionId"] = f"1-{hash_of(entry, scid)}"
    proof = {
        "type": "DataIntegrityProof",
        "cryptosuite": "eddsa-jcs-2022",
        "verificationMethod": f"did:key:{root}#{root}",
        "proofPurpose": "assertionMethod",
    }
    signature = from_b64u(_key(secret, "root").sign(proof_input(entry, proof)))
    return entry | {"proof": [proof | {"proofValue": f"z{b58(signature)}"}]}
