"""Set-up and checks that several scenarios about Realms share."""

from dataclasses import replace

from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.realms.reads import Discovered, given_snapshot, history
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.realms.subscribing import given_windows, realm_feed
from stationcheck.suites.station.model.realms.reads import unlisted
from stationcheck.suites.station.model.realms.rows import key_of
from stationcheck.suites.station.model.realms.windows import Window
from stationcheck.suites.station.model.replies import Reply, is_revision


async def group_state(realm: Realm, scope: Stream) -> tuple[JsonObject, Reply]:
    """The scope's mls_group result, from a snapshot that is at the scope's head."""
    head = await given_snapshot(realm.host, realm)
    newest = (await history(realm.host, scope))[-1]
    if head.head_of(scope).get("commit_id") != newest.id:
        raise Blocked(
            "the snapshot lags the stream, so it shows no current MLS state", head.exchange
        )
    for result in map(members, head.results):
        selector, value = members(result.get("selector")), members(result.get("value"))
        is_group = (selector.get("kind"), key_of(selector, "scope_ref")) == ("mls_group", scope.key)
        if is_group and is_revision(
            realm.host.wire.edition.get(value, "current_key_access_revision")
        ):
            return result, head
    raise Blocked("no mls_group result gives current_key_access_revision", head.exchange)


async def first_window(reader: Device, stream: Stream, limit: int) -> tuple[Window, Feed]:
    feed = await given_windows(realm_feed(reader, stream, window_limit=limit), stream)
    return feed.realms.openings(stream)[0], feed


async def window_above(reader: Device, stream: Stream) -> tuple[Window, Feed]:
    """Starts just above the stream's present head, where a Station is likeliest to give a basis."""
    anchor = (await history(reader, stream))[-1].position
    await stream.post(2)
    return await first_window(reader, stream, (await history(reader, stream))[-1].position - anchor)


def lists_all(found: Discovered, streams: list[Stream]) -> Expectation:
    listed = {key_of(row) for _, row in found.rows}
    missing, last = [stream for stream in streams if stream.key not in listed], found.pages[-1]
    if not (accepted := last.accepted()) or not missing:
        return accepted
    names = ", ".join(stream.name for stream in missing[:2])
    actual = f"{len(missing)} of {len(streams)} missing, such as {names}"
    return replace(unlisted(last, missing[0].ref), actual=actual)


def naming(what: str, expectation: Expectation) -> Expectation:
    """Names what was odd or flawed about the request, which its evidence may not make plain."""
    return expectation or replace(expectation, expected=f"{expectation.expected}, for {what}")


async def many_circles(realm: Realm, member: Device, count: int) -> list[Stream]:
    return await in_turns(realm.circle(f"Circle {n + 1}", member) for n in range(count))


async def commits_in(realm: Realm | None) -> int:
    return len(await history(realm.host, realm)) if realm else 0
