"""The Station's parts, put together."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, cast

from stationcheck.arkret.registry import Registry
from stationcheck.arkret.station.account_data import AccountData
from stationcheck.arkret.station.accounts import Accounts
from stationcheck.arkret.station.changes import Changes
from stationcheck.arkret.station.clock import Clock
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
from stationcheck.arkret.station.registers import Registers
from stationcheck.arkret.station.sessions import Sessions
from stationcheck.arkret.station.set_events import SetEvents
from stationcheck.arkret.station.subscriptions import Subscriptions
from stationcheck.arkret.station.tokens import Tokens
from stationcheck.arkret.station.wakeups import Wakeups

Part = TypeVar("Part")


class Station:
    def __init__(self, registry: Registry, file: Path, replacements: Sequence[type] = ()) -> None:
        """Each replacement is a subclass of a part, and is used in its place."""
        self.registry = registry
        self._file = file
        self._replacements = replacements
        self._start()

    def restart(self) -> None:
        """Keeps nothing but the database file."""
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
            return self.registers.collect(account, as_of_ms)

    def _start(self) -> None:
        registry, part = self.registry, self._part
        self.database = database = Database(self._file)
        self.accounts = accounts = part(Accounts)(database)
        self.clock = clock = Clock(database)
        self.wakeups = wakeups = Wakeups()
        self.sessions = part(Sessions)(database, clock, accounts)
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
        self.subscriptions = part(Subscriptions)(
            registry, accounts, cursors, pager, intents, wakeups
        )

    def _part(self, usual: type[Part]) -> type[Part]:
        chosen = [part for part in dict.fromkeys(self._replacements) if issubclass(part, usual)]
        return cast("type[Part]", type(usual.__name__, (*chosen, usual), {}))
