"""What an account's other devices hear of: accepted writes, and nothing refused."""

from stationcheck.arkret.registry import Channel, KeyRow, Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.feed_reader import hinted_key
from stationcheck.suites.station.model.frames import TO_DEVICE
from stationcheck.suites.station.model.values import State


def _heard_only(feed: Feed, state: State, accepted: int) -> Expectation:
    """At most one Event and one hint for each accepted write. Identical replays do not count."""
    events = feed.history(Channel.EVENTS, state.key)
    hints = [item for item in feed.of(TO_DEVICE) if hinted_key(item.value) == state.key]
    for what, items in (("Events", events), ("update hints", hints)):
        if len(items) > accepted or any(item.order > state.revision for item in items):
            expected = f"{what} for the {accepted} accepted writes only"
            if ahead := [item for item in items if item.order > state.revision]:
                return ahead[0].expect(False, expected, "one past the last revision")
            return items[-1].expect(False, expected, str(len(items)))
    return feed.expect(True, "", "")


@scenario(vector="cas_convergence", judges=["AD-5.1-17"], may_fail=["AD-5.1-18"], needs=["stream"])
async def conflict_is_silent(case: StationCase, row: KeyRow) -> None:
    """No other device hears of a write that conflicted, or of a retry, by stream or by hint."""
    phone, laptop = await case.devices("phone", "laptop")
    feed = await Feed(laptop).baseline()
    first = phone.prepare(Verb.PUT, case.fresh_key(row), 0)
    given((await phone.send(first)).accepted())
    state = await phone.given_written(Verb.PUT, first.outcome)
    given(_heard_only(await feed.drain(), state, 2))

    stale = [phone.prepare(verb, state.key, revision) for verb in Verb for revision in (1, 5)]
    for write in stale:
        given((await phone.send(write)).refused("cas_conflict"))
    await phone.given_shown(state)
    await feed.drain()
    case.require("AD-5.1-17", _heard_only(feed, state, 2))

    await phone.send(first)
    case.check("AD-5.1-18", _heard_only(await feed.drain(), state, 2))
