"""The client's parts, put together behind the calls that an application makes."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from stationcheck.arkret.client.baseline import Baseline
from stationcheck.arkret.client.contacts import Contacts
from stationcheck.arkret.client.editor import Change, Editor
from stationcheck.arkret.client.failures import ClientError
from stationcheck.arkret.client.identity import Identity, Keyring
from stationcheck.arkret.client.inbox import Handler, Inbox
from stationcheck.arkret.client.intents import Intents
from stationcheck.arkret.client.moves import Moves
from stationcheck.arkret.client.realms.authority import Authority
from stationcheck.arkret.client.realms.buckets import Buckets
from stationcheck.arkret.client.realms.current import Current
from stationcheck.arkret.client.realms.history import History
from stationcheck.arkret.client.realms.rosters import Rosters
from stationcheck.arkret.client.realms.rows import Rows
from stationcheck.arkret.client.realms.snapshots import Snapshots
from stationcheck.arkret.client.realms.submissions import Submissions
from stationcheck.arkret.client.realms.tails import Tails
from stationcheck.arkret.client.realms.timelines import Timelines
from stationcheck.arkret.client.realms.windows import Windows
from stationcheck.arkret.client.registers import Registers, Value
from stationcheck.arkret.client.store import Store
from stationcheck.arkret.client.subscriber import Subscriber
from stationcheck.arkret.client.vault import Vault
from stationcheck.arkret.client.wire import Wire
from stationcheck.arkret.registry import Registry
from stationcheck.engine.parts import Parts, assembling
from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec


class Client:
    """For one thread. A call that cannot do its work raises a ClientError."""

    def __init__(
        self,
        database: str | Path,
        identity: Identity,
        keyring: Keyring,
        handler: Handler,
        realm_ids: Sequence[str] = (),
        *,
        registry: Registry | None = None,
        parts: Sequence[type] = (),
    ) -> None:
        registry = registry or Registry(Spec())
        with assembling(parts) as part:
            self._assemble(part, registry, Path(database), identity, keyring, handler, realm_ids)

    def _assemble(
        self,
        part: Parts,
        registry: Registry,
        database: Path,
        identity: Identity,
        keyring: Keyring,
        handler: Handler,
        realm_ids: Sequence[str],
    ) -> None:
        self.store = store = _open(part(Store), database, identity)
        wire, vault = part(Wire)(registry, identity), part(Vault)(registry, identity, keyring)
        self._registers = registers = part(Registers)(store, vault)
        self._editor = editor = part(Editor)(wire, registers)
        self._contacts = part(Contacts)(registers, editor, part(Moves)(registers, editor))
        self._intents = intents = part(Intents)(store)
        inbox, baseline = part(Inbox)(store, wire, keyring, handler), part(Baseline)(store)

        authority = part(Authority)(wire, keyring)
        rows, snapshots = part(Rows)(wire, authority), part(Snapshots)(wire, authority)
        self._timelines = timelines = part(Timelines)(store)
        self._current = current = part(Current)(store, timelines)
        self._rosters = rosters = part(Rosters)(store)
        self._history = part(History)(rows, timelines)
        self._submissions = part(Submissions)(wire, rows, timelines)
        tails = part(Tails)(rows, snapshots, timelines, current)
        windows = part(Windows)(rows, snapshots, timelines, tails)
        buckets = part(Buckets)(authority, windows, tails, current, rosters)
        self._subscriber = part(Subscriber)(
            store, wire, baseline, registers, intents, inbox, buckets, realm_ids
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def sync(self) -> None:
        """One round of the account stream, which waits up to 30 s for news. Call it in a loop."""
        self._subscriber.sync()

    def edit(self, key: str, change: Change) -> int:
        """`change` gets the value or None, and gives the next or DELETE. A conflict repeats it."""
        return self._editor.edit(key, change)

    def account_data(self) -> dict[str, Value]:
        return self._registers.values()

    def edit_contact(self, principal_id: str, change: Change) -> int:
        return self._contacts.edit(principal_id, change)

    def contact(self, principal_id: str) -> Any:
        return self._contacts.read(principal_id)

    def rotate(self, principal_ids: Iterable[str]) -> None:
        """Moves these contacts' notes to the keyring's newest namespace key."""
        self._contacts.rotate(principal_ids)

    def intents(self) -> list[JsonObject]:
        return self._intents.values()

    def streams(self) -> list[JsonObject]:
        return self._timelines.streams()

    def timeline(self, stream_ref: JsonObject) -> list[JsonObject]:
        """Its verified rows, the oldest first. Previews are not among them."""
        return self._timelines.verified(stream_ref)

    def backfill(self, stream_ref: JsonObject) -> None:
        """Fetches the stream's older history, down to the floor."""
        with self.store.transaction():
            self._history.backfill(stream_ref)

    def resolve(self, event_id: str) -> JsonObject | None:
        """The Event's committed_event_ref, if a verified row gives it."""
        return self._timelines.resolve(event_id)

    def submit(self, realm_id: str, kind: str, payload: JsonObject) -> JsonObject:
        """Signs an Event for the Realm's own stream, and returns its committed_event_ref."""
        return self._submissions.submit(realm_id, kind, payload)

    def current(self, realm_id: str) -> list[JsonObject]:
        return self._current.results(realm_id)

    def members(self, realm_id: str) -> list[JsonObject]:
        return self._rosters.members(realm_id)


def _open(kind: type[Store], file: Path, identity: Identity) -> Store:
    try:
        store = kind(file)
    except UsageError as error:
        raise ClientError(str(error)) from None
    owner = [identity.account_id, identity.verification_method]
    if store.note("owner") is None:
        store.set_note("owner", owner)
    if store.note("owner") != owner:
        store.close()
        raise ClientError(f"{file} holds the state of another account or device.")
    return store
