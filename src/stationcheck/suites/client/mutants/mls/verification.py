"""Clients that leave out a check of a Commit, a Welcome or a claim."""

from stationcheck.arkret.editions import KNOWN_MLS_WIRE
from stationcheck.arkret.mls.helper import Helper
from stationcheck.arkret.mls.library import Group
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.mls.claims import Claims
from stationcheck.suites.client.reference.mls.epochs import Epochs
from stationcheck.suites.client.reference.mls.keystore import Held


def _believing(algorithm: str) -> list[str]:
    """Node's options for a WebCrypto in which whatever has that algorithm verifies."""
    script = (
        "const subtle = crypto.subtle, verify = subtle.verify.bind(subtle);"
        "subtle.verify = async (how, key, ...rest) =>"
        f" key.algorithm.name === '{algorithm}' || verify(how, key, ...rest);"
    )
    return ["--import", f"data:text/javascript,{script}"]


@mutant(breaks="CS-14-2")
class MlsSignaturesUnchecked(Helper):
    """Runs its MLS library on a crypto provider that takes any signature."""

    editions = KNOWN_MLS_WIRE

    def options(self) -> list[str]:
        return [*super().options(), *_believing("Ed25519")]


@mutant(breaks="CS-14-2")
class MlsTagsUnchecked(Helper):
    """Runs its MLS library on a crypto provider that takes any membership or confirmation tag."""

    editions = KNOWN_MLS_WIRE

    def options(self) -> list[str]:
        return [*super().options(), *_believing("HMAC")]


@mutant(breaks="CS-14-2")
class MlsBindingUnread(Epochs):
    """Takes the binding in a Commit's Event for that in the GroupContext."""

    editions = KNOWN_MLS_WIRE

    def check_binding(self, group: Group, said: JsonObject) -> None:
        pass


@mutant(breaks="CS-14-2")
class MlsGroupIdUnchecked(Epochs):
    """Files a group under the scope that its Welcome names, whatever its id."""

    editions = KNOWN_MLS_WIRE

    def check_group_id(self, group: Group, scope: JsonObject) -> None:
        pass


@mutant(breaks="CS-15-5")
class ClaimUnread(Epochs):
    """Looks for its KeyPackage in the Commit, and reads no claim."""

    editions = KNOWN_MLS_WIRE

    def claimed(self, held: Held, welcome: JsonObject, event: JsonObject) -> str:
        commit = from_b64u(event["payload"]["commit_bytes_b64"])
        return next(public for public in held.packages if from_b64u(public) in commit)


@mutant(breaks="CS-15-5")
class ClaimReceiptUnverified(Claims):
    """Takes a claim's receipt as signed, since its own Station has sent it."""

    editions = KNOWN_MLS_WIRE

    def check_signature(self, receipt: JsonObject) -> None:
        pass


@mutant(breaks="CS-15-5")
class ClaimOfAnyDevice(Claims):
    """Checks that a claim is its account's, and not that it is this device's."""

    editions = KNOWN_MLS_WIRE

    def check_endpoint(self, record: JsonObject) -> None:
        own = self.wire.identity
        device = {"device_id": own.device_id, "device_authorize_event_id": own.authorize_event_id}
        super().check_endpoint(record | device)
