"""Client Sync §4.1: the stream list finds every stream that has a chain and may be known."""

from stationcheck.arkret.registry import History
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import first_broken, given
from stationcheck.jsondata import members
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.needs import WITH_CIRCLES
from stationcheck.suites.station.actors.realms.checks import lists_all, naming
from stationcheck.suites.station.actors.realms.reads import Discovered, discover, history, scan
from stationcheck.suites.station.actors.realms.subscribing import (
    given_windows,
    realm_feed,
    selection,
)
from stationcheck.suites.station.model.realms.rows import key_of, names_commit, names_head, stated


@scenario(vector="realm_streams", judges=["CS-4.1-1"], needs=["realms", "circles"])
async def discovery_gives_anchors(case: StationCase) -> None:
    """In pages of any size, the list has each stream with the reader's own floor and its head."""
    founder, member = await case.people("the founder", "a late member")
    realm = await case.realm(founder, history=History.SINCE_JOIN)
    circle = await realm.circle("an older Circle", founder)
    await circle.post(2)
    await realm.join(member)
    await circle.join(member)
    streams = [realm, circle, await realm.circle("a newer Circle", member)]
    await realm.post()

    truths = [await history(member, stream) for stream in streams]
    for query in ({}, {"limit": 1}, {"limit": 2}):
        found = await discover(member, realm, **query)
        case.require("CS-4.1-1", lists_all(found, streams))
        for stream, rows in zip(streams, truths, strict=True):
            for page, row in (pair for pair in found.rows if key_of(pair[1]) == stream.key):
                floor = members(row.get("readable_floor"))
                is_true = floor.get("oldest_position") == rows[0].position
                expected = f"a readable_floor at position {rows[0].position}, where a scan begins"
                at = (row, ("readable_floor", "oldest_position"))
                begins = page.expect(is_true, expected, stated(floor, "oldest_position"), at)
                case.check(
                    "CS-4.1-1",
                    names_head(rows, page, row)
                    and rows[0].precedes(begins)
                    and names_commit(rows, page, floor, "oldest_position", "floor_commit_id"),
                )


@scenario(
    vector="realm_streams", judges=["CS-4.1-1"], may_fail=["CS-12.1-5"], needs=["realms", "circles"]
)
async def discovery_amid_change(case: StationCase) -> None:
    """Leaving a Circle between two pages hides no other stream. The cursor is the reader's own."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    circles = [await realm.circle(f"Circle {name}", founder, member) for name in "AB"]
    first, *further = (await discover(member, realm, limit=1)).pages
    given(lists_all(Discovered([first, *further]), [realm, *circles]))
    left = [circle for circle in circles if Discovered([first]).row_of(circle)]
    if not further or not left:
        case.recorder.not_applicable("CS-4.1-1", "the list has one page, or no Circle on its first")
        return

    onward = {"limit": 1, "cursor": first.body["next_cursor"]}
    refused = (await discover(founder, realm, **onward)).pages[0].refused().after(first.exchange)
    case.check("CS-12.1-5", naming("another account's cursor", refused))
    await left[0].leave(member)
    rest = await discover(member, realm, **onward)
    if rest.pages[0].is_refusal:  # §11.1 lets a change of visibility end the cursor
        rest = await discover(member, realm, limit=1)
    case.check("CS-4.1-1", lists_all(Discovered([first, *rest.pages]), [realm, *circles]))


@scenario(vector="realm_streams", judges=["CS-4.1-13", "CS-4.1-15"], needs=WITH_CIRCLES)
async def streams_come_and_go(case: StationCase) -> None:
    """A Circle is no stream until its first Commit. It is then found, and lost again on leaving."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    given(lists_all(await discover(founder, realm), [realm]))
    await given_windows(selection(founder, realm), realm)

    circle = await realm.circle("the new Circle")
    feed = await (await given_windows(realm_feed(founder, realm), realm)).drain()
    chain = (await scan(founder, circle)).rows
    entries = [(window.bucket.frame, window.value) for window in feed.realms.of(circle)]
    listed = (await discover(founder, realm)).row_of(circle)
    expected = "no entry for a container that has no Commit"
    shown = [*entries, *filter(None, [listed])]
    actual = "an entry for a new Circle, of which a scan shows no Commit"
    unchained = (reply.expect(bool(chain), expected, actual, (entry, ())) for reply, entry in shown)
    case.check("CS-4.1-15", first_broken(unchained))

    if chain:
        case.recorder.not_applicable("CS-4.1-15", "a new Circle has a Commit from the start")

    await circle.join(founder)
    given(lists_all(await discover(member, realm), [realm]))
    await circle.join(member)
    for reader in (founder, member):
        case.require("CS-4.1-13", lists_all(await discover(reader, realm), [circle]))
    await circle.leave(member)
    found = await discover(member, realm)
    given(lists_all(found, [realm]))
    expected = "the Circle to be gone from the list of who left it"
    page, entry = found.row_of(circle) or (found.pages[-1], None)
    case.check("CS-4.1-13", page.expect(not entry, expected, "it still listed", (entry, ())))
