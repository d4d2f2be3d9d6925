"""Client Sync §3.2: an Agent's key is given for that Agent, that reader and today's revision."""

from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.signer_query import CONTEXT, agent_selector, key_member
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.jsondata import JsonObject, members, show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.signer_keys import FEATURE, KeyAnswer, ask_for_key

_NEEDS = ("realms", "agents", FEATURE)
_ELSEWHERE = "ak:did_core:web:elsewhere.example.net"


def _selector(agent: Device) -> JsonObject:
    return agent_selector(agent.account.id, agent.verification_method)


async def _resolve(
    case: StationCase, reader: Device, realm_id: str, agent: Device, *, is_first: bool
) -> KeyAnswer:
    answer = await ask_for_key(reader, realm_id, selector := _selector(agent))
    if is_first:
        answer.given_offered()
    answer.given_resolved()
    if (name := key_member(case.edition)) not in answer.key:
        reason = f"set-up: the key has no {name}, as the edition {case.edition.id} calls it"
        raise Blocked(reason, answer.response.exchange)

    for member in CONTEXT:
        found, expected = answer.body.get(member), f"the request's own {member}"
        is_echoed = found == answer.asked[member]
        case.check("CS-3.2-1", answer.expect(is_echoed, expected, show_json(found), (member,)))
    is_exact = [each.get("selector") for each in answer.results] == [selector]
    expected, at = "one result, with the selector that was sent", (answer.list_name,)
    case.require("CS-3.2-1", answer.expect(is_exact, expected, "other results", at))
    is_its_key = answer.key[name] == b64u(agent.signing_key.public)
    case.check("CS-3.2-1", answer.of_key(is_its_key, f"the key of {agent.name}", "another", name))

    since, revision = (_position(answer, each) for each in ("authorization_ref", "revision"))
    is_bound = since is not None and revision is not None and since <= revision
    expected = "an authorization_ref, and a revision that is not before it"
    actual = f"the positions {show_json(since)} and {show_json(revision)}"
    case.require("CS-3.2-1", answer.of_key(is_bound, expected, actual, "revision"))
    return answer


def _position(answer: KeyAnswer, member: str) -> int | None:
    position = members(answer.key.get(member)).get("stream_position")
    return position if type(position) is int else None


@scenario(vector="signer_keys", judges=["CS-3.2-1"], needs=_NEEDS)
async def key_of_the_exact_agent(case: StationCase) -> None:
    """A key is given under its own Agent's full id alone, and in no other reader's name."""
    phone, member = await case.people("the controller", "a member")
    agents = [await case.agent(phone.account, name) for name in ("an Agent", "a second Agent")]
    realm = await case.realm(phone, member)
    realm_id, (agent, other) = realm.ref["realm_id"], agents
    for each in agents:
        await realm.join(each)
        await _resolve(case, phone, realm_id, each, is_first=each is agent)

    sound = [(_selector(each), b64u(each.signing_key.public)) for each in agents]
    for whose, account_id in (
        ("one Agent with the method of another", other.account.id),
        ("the Agent's principal at another Station", agent.account.id | {"station_id": _ELSEWHERE}),
        ("the controller with its Agent's method", phone.account.id),
    ):
        selector = agent_selector(account_id, agent.verification_method)
        case.check("CS-3.2-1", (await ask_for_key(phone, realm_id, selector)).has_no_key(whose))
        # Nor beside sound selectors, whose results a Station might reuse.
        batch = await ask_for_key(phone, realm_id, _selector(agent), selector, _selector(other))
        case.check("CS-3.2-1", batch.has_no_key_but(key_member(case.edition), sound))
    borrowed = await ask_for_key(phone, realm_id, _selector(agent), recipient=member)
    case.check("CS-3.2-1", borrowed.has_no_key("a recipient who is not the caller"))


@scenario(vector="signer_keys", judges=["CS-3.2-1"], needs=_NEEDS)
async def key_after_replacement(case: StationCase) -> None:
    """A new key comes with a new authorization and revision, and the old one is current no more."""
    phone = await case.device("the controller")
    agent, realm = await case.agent(phone.account), await case.realm(phone)
    await realm.join(agent)
    realm_id = realm.ref["realm_id"]
    before = await _resolve(case, phone, realm_id, agent, is_first=True)

    renewed = await case.rekeyed(agent)
    if renewed.verification_method != agent.verification_method:
        stale = await ask_for_key(phone, realm_id, _selector(agent))
        case.check("CS-3.2-1", stale.has_no_key("a method whose authorization was replaced"))
    after = await _resolve(case, phone, realm_id, renewed, is_first=False)
    for member in ("authorization_ref", "revision"):
        has_moved = after.key[member] != before.key[member]
        moved = after.of_key(has_moved, f"a new {member} for a new key", "the old one", member)
        case.check("CS-3.2-1", moved.after(before.response.exchange))
