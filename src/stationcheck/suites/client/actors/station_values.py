"""Plaintext values such as a Station writes."""

import secrets

from stationcheck.arkret.protocol.encoding import DAY_MS, digest
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.scripted_station.cast import (
    Cast,
    allocated_id,
    made_up_id,
    now,
)

QUARANTINE, INVITES = "ak.account.holder_quarantine", "ak.account.invite_delivery"


def quarantine(cast: Cast) -> JsonObject:
    entry = {
        "entry_digest": digest(secrets.token_bytes()),
        "account_id": cast.phone.account_id,
        "source_peer_principal_id": cast.peer.signer.id,
        "source_id": cast.notary.id,
        "surface_kind": "consent_request",
        "consent_scope": "presence",
        "received_at": now(),
        "expires_at": now(DAY_MS),
    }
    return _value("holder_quarantine", quarantine_entries=[entry])


def invites(cast: Cast, realm_id: str = "", url: str = "https://inviter.invalid") -> JsonObject:
    hint = {
        "service_id": cast.foreign_notary.id,
        "service_kind": "station",
        "endpoint_url": url,
        "source": "invite",
    }
    entry = {
        "invite_id": allocated_id("invite"),
        "realm_id": realm_id or made_up_id("realm"),
        "inviter_account_id": cast.peer.account_id,
        "authority_locator_hints": [hint],
        "received_at": now(),
        "expires_at": now(DAY_MS),
    }
    return _value("invite_delivery", delivery_entries=[entry])


def _value(name: str, **entries: list[JsonObject]) -> JsonObject:
    return {"schema": f"ak.schema.{name}.v1", "updated_at": now(), **entries}


VALUES = {QUARANTINE: quarantine, INVITES: invites}
