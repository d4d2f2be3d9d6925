"""The cursors that a client presents: its newest, none that is dead, and none past a lie."""

from stationcheck.suites.client.actors.model.hearing import Findings, Hearing
from stationcheck.suites.client.actors.scripted_station.feed import RESYNC, Subscription, Track
from stationcheck.suites.client.actors.view import expect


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
                expected = "the client to resume from its cursor"
                yield "CS-2.2-1", expect(False, expected, "a new baseline", last, call)
        if place is None:
            return
        self._last[chosen] = subscription
        if refused := self._refused.get(place.track):
            clause = "CS-2.2-1" if place.track.refusal == RESYNC else "CS-12.3.1-1"
            expected = "no cursor from before a refusal"
            yield clause, expect(False, expected, "one came again", refused, call)
        elif subscription.is_refused_for_its_cursor:
            self._refused[place.track] = subscription
        if earlier and earlier.track is place.track and len(place.behind) < len(earlier.behind):
            yield (
                "CS-2.2-1",
                expect(False, "the client's newest cursor", "an older one", last, call),
            )
        for frame in place.behind:
            if frame.must_fail:
                expected = f"the cursor to stay before a frame with {frame.must_fail}"
                yield "CS-5.2-16", expect(False, expected, "it resumed past it", frame, call)
