"""Commits an Event, and applies what it means. Who may do what is another chapter's subject."""

from dataclasses import dataclass

from stationcheck.arkret.protocol.events import REALM_CREATE
from stationcheck.arkret.protocol.ids import renamed, stream_ref
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.mls.groups import Groups
from stationcheck.suites.station.reference.realms.access import Access
from stationcheck.suites.station.reference.realms.chains import Chains, stream_key
from stationcheck.suites.station.reference.realms.current import Current
from stationcheck.suites.station.reference.stream.fanout import Fanout
from stationcheck.suites.station.reference.wakeups import Wakeups

MEMBER_STATE = {
    "realm": "ak.member.state",
    "circle": "ak.circle.member.state",
    "sidecar": "ak.sidecar.member.state",
}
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

    def commit(self, event: JsonObject) -> JsonObject:
        """Call it inside a transaction. Returns the Commit."""
        kind, ref, audience = event["kind"], event["scope_ref"], None
        author = event["actor_id"]["account_id"]["principal_id"]
        if kind == REALM_CREATE:
            ref = stream_ref(renamed("realm", event["event_id"]))
            row = (ref["realm_id"], event["payload"]["history_access"])
            self.database.execute("INSERT INTO realms VALUES (?, ?)", row)
            self.chains.open(ref, author)
        elif kind in CREATES:
            inner = stream_ref(ref["realm_id"], renamed(CREATES[kind], event["event_id"]))
            self.chains.open(inner, author)
            audience = stream_key(inner)
        commit = self.chains.append(ref, event, audience)
        if kind == REALM_CREATE:
            self.access.admit(author, stream_key(ref), 0)
        for member in self.access.members(stream_key(ref)):
            self.wakeups.wake(member)
        self.apply(commit, event)
        return commit

    def apply(self, commit: JsonObject, event: JsonObject) -> None:
        kind, payload = event["kind"], event["payload"]
        if kind in MEMBER_STATE.values():
            self.change_membership(commit, payload["actor_id"], payload["membership"])
        elif kind.startswith("ak.realm."):
            self.current.set(commit, {"kind": kind.removeprefix("ak.").replace(".", "_")}, payload)
        for actor in payload.get("mentions", ()):
            self.fanout.mention(actor["account_id"], commit)

    def change_membership(self, commit: JsonObject, actor: JsonObject, membership: str) -> None:
        ref, account = commit["stream_ref"], actor["account_id"]["principal_id"]
        selector = {"kind": "member_state", "actor_id": actor}
        if ref["kind"] != "realm":
            selector |= {"kind": f"{ref['kind']}_member_state", "scope_ref": ref}
        self.current.set(commit, selector, {"membership": membership})
        self.groups.membership_changed(commit, membership)
        self.wakeups.wake(account)
        if membership != "join":
            self.access.expel(account, stream_key(ref))
            return
        self.access.admit(account, stream_key(ref), commit["stream_position"])
        if ref["kind"] == "realm":
            self.fanout.introduce(account, self.access.members(stream_key(ref)))
