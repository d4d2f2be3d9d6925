"""Faults that only awkward data shows."""

from collections.abc import Iterable
from typing import Any

from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, json_text
from stationcheck.suites.station.reference.deliveries.outbox import Outbox
from stationcheck.suites.station.reference.drafts.intents import Intents
from stationcheck.suites.station.reference.messages import Answer, Device, Request
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.current import Current
from stationcheck.suites.station.reference.realms.rosters import Rosters


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_nulls(each) for name, each in value.items() if each is not None}
    return [_without_nulls(each) for each in value] if isinstance(value, list) else value


@mutant(breaks="CS-10-1")
class ContentLosesNulls(Outbox):
    """Passes a message through a serializer that drops null members."""

    def envelope(self, sender: Device | None, recipient: Device, message: JsonObject) -> JsonObject:
        return super().envelope(sender, recipient, _without_nulls(message))


@mutant(breaks="CS-10-1")
class NulIsServerError(Outbox):
    """Keeps deliveries in a column that cannot hold U+0000, and lets the store's error escape."""

    async def send(self, request: Request) -> Answer:
        if "\\u0000" in json_text(request.body):
            return Answer({"title": "unsupported Unicode escape sequence"}, 500)
        return await super().send(request)


@mutant(breaks="CS-3.3-9")
class DraftIdsLoseAstrals(Intents):
    """Shows intents from a store of three-byte UTF-8, which puts "?" for what it cannot hold."""

    def show(self, controller: str, key: str, value: JsonObject) -> None:
        stored = "".join(c if c <= "\uffff" else "?" for c in value["draft_id"])
        super().show(controller, key, value | {"draft_id": stored})


@mutant(breaks="CS-7-1")
class RosterIsCutInSilence(Rosters):
    """Cuts a roster at a page's length, and never sets `limited`."""

    def roster(self, reader: str, realm_id: str) -> JsonObject:
        return super().roster(reader, realm_id) | {"limited": False}


@mutant(breaks="CS-13-1")
class SnapshotHoldsOnePage(Current):
    """Builds a snapshot from the first hundred current results."""

    def of(self, views: Iterable[View]) -> list[JsonObject]:
        return super().of(views)[:100]
