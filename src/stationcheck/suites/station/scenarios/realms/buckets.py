"""Client Sync §4: a bucket has a window for each stream, and no boundary of its own."""

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.needs import BY_HOOK, WITH_CIRCLES, through_hook
from stationcheck.suites.station.actors.realms.reads import history
from stationcheck.suites.station.actors.realms.streams import Stream
from stationcheck.suites.station.actors.realms.subscribing import (
    given_windows,
    realm_feed,
    rows_come,
    windows_come,
)
from stationcheck.suites.station.model.realms.rows import names_head
from stationcheck.suites.station.model.realms.windows import Window


async def _heads_are_true(feed: Feed, reader: Device, streams: list[Stream]) -> Expectation:
    for stream in streams:
        window = feed.realms.of(stream)[-1]
        if not (
            true := names_head(await history(reader, stream), window.bucket.frame, window.value)
        ):
            return true
    return Expectation(True, "", "")


@scenario(vector="realm_streams", judges=through_hook("CS-4-1", "CS-4-3"), variants=BY_HOOK)
async def window_for_each_stream(case: StationCase, hook: str) -> None:
    """Each visible stream has a window at its own head, and its rows lie in one flat list."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    streams = [realm, await realm.private(hook, member)]
    await streams[1].post(2)

    feed = realm_feed(member, realm)
    case.require("CS-4-1", await windows_come(feed, streams))
    case.check("CS-4-1", await _heads_are_true(feed, member, streams))
    for stream in streams:
        case.require("CS-4-3", await rows_come(feed, await stream.post()))
        last = feed.realms.rows[-1].reply
        for window in (each for each in feed.realms.of(stream) if each.bucket.frame is last):
            case.check("CS-4-1", names_head(await history(member, stream), last, window.value))


@scenario(vector="realm_streams", judges=["CS-4-2"], needs=WITH_CIRCLES)
async def boundaries_are_per_stream(case: StationCase) -> None:
    """A quiet stream's window stays as it was when a sibling outgrows its own."""
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    quiet, busy = [await realm.circle(name, founder) for name in ("a quiet Circle", "a busy one")]
    await busy.post()
    limit = min(len(await history(founder, realm)) + 2, 30)

    async def window_of_quiet() -> Window:
        feed = realm_feed(founder, realm, window_limit=limit)
        return (await given_windows(feed, realm, quiet, busy)).realms.openings(quiet)[0]

    before = await window_of_quiet()
    await busy.post(limit + 2)
    after = await window_of_quiet()
    given(after.expect(before.start == after.start, "the quiet Circle's rows again", "others"))
    for name in ("limited", "preview_only"):
        was, now = bool(before.value.get(name)), bool(after.value.get(name))
        expected = f"{name} still {str(was).lower()} in a quiet stream, though a sibling has grown"
        still = after.expect_member(was == now, expected, name)
        case.check("CS-4-2", still.after(before.bucket.frame.exchange))
