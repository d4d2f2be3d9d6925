"""The cursors that a client presents: its newest, none that is dead, and none past a lie."""

from stationcheck.engine.verdicts.records import URL
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.model.hearing import Findings, Hearing
from stationcheck.suites.client.actors.scripted_station.feed import RESYNC, Subscription, Track


class Cursors:
    def __init__(self) -> None:
        self._last: dict[str, Subscription] = {}
        """By filter, the last that had a cursor."""
        self._refused: dict[Track, Subscription] = {}

    def killed(self) -> None:
        """It may not have got to note a refusal."""
        self._refused.clear()

    def take(self, subscription: Subscription, *, has_cause_to_start_over: bool) -> Findings:
        call, place = subscription.call, subscription.place
        last = self._last.get(chosen := call.query.get("filter", ""))
        earlier = last.place if last else None
        if subscription.after is None:
            self._last.pop(chosen, None)
            is_alive = earlier and not earlier.track.refusal and Hearing(earlier).has_whole_baseline
            if is_alive and not has_cause_to_start_over:
                expected, actual = (
                    "the client to resume from its cursor",
                    "a subscription without after",
                )
                yield "CS-2.2-1", expect(False, expected, actual, last, call, at=URL)
        if place is None:
            return
        self._last[chosen] = subscription
        if refused := self._refused.get(place.track):
            clause = "CS-2.2-1" if place.track.refusal == RESYNC else "CS-12.3.1-1"
            expected, actual = "no cursor from before a refusal", "the client sent one again"
            yield clause, expect(False, expected, actual, refused, call, at=URL)
        elif subscription.is_refused_for_its_cursor:
            self._refused[place.track] = subscription
        if earlier and earlier.track is place.track and len(place.behind) < len(earlier.behind):
            expected, actual = "the client's newest cursor", "an older one than it had sent before"
            yield "CS-2.2-1", expect(False, expected, actual, last, call, at=URL)
        for frame in place.behind:
            if frame.must_fail:
                expected = f"the cursor to stay before a frame with {frame.must_fail}"
                actual = "the client resumed past it"
                yield "CS-5.2-16", expect(False, expected, actual, frame, call, at=URL)
