"""Faults that `scenarios/realms/rosters.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.buckets import Buckets, Order
from stationcheck.suites.station.reference.realms.rosters import Rosters


@mutant(breaks="CS-8.1-3")
class RosterBeforeAuthorization(Buckets):
    """Sends the roster of a Realm that is otherwise unavailable to the reader."""

    def nothing_to_show(self, order: Order) -> JsonObject:
        roster = self.rosters.roster(order.account, order.realm_id)
        return {"member_roster": roster} if roster["entries"] else super().nothing_to_show(order)


@mutant(breaks="CS-8.1-4")
class RosterNamesHomeStation(Rosters):
    """Adds the URL of each member's Station."""

    def entry(self, reader: str, member: str) -> JsonObject:
        return super().entry(reader, member) | {"station_url": "https://stationcheck.internal"}


@mutant(breaks="CS-8.1-5")
class SubjectIsTheReader(Rosters):
    """Fills subject_account_id from the session."""

    def entry(self, reader: str, member: str) -> JsonObject:
        subject = self.accounts.account_id(reader)
        return super().entry(reader, member) | {"subject_account_id": subject}


@mutant(breaks="CS-8.1-6")
class DigestsAreNotLimited(Rosters):
    """Sets handle_claims_limited only when a list of claims was cut."""

    def entry(self, reader: str, member: str) -> JsonObject:
        return super().entry(reader, member) | {"handle_claims_limited": False}
