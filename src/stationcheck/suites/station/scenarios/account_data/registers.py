"""Account Data §5.1 and §5.3: one register for each account and key."""

from random import Random

from stationcheck.arkret.protocol.encoding import DAY_MS, timestamp
from stationcheck.arkret.registry import PLACEHOLDER, KeyRow, Op, Verb
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.tasks.waiting import in_turns
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    NEVER_COLLECTS,
    TWO_PAGES,
    almost,
    collect_tombstone,
    many_keys,
    past_retention,
    refused_without_effect,
    still_shows,
    stored_or_refused,
)
from stationcheck.suites.station.actors.keys import FREE_TEXT, creatable_rows, fresh_key
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.sessions import FixedHeaders
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.values import State


@scenario(vector="cas_convergence", judges=["AD-5.1-2"])
async def first_write(case: StationCase, row: KeyRow) -> None:
    """A device creates a key and reads it back."""
    case.ends_in_audit = False  # it is the quickest check that anything works
    # No clause covers describe, so it is only shown to the monitors.
    await case.wire.call(Reply, Request(Op.DESCRIBE), FixedHeaders(), by_holder=False)
    phone = await case.device()
    write = phone.prepare(Verb.PUT, case.fresh_key(row), expecting=0)
    reply = await phone.send(write)
    case.require("AD-5.1-2", reply.accepted() and reply.has_revision(1))
    case.check("AD-5.1-2", await still_shows(phone, write.outcome, reply))


@scenario(judges=["AD-5.2-2", "AD-5.2-4"])
async def unwritten_key(case: StationCase, row: KeyRow) -> None:
    """A key that nobody wrote is not_found at revision 0, also in an account that has others."""
    phone = await case.device()
    await case.given_working(phone)
    unwritten = State(case.fresh_key(row))
    reading = await phone.read(unwritten.key)
    case.require("AD-5.2-2", reading.has_content(None) and reading.reports(unwritten))
    case.check("AD-5.2-4", reading.omits_entry())


_LOOKALIKES = {
    "prefix": ("note", "note-2"),
    "letter_case": ("note", "NOTE"),
    "wildcard": ("no_e", "note"),
    "dot": ("no.e", "no_e"),
    "long": ("n" * 180 + "a", "n" * 180 + "b"),
}


@scenario(vector="registers", judges=["AD-5.1-1"], variants=for_each("tails", _LOOKALIKES))
async def lookalike_keys(case: StationCase, row: KeyRow, tails: tuple[str, str]) -> None:
    """Keys that a careless store would confuse are separate registers."""
    if row.placeholders != [FREE_TEXT]:
        raise Blocked(f"it takes a registry row whose only placeholder is <{FREE_TEXT}>")
    phone = await case.device()
    busy, quiet = (State(PLACEHOLDER.sub(tail, row.pattern)) for tail in tails)
    await phone.given_shown(busy)
    quiet = await phone.given_value(quiet.key)

    case.require("AD-5.1-1", (await phone.read(busy.key)).shows(busy))
    for verb in (Verb.PUT, Verb.PUT, Verb.DELETE):
        write = phone.prepare(verb, busy.key, busy.revision)
        reply = await phone.send(write)
        case.require("AD-5.1-1", await still_shows(phone, quiet, reply))
        given(reply.accepted())
        busy = write.outcome
    await phone.given_shown(busy)


@scenario(vector="registers", judges=["AD-5.1-1"])
async def all_rows_apart(case: StationCase) -> None:
    """One account holds a key of every row, each with a revision of its own."""
    phone = await case.device()
    await case.given_working(phone)
    rows = creatable_rows(case.registry.rows)
    # One seed for all, so that rows with the same placeholder get the same tail.
    seed = case.random.random()
    writes = [phone.prepare(Verb.PUT, fresh_key(row, Random(seed)), 0) for row in rows]
    for reply in await in_turns(phone.send(write) for write in writes):
        if reply.code == "cas_conflict":
            case.require("AD-5.1-1", reply.accepted("the first write of a key"))
        given(reply.accepted())
    readings = await in_turns(phone.read(write.key) for write in writes)
    for write, reading in zip(writes, readings, strict=True):
        case.check("AD-5.1-1", reading.shows(write.outcome))


@scenario(vector="registers", judges=["AD-5.1-1"])
async def accounts_apart(case: StationCase, row: KeyRow) -> None:
    """Two accounts use the same key, and neither's writes move the other's register."""
    ann, bob = await case.device("Ann"), await case.device("Bob")
    await case.given_working(ann, Verb.PUT, Verb.DELETE)
    bobs = await bob.given_shown(State(case.fresh_key(row)))
    anns = await ann.given_value(bobs.key)

    case.require("AD-5.1-1", (await bob.read(bobs.key)).shows(bobs))
    bobs = await bob.given_accepted(Verb.PUT, bobs)
    case.require("AD-5.1-1", (await ann.read(anns.key)).shows(anns))
    # Now both stand at the same revision, as an update that forgets the account needs them to.
    for verb in (Verb.PUT, Verb.DELETE):
        anns = await ann.given_accepted(verb, anns)
        case.require("AD-5.1-1", (await bob.read(bobs.key)).shows(bobs))
        bobs = await bob.given_accepted(Verb.PUT, bobs)
        case.require("AD-5.1-1", (await ann.read(anns.key)).shows(anns))


@scenario(vector="registers", judges=["AD-5.1-5"], may_fail=["AD-5.1-1"], needs=["gc"])
async def accounts_apart_after_gc(case: StationCase, row: KeyRow) -> None:
    """The revision that outlives one account's tombstone is no other account's."""
    ann, bob = await case.device("Ann"), await case.device("Bob")
    anns = await ann.given_tombstone(case.fresh_key(row))
    bobs = await bob.given_shown(State(anns.key))
    await collect_tombstone(case, ann, anns)

    case.require("AD-5.1-1", (await bob.read(bobs.key)).shows(bobs))
    create = bob.prepare(Verb.PUT, bobs.key, expecting=0)
    reply = await bob.send(create)
    case.require("AD-5.1-1", reply.accepted() and reply.confirms(create.outcome))
    case.check("AD-5.1-1", await still_shows(ann, anns, reply))


@scenario(vector="registers", judges=["AD-5.1-1"])
async def devices_share(case: StationCase, row: KeyRow) -> None:
    """Each device of an account sees the other's write at once, whatever it read before."""
    phone, laptop = await case.devices("phone", "laptop")
    state = await laptop.given_shown(State(case.fresh_key(row)))
    writer, reader = phone, laptop
    for verb in (Verb.PUT, Verb.PUT, Verb.DELETE, Verb.PUT):
        state = await writer.given_written(verb, state)
        case.require("AD-5.1-1", (await reader.read(state.key)).shows(state))
        writer, reader = reader, writer


@scenario(vector="cas_convergence", judges=["AD-5-1"])
async def older_timestamp_wins(case: StationCase, row: KeyRow) -> None:
    """The revision alone orders writes: one signed earlier, and dated earlier, still replaces."""
    phone, laptop = await case.devices("phone", "laptop")
    await case.given_working(phone, Verb.PUT, Verb.DELETE)
    state = await laptop.given_value(case.fresh_key(row))
    for verb in Verb:
        earlier = {"updated_at": timestamp(case.wire.link.now_ms() - 5000)}
        slow = phone.prepare(verb, state.key, state.revision + 1, changes=earlier)
        await laptop.given_written(Verb.PUT, state)

        reply = await phone.send(slow)
        state = slow.outcome
        case.require("AD-5-1", reply.accepted() and await still_shows(laptop, state, reply))


@scenario(vector="cas_convergence", judges=["AD-5.1-3", "AD-5.1-14"])
async def unchanged_value(case: StationCase, row: KeyRow) -> None:
    """A new Event with the stored envelope is a write like any other, not a retry or a no-op."""
    phone = await case.device()
    state = await phone.given_value(case.fresh_key(row))

    # A reused nonce is a flaw too, so the Station may refuse either write in its own words.
    stale = phone.prepare(Verb.PUT, state.key, 0, state.content)
    reply, flaw = await phone.send(stale), "a stale write of the value that is stored"
    case.require("AD-5.1-14", await refused_without_effect(reply, phone, state, flaw))
    again = phone.prepare(Verb.PUT, state.key, state.revision, state.content)
    case.check("AD-5.1-3", await stored_or_refused(phone, again, await phone.send(again), state))


@scenario(vector="registers", judges=["AD-5.5-11"])
async def long_list(case: StationCase, row: KeyRow) -> None:
    """The list has no paging, so it shows every one of more than a hundred keys."""
    phone = await case.device()
    states = await many_keys(case, phone, row, TWO_PAGES)
    listing = await phone.list_keys()
    for state in states:
        if not (agrees := listing.agrees_with(state)):
            await phone.given_shown(state)  # the list is at fault only where get knows better
        case.require("AD-5.5-11", agrees)


@scenario(vector="registers", judges=["AD-5.3-2"], needs=["gc"])
async def tombstone_retention(case: StationCase, row: KeyRow) -> None:
    """The collector leaves a tombstone alone until the retention has passed."""
    phone = await case.device()
    tombstone = await phone.given_tombstone(case.fresh_key(row))
    retention = case.connection.limit("tombstone_retention_ms")
    # A device that was offline for a day dates its delete so. The retention starts on arrival.
    value = await phone.given_value(case.fresh_key(row))
    yesterday = {"updated_at": timestamp(case.wire.link.now_ms() - DAY_MS)}
    reply = await phone.send(phone.prepare(Verb.DELETE, value.key, 1, changes=yesterday))

    for after_ms in (0, almost(retention)):
        early = await case.collect(phone.account, after_ms=after_ms)
        taken = [n for n, key in enumerate(early.keys) if key in (tombstone.key, value.key)]
        expected, actual = f"the tombstone kept for {retention} ms", f"it gone after {after_ms} ms"
        cause = (reply.exchange,) if value.key in early.keys else ()
        at = f"/{taken[0]}" if taken else None
        case.require(
            "AD-5.3-2", Expectation(not taken, expected, actual, (*cause, early.evidence), at)
        )

    late = await case.collect(phone.account, after_ms=past_retention(case))
    if tombstone.key not in late.keys:
        case.recorder.not_applicable("AD-5.3-2", NEVER_COLLECTS)
