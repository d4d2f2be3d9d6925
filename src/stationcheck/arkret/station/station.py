"""The Station's parts, put together."""

from collections.abc import Sequence
from pathlib import Path

from stationcheck.arkret.registry import Registry
from stationcheck.arkret.station.account_data import AccountData
from stationcheck.arkret.station.accounts import Accounts
from stationcheck.arkret.station.changes import Changes
from stationcheck.arkret.station.clock import Clock, Runs
from stationcheck.arkret.station.consent import Consent
from stationcheck.arkret.station.cursors import Cursors
from stationcheck.arkret.station.database import Database
from stationcheck.arkret.station.fanout import Fanout
from stationcheck.arkret.station.inbox import Inbox
from stationcheck.arkret.station.intents import Intents
from stationcheck.arkret.station.key_policy import KeyPolicy
from stationcheck.arkret.station.outbox import Outbox
from stationcheck.arkret.station.pager import Pager
from stationcheck.arkret.station.problems import Problems
from stationcheck.arkret.station.proposals import Proposals
from stationcheck.arkret.station.queue import Queue
from stationcheck.arkret.station.realms.access import Access
from stationcheck.arkret.station.realms.authority import Authority
from stationcheck.arkret.station.realms.bookmarks import Bookmarks
from stationcheck.arkret.station.realms.buckets import Buckets
from stationcheck.arkret.station.realms.chains import Chains
from stationcheck.arkret.station.realms.commit_feeds import CommitFeeds
from stationcheck.arkret.station.realms.current import Current
from stationcheck.arkret.station.realms.discovery import Discovery
from stationcheck.arkret.station.realms.governance import Governance
from stationcheck.arkret.station.realms.groups import Groups
from stationcheck.arkret.station.realms.notary import Notary
from stationcheck.arkret.station.realms.rosters import Rosters
from stationcheck.arkret.station.realms.scans import Scans
from stationcheck.arkret.station.realms.selections import Selections
from stationcheck.arkret.station.realms.snapshots import Snapshots
from stationcheck.arkret.station.realms.submissions import Submissions
from stationcheck.arkret.station.realms.welcomes import Welcomes
from stationcheck.arkret.station.realms.windows import Windows
from stationcheck.arkret.station.registers import Registers
from stationcheck.arkret.station.sessions import Sessions, SpentProofs
from stationcheck.arkret.station.set_events import SetEvents
from stationcheck.arkret.station.subscriptions import Subscriptions
from stationcheck.arkret.station.tokens import Tokens
from stationcheck.arkret.station.wakeups import Wakeups
from stationcheck.engine.parts import assembling


class Station:
    def __init__(self, registry: Registry, file: Path, replacements: Sequence[type] = ()) -> None:
        self.registry = registry
        self._file = file
        self._runs, self._spent_proofs = Runs(), SpentProofs()
        with assembling(replacements) as self._part:
            self._start()

    def restart(self) -> None:
        """Keeps the database file, and only what other users of this process rely on."""
        self.stop()
        self._start()

    def stop(self) -> None:
        self.wakeups.close()
        self.database.close()

    def collect(self, account: str, as_of_ms: int) -> list[str]:
        """Drops what has outlived its retention. Returns the keys of the tombstones among it."""
        self.intents.expire(account)
        with self.database.transaction():
            self.changes.prune(account, as_of_ms)
            self.intents.collect(account, as_of_ms)
            self.snapshots.collect(account, as_of_ms)
            self.bookmarks.collect(account, as_of_ms)
            return self.registers.collect(account, as_of_ms)

    def _start(self) -> None:
        registry, part = self.registry, self._part
        self.database = database = part(Database)(self._file)
        self.accounts = accounts = part(Accounts)(database)
        self.clock = clock = Clock(database, self._runs)
        self.wakeups = wakeups = Wakeups()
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

        events, policy = part(SetEvents)(registry, accounts), part(KeyPolicy)(registry)
        self.account_data = part(AccountData)(events, policy, registers)
        self.consent = part(Consent)(registry, clock, accounts, registers)
        self.proposals = part(Proposals)(registry, accounts, events, intents)
        pager = part(Pager)(changes, self.inbox)
        buckets = self._start_realms(events)
        self.subscriptions = part(Subscriptions)(
            registry, accounts, cursors, pager, buckets, self.bookmarks, intents, wakeups
        )

    def _start_realms(self, events: SetEvents) -> Buckets:
        registry, part, database = self.registry, self._part, self.database
        accounts, cursors, wakeups = self.accounts, self.cursors, self.wakeups
        self.notary = notary = part(Notary)(accounts, self.clock)
        chains, current = part(Chains)(database, notary), part(Current)(database)
        self.access = access = part(Access)(database, chains)
        self.groups = groups = part(Groups)(current)
        self.governance = part(Governance)(
            database, chains, access, current, groups, self.fanout, wakeups
        )
        self.welcomes = part(Welcomes)(database, accounts, self.queue)
        self.submissions = part(Submissions)(registry, events, self.governance, self.welcomes)

        self.scans = part(Scans)(registry, access)
        self.discovery = part(Discovery)(access, cursors)
        self.authority = part(Authority)(registry, accounts, chains, notary)
        self.snapshots = part(Snapshots)(database, access, current, notary, cursors)
        self.bookmarks = bookmarks = part(Bookmarks)(database, self.clock, access)
        self.commit_feeds = part(CommitFeeds)(accounts, access, bookmarks, cursors, wakeups)
        self.selections = part(Selections)(access)
        windows, rosters = part(Windows)(access, self.snapshots), part(Rosters)(accounts, access)
        return part(Buckets)(self.selections, windows, current, rosters)
