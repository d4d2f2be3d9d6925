"""Handlers that fail, and kills at the worst moments (Client Sync §10 and §10.1)."""

from collections.abc import Callable

from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    given_acknowledged,
    given_handled,
    sync_until_acknowledged,
)
from stationcheck.suites.client.actors.deliveries import MESSAGE, WELCOME, fresh, needs_of
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.scripted_station.station import at_handler
from stationcheck.suites.client.actors.view import View

_KINDS = for_each("kind", [MESSAGE, WELCOME])


def _killing(*clauses: str) -> Callable[..., Demands]:
    return lambda kind, **_: Demands(clauses, needs_of(kind) | {"restart"})


@scenario(vector="deliveries", judges=_killing("CS-10-6"), variants=_KINDS)
async def killed_in_handler(case: ClientCase, kind: str) -> None:
    """Killed just after a handler's effect, the client does not have that effect twice."""
    client, queue = await case.synced(), case.station.queue
    frame = queue.deliver(delivery := fresh(queue, kind))
    fatal = await client.crash(client.sync(), at=at_handler("after", delivery.id), served=True)
    given(expect(fatal, "the handler to post its step after", "it did not", frame))
    queue.deliver(delivery, marker := queue.message())
    await client.sync()
    view = await client.state(frame, fatal)
    ran, job = view.handled(kind, delivery.id), view.in_list("handled", kind=kind, id=delivery.id)
    expected = "no second effect of a delivery after a kill in its handler"
    # The record comes first, so a client is allowed never to finish this handler.
    case.check("CS-10-6", view.expect(ran < 2, expected, f"{ran} effects", job))
    given(view.ran(marker, 1, "a later message"))


@scenario(vector="deliveries", judges=_killing("CS-10.1-10"), variants=_KINDS)
async def killed_at_ack(case: ClientCase, kind: str) -> None:
    """When its ACK arrives, the handlers have run, and a kill loses none of their effects."""
    client, station, queue = await case.synced(), case.station, case.station.queue
    await given_acknowledged(case, client)
    frame = queue.deliver(first := queue.message(), last := fresh(queue, kind))
    await client.crash(sync_until_acknowledged(case, client, last), at=Op.ACK, served=True)
    await sync_until_acknowledged(case, client, last)
    given(expect(last in queue.acks, "an ACK", "none", frame))
    await client.sync()
    for delivery in (first, last):
        ack, done = queue.acks[delivery], station.calls(at_handler("after", delivery.id))[:1]
        in_order = done and ack in station.calls(Op.ACK, since=done[0])
        case.require(
            "CS-10.1-10",
            expect(
                in_order, "the handler before the ACK", "the ACK first", frame, ack, at=queue.in_ack
            ),
        )
        case.check(
            "CS-10.1-10", (await client.state(frame, ack)).ran(delivery, 1, "what was ACKed")
        )


@scenario(
    vector="deliveries",
    judges=_killing("CS-10.1-10", "CS-10.1-5"),
    variants={
        "same_token": {"kind": MESSAGE, "apart": False},
        "later_token": {"kind": MESSAGE, "apart": True},
        "welcome_before_message": {"kind": WELCOME, "apart": True},
    },
)
async def failing_handler(case: ClientCase, kind: str, apart: bool) -> None:
    """No ACK passes a delivery whose handler fails, however well the later ones do."""
    client, station, queue = await case.synced(), case.station, case.station.queue
    await given_acknowledged(case, client)
    before, failing, behind = queue.message(), fresh(queue, kind), queue.message()
    failure = station.refuse(at_handler("before", failing.id))
    frame = queue.deliver(before, failing) if apart else queue.deliver(before, failing, behind)
    await client.receive(frame)
    given(expect(failure.calls, "the handler to post its step before", "it did not", frame))
    if apart:
        queue.deliver(behind)
    await client.sync()
    await sync_until_acknowledged(case, client, failing)
    await client.restart()
    early = queue.acks.get(failing)
    expected, actual = "no ACK that covers a delivery whose handler failed", "an ACK that does"
    cited = (frame, failure.calls[0], early)
    case.check("CS-10.1-10", expect(not early, expected, actual, *cited, at=queue.in_ack))

    failure.times = 0
    await sync_until_acknowledged(case, client, behind)
    await client.sync()
    view = await client.state(frame, ack := queue.acks.get(failing))
    survived = view.handled(kind, failing.id)
    if not (ack or survived):
        case.not_applicable("CS-10.1-5", "The client neither handled nor ACKed the delivery.")
        return
    expected = "nothing to be ACKed that was not persisted"
    actual = "the delivery is ACKed, and after a restart never handled"
    shown = view.missing_from("handled", f"a run for {failing.id}")
    case.check("CS-10.1-5", view.expect(survived, expected, actual, shown, failing.id))


@scenario(
    vector="deliveries",
    judges=["CS-10.1-21"],
    needs=needs_of(WELCOME),
    variants=for_each("alone", {"alone": True, "with_a_message": False}),
)
async def lost_deliveries(case: ClientCase, alone: bool) -> None:
    """`lost` sets off the rebuilding of MLS and key readiness."""
    client, queue = await case.synced(), case.station.queue
    await given_handled(case, client, queue.message())
    before = (await client.state()).handled("lost")
    messages = [] if alone else [queue.message()]
    view = await client.after(queue.deliver(*messages, lost=True))
    case.check("CS-10.1-21", _rebuilt(view, before))


@scenario(vector="deliveries", judges=["CS-10.1-21"], needs=needs_of(WELCOME))
async def lost_in_the_list(case: ClientCase) -> None:
    """`lost` counts on a page of the list as it does in a frame."""
    client, station, queue = await case.synced(), case.station, case.station.queue
    await given_handled(case, client, queue.message())
    before = (await client.state()).handled("lost")
    queue.lose()
    await client.receive(frame := queue.deliver(queue.message(), queue.message(), room=1))
    await client.sync()
    if queue.lost_on_page:
        case.not_applicable("CS-10.1-21", "The client did not read the list.")
        return
    view = await client.state(frame, *station.calls(Op.LIST_DELIVERIES, since=frame.call)[:1])
    case.check("CS-10.1-21", _rebuilt(view, before))


def _rebuilt(view: View, before: int) -> Expectation:
    rebuilt = view.handled("lost") > before
    shown = view.missing_from("handled", "a new job of the kind lost")
    return view.expect(rebuilt, "a rebuild after a page that says lost", "no rebuild", shown)
