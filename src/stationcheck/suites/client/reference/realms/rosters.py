"""A Realm's members, by their whole ActorId (Client Sync §2.1 and §8)."""

from dataclasses import dataclass

from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.client.reference.store import Store


@dataclass
class Rosters:
    store: Store

    def apply(self, realm_id: str, roster: JsonObject) -> None:
        if self.is_whole(roster):
            self.store.execute("DELETE FROM members WHERE realm_id = ?", (realm_id,))
        for entry in roster["entries"]:
            if self.has_joined(entry):
                self.add(realm_id, entry["actor_id"])

    def is_whole(self, roster: JsonObject) -> bool:
        """Who is missing from one page has not left."""
        return not roster["limited"]

    def has_joined(self, entry: JsonObject) -> bool:
        return bool(entry["membership"] == "join")

    def add(self, realm_id: str, actor: JsonObject) -> None:
        row = (realm_id, self.name_of(actor), show_json(actor))
        self.store.execute("REPLACE INTO members VALUES (?, ?, ?)", row)

    def name_of(self, actor: JsonObject) -> str:
        return show_json(actor)

    def members(self, realm_id: str) -> list[JsonObject]:
        return self.store.documents("SELECT actor FROM members WHERE realm_id = ?", realm_id)
