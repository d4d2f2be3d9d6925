"""Faults that `scenarios/realms/rosters.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.reference.deliveries.inbox import Inbox, Job
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.realms.rosters import Rosters


@mutant(breaks="CS-8-1")
class PageIsRoster(Rosters):
    """Replaces the members with each page."""

    def is_whole(self, roster: JsonObject) -> bool:
        return True


@mutant(breaks="CS-8-1", also=["CS-2.1-1"])
class MembersNeedDetails(Rosters):
    """Drops an entry that discloses no account."""

    def apply(self, realm_id: str, roster: JsonObject) -> None:
        super().apply(realm_id, roster)
        for entry in roster["entries"]:
            if "subject_account_id" not in entry:
                name = self.name_of(entry["actor_id"])
                query = "DELETE FROM members WHERE realm_id = ? AND member = ?"
                self.store.execute(query, (realm_id, name))


@mutant(breaks="CS-2.1-1")
class MemberByPrincipal(Rosters):
    """Names a member by the principal alone."""

    def name_of(self, actor: JsonObject) -> str:
        return str(members(actor.get("account_id")).get("principal_id") or super().name_of(actor))


@mutant(breaks="CS-5.2-18")
class JoinEventMakesMember(Buckets):
    """Counts whoever it sees joining in a window."""

    def apply(self, realm_id: str, bucket: JsonObject) -> None:
        super().apply(realm_id, bucket)
        for row in bucket.get("committed_events", ()):
            if row.get("event", {}).get("payload", {}).get("membership") == "join":
                self.rosters.add(realm_id, row["event"]["actor_id"])


@mutant(breaks="CS-2.1-1")
class SenderByPrincipal(Inbox):
    """Names a sender's account by its principal alone."""

    def key_of(self, job: Job) -> object:
        principal = members(job.body.get("sender_account_id")).get("principal_id")
        return super().key_of(Job(job.kind, job.id, job.body | {"sender_account_id": principal}))
