"""Client Sync §11.1 and §12: a cursor works only for whom, and for what, it was issued."""

import json

from stationcheck.arkret.official.ids import CURSOR_BINDING
from stationcheck.arkret.protocol.cursor_form import PREFIX
from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import still_shows
from stationcheck.suites.station.actors.cursors import (
    MARGIN_MS,
    PAST_LONGEST_TTL_MS,
    brings,
    given_queue_cursor,
    tamperings,
    working_cursor,
)
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed, subscription_refused
from stationcheck.suites.station.actors.mail import acknowledge, given_queued, list_page, mailbox
from stationcheck.suites.station.actors.needs import BOTH
from stationcheck.suites.station.actors.queue_checks import given_stream_tokens_work
from stationcheck.suites.station.actors.realms.reads import history
from stationcheck.suites.station.actors.revoking import offers_revocation, revoke
from stationcheck.suites.station.actors.surfaces import of_stream

_OLD = "a cursor past its lifetime"
_FILTER_CHANGES: dict[str, tuple[JsonObject | None, JsonObject | None]] = {
    "added": (None, {"window_limit": 5}),
    "dropped": ({"window_limit": 5}, None),
    "zero_dropped": ({"window_limit": 0}, None),
    "false_dropped": ({"lazy_load_members": False}, None),
    "other_number": ({"window_limit": 5}, {"window_limit": 6}),
    "other_flag": ({"lazy_load_members": True}, {"lazy_load_members": False}),
    "redundant_members": (
        {"include_redundant_members": True},
        {"include_redundant_members": False},
    ),
}


async def _list_refused(device: Device, cursor: str, of: str = "") -> Expectation:
    return (await list_page(device, after=cursor))[0].refused(of=of)


@scenario(vector="cursors", judges=["CS-12.1-4"], needs=BOTH)
async def tampered_cursor(case: StationCase) -> None:
    """A cursor with one character changed, wherever that is, or cut short, is refused."""
    phone, laptop = await case.devices("phone", "laptop")
    queue_cursor, _ = await given_queue_cursor(phone, laptop)
    cursor, _ = await working_cursor(case, phone)
    flaw = "a cursor that has been altered or cut short"
    for tampered in tamperings(cursor):
        case.check("CS-12.1-4", await subscription_refused(Feed(phone, tampered), of=flaw))
    for tampered in tamperings(queue_cursor):
        case.check("CS-12.1-4", await _list_refused(phone, tampered, flaw))


@scenario(
    vector="cursors",
    judges=lambda clause: Demands((clause,), frozenset(BOTH)),
    variants=for_each("clause", {"other_device": "CS-12.1-2", "other_account": "CS-12.1-5"}),
)
async def borrowed_cursor(case: StationCase, clause: str) -> None:
    """Neither a stream cursor nor a queue cursor works for anyone but its own device."""
    phone, borrower = await case.devices("phone", "laptop")
    queue_cursor, _ = await given_queue_cursor(phone, borrower)
    if clause == "CS-12.1-5":
        borrower = await case.device("a stranger")
    cursor, _ = await working_cursor(case, phone)
    await given_queue_cursor(borrower, borrower if clause == "CS-12.1-5" else phone)
    await working_cursor(case, borrower)

    flaw = f"another {'account' if clause == 'CS-12.1-5' else 'device'}'s cursor"
    case.check(clause, await subscription_refused(Feed(borrower, cursor), of=flaw))
    case.check(clause, await _list_refused(borrower, queue_cursor, flaw))


@scenario(vector="cursors", judges=["CS-12.1-6"], needs=BOTH)
async def cursor_of_other_operation(case: StationCase) -> None:
    """A queue cursor does not resume the stream, nor a stream cursor the queue."""
    phone, laptop = await case.devices("phone", "laptop")
    queue_cursor, _ = await given_queue_cursor(phone, laptop)
    cursor, _ = await working_cursor(case, phone)
    case.check(
        "CS-12.1-6", await subscription_refused(Feed(phone, queue_cursor), of="the queue's cursor")
    )
    case.check("CS-12.1-6", await _list_refused(phone, cursor, "the account stream's cursor"))


@scenario(
    vector="cursors",
    judges=["CS-11.1-1"],
    needs=["stream"],
    variants={name: {"issued": a, "presented": b} for name, (a, b) in _FILTER_CHANGES.items()},
)
async def cursor_of_other_filter(
    case: StationCase, issued: JsonObject | None, presented: JsonObject | None
) -> None:
    """A cursor is refused under any other filter than the one that it was issued for."""
    phone = await case.device()
    await Feed(phone, chosen=presented).baseline()
    cursor, _ = await working_cursor(case, phone, issued)
    feed = Feed(phone, cursor, chosen=presented)
    case.check("CS-11.1-1", await subscription_refused(feed, of="another filter's cursor"))


@scenario(vector="official_variants", expects=CURSOR_BINDING, needs=["stream"])
async def same_filter_respelt(case: StationCase) -> None:
    """A cursor works under its own filter, in whatever order that has its members."""
    chosen = {"lazy_load_members": True, "window_limit": 5}
    good = await of_stream(case, await case.device(), chosen)
    respelt = good.with_query(
        filter=json.dumps(dict(reversed(chosen.items())), separators=(",", ":"))
    )
    if await respelt.with_cursor(None).works():
        case.expect(await respelt.works("the cursor under the same filter in another order"))
    else:
        case.expect(await good.works())  # it takes no other spelling than the canonical one


@scenario(vector="cursors", judges=["CS-12-1"], needs=["stream"])
async def id_as_cursor(case: StationCase) -> None:
    """The id of a real Event, or of a Commit, is no cursor."""
    phone = await case.device()
    write = phone.prepare(Verb.PUT, case.ordinary_key(), 0)
    given((await phone.send(write)).accepted())
    await working_cursor(case, phone)
    event_id = write.event["event_id"]
    disguised = PREFIX + event_id.rpartition(":")[2]
    for identifier in (event_id, content_id("realm_commit", case.random.randbytes(32)), disguised):
        case.check(
            "CS-12-1", await subscription_refused(Feed(phone, identifier), of="an id as a cursor")
        )


@scenario(vector="cursors", judges=["CS-12.2-2"], needs=BOTH)
async def refused_cursor_moves_nothing(case: StationCase) -> None:
    """After every kind of misuse, the valid cursor and the queue are as they were."""
    phone, laptop = await case.devices("phone", "laptop")
    queue_cursor, letters = await given_queue_cursor(phone, laptop)
    cursor, written = await working_cursor(case, phone)
    given((await mailbox(phone)).holds(letters))

    misuses = (
        Feed(phone, tamperings(cursor)[2]),
        Feed(laptop, cursor),
        Feed(phone, cursor, chosen={"window_limit": 1}),
        Feed(phone, queue_cursor),
    )
    for misuse in misuses:
        given(await subscription_refused(misuse))
    given(await _list_refused(laptop, queue_cursor))
    given(await _list_refused(phone, cursor))

    case.check("CS-12.2-2", await brings(Feed(phone, cursor), written))
    case.check("CS-12.2-2", (await mailbox(phone)).holds(letters))
    case.check(
        "CS-12.2-2", (await list_page(phone, after=queue_cursor))[0].accepted("the valid cursor")
    )


@scenario(vector="cursors", judges=["CS-12.2.1-1"], needs=BOTH)
async def revoked_cursor(case: StationCase) -> None:
    """A revoked cursor is refused, while ACK tokens and exact retries work as before."""
    phone, laptop = await case.devices("phone", "laptop")
    write = phone.prepare(Verb.PUT, case.ordinary_key(), 0)
    given((await phone.send(write)).accepted())
    replayed = await phone.send(write)
    if "realms" in case.connection.hooks:  # the closing audit finds its Commits as they were
        await history(phone, await case.realm(phone))
    await given_stream_tokens_work(laptop, phone)
    letters, _ = await given_queued(laptop, phone, 1)
    feed = await Feed(phone).baseline()
    given(await feed.arrives("the delivery", lambda: feed.mailbox.holds(letters).held))
    if not offers_revocation(case, "CS-12.2.1-1"):
        return

    case.require("CS-12.2.1-1", (await revoke(phone, feed.cursor)).accepted("a revocation"))

    case.check("CS-12.2.1-1", await subscription_refused(feed.fork(), of="a revoked cursor"))
    case.require("CS-12.2.1-1", (await mailbox(phone)).holds(letters))
    ack = await acknowledge(phone, feed.mailbox.token)
    case.require("CS-12.2.1-1", ack.accepted("the ACK token beside a revoked cursor"))
    case.check("CS-12.2.1-1", (await mailbox(phone)).holds([]).after(ack.exchange))
    retry = await phone.send(write)
    same = retry.expect(
        retry.summary == replayed.summary, f"{replayed.summary} for an exact retry, as before"
    )
    case.check("CS-12.2.1-1", same and await still_shows(phone, write.outcome, retry))


@scenario(vector="cursors", judges=["CS-12.1-3", "CS-10.1-7"], needs=[*BOTH, "clock"])
async def expired_cursor(case: StationCase) -> None:
    """Past its lifetime a cursor is cursor_expired, and the ACK token beside it still works."""
    lifetime = case.connection.limit("cursor_ttl_ms")
    phone, laptop = await case.devices("phone", "laptop")
    await given_stream_tokens_work(laptop, phone)
    queue_cursor, letters = await given_queue_cursor(phone, laptop)
    feed = await Feed(phone).baseline()
    given(await feed.arrives("the deliveries", lambda: feed.mailbox.holds(letters).held))

    await case.advance_clock(lifetime + MARGIN_MS)
    await Feed(phone).baseline()
    case.check("CS-12.1-3", await subscription_refused(feed.fork(phone), "cursor_expired", _OLD))
    case.check("CS-12.1-3", await _list_refused(phone, queue_cursor, _OLD))
    given((await mailbox(phone)).holds(letters))
    ack = await acknowledge(phone, feed.mailbox.token)
    case.require("CS-10.1-7", ack.accepted("the ACK token beside an expired cursor"))
    case.check("CS-10.1-7", (await mailbox(phone)).holds([]).after(ack.exchange))


@scenario(vector="cursors", judges=["CS-5.2-9"], may_fail=["CS-10.1-12"], needs=[*BOTH, "clock"])
async def week_old_cursor(case: StationCase) -> None:
    """No account cursor lives beyond seven days. An unacknowledged delivery does."""
    phone, laptop = await case.devices("phone", "laptop")
    letters, _ = await given_queued(laptop, phone, 2)
    cursor, _ = await working_cursor(case, phone)
    given((await mailbox(phone)).holds(letters))

    await case.advance_clock(PAST_LONGEST_TTL_MS)
    await Feed(phone).baseline()
    case.check(
        "CS-5.2-9", await subscription_refused(Feed(phone, cursor), of="a cursor over a week old")
    )
    case.check("CS-10.1-12", (await mailbox(phone)).holds(letters))
