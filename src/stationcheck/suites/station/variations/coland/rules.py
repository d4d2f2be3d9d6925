"""Who may commit which Event in a Realm, and what that changes for later ones."""

import re
from dataclasses import dataclass
from typing import Any

from stationcheck.arkret.protocol.encoding import from_timestamp
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.protocol.ids import account_actor, renamed, stream_ref
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.variations.coland.checks import (
    DIGEST,
    agreeing,
    closed,
    demand,
    instant,
    matching,
    need,
)
from stationcheck.suites.station.variations.coland.store import Facts

_OWNER, _ADMIN = "ak.realm.owner", "ak.realm.admin"
# Beside the owner's. Any other kind is authorized by the action of its own name.
_ACTIONS = {
    "ak.circle.member.state": ("ak.circle.member.add",),
    "ak.member.state": (_ADMIN,),
    "ak.realm.set_default_strand": ("ak.realm.set_default_strand", _ADMIN),
}
_IN_CIRCLES = ("ak.circle.member.state", "ak.strand.create", MESSAGE_CREATE)
_CIRCLE = (
    "schema realm_id title display directory_visibility join_rule history_access"
    " state created_by created_at"
)
_DERIVED = ("id", "stage", "stage_changed_at", "updated_by", "updated_at", "state_changed_at")


@dataclass
class Admission:
    """Use it inside a transaction: a rule records its facts before the Event is committed."""

    governance: Governance
    event: JsonObject

    def __post_init__(self) -> None:
        self.facts = Facts(self.governance.database)
        self.kind, self.actor = self.event["kind"], self.event["actor_id"]
        self.scope, self.payload = self.event["scope_ref"], self.event["payload"]
        self.realm_id = self.scope.get("realm_id")
        self.root = self.facts.get("realm", self.realm_id, "ak.realm.create")

    def check(self) -> None:
        rule = {
            "ak.invite.create": self._invite,
            "ak.invite.accept": self._accept,
            "ak.member.state": self._move,
            "ak.capability.grant": self._grant,
            "ak.strand.create": self._strand,
            "ak.realm.set_default_strand": self._default_strand,
            "ak.circle.create": self._circle,
            "ak.circle.member.state": self._move_in_circle,
            MESSAGE_CREATE: self._message,
        }.get(self.kind)
        if not rule:
            raise Refusal("unsupported_event_kind", f"{self.kind} is not admitted here")
        in_circle = self.scope["kind"] == "circle" and self.kind in _IN_CIRCLES
        demand(
            self.scope["kind"] == "realm" or in_circle,
            "conflict",
            "the scope is wrong for this kind",
        )
        demand(self.root, "failed_precondition", "this Station governs no such Realm")
        rule()

    def _invite(self) -> None:
        self._authorize()
        plain = {name: value for name, value in self.payload.items() if not name.startswith("x_")}
        closed(plain, "invitee_account_id introduction_evidence_digest expires_at")
        matching(plain, DIGEST, "introduction_evidence_digest")
        instant(plain["expires_at"])
        invitee = closed(plain["invitee_account_id"], "principal_id station_id")
        demand(
            not self._get("invited", invitee),
            "failed_precondition",
            "an invite is open",
            "invite_live_target_occupied",
        )
        self._put("invite", self._new_id("invite"), value=invitee)
        self._put("invited", invitee, value=self._new_id("invite"))

    def _accept(self) -> None:
        payload = closed(self.payload, "invite_id previous_state", "invitee_account_id")
        invitee = self._get("invite", payload["invite_id"])
        demand(invitee, "not_found", "there is no such invite")
        demand(
            payload.get("invitee_account_id") == invitee,
            "failed_precondition",
            "the invite is another's",
            "invite_directed_invitee_mismatch",
        )
        demand(
            self.actor == account_actor(invitee), "failed_precondition", "only the invitee accepts"
        )
        demand(
            self._get("invited", invitee) == payload["invite_id"],
            "failed_precondition",
            "the invite is used",
            "invite_already_terminal",
        )
        demand(
            payload["previous_state"] == "pending", "failed_precondition", "the invite is pending"
        )
        demand(not self._joined(self.actor), "failed_precondition", "the invitee is a member")
        self._put("invited", invitee, value=None)

    def _move(self) -> None:
        others = "strand_id invite_ref membership_cause"
        payload = closed(self.payload, "member_id membership", f"realm_id reason {others}")
        need(payload.get("realm_id", self.realm_id) == self.realm_id, "realm_id is another Realm's")
        demand(
            payload.keys().isdisjoint(others.split()),
            "unsupported_feature",
            "only plain membership is taken",
        )
        member, to = payload["member_id"], payload["membership"]
        demand(to not in ("knock", "ban"), "not_implemented", "the stand-in has no knocks or bans")
        need(to in ("join", "leave"), "membership is malformed")
        self._demand_change(bool(self._joined(member)), to)
        if to == "join":
            demand(member == self.actor, "capability_denied", "nobody joins for another")
            is_open = self._get("realm", "ak.realm.join_rule")["payload"]["value"] == "public"
            demand(is_open, "failed_precondition", "the Realm takes an invite", "gate_check_failed")
        elif member != self.actor:
            self._authorize()

    def _grant(self) -> None:
        members = "schema issuer_id subject actions resources issuer_authority_refs issued_at"
        grant = closed(closed(self.payload, "grant")["grant"], members, "realm_id constraints")
        agreeing(
            {"realm_id": self.realm_id} | grant,
            schema="ak.schema.capability.v1",
            issuer_id=self.actor,
            realm_id=self.realm_id,
        )
        instant(grant["issued_at"])
        closed(grant["subject"], "kind account_id")
        for name in ("actions", "resources", "issuer_authority_refs"):
            need(isinstance(grant[name], list) and grant[name], f"{name} is empty")
        need(all(each["kind"] for each in grant["resources"]), "a resource has no kind")
        self._authorize()
        refs = grant["issuer_authority_refs"]
        plain = not grant.get("constraints") and all(ref["kind"] != "grant" for ref in refs)
        demand(plain, "not_implemented", "the stand-in has no constraints or delegated grants")
        need(len(refs) == 1, "an authority is named twice")
        ref = closed(refs[0], "kind realm_id authority_event_ref authority_generation")
        agreeing(ref, kind="realm_root")
        rooted = (ref["realm_id"], ref["authority_event_ref"], ref["authority_generation"]) == (
            self.realm_id,
            self.root["event_id"],
            0,
        )
        demand(
            rooted and self.actor == self.root["actor_id"],
            "failed_precondition",
            "the issuer does not hold that root",
            "realm_authority_controller_mismatch",
        )
        held = self._get("grants", grant["subject"]) or []
        self._put("grants", grant["subject"], value=[*held, grant])

    def _strand(self) -> None:
        strand = closed(self.payload, "object")["object"]
        self._check_new(strand, "strand")
        need(isinstance(strand["tracks"], dict), "tracks is malformed")
        demand(
            strand.get("scope_circle_id") == self.scope.get("circle_id"),
            "failed_precondition",
            "scope_circle_id is not the Event's scope",
        )
        self._authorize()
        if self._demand_circle_member():
            demand(
                not self.governance.groups.state(self.scope),
                "failed_precondition",
                "the Circle is encrypted",
            )
        self._put(
            "strand",
            self._new_id("strand"),
            value={"scope": self.scope, "tracks": strand["tracks"]},
        )

    def _default_strand(self) -> None:
        payload = closed(self.payload, "realm_id strand_id", "expected_default_strand_id reason")
        self._authorize()
        demand(
            self._get("strand", payload["strand_id"]),
            "failed_precondition",
            "there is no such Strand",
        )

    def _circle(self) -> None:
        circle = closed(self.payload, "object")["object"]
        closed(circle, _CIRCLE, "summary profile_ref agent_participation")
        self._check_new(circle, "circle")
        demand("profile_ref" not in circle, "unsupported_feature", "a Circle takes no profile")
        name = circle["display"]["short_name"]
        need(re.fullmatch("[A-Z][A-Za-z0-9 _-]{0,23}", name), "short_name is malformed")
        self._authorize()
        demand(
            not self._get("circle_name", name.lower()),
            "failed_precondition",
            "the short name is in use",
            "circle_short_name_taken",
        )
        self._put("circle_name", name.lower(), value=True)
        self._put("circle", self._new_id("circle"), value=circle)

    def _move_in_circle(self) -> None:
        need(self.scope["kind"] == "circle", "a Circle's membership goes on its own stream")
        payload = closed(
            self.payload,
            "circle_id member_id membership",
            "parent_membership_revision expected_membership reason effective_at",
        )
        circle_id, to = self.scope["circle_id"], payload["membership"]
        agreeing(payload, circle_id=circle_id)
        demand(
            payload["member_id"] == self.actor,
            "unsupported_feature",
            "each member moves only itself",
        )
        parent = self._joined(self.actor)
        bound = parent and (to != "join" or payload.get("parent_membership_revision") == parent)
        demand(
            bound,
            "failed_precondition",
            "name the Commit of your present Realm membership",
            "circle_member_must_be_realm_member",
        )
        self._authorize()
        circle = self._get("circle", circle_id)
        demand(circle, "not_found", "there is no such Circle")
        demand(
            to != "join" or circle["join_rule"] == "public",
            "unsupported_feature",
            "only a public Circle can be joined",
        )
        before = (self._get("circle_member", circle_id, self.actor) or {}).get("membership")
        demand(
            payload.get("expected_membership", before) == before,
            "failed_precondition",
            "expected_membership is stale",
        )
        self._demand_change(before == "join", to)
        self._put("circle_member", circle_id, self.actor, value=payload)

    def _message(self) -> None:
        encrypted = "encrypted_content" in self.payload
        body = ("encrypted_content", "encrypted_metadata") if encrypted else ("content", "")
        payload = closed(self.payload, f"strand_id track_name {body[0]}", f"reply_to_id {body[1]}")
        demand(
            payload["track_name"] == "discussion",
            "conflict",
            "a message goes on the discussion track",
        )
        self._authorize({"kind": "strand", "strand_id": payload["strand_id"]})
        self._demand_circle_member()
        if ref := self.event.get("authorization_ref"):
            by_root = self.actor == self.root["actor_id"] and ref == self.root["event_id"]
            demand(
                by_root,
                "conflict",
                "only the owner gives an authorization_ref, and that is the root",
            )
        strand = self._get("strand", payload["strand_id"])
        demand(
            strand and strand["scope"] == self.scope, "conflict", "this scope has no such Strand"
        )
        track = strand["tracks"].get("discussion")
        demand(
            isinstance(track, dict) and track.get("enabled", True),
            "conflict",
            "the Strand has no discussion",
        )
        if not encrypted:
            self._check_plaintext(payload["content"])

    def _check_plaintext(self, content: JsonObject) -> None:
        is_text = (
            content.keys() <= {"kind", "format", "body", "mentions"}
            and content["kind"] == "ak.content.text"
            and content.get("format", "plain") in ("plain", "markdown")
            and isinstance(content["body"], str)
        )
        demand(is_text, "conflict", "only plain text and Markdown are taken")
        readers = (
            self.governance.access.members(stream_key(self.scope)) if "mentions" in content else []
        )
        for mention in content.get("mentions", ()):
            demand(
                mention["subject_account_id"]["principal_id"] in readers,
                "not_implemented",
                "the stand-in takes mentions of members only",
            )
        declared = self._get("realm", "ak.realm.plaintext_visible_services")
        now, station_id = (
            self.governance.fanout.clock.now_ms(),
            self.governance.fanout.accounts.station_id,
        )
        allowed = declared and any(
            each["service_id"] == station_id
            and each["visibility"] == "private_plaintext"
            and "message_content" in each.get("data_classes", ())
            and ("expires_at" not in each or from_timestamp(each["expires_at"]) > now)
            for each in declared["payload"]["services"]
        )
        demand(allowed, "conflict", "the Realm does not show this Station its plaintext")

    def _authorize(self, target: JsonObject | None = None) -> None:
        """Membership is needed, and grants nothing."""
        demand(self._joined(self.actor), "capability_denied", "the actor is no member of the Realm")
        if self.actor == self.root["actor_id"]:
            return
        actions = (_OWNER, *_ACTIONS.get(self.kind, (self.kind,)))
        realm = stream_ref(self.realm_id)
        covering = (realm, realm | (target or self.scope))
        held = any(
            any(each in actions for each in grant["actions"])
            and any(
                wanted.items() <= each.items() for each in grant["resources"] for wanted in covering
            )
            for grant in self._get("grants", self.actor) or ()
        )
        demand(held, "capability_denied", f"the actor has no grant for {self.kind}")

    def _joined(self, actor: JsonObject) -> JsonObject | None:
        """The revision of its membership in the Realm, if that is `join`."""
        revision: JsonObject | None = self._get("joined", actor)
        return revision

    def _demand_circle_member(self) -> bool:
        """Whether the scope is a Circle. Its membership lapses with the Realm's that it named."""
        if "circle_id" not in self.scope:
            return False
        state = self._get("circle_member", self.scope["circle_id"], self.actor)
        inside = (
            state
            and state["membership"] == "join"
            and state["parent_membership_revision"] == self._joined(self.actor)
        )
        demand(inside, "failed_precondition", "the actor is no member of the Circle")
        return True

    def _demand_change(self, is_member: bool, to: str) -> None:
        demand(
            to == ("leave" if is_member else "join"),
            "failed_precondition",
            f"{to} cannot follow the present membership",
            "invalid_membership_transition",
        )

    def _check_new(self, created: JsonObject, kind: str) -> None:
        agreeing(
            {"state": "active"} | created,
            **dict.fromkeys(_DERIVED),
            state="active",
            schema=f"ak.schema.{kind}.v1",
            realm_id=self.realm_id,
            created_by=self.actor,
            created_at=self.event["created_at"],
        )

    def _new_id(self, kind: str) -> str:
        return renamed(kind, self.event["event_id"])

    def _get(self, kind: str, *key: object) -> Any:
        return self.facts.get(kind, self.realm_id, *key)

    def _put(self, kind: str, *key: object, value: object) -> None:
        self.facts.put(kind, self.realm_id, *key, value=value)
