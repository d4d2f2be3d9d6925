"""Faults that `scenarios/drafts/intents.py` must catch."""

from dataclasses import replace

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.data_keys import draft_key
from stationcheck.arkret.protocol.encoding import DAY_MS, b64u, digest
from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.account_data.records import Register
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.drafts.intents import Intent, Intents
from stationcheck.suites.station.reference.drafts.proposals import Proposals
from stationcheck.suites.station.reference.messages import Device
from stationcheck.suites.station.reference.stream.fanout import Fanout
from stationcheck.suites.station.reference.stream.paging import Page, Pager, Place


@mutant(breaks="AD-1-8")
class GateTrustsStoredState(Intents):
    """Takes an intent as available until something has marked it expired."""

    def check_available(self, intent: Intent) -> None:
        if intent.state != "available":
            super().check_available(intent)


@mutant(breaks="AD-1-11")
class ListShowsProposals(Registers):
    """Keeps intents in the registers' table at revision 0, and lists them with the rest."""

    def live(self, account: str) -> list[Register]:
        pending = self.intents.find("controller = ? AND state = 'available'", account)
        rows = [Register(account, i.key, 0, True, i.value, i.value["created_at"]) for i in pending]
        return super().live(account) + rows


def _mentions(frame: JsonObject) -> list[JsonObject]:
    """A short form of each intent in a frame, as a second channel would carry it."""
    items = frame.get(Channel.INTENTS, {}).get("items", [])
    names = ("agent_id", "draft_id", "created_at")
    return [{n: i["value"][n] for n in names} for i in items[:1] if i["action"] == "upsert"]


@mutant(breaks="CS-3.3-2")
class IntentAsEvent(Pager):
    """Lets the proposal through among the actor-private Events."""

    def render(self, pages: list[Page], place: Place) -> JsonObject:
        frame = super().render(pages, place)
        for mention in _mentions(frame):
            event = {"kind": "ak.agent.draft.propose", "payload": mention}
            frame.setdefault("account_data", {"events": []})["events"].append(event)
        return frame


@mutant(breaks="CS-3.3-2")
class IntentAsStationRow(Intents):
    """Also projects each intent as a Station-written row."""

    def show(self, controller: str, key: str, value: JsonObject) -> None:
        super().show(controller, key, value)
        content, now = {"draft_id": value["draft_id"]}, self.clock.timestamp()
        row = {"account_data_key": key, "revision": 0, "content": content, "updated_at": now}
        self.changes.record(controller, Channel.STATION_CAS, key, row)


@mutant(breaks="CS-3.3-2")
class IntentAsNotification(Pager):
    """Announces each intent as a notification too."""

    def render(self, pages: list[Page], place: Place) -> JsonObject:
        frame = super().render(pages, place)
        for mention in _mentions(frame):
            name = f"ak:notification_projection:{b64u(encode(mention)[-33:])}"
            item = {"id": name, "action": "upsert", "data": mention}
            frame.setdefault("notifications", {"items": []})["items"].append(item)
        return frame


@mutant(breaks="CS-3.3-2")
class IntentInHint(Fanout):
    """Puts the consumed intent into the update hint of the draft that it became."""

    def hint(self, written: Register, sender: Device | None) -> None:
        source = self.changes.database.value("SELECT value FROM intents WHERE key = ?", written.key)
        super().hint(replace(written, content=source) if source else written, sender)


@mutant(breaks="CS-3.3-3")
class IntentKeyLacksAgent(Intents):
    """Keys intents by controller and draft id alone."""

    def key_of(self, draft: JsonObject) -> str:
        return draft_key("", draft["draft_id"])


@mutant(breaks="CS-3.3-6")
class PositionCountsFrameItems(Pager):
    """Numbers intents within each delta, so the position starts over."""

    def intent_header(self, page: Page, place: Place) -> JsonObject:
        header = super().intent_header(page, place)
        return (
            header | {"projection_position": len(page.changes)} if page.offset is None else header
        )


@mutant(breaks="CS-3.3-7")
class ConsumptionMakesNoDelta(Intents):
    """Updates a consumed intent in place, so that only a new baseline shows it."""

    def show(self, controller: str, key: str, value: JsonObject) -> None:
        if value["state"] != "consumed":
            super().show(controller, key, value)


@mutant(breaks="CS-3.3-7")
class RetriedProposalRevives(Proposals):
    """Projects a proposal anew whenever it is retried, whatever has become of it."""

    def accept(self, event: JsonObject, event_digest: str) -> None:
        known = self.intents.find("event_id = ? AND state = 'consumed'", event["event_id"])
        super().accept(event, event_digest)
        for intent in known:
            live = {name: value for name, value in intent.value.items() if name != "consumption"}
            live |= {"state": "available", "content_handoff": event["payload"]["content_handoff"]}
            self.intents.show(intent.controller, intent.key, live)


@mutant(breaks="CS-3.3-9")
class KeepsFirstRecipientOnly(Intents):
    """Stores one recipient of a handoff."""

    def add(self, value: JsonObject, handoff: JsonObject) -> None:
        super().add(value, handoff | {"recipients": handoff["recipients"][:1]})


@mutant(breaks="CS-3.3-10")
class TerminalKeepsHandoff(Intents):
    """Changes an intent's state, and leaves its ciphertext in place."""

    def add(self, value: JsonObject, handoff: JsonObject) -> None:
        super().add(value | {"content_handoff": handoff}, handoff)


@mutant(breaks="CS-3.3-11", also=["CS-3.3-14"])
class ConsumptionRedactsDigest(Intents):
    """Redacts the content's digest along with the content."""

    def finish(self, intent: Intent, ending: JsonObject) -> None:
        blank = {"content_digest": digest(b"")} if ending["state"] == "consumed" else {}
        super().finish(intent, ending | blank)


@mutant(breaks="CS-3.3-12")
class ExpiredLacksTime(Intents):
    """Supposes that expires_at says it all, and leaves expired_at out."""

    def finish(self, intent: Intent, ending: JsonObject) -> None:
        super().finish(intent, {name: v for name, v in ending.items() if name != "expired_at"})


@mutant(breaks="CS-3.3-13")
class IntentRemovedEarly(Intents):
    """Removes a terminal intent ten days before its retention ends."""

    def collect(self, controller: str, as_of_ms: int) -> None:
        super().collect(controller, as_of_ms + 10 * DAY_MS)


@mutant(breaks="CS-3.3-14")
class RemovalLacksConsumption(Intents):
    """Names a removed intent's last state, but not that state's metadata."""

    def removal(self, intent: Intent) -> JsonObject:
        return {n: value for n, value in super().removal(intent).items() if n != "consumption"}


@mutant(breaks="CS-3.3-11")
class ExpiryOverridesConsumption(Intents):
    """Marks an intent expired at its expires_at, even if it has been consumed."""

    def expire(self, controller: str) -> None:
        super().expire(controller)
        for intent in self.find("controller = ? AND state = 'consumed'", controller):
            if (expiry := intent.value["expires_at"]) <= self.clock.timestamp():
                value = {name: v for name, v in intent.value.items() if name != "consumption"}
                with self.database.transaction():
                    self.finish(
                        replace(intent, value=value), {"state": "expired", "expired_at": expiry}
                    )
