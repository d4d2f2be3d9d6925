"""Key backups, and the Event that points to their active series."""

from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.encoding import digest, from_b64u
from stationcheck.arkret.protocol.ids import account_actor, stream_ref
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Answer, Device, Request
from stationcheck.suites.station.reference.realms.chains import stream_key
from stationcheck.suites.station.variations.coland.checks import (
    DEVICE_ID,
    UUID7,
    agreeing,
    closed,
    demand,
    instant,
    matching,
    need,
    refusing,
)
from stationcheck.suites.station.variations.coland.control import Unit, is_signed_by
from stationcheck.suites.station.variations.coland.devices import GENERATION

POINTER = "ak.key_backup.active_series"
BACKUP_ID, SERIES_ID = f"ak:backup:{UUID7}", f"ak:backup_series:{UUID7}"

_AUTH = "verification_method signature_algorithm device_authorize_event_id signature"
_ENVELOPE = (
    "backup_id series_id actor_id backup_kind backup_version series_seq created_at encryption"
    " domain_separation contents ciphertext ciphertext_digest auth_data"
)
_RECORD = (
    "schema actor_id backup_kind active_series_id series_pointer_version previous_series_ids"
    " source_commit_ref issued_at auth_data"
)
_MAX_KEY_BYTES = 128


def parse_envelope(given: JsonObject) -> JsonObject:
    plain = (
        given["series_seq"] == 0
        and given["encryption"]["recipient_method"] == "secret_storage_key"
        and given.keys().isdisjoint(("source_commit_ref", "recovery_policy_ref"))
    )
    demand(plain, "not_implemented", "the stand-in takes only a series' first, plain backup")
    backup = closed(given, _ENVELOPE, "device_id")
    matching(backup, BACKUP_ID, "backup_id")
    matching(backup, SERIES_ID, "series_id")
    instant(backup["created_at"])
    agreeing(
        backup,
        backup_kind="secret_storage",
        ciphertext_digest=digest(from_b64u(backup["ciphertext"])),
    )
    auth = closed(backup["auth_data"], f"device_id {_AUTH}")
    matching(auth, DEVICE_ID, "device_id")
    matching(auth, r"[\w-]+", "signature")
    agreeing(auth, signature_algorithm="Ed25519")
    return backup


def names_device(backup: JsonObject, device: Device) -> bool:
    return bool(backup["auth_data"]["device_id"] == backup.get("device_id", device.id) == device.id)


class Backups(Unit):
    def put(self, request: Request) -> Answer:
        caller, key = request.caller, (request.idempotency_key or "").strip()
        with refusing("param_invalid"):
            need(0 < len(key.encode()) <= _MAX_KEY_BYTES, "Idempotency-Key is missing or too long")
            matching({"backup_id": request.key}, BACKUP_ID, "backup_id")
        with refusing("schema_violation"):
            backup = parse_envelope(request.body)
            agreeing(backup, backup_id=request.key)
        own = backup["actor_id"] == account_actor(caller.account_id)
        demand(own and names_device(backup, caller), "capability_denied", "the backup is another's")
        demand(
            is_signed_by(backup, caller),
            "signature_invalid",
            "the device has not signed it",
            "untrusted_backup_signature",
        )
        if earlier := self.facts.get("backup_request", caller.account, key):
            demand(earlier[0] == digest_of(backup), "duplicate_conflict", "the key is in use")
            return Answer(earlier[1])
        if known := self.facts.get("backup", request.key):
            demand(
                known["actor_id"] == backup["actor_id"], "capability_denied", "the id is another's"
            )
            demand(known == backup, "duplicate_conflict", "the id has other content")
        else:
            is_new = not self.facts.get("series", backup["series_id"])
            demand(is_new, "conflict", "the series has begun", "series_seq_not_monotonic")
        outcome = {
            "status": "duplicate" if known else "accepted",
            "backup_id": request.key,
            "ciphertext_digest": backup["ciphertext_digest"],
        }
        with self.database.transaction():
            self.store(backup)
            self.facts.put(
                "backup_request", caller.account, key, value=[digest_of(backup), outcome]
            )
        return Answer(outcome)

    def store(self, backup: JsonObject) -> None:
        self.facts.put("backup", backup["backup_id"], value=backup)
        self.facts.put("series", backup["series_id"], value=backup["backup_id"])

    def submit_pointer(self, event: JsonObject, caller: Device) -> JsonObject:
        is_free = not self.facts.get("reserved_pointer", event["event_id"])
        demand(is_free, "failed_precondition", "only its rotation may commit this Event")
        return self.point(event, caller.account)

    def point(self, event: JsonObject, account: str) -> JsonObject:
        """Call it inside a transaction. It refuses before it writes."""
        with refusing("schema_violation"):
            record = _parse_record(event)
        series, previous = record["active_series_id"], record["previous_series_ids"]
        _keep(record["schema"] == "ak.schema.key_backup_active_series.v1", "schema_mismatch")
        _keep(series not in previous, "active_in_previous")
        _keep(len(set(previous)) == len(previous), "previous_series_duplicate")
        _keep(record["actor_id"] == event["actor_id"], "actor_or_class_mismatch")
        device = self.signer(event, account, "conflict")
        demand(
            event["scope_ref"] == stream_ref(device.control_realm_id),
            "conflict",
            "this is not the control Realm",
        )
        source = record["source_commit_ref"]
        demand(
            source["device_generation_ref"] == GENERATION,
            "conflict",
            "another generation",
            "backup_revision_stale",
        )
        demand(
            self._is_since_authorization(source["realm_commit_id"], device),
            "conflict",
            "the source is no Commit of the control Realm since the device's authorization",
        )
        demand(is_signed_by(record, device), "conflict", "the device has not signed the record")
        current = self.facts.get("pointer", account)
        step = record["series_pointer_version"] - (
            current["series_pointer_version"] if current else 0
        )
        _keep(step == 1 or (current and step < 1), "pointer_version_gap")
        _keep(step >= 0, "pointer_version_rollback")
        _keep(step, "pointer_version_not_advanced" if record == current else "pointer_version_fork")
        self.facts.put("pointer", account, value=record)
        return self.append(event)

    def _is_since_authorization(self, commit_id: str, device: Device) -> bool:
        chains, stream = self.governance.chains, stream_key(stream_ref(device.control_realm_id))
        first = chains.commit_of(device.authorization_event_id)
        since = range(first["stream_position"], chains.tip(stream)[0]) if first else range(0)
        return commit_id in [each.commit["commit_id"] for each in chains.read(stream, since)]


def _parse_record(event: JsonObject) -> JsonObject:
    record: JsonObject = event["payload"]
    need("executed_by" not in event, "nobody executes a pointer for another")
    closed({name: each for name, each in record.items() if not name.startswith("x_")}, _RECORD)
    closed(record["source_commit_ref"], "realm_commit_id device_generation_ref")
    agreeing(closed(record["auth_data"], _AUTH), signature_algorithm="Ed25519")
    matching(record["auth_data"], r"[\w-]+", "signature")
    agreeing(record, backup_kind="secret_storage")
    need(type(record["series_pointer_version"]) is int, "series_pointer_version is no integer")
    need(isinstance(record["previous_series_ids"], list), "previous_series_ids is no list")
    for series in (record["active_series_id"], *record["previous_series_ids"]):
        matching({"series_id": series or ""}, SERIES_ID, "series_id")
    instant(record["issued_at"])
    return record


def _keep(condition: object, fault: str) -> None:
    demand(condition, "conflict", fault.replace("_", " "), f"key_backup_active_series_{fault}")
