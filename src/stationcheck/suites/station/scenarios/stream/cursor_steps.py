"""Client Sync §12.2: five steps check a cursor, in order, and each has its own error."""

import asyncio
import re

from stationcheck.arkret.protocol.cursor_form import LONGEST_TTL_MS, cursor_of
from stationcheck.arkret.protocol.encoding import from_timestamp, timestamp
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import JsonObject, pointer, show_json
from stationcheck.suites.station.actors import cursor_flaws
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.cursors import PAST_LONGEST_TTL_MS, brings, working_cursor
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.revoking import given_revoked, offers_revocation
from stationcheck.suites.station.actors.surfaces import (
    EACH_SURFACE,
    SURFACES,
    Resumption,
    Surface,
    of_queue,
    of_stream,
    on_surface,
    subscription,
)

_MISBOUND = "cursor_integrity_invalid"
_HANDLE = re.compile(r"[A-Za-z0-9_-]{22,}")


@scenario(vector="cursors", judges=on_surface("CS-12.2-3"), variants=EACH_SURFACE)
async def malformed_cursor(case: StationCase, surface: Surface) -> None:
    """A flaw of form, version, times or purpose is invalid_cursor, even in an expired cursor."""
    if good := await surface.given(case, await case.device(), "CS-12.2-3"):
        for what, cursor in cursor_flaws.malformed(good.claims).items():
            case.check("CS-12.2-3", await good.with_cursor(cursor).gets("invalid_cursor", what))


@scenario(vector="cursors", judges=on_surface("CS-12.2-4"), variants=EACH_SURFACE)
async def expiry_comes_first(case: StationCase, surface: Surface) -> None:
    """A cursor whose own expiry has passed is cursor_expired, whatever its handle, for anyone."""
    phone, laptop = await case.devices("phone", "laptop")
    if good := await surface.given(case, phone, "CS-12.2-4"):
        for what, cursor in cursor_flaws.expired(good.claims).items():
            for device in (phone, laptop):
                stale = good.with_cursor(cursor).by(device)
                case.check("CS-12.2-4", await stale.gets("cursor_expired", what))


@scenario(vector="cursors", judges=["CS-12.2-4"], needs=["stream", "clock"])
async def expired_and_worse(case: StationCase) -> None:
    """Once it has expired, a cursor that is also revoked or borrowed is cursor_expired."""
    phone, laptop = await case.devices("phone", "laptop")
    kept, revoked = await of_stream(case, phone), await of_stream(case, phone, {"window_limit": 1})
    if case.connection.offers_cursor_revocation:
        await given_revoked(phone, revoked.cursor)
    await case.advance_clock(PAST_LONGEST_TTL_MS)
    for what, stale in (
        ("an old cursor", kept),
        ("another device's old cursor", kept.by(laptop)),
        ("an old cursor that is revoked too", revoked),
    ):
        case.check("CS-12.2-4", await stale.gets("cursor_expired", what))


async def _misuses(case: StationCase, good: Resumption, sibling: Device) -> dict[str, Resumption]:
    """Each is a request that its sender could make with a cursor of its own."""
    misuses = {"another device": good.by(sibling)}
    if "realm_ids" in (good.request.query or ()) or good.request.key:
        other = await case.realm(good.device)
        return misuses | {"another Realm": good.in_realm(other.id)}
    misuses["another account"] = good.by(await case.device("a stranger"))
    if good.request.op.traits.feature == "stream":
        misuses["another filter"] = good.with_filter({"window_limit": 3})
        if await case.readable("queue"):
            listing = await of_queue(case, good.device)
            if "h" in listing.claims:
                misuses["another operation"] = listing.with_cursor(good.cursor)
    elif await case.readable("stream"):
        await working_cursor(case, good.device)
        misuses["another operation"] = subscription(good.device, good.cursor)
    return misuses


@scenario(vector="cursors", judges=on_surface("CS-12.2-5"), variants=EACH_SURFACE)
async def cursor_that_was_not_issued(case: StationCase, surface: Surface) -> None:
    """An unknown handle, other times and any other binding are cursor_integrity_invalid."""
    phone, laptop = await case.devices("phone", "laptop")
    if good := await surface.given(case, phone, "CS-12.2-5"):
        for what, cursor in cursor_flaws.not_issued(good.claims).items():
            case.check("CS-12.2-5", await good.with_cursor(cursor).gets(_MISBOUND, what))
        for what, misuse in (await _misuses(case, good, laptop)).items():
            case.check("CS-12.2-5", await misuse.gets(_MISBOUND, f"a cursor with {what}"))
        case.recorder.watch("CS-12.2-2", await good.works("after each misuse, the valid cursor"))


@scenario(vector="cursors", judges=on_surface("CS-12.2-6"), variants=EACH_SURFACE)
async def revocation_is_its_owners_news(case: StationCase, surface: Surface) -> None:
    """A revoked cursor is cursor_revoked only in the very request for which it was issued."""
    phone, laptop = await case.devices("phone", "laptop")
    good = await surface.given(case, phone, "CS-12.2-6")
    if not good or not offers_revocation(case, "CS-12.2-6"):
        return
    misuses = await _misuses(case, good, laptop)
    misuses |= {w: good.with_cursor(c) for w, c in cursor_flaws.not_issued(good.claims).items()}
    await given_revoked(phone, good.cursor)
    case.check("CS-12.2-6", await good.gets("cursor_revoked", "a revoked cursor"))
    disguised = await good.with_cursor(cursor_of(good.claims | {"_note": "x"})).answer()
    expected = "a refusal of a revoked cursor with a private member added"
    case.check("CS-12.2-6", disguised.expect(disguised.is_refusal, expected))
    for what, misuse in misuses.items():
        case.check("CS-12.2-6", await misuse.gets(_MISBOUND, f"a revoked cursor with {what}"))
    for what, cursor in cursor_flaws.expired(good.claims).items():
        case.recorder.watch(
            "CS-12.2-4", await good.with_cursor(cursor).gets("cursor_expired", what)
        )


@scenario(
    vector="cursors",
    judges=on_surface("CS-12.2-7"),
    variants=for_each("surface", {name: SURFACES[name] for name in ("commits", "streams")}),
)
async def cursor_before_permission(case: StationCase, surface: Surface) -> None:
    """A leaver's flawed cursor gets the error of its flaw, and its sound one gets no data."""
    founder, member = await case.people("the founder", "a leaver")
    realm = await case.realm(founder, member)
    if good := await surface.given(case, member, "CS-12.2-7", realm):
        await realm.leave(member)
        for what, cursor, code in cursor_flaws.by_step(good.claims):
            case.check("CS-12.2-7", await good.with_cursor(cursor).gets(code, f"a leaver's {what}"))
        reply = await good.answer()
        has_data = bool(reply.ok and (reply.body.get("payload") or reply.body.get("streams")))
        at = "/payload" if reply.body.get("payload") else "/streams"
        nothing = reply.expect(not has_data, "nothing more for a leaver", "data of the Realm", at)
        case.check("CS-12.2-7", nothing)


def _form_fault(cursor: str, claims: JsonObject) -> tuple[str, str] | None:
    """Words for it, and its place in the claims."""
    public = {name for name in claims if not name.startswith("_") or name in ("_mac", "_sig")}
    if odd := public ^ {"v", "purpose", "issued_at", "expires_at", "h"}:
        return ("other members", pointer((min(odd),))) if claims else ("no JSON object", "")
    if cursor != cursor_of(claims):
        return "JSON that is not canonical", ""
    if (claims["v"], claims["purpose"]) != ("1", "stream"):
        return "another version or purpose", "/purpose" if claims["v"] == "1" else "/v"
    if not _HANDLE.fullmatch(str(claims["h"])):
        return "a handle of under 22 base64url characters", "/h"
    issued, expires = cursor_flaws.times_of(claims)
    for name in ("issued_at", "expires_at"):
        if timestamp(from_timestamp(claims[name])) != claims[name]:
            return "a time that is not canonical", f"/{name}"
    is_allowed = 0 <= expires - issued <= LONGEST_TTL_MS
    return None if is_allowed else ("a lifetime that is not allowed", "/expires_at")


@scenario(vector="cursors", judges=["CS-12.2-8"], needs=["stream"])
async def form_of_a_cursor(case: StationCase) -> None:
    """A cursor holds a handle and two times, and no two handles are nearly the same."""
    phone = await case.device()
    first, second = await of_stream(case, phone), await of_stream(case, phone, {"window_limit": 1})
    for each in (first, second):
        (fault, at), seen = (
            _form_fault(str(each.cursor), each.claims) or ("", ""),
            show_json(each.claims),
        )
        expected = "a cursor of v, purpose, issued_at, expires_at and h"
        evidence = (Observation("the cursor, decoded", seen),)
        case.require("CS-12.2-8", Expectation(not fault, expected, fault, evidence, at))
    handles = (first.claims["h"], second.claims["h"])
    # Of 22 random characters, 12 are alike by chance less than once in 10^13 times.
    differing = sum(a != b for a, b in zip(*handles, strict=False))
    evidence = (Observation("two handles", show_json(handles)),)
    actual = "two that differ in a few characters only"
    case.check("CS-12.2-8", Expectation(differing > 10, "unguessable handles", actual, evidence))


@scenario(vector="cursors", judges=["CS-12.2-9"], needs=["stream"])
async def cursor_never_changes(case: StationCase) -> None:
    """However often a cursor is used, it leads to the same news, and no handle gets new times."""
    phone = await case.device()
    cursor, written = await working_cursor(case, phone)
    for _ in range(3):
        await asyncio.sleep(0.01)  # so that a handle which is issued again would get other times
        feed = Feed(phone, cursor)
        case.require("CS-12.2-9", await brings(feed, written))
        await feed.drain()


@scenario(vector="cursors", judges=["CS-12.2-10"], needs=["stream"])
async def replaced_filter(case: StationCase) -> None:
    """replace_filter waives the comparison of filters and nothing else, and spares the cursor."""
    phone, laptop = await case.devices("phone", "laptop")
    old = await of_stream(case, phone, {"window_limit": 5})
    unasked = old.with_filter({"window_limit": 6})
    replacing = unasked.with_query(replace_filter="true")
    first = await replacing.answer()
    if first.is_refusal and not str(first.code).startswith("cursor_"):
        case.recorder.not_applicable("CS-12.2-10", "the Station does not take replace_filter")
        return
    case.require("CS-12.2-10", first.expect(first.ok, "a cursor to be served with replace_filter"))
    case.check("CS-12.2-10", await old.works("the old cursor, under its old filter,"))
    case.check("CS-12.2-10", await unasked.gets(_MISBOUND, "the old cursor under the new filter"))
    declining = unasked.with_query(replace_filter="false")
    case.check("CS-12.2-10", await declining.gets(_MISBOUND, "replace_filter=false"))
    for what, cursor, code in cursor_flaws.by_step(old.claims):
        case.check("CS-12.2-10", await replacing.with_cursor(cursor).gets(code, what))
    for what, other in (("device", laptop), ("account", await case.device("a stranger"))):
        case.check(
            "CS-12.2-10", await replacing.by(other).gets(_MISBOUND, f"another {what}'s cursor")
        )
    if await case.readable("queue") and "h" in (listing := await of_queue(case, phone)).claims:
        borrowed = replacing.with_cursor(listing.cursor)
        case.check("CS-12.2-10", await borrowed.gets(_MISBOUND, "another operation's cursor"))
    if case.connection.offers_cursor_revocation:
        await given_revoked(phone, old.cursor)
        case.check("CS-12.2-10", await replacing.gets("cursor_revoked", "a revoked cursor"))


@scenario(vector="cursors", judges=["CS-12.2-11"], needs=["stream", "second_station"])
async def fresh_cursor_of_other_station(case: StationCase) -> None:
    """A cursor that a real second Station has just issued is an unknown handle here."""
    phone = await case.device()
    own, foreign = await of_stream(case, phone), await of_stream(case, await case.twin(phone))
    misplaced = own.with_cursor(foreign.cursor)
    case.check("CS-12.2-11", await misplaced.gets(_MISBOUND, "another Station's fresh cursor"))
    case.recorder.watch("CS-12.2-2", await own.works("after the refusal, the valid cursor"))
