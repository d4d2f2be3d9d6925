"""Whether the account watches a Strand. A read that fails touches no stream (Client Sync §5)."""

from dataclasses import dataclass

from stationcheck.arkret.other_chapters import READ_STRAND_WATCH
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.reference.failures import demand, readable
from stationcheck.suites.client.reference.wire import Wire


@dataclass
class StrandWatches:
    wire: Wire

    def read(self, realm_id: str, strand_id: str) -> JsonObject | None:
        named = {"strand_id": strand_id, "watcher_actor_id": self.wire.identity.actor}
        answer = self.wire.call_route(READ_STRAND_WATCH, body=named | {"realm_id": realm_id})
        with readable("a Strand's watch"):
            is_written = answer["status"] != "never_written"
            # The editions name the result differently.
            result = (answer.get("current_state") or answer["result"]) if is_written else answer
            is_ours = result["selector"] == named | {"kind": "strand_watch"}
            demand(is_ours and answer["realm_id"] == realm_id, "a watch is of another Strand")
            return result["value"] if is_written else None
