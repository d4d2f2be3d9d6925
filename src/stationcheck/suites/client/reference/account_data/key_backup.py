"""The account secret's way into the key backup, and back (Account Data §3)."""

from dataclasses import dataclass

from stationcheck.arkret import other_chapters as routes
from stationcheck.arkret.protocol import key_backup
from stationcheck.arkret.protocol.canonical import decode, encode
from stationcheck.arkret.protocol.encoding import b64u, from_b64u, now_ms, timestamp
from stationcheck.arkret.protocol.ids import hpke_key_text, new_id
from stationcheck.arkret.protocol.key_backup import KIND, METHOD
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey, verifies
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import ClientError, demand, readable
from stationcheck.suites.client.reference.identity import Keyring
from stationcheck.suites.client.reference.wire import Wire

_SECRET = "mls_account_secret"
_PLACE = ("backup_id", "backup_kind", "series_id", "series_sequence")
_CHALLENGED = (
    *("account_id", "requesting_device_id", "backup_id", "series_id", "ciphertext_digest"),
    *("challenge_id", "challenge", "nonce", "audience", "service_id", "issued_at", "expires_at"),
)


@dataclass
class KeyBackup:
    wire: Wire
    keyring: Keyring

    def back_up(self, recovery_key: bytes, authorize_event_id: str, generation: int) -> None:
        """It begins the account's first series, and adds to none."""
        identity, anchor = self.wire.identity, {"device_authorize_event_id": authorize_event_id}
        with readable("the state of the key backup"):
            basis = self.wire.call_route(routes.LIST_BACKUPS)["active_series"]
            if basis[KIND]["state"] != "absent":
                raise ClientError("the account has a key backup already")
            source = {"realm_commit_id": basis["authority_commit_id"]}
            envelope = self._envelope(recovery_key)
        signed = self._signed(envelope, **anchor, device_id=identity.device_id)
        self.wire.call_route(
            routes.PUT_BACKUP,
            envelope["backup_id"],
            body=signed,
            idempotency_key=envelope["backup_id"],
        )
        record = {
            "schema": "ak.schema.key_backup_active_series.v1",
            "actor_id": identity.actor,
            "backup_kind": KIND,
            "active_series_id": envelope["series_id"],
            "series_pointer_version": 1,
            "previous_series_ids": [],
            "source_commit_ref": source | {"device_generation_ref": generation},
            "issued_at": timestamp(now_ms()),
        }
        payload = self._signed(record, **anchor)
        event = self.wire.event(routes.ACTIVE_SERIES, identity.control_realm_id, payload)
        outcome = self.wire.call(Op.SUBMIT_EVENT, body={"event": event})
        demand("commit" in outcome, "the backup's series has not become the active one")

    def secrets(self) -> dict[str, bytes]:
        """By the kind of item."""
        return {_SECRET: self.keyring.account_secret}

    def recover(self, recovery_key: bytes) -> bytes:
        with readable("the key backup"):
            envelope = self._newest()
            keybag = decode(key_backup.unseal(envelope, recovery_key))
            demand(all(keybag[n] == envelope[n] for n in _PLACE), "a keybag is another backup's")
            secrets = {i["item_kind"]: from_b64u(i["secret_base64url"]) for i in keybag["items"]}
            demand(len(secrets.get(_SECRET, b"")) == 32, "the backup has no account secret")
            return secrets[_SECRET]

    def _envelope(self, recovery_key: bytes) -> JsonObject:
        policy = self.wire.call_route(routes.READ_RECOVERY_POLICY)["active_policy"]
        demand(policy, "the account has no recovery policy")
        recipients = [k["backup_hpke"] for m in policy["methods"] for k in m.get("keys", ())]
        refs = {each["public_key_multibase"]: each["key_agreement_ref"] for each in recipients}
        demand(ref := refs.get(hpke_key_text(recovery_key)), "the policy lacks that recovery key")
        place = dict(zip(_PLACE, (new_id("backup"), KIND, new_id("backup_series"), 0), strict=True))
        secrets = self.secrets()
        contents = [{"item_kind": kind, "secret_id": kind} for kind in secrets]
        items = [each | {"secret_base64url": b64u(secrets[each["item_kind"]])} for each in contents]
        header = place | {
            "actor_id": self.wire.identity.actor,
            "device_id": self.wire.identity.device_id,
            "backup_version": "kb_1",
            "created_at": timestamp(now_ms()),
            "recovery_policy_ref": {
                "policy_id": policy["policy_id"],
                "policy_version": policy["version"],
            },
            "encryption": {"recipient_method": METHOD, "recipient_key_ref": ref},
            "domain_separation": {"subdomain": "account_secret"},
            "contents": contents,
        }
        keybag = place | {"schema": "ak.schema.key_backup_plaintext.v1", "items": items}
        return key_backup.seal(header, recovery_key, encode(keybag))

    def _newest(self) -> JsonObject:
        """Of the active series, which only the Station's pointer may name."""
        pointer = self.wire.call_route(routes.LIST_BACKUPS)["active_series"][KIND]
        demand(pointer["state"] == "active", "the account has no key backup")
        page = self.wire.call_route(routes.LIST_BACKUPS, series_id=pointer["active_series_id"])
        demand(not page["has_more"], "the backup's series has more than one page")
        backup_id = max(page["backups"], key=lambda each: each["series_sequence"])["backup_id"]
        asking = {"request_id": new_id("request")}
        challenge = self.wire.call_route(routes.CHALLENGE_UNLOCK, backup_id, body=asking)
        proof = {name: challenge[name] for name in _CHALLENGED} | {
            "schema": "ak.schema.key_backup_unlock_proof.v1",
            "kind": "current_device",
            "backup_kind": KIND,
        }
        unlocking = {"proof": self._signed(proof)}
        envelope = self.wire.call_route(routes.UNLOCK_BACKUP, backup_id, body=unlocking)
        self._check_signature(envelope)
        return envelope

    def _check_signature(self, envelope: JsonObject) -> None:
        """Anyone can seal to the recovery key, and so offer a secret of their own choosing."""
        proof, own = dict(envelope["signature_proof"]), self.wire.identity.verification_method
        signature, method = proof.pop("signature"), proof["verification_method"]
        is_ours = method.partition("#")[0] == own.partition("#")[0]
        key = self.keyring.public_key_of(method) if is_ours else None
        is_signed = key and verifies(key, encode(envelope | {"signature_proof": proof}), signature)
        demand(is_signed, "no device of the account has signed the backup")

    def _signed(self, value: JsonObject, **more: str) -> JsonObject:
        identity = self.wire.identity
        proof = more | {
            "verification_method": identity.verification_method,
            "signature_algorithm": ALGORITHM,
        }
        signature = SigningKey(identity.signing_key).sign(
            encode(value | {"signature_proof": proof})
        )
        return value | {"signature_proof": proof | {"signature": signature}}
