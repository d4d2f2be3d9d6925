"""Clients that begin at the wrong epoch, wait for what they should fetch, or clear too much."""

from collections.abc import Mapping

from stationcheck.arkret.editions import KNOWN_MLS_WIRE
from stationcheck.arkret.mls.library import Group, KeyPackage
from stationcheck.arkret.protocol.events import MLS_COMMIT
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.mls.epochs import Epochs, verifying
from stationcheck.suites.client.reference.mls.groups import Groups, epoch_of
from stationcheck.suites.client.reference.mls.keystore import Held


@mutant(breaks="CS-14.1-2")
class JoinsWithoutAdd(Epochs):
    """Takes any accepted Commit that a Welcome names for the one that has added it."""

    editions = KNOWN_MLS_WIRE

    def check_added(self, public: str, event: JsonObject) -> None:
        pass


@mutant(breaks="CS-14.1-2")
class JoinsBeforeCommit(Epochs):
    """Opens a Welcome whose Commit it has not seen, and takes that for accepted."""

    editions = KNOWN_MLS_WIRE

    def join(self, held: Held, welcome: JsonObject, events: Mapping[str, JsonObject]) -> bool:
        if welcome["commit_event_ref"] in events:
            return super().join(held, welcome, events)
        scope, sender = welcome["effective_scope"], next(iter(events.values()))["actor_id"]
        assumed = {"realm_id": welcome["realm_id"], "scope_ref": scope, "actor_id": sender}
        with verifying("a Welcome"):
            own = KeyPackage(**held.packages.pop(self.claimed(held, welcome, assumed)))
            group = self.library.join(own, welcome["ciphertext_b64"])
        held.install(scope, group, welcome["commit_event_ref"])
        return True


@mutant(breaks="CS-14.1-2")
class StallsOnEarlierEpochs(Groups):
    """Opens messages strictly in order, so one from before its Welcome holds up all others."""

    editions = KNOWN_MLS_WIRE

    def is_due(self, held: Held, group: Group, event: JsonObject) -> bool:
        messages = (e for e in self.events(event["scope_ref"]) if epoch_of(e) is not None)
        first = next((each for each in messages if each["event_id"] not in held.plaintexts), None)
        is_next = event["kind"] == MLS_COMMIT or event == first
        return is_next and super().is_due(held, group, event)


@mutant(breaks="CS-15.1-1")
class WaitsForCommits(Groups):
    """Waits for the stream to bring the Commits that it lacks."""

    editions = KNOWN_MLS_WIRE

    def fetch_commits(self, scope: JsonObject) -> None:
        pass


@mutant(breaks="CS-15.1-1")
class WaitsForWelcome(Groups):
    """Waits for the stream to bring the Welcome that it lacks."""

    editions = KNOWN_MLS_WIRE

    def fetch_deliveries(self) -> None:
        pass


@mutant(breaks="CS-14.1-3")
class ClearsGroupsToo(Groups):
    """Clears its plaintext cache by emptying the store that also has its groups."""

    editions = KNOWN_MLS_WIRE

    def clear_plaintexts(self) -> None:
        with self.keystore.changing() as held:
            held.plaintexts, held.groups = {}, {}
