"""The lawful choices that the sources of Coland, Arkret's real Station, show.

Where the reference Station already chooses alike, nothing stands here. The manual lists the choices
that this leaves out.
"""

import secrets
from typing import Any, ClassVar

from stationcheck.arkret.mutants import variations
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import DAY_MS, HOUR_MS, b64u
from stationcheck.arkret.station.cursors import PREFIX, Cursors, Scope
from stationcheck.arkret.station.inbox import Inbox
from stationcheck.arkret.station.messages import Answer, Device, Refusal, Request
from stationcheck.arkret.station.outbox import Outbox
from stationcheck.arkret.station.pager import Pager, Place
from stationcheck.arkret.station.queue import QueuePage
from stationcheck.arkret.station.records import Register, Write
from stationcheck.arkret.station.registers import Registers
from stationcheck.arkret.station.sessions import Sessions
from stationcheck.arkret.station.subscriptions import Subscriptions
from stationcheck.engine.faults import Variation, parts_of
from stationcheck.jsondata import JsonObject


class _HandleCursors(Cursors):
    """Readable, with no MAC: a random handle is looked up. They last an hour."""

    ttl_ms = HOUR_MS
    issued: ClassVar[dict[str, str]] = {}

    def issue(self, scope: Scope, place: Any) -> str:
        body = {
            "v": "1",
            "purpose": "stream",
            "issued_at": self.clock.timestamp(),
            "expires_at": self.clock.timestamp(later_by_ms=self.ttl_ms),
            "h": secrets.token_urlsafe(16),
        }
        cursor = PREFIX + b64u(encode(body))
        self.issued[cursor] = super().issue(scope, place)
        return cursor

    def verify(self, cursor: str) -> JsonObject:
        return super().verify(self.issued.get(cursor, cursor))


class _OneDeltaEachRound(Subscriptions):
    round_deltas = 1


class _EveryMemberPresent(Pager):
    """Empty where there is nothing, and with one Event for each key, not in write order."""

    def next_frame(self, reader: Device, place: Place) -> JsonObject:
        frame = super().next_frame(reader, place)
        if not frame:
            return frame
        data: JsonObject = {"events": [], "station_cas": {"upserts": [], "removals": []}}
        data |= frame.get("account_data", {})
        newest = {event["payload"]["key"]: event for event in data["events"]}
        empty: JsonObject = {
            "device_lists": {"changed_ids": [], "left_ids": []},
            "notifications": {"items": []},
            "to_device": {"deliveries": []},
            "realms": {},
        }
        return (
            empty | frame | {"account_data": data | {"events": [newest[k] for k in sorted(newest)]}}
        )


class _ListsTwenty(Inbox):
    default_limit = 20


class _TokensLastOneDay(Inbox):
    issued: ClassVar[dict[str, int]] = {}

    def render(self, reader: Device, page: QueuePage) -> JsonObject:
        body = super().render(reader, page)
        self.issued[body.get("ack_token", "")] = self.cursors.clock.now_ms()
        return body

    async def acknowledge(self, request: Request) -> Answer:
        now = self.cursors.clock.now_ms()
        if self.issued.get(request.body.get("ack_token"), now) < now - DAY_MS:
            raise Refusal("param_invalid", "expired", {"reason_code": "invalid_ack_token"})
        return await super().acknowledge(request)


class _SourceBeforeCas(Registers):
    def compare(self, write: Write, current: Register) -> None:
        if write.source:
            intent = self.intents.source_of(write)
            if intent.state == "consumed":
                raise Refusal("duplicate_conflict", "another Event has consumed the source")
            self.intents.check_available(intent)
        super().compare(write, current)


class _RevokedIsUnauthenticated(Sessions):
    def check_standing(self, device: Device) -> None:
        if not device.active:
            raise Refusal("unauthenticated", "the session has ended")


class _NoSecretMessages(Outbox):
    def check(self, message: JsonObject) -> None:
        if message["kind"] in ("ak.secret.request", "ak.secret.send"):
            raise Refusal("param_invalid", "this kind is not relayed")
        super().check(message)


COLAND_LIKE = Variation(
    "coland_like",
    "Makes the lawful choices that the sources of Arkret's real Station show.",
    (
        *parts_of(variations.CreatedIs201, variations.RetryAlwaysReplays),
        _HandleCursors,
        _OneDeltaEachRound,
        _EveryMemberPresent,
        _ListsTwenty,
        _TokensLastOneDay,
        _SourceBeforeCas,
        _RevokedIsUnauthenticated,
        _NoSecretMessages,
    ),
)
