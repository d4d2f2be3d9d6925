"""Each delivery is validated, and handled once (Client Sync §10)."""

from stationcheck.arkret.protocol.ids import new_id
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.engine.verdicts.records import URL
from stationcheck.suites.client.actors import flaws
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import (
    RESTART_OR_NOT,
    given_handled,
    sync_until_acknowledged,
    views_after,
)
from stationcheck.suites.client.actors.deliveries import (
    CONFLICTS,
    INVALID,
    MESSAGE,
    WELCOME,
    conflict_clause,
    conflicting,
    fresh,
    invalid,
    needs_of,
)
from stationcheck.suites.client.actors.evidence import expect
from stationcheck.suites.client.actors.scripted_station.cast import (
    Device,
    now,
)
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.queue import sent_by, sent_by_agent


@scenario(
    vector="deliveries",
    judges=lambda flaw: Demands(("CS-10-3",), needs_of(INVALID[flaw][0])),
    variants=for_each("flaw", list(INVALID)),
)
async def invalid_delivery(case: ClientCase, flaw: str) -> None:
    """A delivery that its branch does not allow reaches no handler."""
    client, queue = await case.synced(), case.station.queue
    await given_handled(case, client, fresh(queue, INVALID[flaw][0]))
    flawed = invalid(case.station, flaw)
    for view in await views_after(case, client, queue.deliver(flawed)):
        ran = view.handled(MESSAGE) + view.handled(WELCOME) - 1
        expected = "the invalid delivery to reach no handler"
        actual = "a handler ran for it" if ran > 0 else "the sound one before it is now unhandled"
        shown = view.in_list("handled", id=flawed.id)
        case.check("CS-10-3", view.expect(not ran, expected, actual, shown))


@scenario(vector="deliveries", judges=["CS-10-3"], needs=needs_of(WELCOME))
async def both_branches(case: ClientCase) -> None:
    """A Welcome is handled as one, from the queue, between two messages."""
    client, station = await case.synced(), case.station
    first, welcome, last = station.queue.message(), station.queue.welcome(), station.queue.message()
    view = await client.after(station.queue.deliver(first, welcome, last))
    given(view.ran(first, 1, "an honest message"))
    case.check("CS-10-3", view.ran(welcome, 1, "the Welcome, as a Welcome,"))
    messages, job = view.handled(MESSAGE), view.in_list("handled", kind=MESSAGE, id=welcome.id)
    expected, actual = "the 2 messages around a Welcome to be handled", f"{messages} handled"
    case.check("CS-10-3", view.expect(messages == 2, expected, actual, job))
    elsewhere = station.calls(lambda call: call.op is None and "welcome" in call.url.lower())
    expected, actual = "no other source for a Welcome than the queue", "a request to another route"
    case.check("CS-10-3", expect(not elsewhere, expected, actual, *elsewhere, at=URL))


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
    sibling = Device.of(cast.peer.signer.did, cast.notary)
    others = {
        "another device of the sender": queue.message(sent_by(sibling)),
        "another account with that device id": queue.message(
            sent_by(cast.second_peer) | {"sender_device_id": cast.peer.id}
        ),
        "an Agent": queue.message(sent_by_agent(cast.agent)),
        "a second Agent": queue.message(sent_by_agent(cast.second_agent)),
        "the Station": queue.message(
            {"sender_id": cast.notary.id}, kind="ak.account_data.update", content=update
        ),
    }
    for times, (sender, message) in enumerate(others.items(), 2):
        view = await client.after(queue.deliver(message.changed(device_message_id=first.id)))
        case.require("CS-10-8", view.ran(first, times, f"one id, now from {sender} too,"))


@scenario(vector="deliveries", judges=["CS-10-8"], needs=["deliveries"])
async def agent_under_a_new_key(case: ClientCase) -> None:
    """An Agent is one sender under any key authorization, so an id of its is handled once."""
    client, queue, agent = await case.synced(), case.station.queue, case.station.cast.agent
    await given_handled(case, client, first := queue.message(sent_by_agent(agent)))
    # A client that handles even an exact repeat again breaks another clause.
    given((await client.after(queue.deliver(first))).ran(first, 1, "an exact repeat"))

    again = first.changed(**sent_by_agent(agent))
    at = f"{MESSAGE}/sender_agent_key_authorize_event_id"
    case.station.plant(Flaw("an Agent's message again, under a new authorization", at), again.wire)
    frame = queue.deliver(again)
    for view in await views_after(case, client, frame):
        case.check("CS-10-8", view.ran(first, 1, "one id from one Agent"))


@scenario(vector="deliveries", judges=["CS-2.1-1"], needs=["deliveries"])
async def sender_at_another_station(case: ClientCase) -> None:
    """One principal's accounts on two Stations are two senders."""
    client, queue, cast = await case.synced(), case.station.queue, case.station.cast
    await given_handled(case, client, first := queue.message())
    twin = cast.peer.account_id | {"station_id": cast.foreign_notary.id}
    view = await client.after(queue.deliver(first.changed(sender_account_id=twin)))
    case.check("CS-2.1-1", view.ran(first, 2, "one id from a principal's two accounts"))


@scenario(vector="deliveries", judges=["CS-10-10"], needs=needs_of(WELCOME))
async def distinct_welcomes(case: ClientCase) -> None:
    """Two Welcomes of one Commit are each handled."""
    client, queue = await case.synced(), case.station.queue
    await given_handled(case, client, first := queue.welcome())
    second = queue.welcome(first, welcome_id=new_id("mls_welcome_delivery"))
    view = await client.after(queue.deliver(second))
    case.check("CS-10-10", view.ran(second, 1, "a second Welcome of one Commit"))


@scenario(
    vector="deliveries",
    judges=lambda conflict: Demands(
        (conflict_clause(CONFLICTS[conflict][0]),), needs_of(CONFLICTS[conflict][0])
    ),
    variants=for_each("conflict", list(CONFLICTS)),
)
async def conflicting_delivery(case: ClientCase, conflict: str) -> None:
    """A known id with other content is not run, nor dropped as a repeat; the record stays."""
    (kind, changes), client, station = CONFLICTS[conflict], await case.synced(), case.station
    queue, clause = station.queue, conflict_clause(kind)
    await given_handled(case, client, known := fresh(queue, kind))
    await sync_until_acknowledged(case, client, known)
    given(expect(known in queue.acks, "an ACK of a handled delivery", "none"))
    other = conflicting(queue, known, changes)
    station.plant(flaws.DELIVERIES[conflict], other.wire)
    frame = queue.deliver(other)
    frame.times = 2
    outcome = await client.receive(frame)
    await sync_until_acknowledged(case, client, other)
    case.require(
        clause, (await client.state(frame)).ran(known, 1, "an id that came with two contents")
    )
    ack = queue.acks.get(other)
    noticed = outcome.refused is not None or not ack
    expected, actual = "the conflict to be noticed", "an ACK of it, and sync refused nothing"
    case.require(clause, expect(noticed, expected, actual, frame, ack, at=queue.in_ack))

    queue.withdraw(other)
    queue.deliver(marker := queue.message())
    await client.sync()
    if (await client.state()).handled(MESSAGE, marker.id):  # or else it has stopped for good
        again = queue.deliver(known, marker := queue.message())
        view = await client.after(again, frame)
        case.check(clause, view.ran(known, 1, "the first content, when it came again,"))
        case.check(clause, view.ran(marker, 1, "the message behind that plain repeat"))
