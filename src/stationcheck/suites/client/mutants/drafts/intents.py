"""Faults that `scenarios/drafts/intents.py` must catch."""

import json

from stationcheck.arkret.protocol.data_keys import draft_key
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, members, show_json
from stationcheck.suites.client.reference.deliveries.inbox import Inbox, Job
from stationcheck.suites.client.reference.drafts.intents import Intents


@mutant(breaks="CS-3.3-15")
class LastIntentWins(Intents):
    """Applies items in the order of their arrival."""

    def supersedes(self, key: str, position: int, value: JsonObject | None) -> bool:
        return True


@mutant(breaks="CS-3.3-15")
class RemovalLeavesNoTrace(Intents):
    """Deletes a removed intent's row, with its position."""

    def save(self, key: str, position: int, value: JsonObject | None) -> None:
        super().save(key, position, value)
        self.store.execute("DELETE FROM intents WHERE value IS NULL")


@mutant(breaks="CS-3.3-8")
class KeepsPageOffset(Intents):
    """Skips pages below the offset that it had reached, even in another snapshot."""

    def apply_all(self, container: JsonObject) -> None:
        if container["mode"] == "baseline":
            reached = self.store.note("page_offset") or 0
            self.store.set_note("page_offset", container["next_page_offset"])
            if container["page_offset"] < reached:
                return
        super().apply_all(container)


@mutant(breaks="CS-3.3-8")
class DraftMeansConsumed(Intents):
    """Works out from the account data which intents have been consumed."""

    def values(self) -> list[JsonObject]:
        query = "SELECT 1 FROM registers WHERE key = ?"
        return [
            value | {"state": "consumed"}
            if self.store.value(query, draft_key(value["agent_id"], value["draft_id"]))
            else value
            for value in super().values()
        ]


@mutant(breaks="CS-3.3-8")
class HintMeansConsumed(Inbox):
    """Takes an intent for consumed when a to-device hint names its draft's key."""

    def handle(self, number: int, job: Job) -> None:
        super().handle(number, job)
        hinted = members(job.body.get("content")).get("account_data_key")
        query = "SELECT key, value FROM intents WHERE value IS NOT NULL"
        for key, stored in self.store.execute(query).fetchall():
            value = json.loads(stored)
            if hinted == draft_key(value["agent_id"], value["draft_id"]):
                consumed = show_json(value | {"state": "consumed"})
                self.store.execute("UPDATE intents SET value = ? WHERE key = ?", (consumed, key))
