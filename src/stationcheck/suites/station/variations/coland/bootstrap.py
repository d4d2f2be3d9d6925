"""The unit of Events that makes an ordinary Realm."""

from stationcheck.arkret.protocol.events import REALM_CREATE
from stationcheck.arkret.protocol.ids import renamed, stream_ref
from stationcheck.arkret.registry import History, Registry
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.variations.coland.checks import (
    UUID7,
    agreeing,
    closed,
    demand,
    matching,
    need,
    submitted_event,
)

UNIT_KIND = "ordinary_realm_bootstrap"

_OPTIONAL = ("ak.realm.alias", "ak.realm.plaintext_visible_services")
_SLOTS = (
    REALM_CREATE,
    "ak.realm.profile",
    "ak.realm.policy_bundle",
    "ak.realm.join_rule",
    "ak.realm.history_access",
    "ak.realm.discovery",
    *_OPTIONAL,
    "ak.member.state",
)
_GENESIS = (
    "schema purpose genesis_salt trust_domain security_class governance_station_id"
    " initial_join_rule initial_history_access initial_discoverability"
)


def parse_creation(event: JsonObject, purpose: str, further: str = "") -> JsonObject:
    agreeing(event, scope_ref={"kind": "realm_genesis"})
    genesis = closed(closed(event["payload"], "object")["object"], f"{_GENESIS} {further}")
    agreeing(genesis, schema="ak.schema.realm_genesis.v1", purpose=purpose)
    matching(genesis, r"[\w-]{43}", "genesis_salt")
    matching(genesis, r"ak:trust_domain:\S+", "trust_domain")
    History(genesis["initial_history_access"])
    return genesis


def parse_unit(registry: Registry, body: JsonObject) -> list[JsonObject]:
    matching(closed(body, "unit_kind idempotency_key events"), UUID7, "idempotency_key")
    events = [submitted_event(registry, each) for each in body["events"]]
    kinds = [event["kind"] for event in events]
    due = [kind for kind in _SLOTS if kind in kinds or kind not in _OPTIONAL]
    need(kinds == due, f"the unit's Events are, in order: {', '.join(due)}")
    create, *rest = events
    parse_creation(create, "collaboration")
    scope = stream_ref(renamed("realm", create["event_id"]))
    for event in rest:
        agreeing(event, scope_ref=scope, actor_id=create["actor_id"])
    _check_settings({event["kind"].removeprefix("ak.realm."): event["payload"] for event in rest})
    join = closed(rest[-1]["payload"], "member_id membership", "realm_id reason")
    agreeing(join, member_id=create["actor_id"], membership="join")
    return events


def _check_settings(payloads: dict[str, JsonObject]) -> None:
    profile = closed(payloads["profile"], "schema title", "summary avatar_blob_ref")
    agreeing(profile, schema="ak.schema.realm_profile.v1")
    History(closed(payloads["history_access"], "to", "from reason")["to"])
    need(payloads["discovery"]["value"]["discoverability"], "discoverability is empty")
    policy = payloads["policy_bundle"]
    demand(policy["policy_revision"] == 1, "conflict", "policy_revision begins at 1")
    demand("join_policy" not in policy, "not_implemented", "the stand-in has no join gates")
    gated = payloads["join_rule"]["value"] in ("restricted", "knock_restricted")
    demand(not gated, "failed_precondition", "this rule needs a gate", "join_rule_policy_mismatch")
    if "plaintext_visible_services" in payloads:
        for service in payloads["plaintext_visible_services"]["services"]:
            need(service["service_id"] and service["visibility"], "a service is incomplete")
