"""The public state of each scope's MLS group (Client Sync §14, §15). MLS bytes stay opaque."""

from dataclasses import dataclass
from functools import partial

from stationcheck.arkret.protocol.events import MLS_COMMIT, MLS_GENESIS
from stationcheck.jsondata import JsonObject, members
from stationcheck.spec.editions import Edition
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.reference.realms.current import Current


def unmet(detail: str, reason: str | None = None) -> Refusal:
    return Refusal("failed_precondition", detail, {"reason_code": reason} if reason else None)


@dataclass
class Groups:
    edition: Edition
    current: Current

    def state(self, scope: JsonObject) -> JsonObject | None:
        stored = self.current.value(stream_key(scope), {"kind": "mls_group", "scope_ref": scope})
        return stored and {name: self.edition.get(stored, name) for name in stored}

    def check(self, event: JsonObject) -> None:
        group, payload = self.state(event["scope_ref"]), event["payload"]
        if event["kind"] == MLS_GENESIS:
            self.check_genesis(group)
            if not all(
                isinstance(payload.get(n), str) for n in ("cipher_suite", "ratchet_tree_ref")
            ):
                raise Refusal("schema_violation", "a Genesis names its cipher suite and its tree")
        elif event["kind"] == MLS_COMMIT:
            self.check_commit(_activated(group), payload)
        elif "encrypted_content" in payload:
            self.check_ciphertext(_activated(group), payload["encrypted_content"])
        else:
            self.check_plaintext(event["scope_ref"])

    def check_genesis(self, group: JsonObject | None) -> None:
        if group:
            raise unmet("the scope has its group", "mls_activation_irreversible")

    def check_commit(self, group: JsonObject, payload: JsonObject) -> None:
        due = {
            "base_group_state_ref": group["current_mls_commit_event_ref"],
            "previous_epoch": group["epoch"],
            "next_epoch": group["epoch"] + 1,
            "covers_key_access_revision": group["current_key_access_revision"],
        }
        if any(self.edition.get(payload, name) != value for name, value in due.items()):
            raise unmet("the Commit is not on the current state", "governance_binding_mismatch")

    def check_plaintext(self, scope: JsonObject) -> None:
        if self.state(scope):
            raise unmet("the scope takes only ciphertext", "mls_activation_required")

    def check_ciphertext(self, group: JsonObject, content: object) -> None:
        if group["covered_key_access_revision"] != group["current_key_access_revision"]:
            raise unmet("no Commit covers the last change of members", "epoch_update_required")
        named = members(members(content).get("encryption_context"))
        if any(self.edition.get(named, n) != due for n, due in self.coordinates(group).items()):
            raise Refusal("epoch_mismatch", "the message is not under the current group state")

    def coordinates(self, group: JsonObject) -> JsonObject:
        return coordinates(group)

    def advance(self, commit: JsonObject, event: JsonObject) -> None:
        if event["kind"] == MLS_GENESIS:
            self.save(commit, first_state(event))
        elif event["kind"] == MLS_COMMIT:
            said = partial(self.edition.get, event["payload"])
            changes = {
                "current_mls_commit_event_ref": event["event_id"],
                "epoch": said("next_epoch"),
                "covered_key_access_revision": said("covers_key_access_revision"),
            }
            self.save(commit, _activated(self.state(commit["stream_ref"])) | changes)

    def membership_changed(self, commit: JsonObject, membership: str) -> None:
        if group := self.state(commit["stream_ref"]):
            revision = group["current_key_access_revision"] + 1
            self.save(commit, group | {"current_key_access_revision": revision})

    def save(self, commit: JsonObject, group: JsonObject) -> None:
        selector = {"kind": "mls_group", "scope_ref": commit["stream_ref"]}
        self.current.set(commit, selector, self.edition.spell(group))


def coordinates(group: JsonObject) -> JsonObject:
    """What ciphertext must name."""
    return {"epoch": group["epoch"], "group_state_ref": group["current_mls_commit_event_ref"]}


def first_state(genesis: JsonObject) -> JsonObject:
    return {
        "effective_scope": genesis["scope_ref"],
        "genesis_event_ref": genesis["event_id"],
        "current_mls_commit_event_ref": genesis["event_id"],
        "cipher_suite": genesis["payload"]["cipher_suite"],
        "public_tree_ref": genesis["payload"]["ratchet_tree_ref"],
        "epoch": 0,
        "current_key_access_revision": 0,
        "covered_key_access_revision": 0,
    }


def _activated(group: JsonObject | None) -> JsonObject:
    if group is None:
        raise unmet("the scope has no MLS Genesis")
    return group
