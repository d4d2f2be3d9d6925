"""MLS private state and plaintext, encrypted at rest for one account and device (§14.1)."""

import hmac
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from nacl.exceptions import CryptoError
from nacl.secret import SecretBox

from stationcheck.arkret.mls.library import Group
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.jsondata import JsonObject, json_bytes, show_json
from stationcheck.suites.client.reference.failures import ClientError
from stationcheck.suites.client.reference.identity import Identity, Keyring
from stationcheck.suites.client.reference.store import Store

_NOTE, _FORMAT = "mls", 1


@dataclass(repr=False)
class Held:
    packages: dict[str, JsonObject] = field(default_factory=dict)
    """Unused KeyPackages, by their public bytes."""
    welcomes: dict[str, JsonObject] = field(default_factory=dict)
    """Those that wait for their Commit or their claim, by id."""
    groups: dict[str, JsonObject] = field(default_factory=dict)
    """By scope: the `group`, and the `event_id` of the Commit that has led to it."""
    staged: dict[str, JsonObject] = field(default_factory=dict)
    """The group after each Commit of our own that may yet be accepted, by its Event's id."""
    plaintexts: dict[str, JsonObject | None] = field(default_factory=dict)
    """By Event id. None for a message that did not open."""

    def group(self, scope: JsonObject) -> Group | None:
        found = self.groups.get(show_json(scope))
        return Group(**found["group"]) if found else None

    def base(self, scope: JsonObject) -> str | None:
        return self.groups.get(show_json(scope), {}).get("event_id")

    def install(self, scope: JsonObject, group: Group | None, event_id: str | None) -> None:
        self.groups.pop(show_json(scope), None)
        if group:
            self.groups[show_json(scope)] = {"group": vars(group), "event_id": event_id}


class Keystore:
    def __init__(self, store: Store, identity: Identity, keyring: Keyring) -> None:
        owner = encode(["stationcheck MLS state", identity.actor, identity.verification_method])
        self._store = store
        self._box = SecretBox(hmac.digest(keyring.account_secret, owner, "sha256"))

    def read(self) -> Held:
        if (note := self._store.note(_NOTE)) is None:
            return Held()
        if note["format"] != _FORMAT:
            raise ClientError("the MLS state takes a newer stationcheck")
        try:
            return Held(**json.loads(self._box.decrypt(from_b64u(note["sealed"]))))
        except CryptoError:
            raise ClientError("the MLS state does not open under this account secret") from None

    @contextmanager
    def changing(self) -> Iterator[Held]:
        """All of the change is kept, or none if it raises."""
        yield (held := self.read())
        sealed = b64u(self._box.encrypt(json_bytes(vars(held))))
        self._store.set_note(_NOTE, {"format": _FORMAT, "sealed": sealed})
