"""Client Sync §12.3.2: what a Station says while it is behind a cursor that it has issued."""

from dataclasses import replace

from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors import cursor_flaws
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.cursors import brings
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import given_queued, mailbox
from stationcheck.suites.station.actors.needs import BUCKETS
from stationcheck.suites.station.actors.polling import time_for_long_poll
from stationcheck.suites.station.actors.realms.streams import Realm
from stationcheck.suites.station.actors.realms.subscribing import given_windows
from stationcheck.suites.station.actors.surfaces import Resumption, subscription
from stationcheck.suites.station.model.values import State

_NEEDS = (*BUCKETS, "lag")
_NEVER_STALE = "the Station does not answer revision_stale while it lags, and need not"


async def _at_the_head(reader: Device, realm: Realm) -> tuple[Feed, Resumption]:
    """A cursor that is bound to the Realm's newest Commit."""
    chosen = {"realm_ids": [realm.id]}
    await realm.post()
    feed = await (await given_windows(Feed(reader, chosen=chosen), realm)).drain()
    resumption = subscription(reader, feed.cursor).with_filter(chosen)
    request = replace(resumption.request, expected_refusal="temporarily_unavailable")
    return feed, replace(resumption, request=request)


@scenario(vector="cursors", judges=["CS-12.3.2-2"], needs=_NEEDS)
async def behind_its_own_cursor(case: StationCase) -> None:
    """revision_stale hands the very cursor back, and that brings all the rest once it can."""
    phone, laptop = await case.devices("phone", "laptop")
    realm = await case.realm(phone)
    feed, resumption = await _at_the_head(phone, realm)
    has_queue = await case.readable("queue")
    letters = (await given_queued(laptop, phone, 1))[0] if has_queue else []
    written = await laptop.given_accepted(Verb.PUT, State(case.ordinary_key()))

    await case.hook(adapter.Lag.fall_behind, stream_ref=realm.ref)
    async with time_for_long_poll():
        replies = [await resumption.answer() for _ in range(2)]
    await case.hook(adapter.Lag.catch_up, stream_ref=realm.ref)

    # The model judges the form of the answer, here as in every case.
    if all(reply.code != "revision_stale" for reply in replies):
        case.recorder.not_applicable("CS-12.3.2-2", _NEVER_STALE)
        return
    resumed = feed.fork()
    case.require("CS-12.3.2-2", await brings(resumed, written))
    if has_queue:
        case.check("CS-12.3.2-2", (await mailbox(phone)).holds(letters))


@scenario(vector="cursors", judges=["CS-12.3.2-3"], needs=_NEEDS)
async def level_with_the_cursor(case: StationCase) -> None:
    """A lagging Station that has every Commit of the cursor does not call it stale."""
    phone = await case.device()
    realm = await case.realm(phone)
    _, covered = await _at_the_head(phone, realm)
    await realm.post()
    await phone.given_accepted(Verb.PUT, State(case.ordinary_key()))

    await case.hook(adapter.Lag.fall_behind, stream_ref=realm.ref)
    async with time_for_long_poll():
        reply = await covered.answer()
    await case.hook(adapter.Lag.catch_up, stream_ref=realm.ref)

    expected = "no revision_stale for a cursor from before the Commit that the Station lacks"
    case.check("CS-12.3.2-3", reply.expect(reply.code != "revision_stale", expected))


@scenario(vector="cursors", judges=["CS-12.3.2-3"], needs=_NEEDS)
async def lag_hides_no_other_fault(case: StationCase) -> None:
    """A lagging Station still checks the cursor first, and is never stale without one."""
    phone, laptop = await case.devices("phone", "laptop")
    realm = await case.realm(phone)
    _, good = await _at_the_head(phone, realm)
    given((await good.with_cursor(None).answer()).accepted())
    flawed = [(w, good.with_cursor(c)) for w, c, _ in cursor_flaws.by_step(good.claims)]
    flawed += [("another device's cursor", good.by(laptop)), ("no cursor", good.with_cursor(None))]
    flawed += [("another filter", good.with_filter({"realm_ids": [realm.id], "window_limit": 1}))]

    await case.hook(adapter.Lag.fall_behind, stream_ref=realm.ref)
    async with time_for_long_poll():
        replies = [(what, await each.answer()) for what, each in flawed]
    await case.hook(adapter.Lag.catch_up, stream_ref=realm.ref)

    for what, reply in replies:
        is_stale = reply.code == "revision_stale" and (
            what != "no cursor" or "continuation_cursor" in reply.body
        )
        case.check("CS-12.3.2-3", reply.expect(not is_stale, f"no revision_stale for {what}"))
