"""The client's parts, put together behind the calls that an application makes."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from stationcheck.arkret.editions import KNOWN_BACKUP_WIRE, KNOWN_MLS_WIRE, KNOWN_PAIRING_WIRE
from stationcheck.arkret.mls.helper import Helper
from stationcheck.arkret.mls.library import Library
from stationcheck.arkret.registry import Registry
from stationcheck.engine.hosting.parts import Parts, assembling
from stationcheck.errors import UsageError
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec
from stationcheck.spec.editions import BASE, Span, editions, parts_in
from stationcheck.suites.client.reference.account_data.editor import Change, Editor
from stationcheck.suites.client.reference.account_data.key_backup import KeyBackup
from stationcheck.suites.client.reference.account_data.moves import Moves
from stationcheck.suites.client.reference.account_data.namespaces import Contacts
from stationcheck.suites.client.reference.account_data.revisions import Registers, Value
from stationcheck.suites.client.reference.account_data.vault import Vault
from stationcheck.suites.client.reference.deliveries.inbox import Handler, Inbox, Job
from stationcheck.suites.client.reference.drafts.intents import Intents
from stationcheck.suites.client.reference.failures import ClientError
from stationcheck.suites.client.reference.identity import Identity, Keyring
from stationcheck.suites.client.reference.mls.additions import Additions
from stationcheck.suites.client.reference.mls.claims import Claims
from stationcheck.suites.client.reference.mls.epochs import Epochs
from stationcheck.suites.client.reference.mls.groups import Groups
from stationcheck.suites.client.reference.mls.keystore import Keystore
from stationcheck.suites.client.reference.realms.agent_signers import AgentSigners
from stationcheck.suites.client.reference.realms.authority import Authority
from stationcheck.suites.client.reference.realms.buckets import Buckets
from stationcheck.suites.client.reference.realms.current import Current
from stationcheck.suites.client.reference.realms.history import History
from stationcheck.suites.client.reference.realms.history_snapshots import HistorySnapshots
from stationcheck.suites.client.reference.realms.rosters import Rosters
from stationcheck.suites.client.reference.realms.rows import Rows
from stationcheck.suites.client.reference.realms.snapshots import Snapshots
from stationcheck.suites.client.reference.realms.strand_watches import StrandWatches
from stationcheck.suites.client.reference.realms.submissions import Submissions
from stationcheck.suites.client.reference.realms.succession import Succession
from stationcheck.suites.client.reference.realms.tails import Tails
from stationcheck.suites.client.reference.realms.timelines import Timelines
from stationcheck.suites.client.reference.realms.windows import Windows
from stationcheck.suites.client.reference.store import Store
from stationcheck.suites.client.reference.stream.baselines import Baseline
from stationcheck.suites.client.reference.stream.runtime_approvals import RuntimeApprovals
from stationcheck.suites.client.reference.stream.subscriber import Subscriber
from stationcheck.suites.client.reference.wire import Wire

_SUCCESSORS = (HistorySnapshots,)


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
        edition: str | None = None,
        registry: Registry | None = None,
        parts: Sequence[type] = (),
    ) -> None:
        """Without an edition it speaks that of its database, and with a new one `base`."""
        given = registry.edition.id if registry else edition
        if given not in (None, *editions()):
            raise ClientError(f"There is no edition {given}. There are {', '.join(editions())}.")
        self.store = _open(Path(database), identity, given)
        registry = registry or Registry(Spec(edition=self.store.note("edition")))
        with assembling(parts, parts_in(registry.edition, _SUCCESSORS)) as part:
            self._assemble(part, registry, identity, keyring, handler, realm_ids)

    def _assemble(
        self,
        part: Parts,
        registry: Registry,
        identity: Identity,
        keyring: Keyring,
        handler: Handler,
        realm_ids: Sequence[str],
    ) -> None:
        store = self.store
        wire, vault = part(Wire)(registry, identity), part(Vault)(registry, identity, keyring)
        self._wire = wire
        self._registers = registers = part(Registers)(store, vault)
        self._editor = editor = part(Editor)(wire, registers)
        self._contacts = part(Contacts)(registers, editor, part(Moves)(registers, editor))
        self._key_backup = part(KeyBackup)(wire, keyring)
        self._intents = intents = part(Intents)(store)
        self._runtime_approvals = part(RuntimeApprovals)(store, wire)
        self._handler = handler
        inbox, baseline = part(Inbox)(store, wire, keyring, self._handle), part(Baseline)(store)
        self._inbox = inbox

        authority = part(Authority)(wire, keyring, part(Succession)(wire.edition))
        rows, snapshots = part(Rows)(wire, authority), part(Snapshots)(wire, authority)
        self._timelines = timelines = part(Timelines)(store)
        self._current = current = part(Current)(store, timelines)
        self._rosters = rosters = part(Rosters)(store)
        self._history = part(History)(rows, timelines)
        self._submissions = part(Submissions)(wire, rows, timelines)
        self._agent_signers = part(AgentSigners)(rows, timelines)
        self._strand_watches = part(StrandWatches)(wire)
        tails = part(Tails)(rows, snapshots, timelines, current)
        windows = part(Windows)(rows, snapshots, timelines, tails)
        buckets = part(Buckets)(authority, windows, tails, current, rosters)
        self._subscriber = part(Subscriber)(
            store, wire, baseline, registers, intents, inbox, buckets, realm_ids
        )

        self._has_mls = bool(identity.authorize_event_id) and registry.edition in KNOWN_MLS_WIRE
        self._keystore = keystore = part(Keystore)(store, identity, keyring)
        self._library = library = Library(part(Helper)())
        epochs = part(Epochs)(library, part(Claims)(wire, keyring))
        self._groups = part(Groups)(keystore, library, epochs, timelines, self._history, inbox)
        self._additions = part(Additions)(keystore, library, wire, rows, current)

    def _handle(self, job: Job, execute: Callable[..., sqlite3.Cursor]) -> None:
        if self._has_mls and job.kind == "mls_welcome":
            with self._keystore.changing() as held:
                held.welcomes[job.id] = job.body
        else:
            self._handler(job, execute)

    def _demand_edition(self, span: Span, what: str) -> None:
        if self._wire.edition not in span:
            raise ClientError(f"{what} takes the edition {span.since}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._library.helper.close()
        self.store.close()

    def sync(self) -> None:
        """One round of the account stream, which waits up to 30 s for news. Call it in a loop."""
        if self._wire.identity.managed:  # it has no account stream, and so nothing waits
            self._inbox.work_off()
            self._inbox.take_page()
        else:
            self._subscriber.sync()
        if self._has_mls:
            self._groups.settle()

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

    def back_up(self, recovery_public_key: bytes, authorize_event_id: str, generation: int) -> None:
        """Makes the account's first key backup. The last two are of this device's authorization."""
        self._demand_edition(KNOWN_BACKUP_WIRE, "Key backup")
        self._key_backup.back_up(recovery_public_key, authorize_event_id, generation)

    def recover(self, recovery_private_key: bytes) -> bytes:
        """The account secret, for the Keyring of a new Client. This one's is not used."""
        self._demand_edition(KNOWN_BACKUP_WIRE, "Key backup")
        return self._key_backup.recover(recovery_private_key)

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

    def agent_signer(self, realm_id: str, account_id: JsonObject, method: str) -> bytes | None:
        """The Agent's public key, if the Station says that it may sign with that method now."""
        return self._agent_signers.current_key(realm_id, account_id, method)

    def approve_runtime(self, notification: JsonObject) -> bool:
        """Takes the body of its job. False until the approval is committed: call it again."""
        self._demand_edition(KNOWN_PAIRING_WIRE, "Approving a runtime")
        return self._runtime_approvals.approve(notification["data"])

    def strand_watch(self, realm_id: str, strand_id: str) -> JsonObject | None:
        """The account's watch of that Strand, as the Station has it now. None if there is none."""
        return self._strand_watches.read(realm_id, strand_id)

    def current(self, realm_id: str) -> list[JsonObject]:
        return self._current.results(realm_id)

    def members(self, realm_id: str) -> list[JsonObject]:
        return self._rosters.members(realm_id)

    def key_package(self) -> str:
        """A fresh one in base64url, for the application to publish."""
        if not self._has_mls:
            raise ClientError("MLS takes the edition base, and the identity's authorize_event_id.")
        return self._additions.key_package()

    def add_member(self, realm_id: str, claim: JsonObject) -> None:
        """Adds the endpoint of that claim record to the Realm's own group."""
        self._additions.add(realm_id, claim)

    def groups(self) -> list[JsonObject]:
        """The `stream_ref` and `epoch` of each MLS group that this device is in."""
        held = self._keystore.read().groups.items()
        return [{"stream_ref": json.loads(ref), "epoch": at["group"]["epoch"]} for ref, at in held]

    def plaintexts(self) -> dict[str, JsonObject]:
        """The content of each message that has been decrypted, by its Event's id."""
        return {name: text for name, text in self._keystore.read().plaintexts.items() if text}

    def clear_plaintexts(self) -> None:
        """For good: their keys are used up. The groups stay."""
        self._groups.clear_plaintexts()


def _open(file: Path, identity: Identity, edition: str | None) -> Store:
    try:
        store = Store(file)
    except UsageError as error:
        raise ClientError(str(error)) from None
    owner = [identity.account_id, identity.verification_method]
    if store.note("owner") is None:
        with store.transaction():
            store.set_note("owner", owner)
            store.set_note("edition", edition or BASE.id)
    if store.note("owner") != owner:
        store.close()
        raise ClientError(f"{file} holds the state of another account or device.")
    stored = store.note("edition") or BASE.id
    if stored not in editions() or edition not in (None, stored):
        store.close()
        raise ClientError(f"{file} holds state of the edition {stored}.")
    return store
