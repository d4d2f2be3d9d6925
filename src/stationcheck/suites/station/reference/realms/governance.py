"""Commits an Event, and applies what it means. Who may do what is another chapter's subject."""

from dataclasses import dataclass

from stationcheck.arkret.protocol.events import REALM_CREATE
from stationcheck.arkret.protocol.ids import renamed, stream_ref
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.mls.groups import Groups
from stationcheck.suites.station.reference.peers.exports import Exports
from stationcheck.suites.station.reference.realms.access import Access
from stationcheck.suites.station.reference.realms.chains import Chains, stream_key
from stationcheck.suites.station.reference.realms.current import Current
from stationcheck.suites.station.reference.stream.fanout import Fanout
from stationcheck.suites.station.reference.wakeups import Wakeups

MEMBER_STATE = {"realm": "ak.member.state", "circle": "ak.circle.member.state"}
CREATES = {"ak.circle.create": "circle", "ak.sidecar.create": "sidecar"}


@dataclass
class Governance:
    database: Database
    chains: Chains
    access: Access
    current: Current
    groups: Groups
    fanout: Fanout
    wakeups: Wakeups
    exports: Exports

    def commit(self, event: JsonObject) -> JsonObject:
        """Call it inside a transaction. Returns the Commit."""
        kind, ref, audience = event["kind"], event["scope_ref"], None
        author = event["actor_id"]["account_id"]["principal_id"]
        if kind == REALM_CREATE:
            ref = stream_ref(renamed("realm", event["event_id"]))
            row = (ref["realm_id"], event["payload"]["object"]["initial_history_access"])
            self.database.execute("INSERT INTO realms VALUES (?, ?)", row)
            self.chains.open(ref, author)
        elif kind in CREATES:
            inner = stream_ref(ref["realm_id"], renamed(CREATES[kind], event["event_id"]))
            self.chains.open(inner, author)
            audience = stream_key(inner)
            if inner["kind"] == "sidecar":  # it has no members but its creator
                self.access.admit(author, audience, 0)
        commit = self.chains.append(ref, event, audience)
        if kind == REALM_CREATE:
            self.access.admit(author, stream_key(ref), 0)
        for member in self.access.members(stream_key(ref)):
            self.wakeups.wake(member)
        peers = self.peers_in(ref)  # one whose last member leaves is told of that
        self.apply(commit, event)
        if not audience:
            self.exports.publish(peers | self.peers_in(ref), commit, event)
        return commit

    def peers_in(self, ref: JsonObject) -> set[str]:
        return {member.station for member in self.access.remote_members(stream_key(ref))}

    def apply(self, commit: JsonObject, event: JsonObject) -> None:
        kind, payload = event["kind"], event["payload"]
        if kind in MEMBER_STATE.values():
            self.change_membership(commit, payload["member_id"], payload["membership"])
        elif kind == REALM_CREATE:
            self.current.set(commit, {"kind": "realm_genesis"}, payload["object"])
        elif kind.startswith("ak.realm."):
            value = payload.get("value", payload.get("to", payload))
            self.current.set(commit, {"kind": kind.removeprefix("ak.").replace(".", "_")}, value)
        for mention in members(payload.get("content")).get("mentions", ()):
            self.fanout.mention(mention["subject_account_id"], commit)

    def change_membership(self, commit: JsonObject, actor: JsonObject, membership: str) -> None:
        ref = commit["stream_ref"]
        selector, value = {"kind": "member_state", "actor_id": actor}, {"membership": membership}
        if ref["kind"] == "circle":
            about = {"circle_id": ref["circle_id"], "member_actor_id": actor}
            selector = {"kind": "circle_member_state"} | about
            value["effective_at"] = commit["committed_at"]
        self.current.set(commit, selector, value)
        self.groups.membership_changed(commit, membership)
        self.seat(commit, actor, membership)

    def is_remote(self, actor: JsonObject) -> bool:
        """One principal may have an account here and another elsewhere."""
        own = self.fanout.accounts.station_id
        return bool(members(actor.get("account_id")).get("station_id", own) != own)

    def seat(self, commit: JsonObject, actor: JsonObject, membership: str) -> None:
        ref, account = commit["stream_ref"], actor["account_id"]["principal_id"]
        if self.is_remote(actor):
            floor = commit["stream_position"] if membership == "join" else None
            self.access.seat_remote(actor["account_id"], stream_key(ref), floor)
            return
        self.wakeups.wake(account)
        if membership != "join":
            self.access.expel(account, stream_key(ref))
            return
        self.access.admit(account, stream_key(ref), commit["stream_position"])
        if ref["kind"] == "realm":
            self.fanout.introduce(account, self.access.members(stream_key(ref)))
