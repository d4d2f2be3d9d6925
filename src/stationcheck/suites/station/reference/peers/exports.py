"""Sends each Commit of a Realm that is governed here to the Stations of its members."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

import orjson

from stationcheck.arkret import peer_routes
from stationcheck.arkret.protocol.canonical import digest_of
from stationcheck.arkret.protocol.events import MLS_COMMIT
from stationcheck.jsondata import JsonObject, elements, json_text, members
from stationcheck.suites.station.reference.database import Database
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.mls.groups import Groups
from stationcheck.suites.station.reference.peers.courier import Courier

# After these, an item waits for the next one to the same peer: a test's peer is soon gone.
_PAUSES_SECONDS = (0, 0.2, 1)


@dataclass
class Exports:
    database: Database
    groups: Groups
    courier: Courier
    _senders: dict[str, asyncio.Task[None]] = field(default_factory=dict, init=False)

    def publish(self, peers: set[str], commit: JsonObject, event: JsonObject) -> None:
        """Call it inside the Commit's transaction."""
        for peer in peers:
            self.enqueue(peer, self.item(commit, event))

    def item(self, commit: JsonObject, event: JsonObject) -> JsonObject:
        item = {"event_submission": {"event": event}, "source_commit": commit}
        if event["kind"] == MLS_COMMIT and (group := self.groups.state(event["scope_ref"])):
            item["genesis_event_ref"] = group["genesis_event_ref"]
        return item

    def enqueue(self, peer: str, item: JsonObject) -> None:
        query = "INSERT INTO peer_outbox VALUES (NULL, ?, ?)"
        self.database.execute(query, (peer, json_text(item)))
        if peer not in self._senders:
            self._senders[peer] = asyncio.create_task(self._send_all(peer))

    def close(self) -> None:
        for sender in self._senders.values():
            sender.cancel()

    async def _send_all(self, peer: str) -> None:
        query = "SELECT position, item FROM peer_outbox WHERE peer = ? ORDER BY position"
        try:
            while row := self.database.execute(query, (peer,)).fetchone():
                if not await self._is_taken(peer, orjson.loads(row[1])):
                    return
                self.database.execute("DELETE FROM peer_outbox WHERE position = ?", (row[0],))
        finally:
            del self._senders[peer]

    async def _is_taken(self, peer: str, item: JsonObject) -> bool:
        body = {"branch": peer_routes.REPLICATION, "replications": [item]}
        for pause in _PAUSES_SECONDS:
            await asyncio.sleep(pause)
            with suppress(Refusal):
                answer = await self.courier.ask(peer, peer_routes.SUBMIT, body, digest_of(body))
                said = [
                    members(o).get("status") for o in elements(answer.get("replication_outcomes"))
                ]
                if said in (["stored"], ["duplicate"]):
                    return True
        return False
