"""The Station's parts, put together."""

from collections.abc import Sequence
from pathlib import Path

from stationcheck.arkret.registry import Registry
from stationcheck.engine.hosting.parts import assembling
from stationcheck.spec.editions import parts_in
from stationcheck.suites.station.reference.account_data.consent import Consent
from stationcheck.suites.station.reference.account_data.key_policy import KeyPolicy
from stationcheck.suites.station.reference.account_data.operations import AccountData
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.account_data.write_requests import SetEvents
from stationcheck.suites.station.reference.accounts import Accounts
from stationcheck.suites.station.reference.clock import Clock, Runs
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.deliveries.inbox import Inbox
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.deliveries.queue import BoundTokens, Queue
from stationcheck.suites.station.reference.drafts.intents import Intents
from stationcheck.suites.station.reference.drafts.proposals import Proposals
from stationcheck.suites.station.reference.extensions import Extensions
from stationcheck.suites.station.reference.mls.groups import Groups
from stationcheck.suites.station.reference.mls.welcomes import Welcomes
from stationcheck.suites.station.reference.peers.bootstraps import Bootstraps
from stationcheck.suites.station.reference.peers.charters import Charters
from stationcheck.suites.station.reference.peers.courier import Courier
from stationcheck.suites.station.reference.peers.directory import Directory
from stationcheck.suites.station.reference.peers.exports import Exports
from stationcheck.suites.station.reference.peers.reads import PeerReads
from stationcheck.suites.station.reference.peers.replicas import Replicas
from stationcheck.suites.station.reference.peers.welcomes import ReplicatedWelcomes
from stationcheck.suites.station.reference.problems import Problems
from stationcheck.suites.station.reference.realms.access import Access
from stationcheck.suites.station.reference.realms.authority import Authority
from stationcheck.suites.station.reference.realms.bookmarks import Bookmarks
from stationcheck.suites.station.reference.realms.buckets import Buckets
from stationcheck.suites.station.reference.realms.chains import Chains
from stationcheck.suites.station.reference.realms.commit_feeds import CommitFeeds
from stationcheck.suites.station.reference.realms.current import Current
from stationcheck.suites.station.reference.realms.discovery import Discovery
from stationcheck.suites.station.reference.realms.frontier import Frontier
from stationcheck.suites.station.reference.realms.governance import Governance
from stationcheck.suites.station.reference.realms.history_snapshots import HistorySnapshots
from stationcheck.suites.station.reference.realms.notary import Notary
from stationcheck.suites.station.reference.realms.rosters import Rosters
from stationcheck.suites.station.reference.realms.scans import Scans
from stationcheck.suites.station.reference.realms.selections import Selections
from stationcheck.suites.station.reference.realms.snapshots import Snapshots
from stationcheck.suites.station.reference.realms.submissions import Submissions
from stationcheck.suites.station.reference.realms.windows import Windows
from stationcheck.suites.station.reference.sessions import Sessions, SpentProofs
from stationcheck.suites.station.reference.signer_keys import SignerKeys
from stationcheck.suites.station.reference.stream.changes import Changes
from stationcheck.suites.station.reference.stream.cursors import Cursors
from stationcheck.suites.station.reference.stream.fanout import Fanout
from stationcheck.suites.station.reference.stream.handle_cursors import HandleCursors
from stationcheck.suites.station.reference.stream.paging import Pager
from stationcheck.suites.station.reference.stream.subscriptions import Subscriptions
from stationcheck.suites.station.reference.tokens import Tokens
from stationcheck.suites.station.reference.wakeups import Wakeups

_SUCCESSORS = (BoundTokens, HandleCursors, HistorySnapshots)


class Station:
    def __init__(
        self,
        registry: Registry,
        file: Path,
        replacements: Sequence[type] = (),
        *,
        temporary: bool = False,
    ) -> None:
        self.registry = registry
        self._file, self._temporary = file, temporary
        self._runs, self._spent_proofs = Runs(), SpentProofs()
        with assembling(replacements, parts_in(registry.edition, _SUCCESSORS)) as self._part:
            self._start()

    def restart(self) -> None:
        """Keeps the database file, and only what other users of this process rely on."""
        self.stop()
        self._start()

    def stop(self) -> None:
        self.wakeups.close()
        self.exports.close()
        self.database.close()

    def collect(self, account: str, as_of_ms: int) -> list[str]:
        """Drops what has outlived its retention. Returns the keys of the tombstones among it."""
        self.intents.expire(account)
        with self.database.transaction():
            self.changes.prune(account, as_of_ms)
            self.intents.collect(account, as_of_ms)
            self.snapshots.collect(account, as_of_ms)
            self.cursors.collect(account, as_of_ms)
            self.bookmarks.collect(account, as_of_ms)
            return self.registers.collect(account, as_of_ms)

    def _start(self) -> None:
        registry, part = self.registry, self._part
        self.database = database = part(Database)(self._file)
        if self._temporary:
            database.stop_syncing()
        self.accounts = accounts = part(Accounts)(database, registry.edition)
        self.clock = clock = Clock(database, self._runs)
        self.wakeups = wakeups = part(Wakeups)()
        self.sessions = part(Sessions)(database, clock, accounts, self._spent_proofs)
        self.problems = part(Problems)(registry)

        tokens = part(Tokens)(database.value("SELECT token_secret FROM station"))
        self.cursors = cursors = part(Cursors)(registry, database, clock, tokens)
        self.queue = queue = part(Queue)(database, tokens, wakeups)
        self.inbox = part(Inbox)(registry, queue, cursors)
        self.outbox = part(Outbox)(registry, database, clock, accounts, queue)

        self.changes = changes = part(Changes)(database, clock, wakeups)
        self.fanout = part(Fanout)(clock, accounts, changes, self.outbox)
        self.intents = intents = part(Intents)(database, clock, changes)
        self.registers = registers = part(Registers)(database, clock, intents, self.fanout)

        policy = part(KeyPolicy)(registry)
        events = part(SetEvents)(accounts, policy)
        self.account_data = part(AccountData)(events, policy, registers)
        self.consent = part(Consent)(registry, clock, accounts, registers)
        self.proposals = part(Proposals)(registry, accounts, events, intents)
        pager = part(Pager)(changes, self.inbox)
        buckets = self._start_realms(events)
        self.frontier = frontier = part(Frontier)()
        self.subscriptions = part(Subscriptions)(
            registry, accounts, cursors, pager, buckets, self.bookmarks, intents, wakeups, frontier
        )
        self.extensions = part(Extensions)(registry, self.governance)

    def _start_realms(self, events: SetEvents) -> Buckets:
        registry, part, database = self.registry, self._part, self.database
        accounts, cursors, wakeups = self.accounts, self.cursors, self.wakeups
        self.notary = notary = part(Notary)(registry.edition, accounts, self.clock)
        chains, current = part(Chains)(database, notary), part(Current)(database)
        self.access = access = part(Access)(database, chains)
        self.groups = groups = part(Groups)(registry.edition, current)
        self.directory = part(Directory)(database, accounts, self.clock)
        courier = part(Courier)(self.directory, notary)
        self.exports = part(Exports)(database, groups, courier)
        charters = part(Charters)(registry, courier)
        bootstraps = part(Bootstraps)(charters)
        self.governance = part(Governance)(
            database, chains, access, current, groups, self.fanout, wakeups, self.exports
        )
        self.welcomes = part(Welcomes)(registry.edition, database, accounts, self.queue)
        self.submissions = part(Submissions)(registry, events, self.governance, self.welcomes)

        self.signer_keys = part(SignerKeys)(registry.edition, accounts, access)
        self.scans = part(Scans)(registry, access)
        self.discovery = part(Discovery)(access, cursors)
        self.authority = part(Authority)(registry, accounts, chains, notary)
        self.snapshots = part(Snapshots)(database, access, current, notary, cursors, bootstraps)
        replicated = part(ReplicatedWelcomes)(self.welcomes)
        self.replicas = part(Replicas)(registry, charters, bootstraps, self.governance, replicated)
        self.peer_reads = part(PeerReads)(registry, access, self.authority, self.snapshots)
        self.bookmarks = bookmarks = part(Bookmarks)(database, self.clock, access)
        self.commit_feeds = part(CommitFeeds)(accounts, access, bookmarks, cursors, wakeups)
        self.selections = part(Selections)(access)
        windows, rosters = part(Windows)(access, self.snapshots), part(Rosters)(accounts, access)
        return part(Buckets)(registry.edition, self.selections, windows, current, rosters)
