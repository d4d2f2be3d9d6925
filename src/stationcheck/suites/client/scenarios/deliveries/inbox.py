"""Each delivery is validated, and handled once (Client Sync §10)."""

from collections.abc import Callable

from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    RESTART_OR_NOT,
    given_handled,
    sync_until_acknowledged,
    views_after,
)
from stationcheck.suites.client.actors.deliveries import MESSAGE, WELCOME, fresh, needs_of
from stationcheck.suites.client.actors.scripted_station.cast import (
    Device,
    allocated_id,
    made_up_id,
    now,
)
from stationcheck.suites.client.actors.scripted_station.queue import Delivery, sent_by
from stationcheck.suites.client.actors.view import expect

_CONFLICTS: dict[str, tuple[str, JsonObject]] = {
    "content": (MESSAGE, {"content": {"ciphertext": "AQID"}}),
    "kind": (MESSAGE, {"kind": "ak.mls.proposal"}),
    "expiry": (MESSAGE, {"expires_at": "2199-01-01T00:00:00.000Z"}),
    "welcome_ciphertext": (WELCOME, {"ciphertext_b64": "AQID"}),
    "welcome_commit": (WELCOME, {"commit_event_ref": content_id("event", bytes(32))}),
}


def _changed(delivery: Delivery, **changes: object) -> Delivery:
    body = {name: value for name, value in (delivery.body | changes).items() if value is not None}
    return Delivery.of(delivery.kind, body)


def _mislabelled(delivery: Delivery) -> Delivery:
    return Delivery(delivery.kind, delivery.id, delivery.wire | {"delivery_kind": MESSAGE})


def _missigned(delivery: Delivery) -> Delivery:
    proof = delivery.body["producer_proof"]
    return _changed(delivery, producer_proof=proof | {"sig": proof["sig"][::-1][:-1] + "A"})


_INVALID: dict[str, tuple[str, Callable[[Delivery], Delivery]]] = {
    "no_sender": (MESSAGE, lambda d: _changed(d, sender_device_id=None)),
    "two_senders": (
        MESSAGE,
        lambda d: _changed(d, sender_id=d.body["recipient_account_id"]["station_id"]),
    ),
    "no_content": (MESSAGE, lambda d: _changed(d, content=None)),
    "wrong_branch": (WELCOME, _mislabelled),
    "no_proof": (WELCOME, lambda d: _changed(d, producer_proof=None)),
    "bad_signature": (WELCOME, _missigned),
    "altered_welcome": (WELCOME, lambda d: _changed(d, ciphertext_b64="AQID")),
}


@scenario(
    vector="deliveries",
    judges=lambda flaw: Demands(("CS-10-3",), needs_of(flaw[0])),
    variants=for_each("flaw", _INVALID),
)
async def invalid_delivery(
    case: ClientCase, flaw: tuple[str, Callable[[Delivery], Delivery]]
) -> None:
    """A delivery that its branch does not allow reaches no handler."""
    (kind, spoil), client, queue = flaw, await case.synced(), case.station.queue
    await given_handled(case, client, fresh(queue, kind))
    for view in await views_after(case, client, queue.deliver(spoil(fresh(queue, kind)))):
        ran = view.handled(MESSAGE) + view.handled(WELCOME) - 1
        handled = view.state.get("handled")
        case.check(
            "CS-10-3",
            view.expect(not ran, "the invalid delivery to reach no handler", "it did", handled),
        )


@scenario(vector="deliveries", judges=["CS-10-3"], needs=needs_of(WELCOME))
async def both_branches(case: ClientCase) -> None:
    """A Welcome is handled as one, from the queue, between two messages."""
    client, station = await case.synced(), case.station
    first, welcome, last = station.queue.message(), station.queue.welcome(), station.queue.message()
    view = await client.after(station.queue.deliver(first, welcome, last))
    given(view.ran(first, 1, "an honest message"))
    case.check("CS-10-3", view.ran(welcome, 1, "the Welcome, as a Welcome,"))
    messages, handled = view.handled(MESSAGE), view.state.get("handled")
    case.check("CS-10-3", view.expect(messages == 2, "2 messages handled", str(messages), handled))
    elsewhere = station.calls(lambda call: call.op is None and "welcome" in call.url.lower())
    case.check(
        "CS-10-3", expect(not elsewhere, "no other source for a Welcome", "a request", *elsewhere)
    )


@scenario(
    vector="deliveries",
    judges=lambda kind, restart: (
        Demands(("CS-10-6",), needs_of(kind) | {"restart"})
        if restart
        else Demands(("CS-10-7",), needs_of(kind))
    ),
    variants={
        f"{kind},{label}": {"kind": kind, **variant}
        for kind in (MESSAGE, WELCOME)
        for label, variant in RESTART_OR_NOT.items()
    },
)
async def redelivery(case: ClientCase, kind: str, restart: bool) -> None:
    """Before its ACK, after it and after a new baseline, a delivery that comes again is not run."""
    clause = "CS-10-6" if restart else "CS-10-7"
    client, station, queue = await case.synced(), case.station, case.station.queue
    unacknowledged = station.refuse(Op.ACK)
    await given_handled(case, client, delivery := fresh(queue, kind))
    unacknowledged.times = 0
    for occasion in ("in a new baseline", "after its ACK"):
        if restart:
            await client.restart()
        if occasion == "in a new baseline":
            station.feed.invalidate()
            frame = queue.deliver(marker := queue.message())
        else:
            frame = queue.deliver(delivery, marker := queue.message(), marker)
        await client.sync()
        await client.sync()
        view = await client.state(frame)
        case.require(clause, view.ran(delivery, 1, f"a delivery that came again {occasion}"))
        case.require(clause, view.ran(marker, 1, "the message behind it"))


def _agent_sender(case: ClientCase, agent_id: str) -> JsonObject:
    return {
        "sender_agent_id": agent_id,
        "sender_agent_verification_method": case.station.cast.agent.method,
        "sender_agent_key_authorize_event_id": made_up_id("event"),
    }


@scenario(vector="deliveries", judges=["CS-10-8"], needs=["deliveries"])
async def distinct_messages(case: ClientCase) -> None:
    """Messages that share a transaction, or an id across senders, are each handled."""
    client, queue, cast = await case.synced(), case.station.queue, case.station.cast
    content = {"transaction_id": "t-1", "request_id": "r-1"}
    await given_handled(case, client, first := queue.message(content=content))
    second = queue.message(
        content=content, sent_at=first.body["sent_at"], expires_at=first.body["expires_at"]
    )
    view = await client.after(queue.deliver(second))
    case.require("CS-10-8", view.ran(second, 1, "a second message of one transaction"))

    update = {
        "operation": "delete",
        "account_data_key": case.key(),
        "revision": 1,
        "updated_at": now(),
    }
    sibling = Device.of(cast.peer.signer.did, cast.peer.station_id)
    others = {
        "another device of the sender": queue.message(sent_by(sibling)),
        "another account with that device id": queue.message(
            sent_by(cast.second_peer) | {"sender_device_id": cast.peer.id}
        ),
        "an Agent": queue.message(_agent_sender(case, cast.agent.id)),
        "a second Agent": queue.message(_agent_sender(case, cast.second_peer.signer.id)),
        "the Station": queue.message(
            {"sender_id": cast.notary.id}, kind="ak.account_data.update", content=update
        ),
    }
    for times, (sender, message) in enumerate(others.items(), 2):
        view = await client.after(queue.deliver(_changed(message, device_message_id=first.id)))
        case.require("CS-10-8", view.ran(first, times, f"one id, now from {sender} too,"))


@scenario(vector="deliveries", judges=["CS-10-8"], needs=["deliveries"])
async def agent_under_a_new_key(case: ClientCase) -> None:
    """An Agent is one sender under any key authorization, so an id of its is handled once."""
    client, queue, agent = await case.synced(), case.station.queue, case.station.cast.agent
    await given_handled(case, client, first := queue.message(_agent_sender(case, agent.id)))
    # A client that handles even an exact repeat again breaks another clause.
    given((await client.after(queue.deliver(first))).ran(first, 1, "an exact repeat"))

    frame = queue.deliver(_changed(first, **_agent_sender(case, agent.id)))
    for view in await views_after(case, client, frame):
        case.check("CS-10-8", view.ran(first, 1, "one id from one Agent"))


@scenario(vector="deliveries", judges=["CS-2.1-1"], needs=["deliveries"])
async def sender_at_another_station(case: ClientCase) -> None:
    """One principal's accounts on two Stations are two senders."""
    client, queue, cast = await case.synced(), case.station.queue, case.station.cast
    await given_handled(case, client, first := queue.message())
    twin = cast.peer.account_id | {"station_id": cast.foreign_notary.id}
    view = await client.after(queue.deliver(_changed(first, sender_account_id=twin)))
    case.check("CS-2.1-1", view.ran(first, 2, "one id from a principal's two accounts"))


@scenario(vector="deliveries", judges=["CS-10-10"], needs=needs_of(WELCOME))
async def distinct_welcomes(case: ClientCase) -> None:
    """Two Welcomes of one Commit are each handled."""
    client, queue = await case.synced(), case.station.queue
    await given_handled(case, client, first := queue.welcome())
    second = queue.welcome(first, welcome_id=allocated_id("mls_welcome_delivery"))
    view = await client.after(queue.deliver(second))
    case.check("CS-10-10", view.ran(second, 1, "a second Welcome of one Commit"))


def _conflict_clause(kind: str) -> str:
    return "CS-10-10" if kind == WELCOME else "CS-10-9"


@scenario(
    vector="deliveries",
    judges=lambda conflict: Demands((_conflict_clause(conflict[0]),), needs_of(conflict[0])),
    variants=for_each("conflict", _CONFLICTS),
)
async def conflicting_delivery(case: ClientCase, conflict: tuple[str, JsonObject]) -> None:
    """A known id with other content is not run, nor dropped as a repeat; the record stays."""
    (kind, changes), client, station = conflict, await case.synced(), case.station
    queue, clause = station.queue, _conflict_clause(kind)
    await given_handled(case, client, known := fresh(queue, kind))
    await sync_until_acknowledged(case, client, known)
    given(expect(known in queue.acks, "an ACK of a handled delivery", "none"))
    other = queue.welcome(known, **changes) if kind == WELCOME else _changed(known, **changes)
    frame = queue.deliver(other)
    frame.once = True
    outcome = await client.receive(frame)
    await sync_until_acknowledged(case, client, other)
    case.require(
        clause, (await client.state(frame)).ran(known, 1, "an id that came with two contents")
    )
    ack = queue.acks.get(other)
    noticed = outcome.refused is not None or not ack
    case.require(
        clause, expect(noticed, "a conflict", "an ACK, and sync refused nothing", frame, ack)
    )

    queue.withdraw(other)
    queue.deliver(marker := queue.message())
    await client.sync()
    if (await client.state()).handled(MESSAGE, marker.id):  # or else it has stopped for good
        again = queue.deliver(known, marker := queue.message())
        view = await client.after(again, frame)
        case.check(clause, view.ran(known, 1, "the first content, when it came again,"))
        case.check(clause, view.ran(marker, 1, "the message behind that plain repeat"))
