"""The Events that make and fill an ordinary Realm."""

import secrets

from stationcheck.arkret import payloads
from stationcheck.arkret.protocol import ids
from stationcheck.arkret.protocol.encoding import DAY_MS, digest, now_ms, timestamp
from stationcheck.arkret.protocol.events import MESSAGE_CREATE, REALM_CREATE
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.devices import Device, new_uuid

_MEMBER_STATE = {"realm": "ak.member.state", "circle": "ak.circle.member.state"}
_TRACK = "discussion"


def bootstrap_unit(founder: Device, trust_domain: str, history_access: str) -> JsonObject:
    """Of a private Realm whose Station may read its messages."""
    station_id, at = founder.account_id["station_id"], founder.next_time()
    genesis = payloads.realm_creation(station_id, history_access)["object"]
    creation = {"object": genesis | {"trust_domain": trust_domain}}
    create = founder.event(REALM_CREATE, {"kind": "realm_genesis"}, creation, at)
    realm = ids.stream_ref(ids.renamed("realm", create["event_id"]))
    station = {
        "service_id": station_id,
        "service_kind": "station",
        "data_classes": ["message_content"],
        "purposes": ["message_index"],
        "visibility": "private_plaintext",
    }
    settings = {
        "profile": payloads.realm_profile("A test Realm"),
        "policy_bundle": {"policy_revision": 1, "federation_policy": "restricted"},
        "join_rule": {"value": genesis["initial_join_rule"]},
        "history_access": {"from": None, "to": history_access},
        "discovery": {"value": {"discoverability": genesis["initial_discoverability"]}},
        "plaintext_visible_services": {"services": [station]},
    }
    joining = payloads.membership(realm, founder.actor, "join")
    events = [
        create,
        *(founder.event(f"ak.realm.{name}", realm, own, at) for name, own in settings.items()),
        founder.event(_MEMBER_STATE["realm"], realm, joining, at),
    ]
    unit = {"unit_kind": "ordinary_realm_bootstrap", "idempotency_key": new_uuid()}
    return unit | {"events": [{"event": event} for event in events]}


def invitation(founder: Device, realm: JsonObject, invitee: Device) -> JsonObject:
    payload = {
        "invitee_account_id": invitee.account_id,
        "introduction_evidence_digest": digest(secrets.token_bytes(32)),
        "expires_at": timestamp(now_ms() + DAY_MS),
    }
    return founder.event("ak.invite.create", realm, payload)


def acceptance(invitee: Device, invite: JsonObject) -> JsonObject:
    payload = {
        "invite_id": ids.renamed("invite", invite["event_id"]),
        "invitee_account_id": invitee.account_id,
        "previous_state": "pending",
    }
    return invitee.event("ak.invite.accept", invite["scope_ref"], payload)


def membership(member: Device, stream: JsonObject, state: str, **more: object) -> JsonObject:
    payload = payloads.membership(stream, member.actor, state) | more
    return member.event(_MEMBER_STATE[stream["kind"]], stream, payload)


def capability(founder: Device, realm: JsonObject, subject: Device, action: str) -> JsonObject:
    """For the whole Realm: to name a Circle would show it to members who are outside it."""
    realm_id, at = realm["realm_id"], founder.next_time()
    root = {
        "kind": "realm_root",
        "realm_id": realm_id,
        "authority_event_ref": ids.renamed("event", realm_id),
        "authority_generation": 0,
    }
    grant = {
        "schema": "ak.schema.capability.v1",
        "realm_id": realm_id,
        "issuer_id": founder.actor,
        "subject": subject.actor,
        "actions": [action],
        "resources": [realm | {"match_scope": "realm_wide"}],
        "issuer_authority_refs": [root],
        "issued_at": at,
    }
    return founder.event("ak.capability.grant", realm, {"grant": grant}, at)


def circle(creator: Device, realm: JsonObject) -> JsonObject:
    at = creator.next_time()
    usual = payloads.container_creation("circle", realm["realm_id"], creator.actor, at)["object"]
    name = f"C{secrets.token_hex(4)}"
    display = {"short_name": name, "color_token": "blue", "symbol": {"glyph": "lock"}}
    own = usual | {"display": display, "join_rule": "public"}
    return creator.event("ak.circle.create", realm, {"object": own}, at)


def strand(creator: Device, stream: JsonObject) -> JsonObject:
    at = creator.next_time()
    own = {
        "schema": "ak.schema.strand.v1",
        "realm_id": stream["realm_id"],
        "tracks": {_TRACK: {"is_primary": True, "profile": _TRACK}},
        "metadata": {"title": "Messages"},
        "state": "active",
        "created_by": creator.actor,
        "created_at": at,
    }
    scope = {"scope_circle_id": stream["circle_id"]} if "circle_id" in stream else {}
    return creator.event("ak.strand.create", stream, {"object": own | scope}, at)


def message(author: Device, stream: JsonObject, strand_id: str, text: str) -> JsonObject:
    payload = payloads.message(stream["realm_id"], text) | {"strand_id": strand_id}
    return author.event(MESSAGE_CREATE, stream, payload)
