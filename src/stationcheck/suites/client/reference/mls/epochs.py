"""The ways into an epoch: a Welcome, and a Commit. Each is verified in full (§14)."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from stationcheck.arkret.mls.helper import Invalid, Unavailable
from stationcheck.arkret.mls.library import Group, KeyPackage, Library
from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.events import MLS_COMMIT
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import ClientError, Rejected, demand
from stationcheck.suites.client.reference.mls.claims import Claims
from stationcheck.suites.client.reference.mls.keystore import Held


@contextmanager
def verifying(what: str) -> Iterator[None]:
    """No schema of ours has checked these payloads."""
    try:
        yield
    except Invalid as flaw:
        raise Rejected(f"{what} is invalid: {flaw}") from None
    except (LookupError, TypeError, ValueError, StopIteration):
        raise Rejected(f"{what} is malformed") from None
    except Unavailable as trouble:
        raise ClientError(str(trouble)) from None


@dataclass
class Epochs:
    library: Library
    claims: Claims

    def join(self, held: Held, welcome: JsonObject, events: Mapping[str, JsonObject]) -> bool:
        """False while its Commit is not among the stream's verified Events."""
        if (event := events.get(welcome["commit_event_ref"])) is None:
            return False
        signers = {each["producer_proof"]["verification_method"] for each in (welcome, event)}
        demand(event["kind"] == MLS_COMMIT and len(signers) == 1, "a Welcome is not its Commit's")
        with verifying("a Welcome"):
            public = self.claimed(held, welcome, event)
            self.check_added(public, event)
            demand(public in held.packages, "a Welcome is for a KeyPackage that we do not hold")
            group = self.library.join(
                KeyPackage(**held.packages[public]), welcome["ciphertext_b64"]
            )
            self.check_context(group, event)
        del held.packages[public]
        held.install(event["scope_ref"], group, event["event_id"])
        return True

    def claimed(self, held: Held, welcome: JsonObject, event: JsonObject) -> str:
        return self.claims.key_package(welcome, event)

    def check_added(self, public: str, event: JsonObject) -> None:
        """Every proposal is inline, in a public message."""
        commit = from_b64u(event["payload"]["commit_bytes_b64"])
        demand(from_b64u(public) in commit, "a Welcome's Commit does not add its KeyPackage")

    def follow(self, group: Group, event: JsonObject) -> Group | None:
        """None if the Commit removes this device."""
        with verifying("an MLS Commit"):
            following = self.library.follow(group, event["payload"]["commit_bytes_b64"])
            if following:
                self.check_context(following, event)
        return following

    def check_context(self, group: Group, event: JsonObject) -> None:
        self.check_group_id(group, event["scope_ref"])
        payload, said = event["payload"], event["payload"]["governance_binding"]
        step = (payload["base_group_state_ref"], group.epoch - 1, said["key_access_revision"])
        is_true = said == mls.binding(event["scope_ref"], *step)
        demand(is_true and payload["next_epoch"] == group.epoch, "a Commit misstates its epoch")
        self.check_binding(group, said)

    def check_group_id(self, group: Group, scope: JsonObject) -> None:
        demand(group.group_id == mls.group_id(scope), "a group is another scope's")

    def check_binding(self, group: Group, said: JsonObject) -> None:
        demand(group.binding == mls.cbor(said), "a group's binding is not that of its Commit")
