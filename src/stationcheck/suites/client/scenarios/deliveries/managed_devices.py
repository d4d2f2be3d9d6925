"""A device of a Realm's Bot or Ghost takes only Welcomes (Client Sync §10)."""

from stationcheck.arkret.protocol.ids import new_id, stream_ref
from stationcheck.arkret.protocol.managed_devices import HEADER
from stationcheck.arkret.registry import Op
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.checks import sync_until_acknowledged
from stationcheck.suites.client.actors.evidence import expect, first_to_tell, requests_after
from stationcheck.suites.client.actors.scripted_station.cast import made_up_id, now
from stationcheck.suites.client.actors.scripted_station.queue import Delivery, sent_by_agent


@scenario(
    vector="managed_devices",
    judges=["CS-10-11"],
    needs=["deliveries", "welcomes", "managed_devices"],
    variants={
        "first": {"welcomes_before": 0, "sender": "device"},
        "after_welcome": {"welcomes_before": 1, "sender": "device"},
        "from_agent": {"welcomes_before": 0, "sender": "agent"},
        "from_station": {"welcomes_before": 0, "sender": "station"},
    },
)
async def message_for_bot(case: ClientCase, welcomes_before: int, sender: str) -> None:
    """A device message in a Bot's queue is not handled, and no ACK reaches it or goes past it."""
    station, queue, phone = case.station, case.station.queue, case.station.cast.phone
    scope = stream_ref(realm_id := made_up_id("realm"))
    bot = {
        "kind": "realm",
        "realm_actor_id": {"realm_id": realm_id, "principal_id": phone.signer.id},
    }
    station.configured["managed_device"] = {
        "actor_id": bot,
        "applet_id": new_id("applet"),
        "authorization_event_id": phone.authorization["event_id"],
        "effective_scope": scope,
    }
    station.refuse(Op.SUBSCRIBE, "unauthenticated")
    station.refuse(
        lambda call: call.op in (Op.LIST_DELIVERIES, Op.ACK) and not call.header(HEADER),
        "unauthenticated",
    )

    def welcome() -> Delivery:
        return queue.welcome(realm_id=realm_id, effective_scope=scope, recipient_actor_id=bot)

    client = await case.start()
    queue.add(honest := welcome())
    await client.given("sync")
    await sync_until_acknowledged(case, client, honest)
    given((await client.state()).ran(honest, 1, "a Bot's Welcome"))
    given(expect(honest in queue.acks, "an ACK for it", "none", requests_after(station, None)))

    message = _message_from(case, sender)
    queue.add(*(welcome() for _ in range(welcomes_before)), message, welcome())
    await client.sync()
    await sync_until_acknowledged(case, client, message)
    told = first_to_tell(station.calls(Op.LIST_DELIVERIES), message.wire)
    given(expect(told, "the client to list the message", "no such page"))
    case.check("CS-10-11", (await client.state(told)).ran(message, 0, "a message for a Bot"))
    ack, expected = queue.acks.get(message), "each ACK to stop before a message for a Bot"
    case.check("CS-10-11", expect(not ack, expected, "one covers it", told, ack, at=queue.in_ack))


def _message_from(case: ClientCase, sender: str) -> Delivery:
    queue, cast = case.station.queue, case.station.cast
    if sender == "station":
        update = {
            "operation": "delete",
            "account_data_key": case.key(),
            "revision": 1,
            "updated_at": now(),
        }
        named = {"sender_id": cast.notary.id}
        return queue.message(named, kind="ak.account_data.update", content=update)
    return queue.message(sent_by_agent(cast.agent) if sender == "agent" else None)
