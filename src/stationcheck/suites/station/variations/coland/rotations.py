"""The security rotation, which is the only way to revoke a device."""

from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Answer, Device, Refusal, Request
from stationcheck.suites.station.variations.coland.backups import (
    POINTER,
    SERIES_ID,
    Backups,
    names_device,
    parse_envelope,
)
from stationcheck.suites.station.variations.coland.checks import (
    DEVICE_ID,
    DIGEST,
    UUID7,
    agreeing,
    closed,
    demand,
    instant,
    matching,
    need,
    refusing,
    submitted_event,
)
from stationcheck.suites.station.variations.coland.control import is_signed_by

_BODY = "transaction_id kind account_id authorizing_device_id expires_at prepared_plan"
_PLAN = (
    "revoke_unit new_secret_commitment backup_rotations erase_confirmation_digest"
    " local_commit_digest"
)
_BINDING = (
    "backup_kind previous_series_id new_series_id new_backups active_series_event_id old_backups"
)
_TRANSACTION_ID = f"ak:transaction:{UUID7}"
_REASONS = {"signature_invalid": "proof_invalid", "conflict": "failed_precondition"}


class Rotations(Backups):
    def create(self, request: Request) -> Answer:
        caller = request.caller
        with refusing("schema_violation"):
            demand(
                request.body["kind"] != "recovery",
                "not_implemented",
                "the stand-in has no recovery",
            )
            body = closed(request.body, _BODY)
            demand(
                body["account_id"] == caller.account_id,
                "capability_denied",
                "the account is another's",
            )
            demand(
                body["authorizing_device_id"] == caller.id,
                "reauthentication_required",
                "the authorizing device is not the session's",
            )
            self._check_plan(body)
        if known := self.facts.get("transaction", body["transaction_id"]):
            demand(
                known["request_digest"] == digest_of(body), "duplicate_conflict", "the id is in use"
            )
            return Answer(known)
        resource = body | {
            "request_digest": digest_of(body),
            "prepared_plan_digest": digest_of(body["prepared_plan"]),
            "created_at": self.clock.timestamp(),
            "accepted_steps": [],
        }
        with self.database.transaction():
            self._run(resource, caller)
            self.facts.put("transaction", body["transaction_id"], value=resource)
        return Answer(resource)

    def get(self, request: Request) -> Answer:
        with refusing("param_invalid"):
            matching({"transaction_id": request.key}, _TRANSACTION_ID, "transaction_id")
        known = self.facts.get("transaction", request.key)
        demand(
            known and known["account_id"] == request.caller.account_id,
            "not_found",
            "there is no such transaction",
        )
        return Answer(known)

    def _check_plan(self, body: JsonObject) -> None:
        agreeing(body, kind="security_rotation")
        matching(body, _TRANSACTION_ID, "transaction_id")
        need(
            0 < instant(body["expires_at"]) - self.clock.now_ms() <= 24 * HOUR_MS,
            "expires_at must be within the next 24 hours",
        )
        plan, actor = closed(body["prepared_plan"], _PLAN), account_actor(body["account_id"])
        matching(plan, DIGEST, "new_secret_commitment")
        (rotation,) = plan["backup_rotations"]
        closed(rotation, "binding new_backup_envelopes active_series_unit")
        binding = closed(rotation["binding"], _BINDING)
        matching(binding, SERIES_ID, "previous_series_id new_series_id")
        need(binding["previous_series_id"] != binding["new_series_id"], "the series must change")
        agreeing(self._event_of(plan["revoke_unit"]), kind="ak.device.revoke", actor_id=actor)
        pointer = self._event_of(rotation["active_series_unit"])
        agreeing(pointer, kind=POINTER, actor_id=actor)
        envelopes = [parse_envelope(each) for each in rotation["new_backup_envelopes"]]
        need(envelopes and binding["old_backups"], "a list of backups is empty")
        for envelope in envelopes:
            agreeing(envelope, series_id=binding["new_series_id"])
        for ref in binding["old_backups"]:
            closed(ref, "backup_id ciphertext_digest")
        for refs in (envelopes, binding["old_backups"]):
            need(len({each["backup_id"] for each in refs}) == len(refs), "a backup is named twice")
        agreeing(
            binding,
            backup_kind="secret_storage",
            active_series_event_id=pointer["event_id"],
            new_backups=[_ref(each) for each in envelopes],
        )
        named = {"transaction_id": body["transaction_id"]}
        erased = {"schema": "ak.backup_series_erase_confirmation_preimage.v1", "series": [binding]}
        kept = {
            "schema": "ak.security_rotation_local_commit_preimage.v1",
            "new_secret_commitment": plan["new_secret_commitment"],
            "backup_rotations": [binding],
        }
        agreeing(
            plan,
            erase_confirmation_digest=digest_of(named | erased),
            local_commit_digest=digest_of(named | kept),
        )

    def _event_of(self, unit: object) -> JsonObject:
        prepared = closed(unit, "request request_digest")
        agreeing(prepared, request_digest=digest_of(prepared["request"]))
        (event,) = closed(prepared["request"], "events")["events"]
        return submitted_event(self.registry, {"event": event})

    def _run(self, resource: JsonObject, caller: Device) -> None:
        """A step refuses before it writes, and those before it stand."""
        (rotation,) = resource["prepared_plan"]["backup_rotations"]
        self.facts.put(
            "reserved_pointer", rotation["binding"]["active_series_event_id"], value=True
        )
        now, steps = self.clock.timestamp(), resource["accepted_steps"]
        acceptor = {"kind": "principal", "principal_id": self.accounts.station_id}
        try:
            with refusing("schema_violation"):
                self._revoke(resource, caller)
                steps.append({"acceptor": acceptor, "accepted_at": now})
                for step in (self._upload, self._switch, self._erase):
                    step(rotation, caller)
                    steps.append({"acceptor": acceptor, "accepted_at": now})
        except Refusal as refusal:
            reason = refusal.details.get("reason_code") or _REASONS.get(refusal.code, refusal.code)
            resource["terminal_outcome"] = {"outcome": "aborted", "completed_at": now}
            if steps or reason in ("proof_invalid", "duplicate_conflict"):
                resource["terminal_outcome"]["reason_code"] = reason

    def _revoke(self, resource: JsonObject, caller: Device) -> None:
        (event,) = resource["prepared_plan"]["revoke_unit"]["request"]["events"]
        payload = closed(event["payload"], "device_id revoked_by revoked_at reason")
        matching(payload, DEVICE_ID, "device_id")
        instant(payload["revoked_at"])
        agreeing(payload, revoked_by=caller.id)
        agreeing(event, executed_by=None, scope_ref=stream_ref(caller.control_realm_id))
        demand(
            self.signer(event, caller.account) == caller,
            "signature_invalid",
            "another device has signed",
        )
        demand(
            not self.governance.chains.commit_of(event["event_id"]),
            "duplicate_conflict",
            "the Event is committed",
        )
        proposal = {
            "proposal_event_id": event["event_id"],
            "covering_commit_id": self.append(event)["commit_id"],
        }
        if target := self.accounts.active_devices(caller.account).get(payload["device_id"]):
            self.accounts.revoke(target)
        self.governance.fanout.devices_changed(caller.account)
        resource["revoke_proposal"] = proposal
        resource["revoke_command_outcome"] = proposal | {
            "result": "accepted",
            "decided_at": self.clock.timestamp(),
        }

    def _upload(self, rotation: JsonObject, caller: Device) -> None:
        backup, *others = rotation["new_backup_envelopes"]
        agreeing(backup, actor_id=account_actor(caller.account_id))
        demand(not others, "series_chain_broken", "a series has one first backup")
        demand(
            caller.id in self.accounts.active_devices(caller.account),
            "device_revoked",
            "the device has revoked itself",
        )
        is_free = self.facts.get("series", backup["series_id"]) in (None, backup["backup_id"])
        demand(is_free, "duplicate_conflict", "the series is in use")
        demand(
            names_device(backup, caller) and is_signed_by(backup, caller),
            "signature_invalid",
            "the authorizing device has not signed the backup",
        )
        demand(
            self.facts.get("backup", backup["backup_id"]) in (None, backup),
            "duplicate_conflict",
            "the id has other content",
        )
        self.store(backup)

    def _switch(self, rotation: JsonObject, caller: Device) -> None:
        (event,), binding = rotation["active_series_unit"]["request"]["events"], rotation["binding"]
        old = binding["previous_series_id"]
        agreeing(event["payload"], active_series_id=binding["new_series_id"])
        need(old in event["payload"]["previous_series_ids"], "the old series is not named")
        agreeing(event, realm_id=caller.control_realm_id)
        current = self.facts.get("pointer", caller.account)
        demand(
            current and current["active_series_id"] == old,
            "key_backup_active_series_pointer_version_fork",
            "the old series is not the active one",
        )
        self.point(event, caller.account)

    def _erase(self, rotation: JsonObject, caller: Device) -> None:
        binding = rotation["binding"]
        owner = (account_actor(caller.account_id), binding["previous_series_id"])
        for ref in binding["old_backups"]:
            known = self.facts.get("backup", ref["backup_id"])
            demand(
                known and _ref(known) == ref and (known["actor_id"], known["series_id"]) == owner,
                "failed_precondition",
                "an old backup is not stored",
            )
        for ref in binding["old_backups"]:
            self.facts.put("backup", ref["backup_id"], value=None)
        self.facts.put("series", binding["previous_series_id"], value=None)


def _ref(backup: JsonObject) -> JsonObject:
    return {name: backup[name] for name in ("backup_id", "ciphertext_digest")}
