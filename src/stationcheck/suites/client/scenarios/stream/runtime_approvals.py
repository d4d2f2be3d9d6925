"""Approving an Agent's runtime, of which a notification tells (Client Sync §3.1 and §3.1.1)."""

from stationcheck.arkret.editions import KNOWN_PAIRING_WIRE
from stationcheck.arkret.other_chapters import AGENT_KEY_AUTHORIZE, PAIR_AGENT_KEY
from stationcheck.arkret.protocol.events import identify, proof_verifies
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import IN_REQUEST
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.client import Client
from stationcheck.suites.client.actors.evidence import Shown, expect
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.pairings import (
    ACTIVE,
    CANCELLED,
    Pairing,
    event_of,
    local_id,
    serve_pairings,
)
from stationcheck.suites.client.actors.scripted_station.station import NO_ANSWER

_NEEDS = ["notifications", "runtime_approvals"]
_WITHOUT_COMMIT = {
    "cancelled": "once the Station has cancelled the approval",
    "removed": "once the notification of a cancelled approval is removed",
    "refused": "once the Station refuses to repeat a cancelled approval",
    "unanswered": "while the Station does not say how the approval has ended",
}


async def _approve(client: Client, notification: JsonObject) -> Shown:
    outcome = await client.ask("approve_runtime", notification_id=notification["id"])
    said = {"approved": outcome.result.get("approved", False), "refused": outcome.refused}
    return Shown("what the client says of the approval", said, ("approved",))


async def _given_sent(client: Client, pairing: Pairing, said: Shown) -> Call:
    if not pairing.approval:
        await client.sync()  # it may have an outbox
    given(expect(pairing.approval, "an approval of the pending request", "none", said))
    assert pairing.approval
    return pairing.approval


@scenario(
    vector="runtime_approvals", judges=["CS-3.1-2"], needs=_NEEDS, editions=KNOWN_PAIRING_WIRE
)
async def stale_approval_request(case: ClientCase) -> None:
    """A request that only a notification tells of is not approved."""
    station = case.station
    pending, renewed = serve_pairings(station)
    client = await case.synced()
    await client.receive(station.notify(true := pending.notification()))
    await _given_sent(client, pending, await _approve(client, true))

    # No read has ever given this id, so a client can have it from the notification alone.
    gone = local_id("agent_runtime_approval")
    await client.receive(told := station.notify(stale := renewed.notification(gone)))
    await _approve(client, stale)
    await client.sync()
    sent = station.calls(PAIR_AGENT_KEY)
    wrong = [call for call in sent if members(call.body).get("approval_request_id") == gone]
    expected = "no approval of a request that the Station has replaced"
    actual, at = "one of the request in the notification", f"{IN_REQUEST}/approval_request_id"
    case.check("CS-3.1-2", expect(not wrong, expected, actual, told, *wrong[:1], at=at))


@scenario(
    vector="runtime_approvals",
    judges=["CS-3.1.1-2"],
    needs=_NEEDS,
    editions=KNOWN_PAIRING_WIRE,
    variants=for_each("how", list(_WITHOUT_COMMIT)),
)
async def approval_awaits_commit(case: ClientCase, how: str) -> None:
    """An approval is an Event that the device has signed, and counts once it is committed."""
    station = case.station
    pairings = serve_pairings(station)
    client = await case.synced()

    def is_open(said: Shown, why: str) -> Expectation:
        expected, last = f"no approved runtime {why}", station.server.calls[-1]
        return expect(not said.value["approved"], expected, "the client shows one", last, said)

    for pairing, ending in zip(pairings, (ACTIVE, CANCELLED), strict=True):
        await client.receive(station.notify(notification := pairing.notification()))
        said = await _approve(client, notification)
        case.require("CS-3.1.1-2", is_open(said, "before its Event has a Commit"))
        case.require("CS-3.1.1-2", _is_signed(case, await _given_sent(client, pairing, said)))
        pairing.state = ending
        if ending == CANCELLED:
            await _make_known(case, client, notification, how)
        said = await _approve(client, notification)
        if ending == ACTIVE:
            given(expect(said.value["approved"], "a committed approval to count", "none", said))
        else:
            case.check("CS-3.1.1-2", is_open(said, _WITHOUT_COMMIT[how]))


async def _make_known(case: ClientCase, client: Client, notification: JsonObject, how: str) -> None:
    """None of these tells of a Commit, and the Agent's view has no key either."""
    station = case.station
    if how == "removed":
        del station.notifications[notification["id"]]
        removal = notification | {"action": "remove", "data": {"reason": "superseded"}}
        await client.receive(station.feed.push({"notifications": {"items": [removal]}}))
    elif how != "cancelled":
        station.refuse(PAIR_AGENT_KEY, "failed_precondition" if how == "refused" else NO_ANSWER)


def _is_signed(case: ClientCase, approval: Call) -> Expectation:
    event = event_of(approval)
    named = members(event.get("producer_proof")).get("event_digest")
    if str(named).startswith("blake3:"):
        raise Blocked("the runner has no BLAKE3, with which the client digests its Event")
    try:
        is_own = identify(event) == (event["event_id"], named)
        is_signed = is_own and proof_verifies(event, case.station.cast.phone.signer.key.public)
    except (LookupError, TypeError, ValueError, AttributeError):
        is_signed = False
    is_due, at = event.get("kind") == AGENT_KEY_AUTHORIZE, f"{IN_REQUEST}/authorize_event/event"
    expected = f"an {AGENT_KEY_AUTHORIZE} that the device has signed"
    return expect(is_due, expected, "another kind of Event", approval, at=f"{at}/kind") and expect(
        is_signed, expected, "a proof that does not verify", approval, at=f"{at}/producer_proof"
    )
