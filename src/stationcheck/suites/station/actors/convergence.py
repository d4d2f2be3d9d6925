"""What a subscriber must come to know of a key, however the Station coalesces on the way."""

from collections.abc import Iterable

from stationcheck.arkret.registry import Channel
from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.jsondata import members, same_json
from stationcheck.suites.station.actors.devices import Write
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.values import State


def shows_state(feed: Feed, state: State, *, or_later: bool = True) -> Expectation:
    """A key without a value may never have been shown at all."""
    item = feed.latest(Channel.EVENTS, state.key)
    expected = f"{state.key} {'at' if state.live else 'deleted by'} revision {state.revision}"
    if item is None:
        return feed.expect(not state.live, expected, "nothing of it on the stream")
    content = members(item.value.get("payload")).get("encrypted_payload")
    current = item.order == state.revision and same_json(content, state.content)
    held = (or_later and item.order > state.revision) or (current if state.live else item.removes)
    return item.expect(held, expected, f"its revision {item.order} as the newest on the stream")


def shows_only(feed: Feed, keys: Iterable[str], possible: Iterable[Write]) -> Expectation:
    """Of these keys, no Event but those of the writes that were, or may have been, accepted."""
    event_ids = {write.event["event_id"] for write in possible}
    return first_broken(
        item.expect(False, "only accepted writes on the stream", "one that was not")
        for key in keys
        for item in feed.history(Channel.EVENTS, key)
        if str(item.value.get("event_id")) not in event_ids
    )
