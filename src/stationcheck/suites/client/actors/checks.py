"""Steps that several stories share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import Demands, for_each
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.engine.verdicts.records import URL
from stationcheck.jsondata import elements
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import (
    END,
    Cited,
    Shown,
    Told,
    expect,
    first_to_tell,
    requests_after,
)
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call, Refusal
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Row
from stationcheck.suites.client.actors.scripted_station.feed import Frame, Subscription
from stationcheck.suites.client.actors.scripted_station.queue import Delivery
from stationcheck.suites.client.actors.scripted_station.realm import Realm
from stationcheck.suites.client.actors.scripted_station.registers import Entry
from stationcheck.suites.client.actors.scripted_station.server import Cue, Serve
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.station_values import QUARANTINE, VALUES
from stationcheck.suites.client.actors.tampering import forged_value
from stationcheck.suites.client.actors.view import View


def restarting(*clauses: str, needs: Iterable[str] = ()) -> Callable[..., Demands]:
    """For a scenario whose variants with `restart` kill the client."""
    return lambda restart, **_: Demands(
        clauses, frozenset([*needs, "restart"] if restart else needs)
    )


RESTART_OR_NOT = for_each("restart", {"running": False, "restarted": True})


def new_value(case: ClientCase, key: str | None = None) -> Entry:
    """The laptop's next write, which the Station does not hold yet."""
    return case.station.registers.by_laptop(key or case.key(), case.value())


async def given_shown(case: ClientCase, client: Client, *entries: Entry) -> None:
    given((await client.after(case.station.registers.publish(*entries))).shows(*entries))


async def given_written(case: ClientCase, client: Client, call: str, **arguments: Any) -> Call:
    before = len(case.station.calls(Op.REPLACE))
    await client.given(call, **arguments)
    accepted = [put for put in case.station.calls(Op.REPLACE)[before:] if put.accepted]
    given(expect(accepted, f"a PUT for {call}", "none", *case.station.server.calls[-1:]))
    return accepted[-1]


async def given_handled(case: ClientCase, client: Client, delivery: Delivery) -> None:
    view = await client.after(case.station.queue.deliver(delivery))
    given(view.ran(delivery, 1, "an honest delivery"))


async def given_followed(
    case: ClientCase, client: Client, realm: Realm, *chains: Chain
) -> dict[Chain, list[Row]]:
    """Two new rows on each stream, by default on all, which the client then shows."""
    posted = {chain: chain.post(2) for chain in chains or realm.chains}
    view = await client.after(case.station.announce(realm))
    for chain, rows in posted.items():
        given(view.holds(chain, rows, "honest rows"))
    return posted


async def view_after_first_sync(case: ClientCase) -> View:
    """Of a new client, with one more round in which to fetch what the first has left."""
    client, feed = await case.start(), case.station.feed
    await client.sync()
    given(expect(feed.subscriptions, "the client to subscribe", "it did not"))
    await client.sync()
    return await client.state(feed.subscriptions[0].call)


async def resumed_past(case: ClientCase, client: Client, frame: Frame) -> Subscription | None:
    """A subscription that has resumed past the frame, if the client has made or now makes one."""
    await client.next_subscription()
    return next((each for each in case.station.feed.subscriptions if each.is_past(frame)), None)


async def given_marker(case: ClientCase, client: Client) -> None:
    """A client that shows a later value has dealt with all before it, so absence then counts.

    One that has failed closed shows that instead: by a refusal, or by a cursor that stays behind.
    """
    frame = case.station.registers.publish(marker := new_value(case))
    await client.sync()
    if client.has_refused or (await client.state()).shows(marker):
        return
    past = await resumed_past(case, client, frame)
    given(expect(frame.call or client.has_refused, "a subscription or a refusal", "neither"))
    if past:
        given((await client.state(frame)).shows(marker))


async def and_after_marker(case: ClientCase, client: Client, view: View) -> list[View]:
    """Both count: the marker's sync may bring a slow fault to light, or fix a quick one."""
    await given_marker(case, client)
    return [view, await client.state(*view.cited)]


async def views_after(
    case: ClientCase, client: Client, frame: Frame, *earlier: Cited
) -> list[View]:
    return await and_after_marker(case, client, await client.after(frame, *earlier))


async def refused_whole(
    case: ClientCase, client: Client, frame: Frame, rider: Entry, views: Sequence[View]
) -> Expectation:
    """`rider` is a sound value that came in that frame alone."""
    past = await resumed_past(case, client, frame)
    return first_broken(view.hides(rider, "the frame's account data") for view in views) and expect(
        not past,
        "the cursor to stay before the frame",
        "the client resumed past it",
        frame,
        past,
        at=URL,
    )


async def sync_until_acknowledged(case: ClientCase, client: Client, delivery: Delivery) -> None:
    """A client may put its ACK off until a later round."""
    for _ in range(3):
        if delivery not in case.station.queue.acks:
            await client.sync()


async def given_acknowledged(case: ClientCase, client: Client) -> None:
    await given_handled(case, client, delivery := case.station.queue.message())
    await sync_until_acknowledged(case, client, delivery)
    given(expect(delivery in case.station.queue.acks, "an ACK of a handled message", "none"))


def was_requested(station: ScriptedStation, op: Op, frame: Frame, expected: str) -> Expectation:
    """Since the frame that calls for it."""
    if station.calls(op, since=frame.call):
        return expect(True, "", "")
    return expect(False, expected, "no request for it", frame, requests_after(station, frame.call))


def retired(station: ScriptedStation, old_keys: Iterable[str], *cited: Cited) -> Expectation:
    entries = (station.registers[key] for key in old_keys)
    live = {each.key: {"revision": each.revision} for each in entries if each.content is not None}
    shown = Shown("the old keys that still have a value at our Station", live, (*live,)[:1])
    return expect(not live, "a tombstone on each old key", "one is still live", *cited, shown)


def notes_unlike(notes: Any, due: list[Any]) -> Shown:
    """The first that is not due, or else the end of the list."""
    wrong = (at for at, note in enumerate(elements(notes)) if at >= len(due) or note != due[at])
    return Shown("the contact's notes, as the client gave them", notes or [], (next(wrong, END),))


def oldest_scan(station: ScriptedStation, chain: Chain) -> Told | None:
    """The one that has reached the stream's floor."""
    return first_to_tell(station.calls(Op.SCAN), chain.rows[chain.floor])


def lag(
    case: ClientCase,
    times: float,
    code: str = "revision_stale",
    continuation: Callable[[Call], str] = lambda call: call.query["after"],
) -> Cue:
    """Refuses so many subscriptions that come with a cursor."""

    async def refuse(call: Call, _: Serve) -> Answer:
        named = continuation(call)
        case.station.feed.note(call)
        raise Refusal(code, continuation_cursor=named)

    return case.station.on(lambda c: c.op is Op.SUBSCRIBE and "after" in c.query, refuse, times)


def joined_late(case: ClientCase) -> Realm:
    """Its floor is above 0 and its window above that, so only a basis can prove the window."""
    realm = case.station.realm(joined=False)
    realm.main.post(7)
    realm.main.floor = 2
    return realm


def station_entry(
    case: ClientCase, revision: int, *, live: bool = True, key: str = QUARANTINE
) -> Entry:
    value = VALUES[key](case.station.cast) if live else None
    return Entry(key, revision, value, value)


def tampered(case: ClientCase, key: str, flaw: str) -> Entry:
    return forged_value(case.station, key, flaw, case.value())
