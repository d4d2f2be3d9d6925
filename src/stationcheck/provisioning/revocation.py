"""The hook `revocation`. A device is revoked only by a rotation of its account's key backups."""

import secrets

from stationcheck.arkret.protocol import ids
from stationcheck.arkret.protocol.canonical import digest_of, encode
from stationcheck.arkret.protocol.encoding import HOUR_MS, b64u, digest, now_ms, timestamp
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.arkret.protocol.signing import ALGORITHM
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning.devices import FIRST_GENERATION, Device
from stationcheck.provisioning.hooks import Account, Hooks, Submission

_KIND = "secret_storage"
_SECRET = "mls_group_secrets_backup_key"
_ROTATE = ("ak.self.security_transaction.command.create.v1", "/_arkret/self/security-transactions")


class RevocationHooks(Hooks):
    def __init__(self) -> None:
        super().__init__()
        self._backups: dict[str, list[JsonObject]] = {}

    async def revoke_device(self, account_id: JsonObject, device_id: str) -> JsonObject:
        account = self.accounts[account_id["principal_id"]]
        if all(each.id == device_id for each in account.devices):
            await self.create_device(account_id)  # none can revoke itself
        async with account.changing:
            others = [each for each in account.devices if each.id != device_id]
            backups = self._backups.setdefault(account_id["principal_id"], [])
            if not backups:
                backups.append(await self._first_backup(account, others[0]))
            new = _backup(others[0])
            body = _rotation(others[0], device_id, [*backups, new], account.commit_id)
            done = ("revoke_command_outcome.result=accepted",)
            await self.submit(Submission("revoke a device", others[0], *_ROTATE, body, needs=done))
            account.devices = others
            backups.append(new)
        return {}

    async def _first_backup(self, account: Account, device: Device) -> JsonObject:
        backup = _backup(device)
        await self.submit(
            Submission(
                "store a key backup",
                device,
                "ak.self.keys.backups.resource.replace.v1",
                f"/_arkret/self/keys/backups/{backup['backup_id']}",
                backup,
                "PUT",
                {"Idempotency-Key": secrets.token_hex(16)},
            )
        )
        commit = await self.commit(device, _pointer(device, [backup], account.commit_id))
        account.commit_id = commit["commit_id"]
        return backup


def _signed(device: Device, value: JsonObject, **more: str) -> JsonObject:
    signer = more | {
        "verification_method": device.verification_method,
        "signature_algorithm": ALGORITHM,
        "device_authorize_event_id": device.authorization_event_id,
    }
    signature = device.signing_key.sign(encode(value | {"auth_data": signer}))
    return value | {"auth_data": signer | {"signature": signature}}


def _backup(device: Device) -> JsonObject:
    """Of nothing, in a series of its own. No Station can decrypt one."""
    sealed = secrets.token_bytes(48)
    aead = {
        "name": "xchacha20_poly1305",
        "aead_profile": "ak.aead.xchacha20_poly1305.v1",
        "nonce": secrets.token_urlsafe(24),
    }
    envelope = {
        "backup_id": new_id("backup"),
        "series_id": new_id("backup_series"),
        "series_seq": 0,
        "actor_id": device.actor,
        "device_id": device.id,
        "backup_kind": _KIND,
        "backup_version": "kb_1",
        "created_at": device.next_time(),
        "encryption": {
            "recipient_method": "secret_storage_key",
            "recipient_key_ref": _SECRET,
            "aead": aead,
        },
        "domain_separation": {"subdomain": "rotation"},
        "contents": [{"item_kind": _SECRET, "secret_id": _SECRET}],
        "ciphertext": b64u(sealed),
        "ciphertext_digest": digest(sealed),
    }
    return _signed(device, envelope, device_id=device.id)


def _pointer(device: Device, backups: list[JsonObject], commit_id: str) -> JsonObject:
    """Makes the last backup's series the active one."""
    record = {
        "schema": "ak.schema.key_backup_active_series.v1",
        "actor_id": device.actor,
        "backup_kind": _KIND,
        "active_series_id": backups[-1]["series_id"],
        "series_pointer_version": len(backups),
        "previous_series_ids": [each["series_id"] for each in backups[-2:-1]],
        "source_commit_ref": {
            "realm_commit_id": commit_id,
            "device_generation_ref": FIRST_GENERATION,
        },
        "issued_at": device.next_time(),
    }
    realm = ids.stream_ref(device.control_realm_id)
    return device.event("ak.key_backup.active_series", realm, _signed(device, record))


def _rotation(
    device: Device, revoked: str, backups: list[JsonObject], commit_id: str
) -> JsonObject:
    at, transaction, (old, new) = device.next_time(), new_id("transaction"), backups[-2:]
    payload = {"device_id": revoked, "revoked_by": device.id, "revoked_at": at}
    revoke = device.event(
        "ak.device.revoke",
        ids.stream_ref(device.control_realm_id),
        payload | {"reason": "security_rotation"},
        at,
    )
    pointer, commitment = _pointer(device, backups, commit_id), digest(secrets.token_bytes(32))
    bound = series_binding(old, new, pointer["event_id"])
    rotation = {
        "binding": bound,
        "new_backup_envelopes": [new],
        "active_series_unit": _unit(pointer),
    }
    plan = {
        "revoke_unit": _unit(revoke),
        "new_secret_commitment": commitment,
        "backup_rotations": [rotation],
    }
    return {
        "transaction_id": transaction,
        "kind": "security_rotation",
        "account_id": device.account_id,
        "authorizing_device_id": device.id,
        "expires_at": timestamp(now_ms() + HOUR_MS),
        "prepared_plan": plan | plan_digests(transaction, bound, commitment),
    }


def series_binding(old: JsonObject, new: JsonObject, pointer_id: str) -> JsonObject:
    named = ("backup_id", "ciphertext_digest")
    return {
        "backup_kind": _KIND,
        "previous_series_id": old["series_id"],
        "new_series_id": new["series_id"],
        "old_backups": [{name: old[name] for name in named}],
        "new_backups": [{name: new[name] for name in named}],
        "active_series_event_id": pointer_id,
    }


def plan_digests(transaction: str, binding: JsonObject, commitment: str) -> JsonObject:
    erasure = {"schema": "ak.backup_series_erase_confirmation_preimage.v1", "series": [binding]}
    local = {
        "schema": "ak.security_rotation_local_commit_preimage.v1",
        "new_secret_commitment": commitment,
        "backup_rotations": [binding],
    }
    return {
        "erase_confirmation_digest": digest_of(erasure | {"transaction_id": transaction}),
        "local_commit_digest": digest_of(local | {"transaction_id": transaction}),
    }


def _unit(event: JsonObject) -> JsonObject:
    return {"request": {"events": [event]}, "request_digest": digest_of({"events": [event]})}
