"""Faults that `scenarios/peers/rosters.py` must catch."""

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.reference.realms.rosters import Rosters


@mutant(breaks="CS-8.1-2")
class RosterByPrincipal(Rosters):
    """Has one row for each principal, and prefers its own account."""

    def remote(self, stream: str) -> list[JsonObject]:
        own = self.access.members(stream)
        return [each for each in super().remote(stream) if each["principal_id"] not in own]


@mutant(breaks="CS-8.1-2")
class LeavingGoesByPrincipal(Governance):
    """Takes a principal's account here out of a Realm that its account elsewhere has left."""

    def seat(self, commit: JsonObject, actor: JsonObject, membership: str) -> None:
        super().seat(commit, actor, membership)
        if membership != "join":
            self.access.expel(actor["account_id"]["principal_id"], stream_key(commit["stream_ref"]))
