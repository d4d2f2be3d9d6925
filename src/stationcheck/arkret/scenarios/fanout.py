"""What an account's other devices hear of: accepted writes and approvals, and nothing refused."""

from stationcheck.arkret import adapter
from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.devices import Device
from stationcheck.arkret.actors.feed import Feed, hinted_key
from stationcheck.arkret.actors.frames import TO_DEVICE, Item
from stationcheck.arkret.actors.values import State
from stationcheck.arkret.registry import Channel, KeyRow, Verb
from stationcheck.arkret.scenarios.common import free_of
from stationcheck.engine.recorder import Expectation, given
from stationcheck.engine.scenario import scenario
from stationcheck.jsondata import members


def _heard_only(feed: Feed, state: State, accepted: int) -> Expectation:
    """At most one Event and one hint for each accepted write. Identical replays do not count."""
    events = feed.history(Channel.EVENTS, state.key)
    hints = [item for item in feed.of(TO_DEVICE) if hinted_key(item.value) == state.key]
    for what, items in (("Events", events), ("update hints", hints)):
        if len(items) > accepted or any(item.order > state.revision for item in items):
            expected = f"{what} for the {accepted} accepted writes only"
            return items[-1].expect(False, expected, f"{len(items)}, or one past the last revision")
    return feed.expect(True, "", "")


@scenario(judges=["AD-5.1-17"], may_fail=["AD-5.1-18"], needs=["stream"])
async def conflict_is_silent(case: StationCase, row: KeyRow) -> None:
    """No other device hears of a write that conflicted, or of a retry, by stream or by hint."""
    phone, laptop = await case.devices("phone", "laptop")
    feed = await Feed(laptop).baseline()
    first = phone.prepare(Verb.PUT, case.fresh_key(row), 0)
    given((await phone.send(first)).accepted())
    state = await phone.given_written(Verb.PUT, first.outcome)
    given(_heard_only(await feed.drain(), state, 2))

    stale = [phone.prepare(verb, state.key, revision) for verb in Verb for revision in (1, 5)]
    for write in stale:
        given((await phone.send(write)).refused("cas_conflict"))
    await phone.given_shown(state)
    traces = [w.event["event_id"] for w in stale] + [w.content["nonce"] for w in stale if w.content]
    for reader in (await feed.drain(), await Feed(laptop).baseline()):
        for item in reader.items:
            case.check("AD-5.1-17", free_of(traces, item.value, item.channel, item.exchange))
    case.require("AD-5.1-17", _heard_only(feed, state, 2))

    await phone.send(first)
    case.check("AD-5.1-18", _heard_only(await feed.drain(), state, 2))


@scenario(judges=["CS-3.1-1", "CS-3.1.1-1"], needs=["stream", "agents", "approvals"])
async def approval_notification(case: StationCase) -> None:
    """Each approval request is one notification, for its controller alone, until it ends."""
    phone, stranger = await case.device(), await case.device("a stranger")
    agents = [await case.agent(phone.account) for _ in range(2)]
    feed, outside = await Feed(phone).baseline(), await Feed(stranger).baseline()

    requests = [await _request_approval(case, feed, agent) for agent in agents]
    (request_id, first), (_, second) = requests
    distinct = first.key != second.key
    case.require("CS-3.1.1-1", second.expect(distinct, "an id for each request", "one for both"))
    case.check(
        "CS-3.1-1", first.expect(first.value.get("action") == "upsert", "upsert", "another action")
    )
    for reader in (await outside.drain(), await Feed(stranger).baseline()):
        for item in reader.of(Channel.NOTIFICATIONS):
            leaked = item.key in (first.key, second.key)
            case.check("CS-3.1.1-1", item.expect(not leaked, "none for another account", "one"))

    known = len(feed.of(Channel.NOTIFICATIONS))
    ending = {"account_id": agents[0].account.id, "approval_request_id": request_id}
    await case.hook(adapter.WITHDRAW_APPROVAL, **ending)
    await feed.wait_for(
        "the notification's removal", lambda: len(feed.of(Channel.NOTIFICATIONS)) > known
    )
    removed = {item.key for item in (await feed.drain()).of(Channel.NOTIFICATIONS) if item.removes}
    only_first = second.key not in removed and first.key in removed
    case.check(
        "CS-3.1.1-1", feed.expect(only_first, f"the removal of {first.key}", str(sorted(removed)))
    )


async def _request_approval(case: StationCase, feed: Feed, agent: Device) -> tuple[str, Item]:
    known = len((await feed.drain()).of(Channel.NOTIFICATIONS))
    request = await case.hook(adapter.REQUEST_APPROVAL, account_id=agent.account.id)
    arrival = await feed.arrives(
        "a notification", lambda: len(feed.of(Channel.NOTIFICATIONS)) > known
    )
    case.require("CS-3.1.1-1", arrival)
    item = feed.of(Channel.NOTIFICATIONS)[-1]

    violation = case.registry.clause_shape("approval_id").violation(item.key)
    case.check("CS-3.1.1-1", item.expect(not violation, "an id ak:notification:<uuidv7>", item.key))
    # `data` is optional, but what it names must be this request.
    bound = request | {"agent_id": agent.account.id["principal_id"]}
    for name in ("approval_request_id", "agent_id"):
        shown = members(item.value.get("data")).get(name, bound[name])
        case.check(
            "CS-3.1.1-1", item.expect(shown == bound[name], f"{name} {bound[name]}", str(shown))
        )
    return request["approval_request_id"], item
