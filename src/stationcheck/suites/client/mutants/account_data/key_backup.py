"""Faults that `scenarios/account_data/key_backup.py` must catch."""

from stationcheck.arkret.editions import KNOWN_BACKUP_WIRE
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.engine.authoring.faults import mutant
from stationcheck.suites.client.reference.account_data.key_backup import KeyBackup


@mutant(breaks="AD-3-3")
class BackupLacksSecret(KeyBackup):
    """Backs up the namespace key, and forgets the account secret."""

    editions = KNOWN_BACKUP_WIRE

    def secrets(self) -> dict[str, bytes]:
        return dict(zip(["account_data_namespace_key"], self.keyring.namespace_keys, strict=False))


@mutant(breaks="AD-3-3")
class RecoversSecretAsText(KeyBackup):
    """Takes the first 32 characters of the secret's base64url for its bytes."""

    editions = KNOWN_BACKUP_WIRE

    def recover(self, recovery_key: bytes) -> bytes:
        return b64u(super().recover(recovery_key)).encode()[:32]
