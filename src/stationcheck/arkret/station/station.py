"""The Station's parts, put together."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, cast

from stationcheck.arkret.registry import Registry
from stationcheck.arkret.station.account_data import AccountData
from stationcheck.arkret.station.accounts import Accounts
from stationcheck.arkret.station.consent import Consent
from stationcheck.arkret.station.database import Database
from stationcheck.arkret.station.key_policy import KeyPolicy
from stationcheck.arkret.station.problems import Problems
from stationcheck.arkret.station.registers import Registers
from stationcheck.arkret.station.sessions import Sessions
from stationcheck.arkret.station.set_events import SetEvents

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
        self.database.close()
        self._start()

    def _start(self) -> None:
        registry, part = self.registry, self._part
        self.database = Database(self._file)
        self.accounts = part(Accounts)(self.database)
        self.sessions = part(Sessions)(self.database, self.accounts)
        self.registers = part(Registers)(self.database)
        events, policy = part(SetEvents)(registry, self.accounts), part(KeyPolicy)(registry)
        self.account_data = part(AccountData)(events, policy, self.registers)
        self.consent = part(Consent)(registry, self.accounts, self.registers)
        self.problems = part(Problems)(registry)

    def _part(self, usual: type[Part]) -> type[Part]:
        chosen = [part for part in dict.fromkeys(self._replacements) if issubclass(part, usual)]
        return cast("type[Part]", type(usual.__name__, (*chosen, usual), {}))
