"""How far the account stream has come in each Commit stream (Client Sync §12.3.2).

One process is never behind itself, so only the lag hook holds it back, as a replica would be.
"""

import json
from dataclasses import dataclass, field

from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.messages import Refusal
from stationcheck.suites.station.reference.realms.bookmarks import Bookmark


@dataclass
class Frontier:
    held_at: dict[str, int] = field(default_factory=dict)
    """For a stream that is behind, the first position that it lacks."""

    def check(self, chosen: JsonObject, after: str | None, bookmark: Bookmark | None) -> None:
        """Call it once the cursor and the caller's access have passed."""
        tails = bookmark.tails if bookmark else {}
        for stream, position in self.held_at.items():
            if after and stream in tails and tails[stream][1] > position:
                raise self.stale(after)
        for stream in self.held_at:
            if json.loads(stream)["realm_id"] in chosen.get("realm_ids", ()):
                raise self.unavailable()

    def stale(self, after: str) -> Refusal:
        detail = "the Station has not caught up with that cursor yet"
        return Refusal("revision_stale", detail, {"continuation_cursor": after})

    def unavailable(self) -> Refusal:
        return Refusal("temporarily_unavailable", "a Realm of the filter is catching up")
