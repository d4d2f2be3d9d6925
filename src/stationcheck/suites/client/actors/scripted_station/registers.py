"""The account's registers, which the client, its sibling device and the Station all write."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES, seal
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.jsondata import JsonObject, present
from stationcheck.suites.client.actors.scripted_station import narration
from stationcheck.suites.client.actors.scripted_station.calls import Call, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Cast, now
from stationcheck.suites.client.actors.scripted_station.feed import Feed, Frame


@dataclass(frozen=True)
class Entry:
    key: str
    revision: int = 0
    content: Any = None
    value: Any = None
    """What a client should show for it, if we wrote it."""
    event: JsonObject | None = None
    """None if the Station wrote it."""
    updated_at: str = field(default_factory=now)

    @property
    def row(self) -> JsonObject:
        return present(
            account_data_key=self.key,
            revision=self.revision,
            content=self.content,
            updated_at=self.updated_at,
        )

    @property
    def told(self) -> JsonObject:
        """What a frame has of it."""
        return self.event or self.row


def telling(*entries: Entry) -> JsonObject:
    """The frame members that carry them."""
    own = [entry for entry in entries if entry.event is None]
    station_cas = {
        "upserts": [entry.row for entry in own if entry.content is not None],
        "removals": [entry.row for entry in own if entry.content is None],
    }
    events = [entry.event for entry in entries if entry.event]
    return {"account_data": {"events": events} | ({"station_cas": station_cas} if own else {})}


class Registers:
    def __init__(self, cast: Cast, feed: Feed) -> None:
        self._cast, self._feed = cast, feed
        self._entries: dict[str, Entry] = {}
        self.history: list[Entry] = []

    def __getitem__(self, key: str) -> Entry:
        return self._entries.get(key) or Entry(key)

    @property
    def live(self) -> list[Entry]:
        return [entry for entry in self._entries.values() if entry.content is not None]

    @property
    def deleted(self) -> frozenset[str]:
        return frozenset(key for key, entry in self._entries.items() if entry.content is None)

    def by_laptop(
        self, key: str, value: Any, content: Any = None, source: str | None = None
    ) -> Entry:
        """The next write of the key, not yet stored. None deletes it, and `content` is a lie."""
        laptop, revision = self._cast.laptop, self[key].revision
        if content is None and value is not None:
            nonce = secrets.token_bytes(NONCE_BYTES)
            content = seal(self._cast.account_secret, laptop.actor, key, value, nonce)
        carried = {"tombstone": True} if content is None else {"encrypted_payload": content}
        payload = (
            {"key": key, "expected_server_revision": revision}
            | carried
            | present(source_pending_event_id=source)
        )
        event = laptop.event(ACCOUNT_DATA_SET, stream_ref(laptop.control_realm_id), payload)
        return Entry(key, revision + 1, content, value, event)

    def by_station(self, key: str, value: Any) -> Entry:
        return Entry(key, self[key].revision + 1, value, value)

    def store(self, entry: Entry) -> Entry:
        """Without a word on the stream."""
        change = narration.change(entry.key, entry.revision, is_live=entry.content is not None)
        narration.tell(f"stores {change}, without a frame")
        return self._keep(entry)

    def _keep(self, entry: Entry) -> Entry:
        self._entries[entry.key] = entry
        self.history.append(entry)
        return entry

    def publish(self, *entries: Entry) -> Frame:
        return self._feed.push(telling(*map(self._keep, entries)))

    def list_entries(self, _: Call) -> JsonObject:
        return {"account_data_entries": [entry.row for entry in self.live]}

    def get(self, call: Call) -> JsonObject:
        if self[call.key].content is None:
            raise self._refusal("not_found", call.key)
        return self[call.key].row

    def write(self, call: Call) -> JsonObject:
        revision = self[call.key].revision
        if call.payload["expected_server_revision"] != revision:
            raise self._refusal("cas_conflict", call.key)
        event = call.body["set_event"]["event"]
        entry = Entry(call.key, revision + 1, call.content, None, event, event["created_at"])
        self._feed.push(telling(self._keep(entry)), is_echo=True)
        deleted = {"account_data_key": entry.key, "revision": entry.revision}
        return deleted if entry.content is None else entry.row

    def _refusal(self, code: str, key: str) -> Refusal:
        entry = self[key]
        live = {} if entry.content is None else {"current_entry": entry.row}
        return Refusal(code, account_data_key=key, current_revision=entry.revision, **live)
