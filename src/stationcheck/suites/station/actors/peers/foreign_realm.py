"""A Realm that a peer of ours governs: its one stream, and what it answers a member's Station."""

import secrets
from copy import copy
from typing import Self

from stationcheck.arkret import payloads, peer_routes, signer_query
from stationcheck.arkret.editions import HISTORY_SNAPSHOTS, MANAGEMENT_DIGEST
from stationcheck.arkret.protocol import handoffs, ids
from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.protocol.events import MLS_COMMIT, MLS_GENESIS, REALM_CREATE, sign_event
from stationcheck.arkret.protocol.signed_objects import ASSERTION, COMMIT, SNAPSHOT
from stationcheck.arkret.registry import History
from stationcheck.jsondata import JsonObject, present, show_json
from stationcheck.suites.station.actors.peers.peer import Peer, Signer

_MEMBER_STATE = "ak.member.state"
_HISTORY = History.SINCE_JOIN.value
_ASSERTED_FOR_MS = 300_000
_AUTHORIZED_AT = "2020-01-01T00:00:00.000Z"


class ForeignRealm:
    def __init__(self, governor: Peer, *, has_signer_facts: bool) -> None:
        self.governor, self.edition = governor, governor.link.registry.edition
        self.founder, self._has_signer_facts = governor.account(), has_signer_facts
        self.stations = [governor]
        """By generation."""
        self.items: list[JsonObject] = []
        """Each Commit with its Event, as they are replicated."""
        self.transitions: list[JsonObject] = []
        self._results: dict[str, JsonObject] = {}
        self._group: JsonObject = {}
        genesis = self.creation(self.founder)
        self.id = ids.renamed("realm", genesis["event_id"])
        self.ref = ids.stream_ref(self.id)
        self.add(self.draft(self.founder, genesis))
        settings: dict[str, JsonObject] = {
            "profile": payloads.realm_profile("A Realm of another Station"),
            "policy_bundle": {"policy_revision": 1},
            "join_rule": {"value": "invite"},
            "history_access": {"from": None, "to": _HISTORY},
            "discovery": {"value": {"discoverability": "invite_only"}},
        }
        for name, payload in settings.items():
            self.commit(self.founder, f"ak.realm.{name}", payload)
        self.move(self.founder, "join")
        self.serve()

    @property
    def head(self) -> JsonObject:
        last = self.items[-1]["source_commit"]
        return {name: last[name] for name in ("stream_ref", "stream_position", "commit_id")}

    def creation(self, founder: Signer) -> JsonObject:
        first = self.stations[0]
        payload = payloads.realm_creation(first.id, _HISTORY)
        payload["object"]["trust_domain"] = first.trust_domain
        return self._event(founder, REALM_CREATE, payload, {"kind": "realm_genesis"})

    def serve(self) -> None:
        self.governor.answers |= {
            peer_routes.BUNDLE.path: self.bundle,
            peer_routes.BOOTSTRAP.path: self.bootstrap,
            peer_routes.SCAN.path: self.scan,
        }

    def move(self, member: Signer, membership: str) -> JsonObject:
        payload = payloads.membership(self.ref, member.actor, membership)
        return self.commit(member, _MEMBER_STATE, payload)

    def commit(self, author: Signer, kind: str, payload: JsonObject) -> JsonObject:
        return self.add(self.draft(author, self._event(author, kind, payload, self.ref)))

    def draft(self, author: Signer, event: JsonObject) -> JsonObject:
        """The next item. Until it is added, no read shows it."""
        fact = self._signer_fact(author, event) if self._has_signer_facts else None
        body = {
            "realm_id": self.id,
            "stream_ref": self.ref,
            "stream_position": len(self.items),
            "previous_commit_ref": self.head["commit_id"] if self.items else None,
            "event_ref": event["event_id"],
            "governance_generation": len(self.transitions),
            "authority_ref": self._last_handoff or ids.renamed("event", self.id),
            "committed_at": self.governor.now(),
        } | present(producer_signer_fact_digest=fact and digest_of(fact))
        genesis = self._group["genesis_event_ref"] if event["kind"] == MLS_COMMIT else None
        commit = self.governor.sign(COMMIT, body)
        more = present(producer_signer_fact=fact, genesis_event_ref=genesis)
        return {"event_submission": {"event": event}, "source_commit": commit} | more

    def add(self, item: JsonObject) -> JsonObject:
        self.items.append(item)
        commit = item["source_commit"]
        if found := self._result_of(item["event_submission"]["event"]):
            self._results[show_json(found[0])] = {
                "selector": found[0],
                "source_stream_ref": self.ref,
                "revision": {name: commit[name] for name in ("commit_id", "stream_position")},
                "value": found[1],
            }
        return item

    def hand_over(self, new: Peer) -> Self:
        """Returns the Realm as the old Station would go on with it, had it not let go."""
        old, generation = self.governor, len(self.transitions)
        payload = handoffs.change_payload(self.edition, generation, self.head["commit_id"], new.id)
        change = self.commit(self.founder, handoffs.STATION_CHANGE, payload)
        event, commit = change["event_submission"]["event"], change["source_commit"]
        draft = handoffs.draft(self.edition, commit, self.snapshot(0), old.id, new.id)
        if self._has_signer_facts:
            draft["historical_signer_facts_digest"] = digest_of(_signer_facts(self.items))
        if self.edition in MANAGEMENT_DIGEST:  # of a manifest that only the two Stations see
            draft["management_private_state_digest"] = digest_of(secrets.token_hex(32))
        draft = handoffs.named(draft)
        handoff = new.sign(handoffs.ACCEPTANCE, old.sign(handoffs.RELEASE, draft))
        fork = copy(self)
        fork.items, fork._results = list(self.items), dict(self._results)
        transition = {"change_event": event, "change_commit": commit, "handoff": handoff}
        self.governor, self.transitions = new, [*self.transitions, transition]
        self.stations = [*self.stations, new]
        self.serve()
        return fork

    def bundle(self, asked: JsonObject) -> JsonObject | None:
        if asked.get("realm_id") != self.id:
            return None
        governor, first = self.governor, self.items[0]
        facts = {
            "realm_id": self.id,
            "current_generation": len(self.transitions),
            "current_service_id": governor.id,
            "realm_stream_head": self.head,
        }
        fresh = {
            "last_handoff_ref": self._last_handoff,
            "nonce": str(asked.get("nonce")),
            "expires_at": governor.now(_ASSERTED_FOR_MS),
        }
        return self.edition.spell(facts) | {
            "genesis_event": first["event_submission"]["event"],
            "genesis_commit": first["source_commit"],
            "authority_transitions": self.transitions,
            "current_route_record": governor.log.route_record,
            "bundle_issued_at": governor.now(),
            "current_assertion": governor.sign(ASSERTION, facts | fresh),
        }

    def bootstrap(self, asked: JsonObject) -> JsonObject | None:
        commit_ids = [item["source_commit"]["commit_id"] for item in self.items]
        request_id, join = str(asked.get("request_id")), asked.get("membership_commit_id")
        if join not in commit_ids or "history_stream_ref" in asked:
            return None
        nonce = peer_routes.nonce_of(request_id)
        return {
            "request_id": request_id,
            "authority_bundle": self.bundle({"realm_id": self.id, "nonce": nonce}),
            "snapshot": self.snapshot(commit_ids.index(join)),
            "visible_stream_heads": [self.head],
        }

    def snapshot(self, floor: int) -> JsonObject:
        floors = [{"stream_ref": self.ref, "oldest_position": floor}]
        body = {
            "realm_id": self.id,
            "governance_generation": len(self.transitions),
            "visible_stream_heads": [self.head],
            "current_state_entries": [self._results[key] for key in sorted(self._results)],
            "retention_and_history_floor": {"history_access": _HISTORY, "stream_floors": floors},
            "created_at": self.governor.now(),
        }
        purpose = "full_recovery" if self.edition in HISTORY_SNAPSHOTS else None
        return self.governor.sign(SNAPSHOT, body | present(purpose=purpose))

    def scan(self, asked: JsonObject) -> JsonObject | None:
        """Forwards from a held position, which is all that a replica needs."""
        after, limit = asked.get("after_position"), asked.get("limit")
        if asked.get("stream_ref") != self.ref or type(after) is not int or type(limit) is not int:
            return None
        later = self.items[after + 1 :]
        rows = [{"commit": i["source_commit"]} | i["event_submission"] for i in later[:limit]]
        facts = _signer_facts(later[:limit]) if self._has_signer_facts else None
        page = {"committed_events": rows, "truncated": len(later) > len(rows)}
        return page | present(producer_signer_facts=facts)

    @property
    def _last_handoff(self) -> str | None:
        return self.transitions[-1]["handoff"]["handoff_id"] if self.transitions else None

    def _event(
        self, author: Signer, kind: str, payload: JsonObject, scope: JsonObject
    ) -> JsonObject:
        content = {
            "kind": kind,
            "scope_ref": scope,
            "actor_id": author.actor,
            "created_at": self.governor.now(),
            "payload": payload,
        }
        return sign_event(
            content | present(realm_id=scope.get("realm_id")), author.key, author.method
        )

    def _signer_fact(self, author: Signer, event: JsonObject) -> JsonObject:
        """The governing Station's word for the key. The Commit that authorized it is made up."""
        event_id, commit_id, realm_id = (
            ids.content_id(kind, secrets.token_bytes(32))
            for kind in ("event", "realm_commit", "realm")
        )
        revision = {"commit_id": commit_id, "stream_position": 1}
        source = revision | {"event_id": event_id, "stream_ref": ids.stream_ref(realm_id)}
        key = {
            signer_query.key_member(self.edition): b64u(author.key.public),
            "authorization_ref": source,
            "revision": revision,
            "governance_generation": 0,
        }
        return {
            "event_id": event["event_id"],
            "actor": author.actor,
            "device_id": author.method.partition("#")[2],
            "verification_method": author.method,
            "key": self.edition.spell(key),
            "accepted_at": _AUTHORIZED_AT,
        }

    def _result_of(self, event: JsonObject) -> tuple[JsonObject, object] | None:
        """Its selector and value. Nobody joins or leaves here once there is a group."""
        kind, payload = event["kind"], event["payload"]
        if kind == REALM_CREATE:
            return {"kind": "realm_genesis"}, payload["object"]
        if kind == _MEMBER_STATE:
            selector = {"kind": "member_state", "actor_id": payload["member_id"]}
            return selector, {"membership": payload["membership"]}
        if kind == MLS_GENESIS:
            counters = ("epoch", "current_key_access_revision", "covered_key_access_revision")
            self._group = dict.fromkeys(counters, 0)
            self._group |= {"effective_scope": self.ref, "genesis_event_ref": event["event_id"]}
            self._group["cipher_suite"] = payload.get("cipher_suite")
            self._group["public_tree_ref"] = payload.get("ratchet_tree_ref")
        if kind in (MLS_GENESIS, MLS_COMMIT):
            self._group["epoch"] += kind == MLS_COMMIT
            self._group["current_mls_commit_event_ref"] = event["event_id"]
            return {"kind": "mls_group", "scope_ref": self.ref}, self.edition.spell(self._group)
        if kind == handoffs.STATION_CHANGE:
            return None
        value = payload.get("value", payload.get("to", payload))
        return {"kind": kind.removeprefix("ak.").replace(".", "_")}, value


def _signer_facts(items: list[JsonObject]) -> list[JsonObject]:
    def target(commit: JsonObject) -> JsonObject:
        place = {name: commit[name] for name in ("commit_id", "stream_ref", "stream_position")}
        return {"event_id": commit["event_ref"]} | place

    return [
        {"target": target(i["source_commit"]), "producer_signer_fact": i["producer_signer_fact"]}
        for i in items
    ]
