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
        members = self.access.members(stream_key(stream_ref(realm_id)))
        entries = [self.entry(reader, member) for member in members[: self.page_items]]
        return {"entries": entries, "limited": len(members) > len(entries)}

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
