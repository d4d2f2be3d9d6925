"""Payloads of other chapters' Events, with their required members and no more."""

import secrets

from stationcheck.arkret.protocol.ids import renamed
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition

CIPHER_SUITE = "MLS_128_DHKEMX25519_CHACHA20POLY1305_SHA256_Ed25519"


def realm_creation(station_id: str, history_access: str) -> JsonObject:
    genesis = {
        "schema": "ak.schema.realm_genesis.v1",
        "purpose": "collaboration",
        "genesis_salt": secrets.token_urlsafe(32),
        "trust_domain": "ak:trust_domain:stationcheck.internal",
        "security_class": "standard",
        "governance_station_id": station_id,
        "initial_join_rule": "invite",
        "initial_history_access": history_access,
        "initial_discoverability": "invite_only",
    }
    return {"object": genesis}


def realm_profile(title: str) -> JsonObject:
    return {"schema": "ak.schema.realm_profile.v1", "title": title}


def container_creation(kind: str, realm_id: str, creator: JsonObject, at: str) -> JsonObject:
    """Of a circle or a sidecar."""
    circle = {
        "schema": "ak.schema.circle.v1",
        "realm_id": realm_id,
        "title": f"Circle {secrets.token_hex(8)}",
        "display": {"short_name": "Test", "color_token": "blue", "symbol": {"emoji": "\u2b55"}},
        "directory_visibility": "members",
        "join_rule": "invite",
        "history_access": "all_history_for_current_members",
        "state": "active",
        "created_by": creator,
        "created_at": at,
    }
    return {"object": circle} if kind == "circle" else {}


def membership(scope: JsonObject, member: JsonObject, state: str) -> JsonObject:
    """In a Realm or a Circle."""
    place = f"{scope['kind']}_id"
    return {place: scope[place], "member_id": member, "membership": state}


def message(realm_id: str, text: str, *mentioned: JsonObject) -> JsonObject:
    content: JsonObject = {"kind": "ak.content.text", "body": text}
    if mentioned:
        content["mentions"] = [{"kind": "mention", "subject_account_id": m} for m in mentioned]
    return _in_strand(realm_id) | {"content": content}


def encrypted_message(realm_id: str, context: JsonObject, ciphertext: str) -> JsonObject:
    content = {
        "version": "1.0",
        "content_type": "application/vnd.arkret.message+json",
        "encryption_context": context,
        "ciphertext": ciphertext,
    }
    return _in_strand(realm_id) | {"encrypted_content": content}


def mls_genesis(edition: Edition, scope: JsonObject, at: str) -> JsonObject:
    start = dict.fromkeys(("previous_epoch", "next_epoch", "key_access_revision"), 0)
    binding = {"effective_scope": scope, "base_group_state_ref": None} | start
    return {
        "cipher_suite": CIPHER_SUITE,
        "group_info_ref": blob_ref(),
        "ratchet_tree_ref": blob_ref(),
        "governance_binding": edition.spell(binding),
        "created_at": at,
    }


def blob_ref() -> str:
    return f"ak:blob:sha256:{secrets.token_hex(32)}"


def _in_strand(realm_id: str) -> JsonObject:
    """No Event makes that Strand: no clause of ours is about one."""
    return {"strand_id": renamed("strand", realm_id), "track_name": "discussion"}
