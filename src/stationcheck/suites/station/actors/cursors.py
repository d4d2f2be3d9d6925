"""Cursors that work, and cursors that have been tampered with."""

from stationcheck.arkret.protocol.cursor_form import LONGEST_TTL_MS, PREFIX, claims_of, cursor_of
from stationcheck.arkret.registry import Channel, Verb
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import Letter, given_sent, list_page, mailbox
from stationcheck.suites.station.actors.polling import Refused
from stationcheck.suites.station.model.values import State

MARGIN_MS = 60_000

PAST_LONGEST_TTL_MS = LONGEST_TTL_MS + MARGIN_MS


async def working_cursor(
    case: StationCase, device: Device, chosen: JsonObject | None = None
) -> tuple[str, State]:
    """A cursor, and a later write that it has been seen to bring. So a poll never has to wait."""
    cursor = str((await Feed(device, chosen=chosen).baseline()).cursor)
    written = await device.given_accepted(Verb.PUT, State(case.ordinary_key()))
    given(await brings(Feed(device, cursor, chosen=chosen), written))
    return cursor, written


async def brings(feed: Feed, written: State) -> Expectation:
    try:
        arrival = await feed.arrives(
            "the write", lambda: bool(feed.history(Channel.EVENTS, written.key)), Channel.EVENTS
        )
        return arrival.after(Observation("the key that was written", written.key))
    except Refused as refusal:
        return refusal.instead_of("the valid cursor to resume")


async def given_queue_cursor(device: Device, sender: Device) -> tuple[str, list[Letter]]:
    """A list cursor from the middle of a queue, shown to work."""
    letters = await given_sent(sender, device, 2)
    cursor = (await list_page(device, limit=1))[1].cursor
    rest = await mailbox(device, after=cursor)
    given(Expectation(letters[1].id in rest.ids, "the rest of the queue", "less", rest.evidence))
    return cursor, letters


def tamperings(cursor: str) -> list[str]:
    """Never the last character: some of its bits may be unused."""
    body = cursor.removeprefix(PREFIX)
    places = [len(body) * tenth // 10 for tenth in range(1, 10)] + [max(len(body) - 3, 0)]
    edits = [f"{body[:at]}{'B' if body[at] == 'A' else 'A'}{body[at + 1 :]}" for at in places]
    edits.append(body[: len(body) // 8 * 4])
    # Where the usual readable form is used, do what a client really would: prolong it.
    if "expires_at" in (claims := claims_of(cursor)):
        prolonged = cursor_of(claims | {"expires_at": "2099-01-01T00:00:00.000Z"})
        edits.append(prolonged.removeprefix(PREFIX))
    return [cursor.removesuffix(body) + edit for edit in edits]
