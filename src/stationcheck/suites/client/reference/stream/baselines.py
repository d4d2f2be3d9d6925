"""A baseline replaces a channel's rows only once that channel is complete (Client Sync §2.3)."""

from dataclasses import dataclass

from stationcheck.arkret.registry import Channel
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.store import Store

_SNAPSHOT = "snapshot_cursor"


@dataclass
class Baseline:
    store: Store

    def begin(self) -> None:
        self.store.set_note(_SNAPSHOT, None)
        self.store.execute("UPDATE registers SET seen = 0")
        self.store.execute("UPDATE intents SET seen = 0")

    def before_page(self, segment: JsonObject) -> None:
        if self.store.note(_SNAPSHOT) not in (None, segment[_SNAPSHOT]):
            self.begin()
        self.store.set_note(_SNAPSHOT, segment[_SNAPSHOT])

    def after_page(self, segment: JsonObject) -> None:
        for channel in self.completed(segment):
            self.reconcile(channel)

    def completed(self, segment: JsonObject) -> list[str]:
        return list(segment["completed_channels"])

    def reconcile(self, channel: str) -> None:
        """Revisions and positions stay, so that nothing older brings a row back."""
        if channel == Channel.INTENTS:
            self.store.execute("UPDATE intents SET value = NULL WHERE NOT seen")
        else:
            query = "UPDATE registers SET content = NULL WHERE channel = ? AND NOT seen"
            self.store.execute(query, (channel,))
