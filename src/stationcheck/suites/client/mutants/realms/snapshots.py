"""Faults that `scenarios/realms/snapshots.py` must catch."""

from stationcheck.arkret.editions import CLIENT_VERIFIES_GOVERNANCE
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import Refused
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.history_snapshots import HistorySnapshots
from stationcheck.suites.client.reference.realms.rows import Link
from stationcheck.suites.client.reference.realms.snapshots import Snapshots
from stationcheck.suites.client.reference.realms.windows import Windows


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class AnySnapshotWillDo(Snapshots):
    """Does not check that it got the snapshot that it asked for."""

    def exact(self, realm_id: str, snapshot_ref: str) -> JsonObject:
        return self.wire.call(Op.SNAPSHOT_BY_REF, key=snapshot_ref, realm_id=realm_id)


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class UnboundBundle(Authority):
    """Sends a nonce, and never looks for it in the answer."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    def check_freshness(self, assertion: JsonObject, nonce: str) -> None:
        super().check_freshness(assertion, assertion["nonce"])


@mutant(breaks="CS-5.2-11")
class OneNonce(Authority):
    """Makes its nonce once."""

    editions = CLIENT_VERIFIES_GOVERNANCE

    _nonce = ""

    def nonce(self) -> str:
        self._nonce = self._nonce or super().nonce()
        return self._nonce


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class SignedMeansSound(Snapshots):
    """Verifies a snapshot's signature, and nothing in it."""

    def check_contents(self, snapshot: JsonObject) -> None:
        pass


@mutant(breaks="CS-5.2-25", also=["CS-5.2-16"])
class AnyonesBasis(HistorySnapshots):
    """Does not read for whom a basis is signed."""

    def check_reader(self, signed: JsonObject) -> None:
        pass


@mutant(breaks="CS-5.2-25", also=["CS-5.2-16"])
class DependenciesUncompared(HistorySnapshots):
    """Compares the stream and the anchor of history_basis, and not its dependencies."""

    def check_window(self, ref: JsonObject, basis: JsonObject, signed: JsonObject) -> None:
        theirs = {"accepted_dependency_refs": signed["accepted_dependency_refs"]}
        super().check_window(ref, basis | theirs, signed)


@mutant(breaks="CS-5.2-26")
class InstallsBasis(Windows):
    """Installs the results of a basis, as it does those of a whole snapshot."""

    def context(self, window: JsonObject, below: Link) -> Link | None:
        head, basis = super().context(window, below), window.get("window_start_basis")
        if basis:
            realm_id = window["stream_ref"]["realm_id"]
            snapshot = self.snapshots.exact(realm_id, basis["snapshot_ref"])
            self.tails.current.install(realm_id, snapshot["current_state_entries"])
        return head


@mutant(breaks="CS-5.2-27")
class MissingBasisIsPreview(Windows):
    """Keeps a window as a preview if its basis cannot be had."""

    def context(self, window: JsonObject, below: Link) -> Link | None:
        try:
            return super().context(window, below)
        except Refused:
            return None
