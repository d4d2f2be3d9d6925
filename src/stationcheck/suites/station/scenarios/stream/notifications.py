"""Client Sync §3.1: notifications of approvals and of mentions."""

from functools import partial

from stationcheck.arkret.registry import Channel
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.jsondata import members, show_json
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.model.frames import Item

_PROJECTION = "ak:notification_projection:"


@scenario(
    vector="account_stream",
    judges=["CS-3.1-1", "CS-3.1.1-1"],
    needs=["stream", "agents", "approvals"],
)
async def approval_notification(case: StationCase) -> None:
    """Each approval request is one notification, for its controller alone, until it ends."""
    phone, stranger = await case.device(), await case.device("a stranger")
    agents = [await case.agent(phone.account) for _ in range(2)]
    feed, outside = await Feed(phone).baseline(), await Feed(stranger).baseline()

    requests = [await _request_approval(case, feed, agent) for agent in agents]
    (request_id, first), (_, second) = requests
    distinct = first.key != second.key
    apart = second.expect(
        distinct, "an id for each request", "one for both", ("id",), [first.exchange]
    )
    case.require("CS-3.1.1-1", apart)
    is_upsert, expected = first.value.get("action") == "upsert", "an upsert for a new request"
    case.check("CS-3.1-1", first.expect(is_upsert, expected, "another action", ("action",)))
    for reader in (await outside.drain(), await Feed(stranger).baseline()):
        for item in reader.of(Channel.NOTIFICATIONS):
            leaked = item.key in (first.key, second.key)
            expected = "no notification of another account's request"
            case.check("CS-3.1.1-1", item.expect(not leaked, expected, "the controller's", ("id",)))

    known = len(feed.of(Channel.NOTIFICATIONS))
    ending = {"account_id": agents[0].account.id, "approval_request_id": request_id}
    await case.hook(adapter.Approvals.withdraw_approval, **ending)
    await feed.wait_for(
        "the notification's removal", lambda: len(feed.of(Channel.NOTIFICATIONS)) > known
    )
    removed = {i.key: i for i in (await feed.drain()).of(Channel.NOTIFICATIONS) if i.removes}
    expected = "the removal of the withdrawn request's notification"
    if wrong := removed.get(second.key):
        only_first = wrong.expect(False, expected, "that of another request's", ("id",))
    else:
        only_first = feed.expect(first.key in removed, expected, "none", Channel.NOTIFICATIONS)
    case.check("CS-3.1.1-1", only_first.after(first.exchange))


async def _request_approval(case: StationCase, feed: Feed, agent: Device) -> tuple[str, Item]:
    known = len((await feed.drain()).of(Channel.NOTIFICATIONS))
    request = await case.hook(adapter.Approvals.request_approval, account_id=agent.account.id)
    arrival = await feed.arrives(
        "a notification of the approval request",
        lambda: len(feed.of(Channel.NOTIFICATIONS)) > known,
        Channel.NOTIFICATIONS,
    )
    case.require("CS-3.1.1-1", arrival)
    item = feed.of(Channel.NOTIFICATIONS)[-1]

    violation = case.registry.clause_shape("approval_id").violation(item.key)
    case.check(
        "CS-3.1.1-1",
        item.expect(not violation, "an id ak:notification:<uuidv7>", item.key, ("id",)),
    )
    # `data` is optional, but what it names must be this request.
    bound = request | {"agent_id": agent.account.id["principal_id"]}
    for name in ("approval_request_id", "agent_id"):
        shown = members(item.value.get("data")).get(name, bound[name])
        expected, at = f"{name} {bound[name]}", ("data", name)
        case.check("CS-3.1.1-1", item.expect(shown == bound[name], expected, str(shown), at))
    return request["approval_request_id"], item


@scenario(vector="realm_streams", judges=["CS-3.1.2-1"], needs=["realms", "stream", "mentions"])
async def notification_cites_its_source(case: StationCase) -> None:
    """The notification of a mention carries the id of the committed Event behind it."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder, member)
    feed = await Feed(member).baseline()

    def has_more_than(count: int) -> bool:
        return len(feed.of(Channel.NOTIFICATIONS)) > count

    for _ in range(2):
        known = len(feed.of(Channel.NOTIFICATIONS))
        event_id = await realm.mention(member)
        await feed.arrives("a notification", partial(has_more_than, known))
        news = (await feed.drain()).of(Channel.NOTIFICATIONS)[known:]
        rows = [item for item in news if item.key.startswith(_PROJECTION) and not item.removes]
        if not rows:
            raise Blocked("the adapter's mention brought no notification", *feed.last)
        if all("data" not in item.value for item in rows):
            case.recorder.not_applicable("CS-3.1.2-1", "the Station's notifications have no data")
            return
        cited = any(event_id in show_json(item.value) for item in rows)
        expected = f"the notification's data to name the mentioning Event, {event_id}"
        case.check("CS-3.1.2-1", rows[-1].expect(cited, expected, "data without it", ("data",)))
