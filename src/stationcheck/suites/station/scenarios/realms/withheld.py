"""Client Sync §11: a Commit whose Event is hidden still holds its place in the chain."""

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.jsondata import members, show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.needs import WITH_CIRCLES
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import (
    BACKWARD,
    FORWARD,
    history,
    rows_of,
    walk,
)
from stationcheck.suites.station.actors.realms.streams import Realm
from stationcheck.suites.station.actors.realms.subscribing import (
    given_windows,
    realm_feed,
    rows_come,
)
from stationcheck.suites.station.model.realms.rows import Row, gaps, unbroken


def _no_wider(rows: list[Row], scanned: list[Row]) -> Expectation:
    withheld = {row.position: row for row in scanned if not row.event}
    expected, actual = "the Event withheld, as from this reader's scan", "the whole Event"
    return first_broken(
        withheld[row.position].precedes(row.expect(False, expected, actual, "event"))
        for row in rows
        if row.event and row.position in withheld
    )


def _window_is_continuous(feed: Feed, realm: Realm) -> Expectation:
    reopened = {window.start for window in feed.realms.of(realm) if window.basis}
    rows = [row for row in feed.realms.rows if row.stream == realm.key]
    return first_broken(unbroken(gap) for gap in gaps(rows) if gap[1].position not in reopened)


def _is_content_free(row: Row, creation: Row | None) -> Expectation:
    payload = members(creation and creation.event and creation.event.get("payload"))
    expected, actual = "a withheld row without the Event's payload", "one that holds the payload"
    return first_broken(
        row.expect(False, expected, actual, name)
        for name, value in row.value.items()
        if payload and name != "commit" and show_json(payload) in show_json(value)
    )


@scenario(vector="realm_privacy", judges=["CS-11-2"], may_fail=["CS-11-1"], needs=WITH_CIRCLES)
async def withheld_row(case: StationCase) -> None:
    """Where a Circle's creation is hidden from a member, the Realm's chain still holds."""
    founder, outsider = await case.people("the founder", "an outsider")
    realm = await case.realm(founder, outsider)
    live = await given_windows(realm_feed(outsider, realm), realm)
    given(await rows_come(live, await realm.post()))
    following = await CommitFeed(outsider, realm).start()
    earlier = await realm.post()
    await realm.circle("the private Circle", founder)
    newest = await realm.post()

    truth = {row.position: row for row in await history(founder, realm)}
    for direction, limit in ((BACKWARD, 1000), (FORWARD, 4)):
        pages = await walk(outsider, realm, direction, limit)
        given(pages[-1].accepted())
        scanned = rows_of(pages)
        case.require("CS-11-2", unbroken(scanned))
    fresh = realm_feed(outsider, realm)
    for feed in (live, fresh):
        given(await rows_come(feed, newest))
        if feed is fresh or all(not w.is_limited for w in feed.realms.of(realm)[1:]):
            case.check("CS-11-2", _window_is_continuous(feed, realm))
    given(await following.brings([*earlier, *newest]))
    case.check("CS-11-2", unbroken(following.rows))

    others = [*live.realms.rows, *fresh.realms.rows, *following.rows]
    case.check("CS-11-1", _no_wider(others, scanned))
    withheld = [row for row in (*scanned, *others) if not row.event]
    case.check(
        "CS-11-2", first_broken(_is_content_free(r, truth.get(r.position)) for r in withheld)
    )
    if not withheld:
        case.recorder.not_applicable("CS-11-2", "the Station hid no Commit of the Realm stream")
