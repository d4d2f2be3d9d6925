"""A Realm's member roster (Client Sync §8.1)."""

from dataclasses import dataclass
from typing import ClassVar

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.realms.access import Access
from stationcheck.suites.station.reference.realms.chains import stream_key


@dataclass
class Rosters:
    accounts: Accounts
    access: Access

    page_items: ClassVar[int] = 100

    def roster(self, reader: str, realm_id: str) -> JsonObject:
        stream = stream_key(stream_ref(realm_id))
        members, remote = self.access.members(stream), self.remote(stream)
        entries = [self.entry(reader, member) for member in members[: self.page_items]]
        for account_id in remote[: self.page_items - len(entries)]:
            entries.append({"actor_id": account_actor(account_id), "membership": "join"})
        return {"entries": entries, "limited": len(members) + len(remote) > len(entries)}

    def remote(self, stream: str) -> list[JsonObject]:
        return [member.account_id for member in self.access.remote_members(stream)]

    def entry(self, reader: str, member: str) -> JsonObject:
        """No account here has a handle. A digest stands in for a claim that is never sent."""
        account_id = self.accounts.account_id(member)
        return {
            "actor_id": account_actor(account_id),
            "membership": "join",
            "subject_account_id": account_id,
            "handle_claim_digests": [digest(encode(account_id))],
            "handle_claims_limited": True,
        }
