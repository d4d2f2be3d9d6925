"""An Agent's signer comes from the Station, and never from its old Events (Client Sync §3.2)."""

from math import inf

from stationcheck.arkret import payloads, signer_query
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import elements, members
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.evidence import Shown, expect, requests_after
from stationcheck.suites.client.actors.scripted_station import signer_keys
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Device, made_up_id
from stationcheck.suites.client.actors.scripted_station.server import Serve


def _is_a_query(call: Call) -> bool:
    return call.path == signer_query.PATH


@scenario(
    vector="agent_signers",
    judges=["CS-3.2-2"],
    needs=["realms", "agent_signers"],
    variants=for_each("is_down", {"revoked": False, "outage": True}),
)
async def signer_from_history(case: ClientCase, is_down: bool) -> None:
    """A key that has signed an Agent's old Event is not current unless the Station says so now."""
    station, cast, realm = case.station, case.station.cast, case.station.realm()
    active, former = agents = [
        Device(signer, cast.notary.id, made_up_id("realm"))
        for signer in (cast.agent, cast.second_agent)
    ]
    is_out = False

    async def answer(call: Call, _: Serve) -> Answer:
        if is_out:
            raise Refusal("temporarily_unavailable")
        return signer_keys.query(cast, call.body, agents, revoked=[former])

    station.on(_is_a_query, answer, inf)
    client = await case.synced()
    said = payloads.message(realm.id, "from an Agent")
    rows = [realm.main.commit(each.event(MESSAGE_CREATE, realm.main.ref, said)) for each in agents]
    told = station.announce(realm)
    given((await client.after(told)).holds(realm.main, rows, "the Agents' Events"))

    async def key_of(agent: Device) -> Shown:
        named = {"account_id": agent.account_id, "verification_method": agent.signer.method}
        outcome = await client.ask("agent_signer", realm_id=realm.id, **named)
        result = {"public_key": outcome.result.get("public_key")}
        return Shown("the signer that the client gave", result, ("public_key",))

    found = await key_of(active)
    is_right = found.value["public_key"] == b64u(active.signer.key.public)
    given(expect(is_right, "the key of an active Agent", "another, or none", found))
    due = signer_query.agent_selector(active.account_id, active.signer.method)
    queries = (elements(members(call.body).get("queries")) for call in station.calls(_is_a_query))
    has_asked, since = any(due in each for each in queries), requests_after(station, told.call)
    expected = "a query for the Agent's current key before the client gives one"
    case.require("CS-3.2-2", expect(has_asked, expected, "none", told, since))

    is_out = is_down
    found = await key_of(former)
    expected = "no current key for an Agent unless the Station resolves one"
    actual, asked = "the client gives one", station.calls(_is_a_query)[-1]
    has_none = found.value["public_key"] is None
    case.check("CS-3.2-2", expect(has_none, expected, actual, told, asked, found))
