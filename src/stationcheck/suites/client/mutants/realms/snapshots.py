"""Faults that `scenarios/realms/snapshots.py` must catch."""

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.snapshots import Snapshots


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class AnySnapshotWillDo(Snapshots):
    """Does not check that it got the snapshot that it asked for."""

    def exact(self, realm_id: str, snapshot_ref: str) -> JsonObject:
        return self.wire.call(Op.SNAPSHOT_BY_REF, key=snapshot_ref, realm_id=realm_id)


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class UnboundBundle(Authority):
    """Sends a nonce, and never looks for it in the answer."""

    def check_freshness(self, assertion: JsonObject, nonce: str) -> None:
        super().check_freshness(assertion, assertion["nonce"])


@mutant(breaks="CS-5.2-11")
class OneNonce(Authority):
    """Makes its nonce once."""

    _nonce = ""

    def nonce(self) -> str:
        self._nonce = self._nonce or super().nonce()
        return self._nonce


@mutant(breaks="CS-5.2-11", also=["CS-5.2-16"])
class SignedMeansSound(Snapshots):
    """Verifies a snapshot's signature, and nothing in it."""

    def check_contents(self, snapshot: JsonObject) -> None:
        pass
