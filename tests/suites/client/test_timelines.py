"""What the reference client keeps of a Realm's rows."""

from contextlib import closing
from itertools import permutations
from pathlib import Path

import pytest

from stationcheck.suites.client.reference.realms.timelines import Timelines
from stationcheck.suites.client.reference.store import Store

STREAM = {"kind": "realm", "realm_id": "r"}
WITHHELD = {
    "commit": {
        "commit_id": "c",
        "stream_ref": STREAM,
        "stream_position": 0,
        "event_ref": "e",
        "governance_generation": 0,
    }
}
DISCLOSED = WITHHELD | {"event": {"event_id": "e"}}


@pytest.mark.parametrize("rows", list(permutations([WITHHELD, DISCLOSED])))
def test_a_row_that_was_ever_disclosed_stays_so(rows):
    with closing(Store(Path(":memory:"))) as store:
        timelines = Timelines(store)
        for row in rows:
            timelines.add(STREAM, [row])
        assert timelines.verified(STREAM) == [DISCLOSED]
        assert timelines.resolve("e")["commit_id"] == "c"
