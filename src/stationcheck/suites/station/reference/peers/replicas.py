"""ak.peer.events.command.submit.v1: keeps the Commits of a Realm that a peer governs."""

from dataclasses import dataclass

from stationcheck.arkret.editions import SIGNER_FACTS
from stationcheck.arkret.peer_routes import REPLICATION
from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.events import MLS_COMMIT, identify, proof_verifies
from stationcheck.arkret.protocol.ids import core_id
from stationcheck.arkret.registry import Registry
from stationcheck.arkret.signer_query import key_member
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.reference.messages import Answer, Refusal, require_valid
from stationcheck.suites.station.reference.peers.bootstraps import Bootstraps, row_about
from stationcheck.suites.station.reference.peers.charters import Charter, Charters
from stationcheck.suites.station.reference.peers.directory import Peer
from stationcheck.suites.station.reference.peers.shapes import require_replications
from stationcheck.suites.station.reference.peers.welcomes import ReplicatedWelcomes
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.governance import MEMBER_STATE, Governance


@dataclass
class Replicas:
    registry: Registry
    charters: Charters
    bootstraps: Bootstraps
    governance: Governance
    welcomes: ReplicatedWelcomes

    async def receive(self, peer: Peer, body: JsonObject) -> Answer:
        require_replications(self.registry, body)
        outcomes = []
        for item in body["replications"]:
            try:
                outcomes.append({"status": await self.take(peer, item)})
            except Refusal as refusal:
                if refusal.code == "temporarily_unavailable":  # that is no judgement of the item
                    raise
                outcomes.append({"status": "rejected", "reason_code": refusal.code})
        return Answer({"branch": REPLICATION, "replication_outcomes": outcomes})

    async def take(self, peer: Peer, item: JsonObject) -> str:
        event, commit = item["event_submission"]["event"], item["source_commit"]
        charter = await self.charters.fetch(peer.service_id, commit["realm_id"])
        if not self.charters.governs(charter, peer.service_id):
            raise Refusal("capability_denied", "another Station governs that Realm")
        self.check(charter, item)
        snapshot = None
        if member := self.opener(commit, event):
            snapshot = await self.bootstraps.snapshot(peer.service_id, member, commit)
        with self.governance.database.transaction():
            is_new = self.governance.chains.commit_of(event["event_id"]) != commit
            if is_new:
                # Another request may have opened the stream while the snapshot came.
                if snapshot and self.opener(commit, event):
                    self.anchor(commit, snapshot)
                self.store(charter, item)
            self.welcomes.deliver_all(event, item.get("welcomes", []))
        return "stored" if is_new else "duplicate"

    def check(self, charter: Charter, item: JsonObject) -> None:
        event, commit = item["event_submission"]["event"], item["source_commit"]
        if commit["stream_ref"]["kind"] != "realm":
            raise Refusal("not_implemented", "this Station holds only a Realm's own stream")
        is_placed = event["scope_ref"] == commit["stream_ref"]
        is_placed &= commit["stream_ref"]["realm_id"] == commit["realm_id"]
        if not is_placed or not self.charters.is_committed(charter, event, commit):
            raise Refusal("signature_invalid", "the governing Station has not committed that Event")
        if not self.is_its_producers(event, commit, item.get("producer_signer_fact")):
            raise Refusal("signature_invalid", "the producer proof is not that of the Event")

    def is_its_producers(
        self, event: JsonObject, commit: JsonObject, fact: JsonObject | None
    ) -> bool:
        """The governing Station vouches for the device. Later it also says with which key."""
        proof, account_id = event["producer_proof"], members(event["actor_id"].get("account_id"))
        signer = core_id(proof["verification_method"].partition("#")[0])
        if (proof["event_digest"], signer) != (identify(event)[1], account_id.get("principal_id")):
            return False
        if fact is None:
            return self.registry.edition not in SIGNER_FACTS
        try:
            name = key_member(self.registry.edition)
            public_key = from_b64u(str(members(fact.get("key")).get(name)))
        except ValueError:
            return False
        is_named = commit.get("producer_signer_fact_digest") == digest_of(fact)
        return is_named and proof_verifies(event, public_key)

    def opener(self, commit: JsonObject, event: JsonObject) -> JsonObject | None:
        """Our account, if this is its join to a stream in which we have no member."""
        governance, payload = self.governance, event["payload"]
        if event["kind"] != MEMBER_STATE["realm"]:
            return None
        require_valid(self.registry.peer_shape("membership"), payload)
        account_id: JsonObject = payload["member_id"]["account_id"]
        is_ours = payload["membership"] == "join" and governance.fanout.accounts.find(account_id)
        is_held = governance.access.members(stream_key(commit["stream_ref"]))
        is_old = governance.chains.commit_of(event["event_id"])
        return account_id if is_ours and not is_held and not is_old else None

    def anchor(self, join: JsonObject, snapshot: JsonObject) -> None:
        """Opens the stream just below the join, with the snapshot's results for its state."""
        governance, ref = self.governance, join["stream_ref"]
        governance.chains.resume(join)
        head = row_about(ref, snapshot["visible_stream_heads"])["stream_position"]
        history = snapshot["retention_and_history_floor"]["history_access"]
        governance.access.hold(ref["realm_id"], history, head)
        results = [r for r in snapshot["current_state_entries"] if r["source_stream_ref"] == ref]
        governance.current.replace_all(ref, results)
        for result in results:
            actor = members(result["selector"].get("actor_id"))
            if result["selector"]["kind"] == "member_state" and governance.is_remote(actor):
                membership = members(result["value"]).get("membership")
                governance.seat(join, actor, str(membership))

    def store(self, charter: Charter, item: JsonObject) -> None:
        event, commit = item["event_submission"]["event"], item["source_commit"]
        governance, stream = self.governance, stream_key(commit["stream_ref"])
        replica = governance.access.replica(charter.realm_id)
        place = (commit["stream_position"], commit["previous_commit_ref"])
        is_held = replica and (governance.access.members(stream) or self.opener(commit, event))
        if not replica or not is_held or governance.chains.tip(stream) != place:
            raise Refusal("dependency_missing", "that Commit does not follow what is held here")
        if governance.chains.commit_of(event["event_id"]):
            raise Refusal("duplicate_conflict", "that Event has another Commit")
        is_news = commit["stream_position"] > replica.anchor
        if is_news:
            self.check_group(item)
        governance.access.follow(charter.realm_id, charter.governors[-1], charter.generation)
        governance.chains.keep(commit, event, None)
        if is_news:
            governance.apply(commit, event)
            governance.groups.advance(commit, event)
        elif event["kind"] == MEMBER_STATE["realm"]:
            governance.seat(commit, event["payload"]["member_id"], event["payload"]["membership"])
        for member in governance.access.members(stream):
            governance.wakeups.wake(member)

    def check_group(self, item: JsonObject) -> None:
        event = item["event_submission"]["event"]
        group = self.governance.groups.state(event["scope_ref"]) or {}
        is_astray = item.get("genesis_event_ref") != group.get("genesis_event_ref")
        if event["kind"] == MLS_COMMIT and is_astray:
            raise Refusal("failed_precondition", "that is not the Genesis of the scope's group")
