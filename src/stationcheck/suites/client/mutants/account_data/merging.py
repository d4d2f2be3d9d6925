"""Faults that `scenarios/account_data/merging.py` must catch."""

from dataclasses import replace
from typing import Any

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.account_data.editor import DELETE, Change, Editor
from stationcheck.suites.client.reference.account_data.revisions import Entry
from stationcheck.suites.client.reference.failures import Refused


@mutant(breaks="AD-5.2-5")
class RetriesWithoutMerging(Editor):
    """Takes the new revision from a conflict, but keeps its own stale value."""

    def after_conflict(self, stale: Entry, refusal: Refused) -> Entry:
        return replace(stale, revision=super().after_conflict(stale, refusal).revision)


@mutant(breaks="AD-5.2-5")
class MergesAsUnion(Editor):
    """Keeps, after a conflict, the members that the other device has deleted."""

    def edit(self, key: str, change: Change) -> int:
        stale: Any = self.registers.value_of(self.starting_point(key)) or {}
        return super().edit(key, lambda old: new if (new := change(old)) is DELETE else stale | new)


@mutant(breaks="AD-5.2-5")
class ResendsEnvelope(Editor):
    """Sends what it has sealed again, with only the revision that a conflict has named."""

    _sealed: JsonObject | None = None

    def edit(self, key: str, change: Change) -> int:
        self._sealed = None
        return super().edit(key, change)

    def carrying(self, base: Entry, value: Any) -> JsonObject:
        self._sealed = self._sealed or super().carrying(base, value)
        return self._sealed
