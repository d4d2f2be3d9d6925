"""Client Sync §10: Welcomes share the queue with messages, and are all that an Agent's holds."""

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import (
    acknowledge,
    given_queued,
    given_sent,
    list_page,
    mailbox,
)
from stationcheck.suites.station.actors.needs import BOTH
from stationcheck.suites.station.actors.queue_checks import emptied_by, streamed

_AGENT_QUEUE = ("queue", "agents", "welcomes")


@scenario(vector="delivery_queue", judges=["CS-10-1", "CS-10.0-2"], needs=[*BOTH, "welcomes"])
async def both_kinds_in_order(case: StationCase) -> None:
    """Messages and Welcomes keep one order, in pages and under one cumulative ACK."""
    phone, laptop = await case.devices("phone", "laptop")
    _, control = await given_queued(laptop, phone, 2)
    given(await emptied_by(phone, control.token, leaving=[]))
    feed = await Feed(phone).baseline()

    letters = [await case.given_welcome(phone), *await given_sent(laptop, phone)]
    early = await mailbox(phone)
    letters += [await case.given_welcome(phone), *await given_sent(laptop, phone)]
    for shown in (await mailbox(phone), await streamed(feed, letters)):
        case.require("CS-10.0-2", shown.holds(letters))
    case.require("CS-10.0-2", await emptied_by(phone, early.token, leaving=letters[2:]))
    letters += [await case.given_welcome(phone), *await given_sent(laptop, phone)]
    case.check("CS-10.0-2", (await mailbox(phone, limit=1)).holds(letters[2:]))


@scenario(vector="delivery_queue", judges=["CS-10-4", "CS-10.0-3"], needs=_AGENT_QUEUE)
async def agent_queue(case: StationCase) -> None:
    """Each Agent lists and acknowledges its own queue, and no token crosses to its controller's."""
    phone, laptop = await case.devices("phone", "laptop")
    _, control = await given_queued(laptop, phone, 1)
    given(await emptied_by(phone, control.token, leaving=[]))
    agent, sibling = await case.agent(phone.account), await case.agent(phone.account, "its sibling")
    controllers = await given_sent(laptop, phone)
    siblings, own = [await case.given_welcome(sibling)], [await case.given_welcome(agent)]
    controllers += await given_sent(laptop, phone)

    reply, _ = await list_page(agent)
    case.require("CS-10.0-3", reply.accepted("an Agent's list of its own queue"))
    listed, controller_listed = await mailbox(agent), await mailbox(phone)
    case.require("CS-10-4", controller_listed.holds(controllers))
    borrowed = listed.holds([each for each in (*siblings, *own) if each.id in listed.ids])
    case.require("CS-10-4", borrowed)
    case.require("CS-10.0-3", listed.holds(own) and (await mailbox(sibling)).holds(siblings))

    narrate(agent.name, "swaps ACK tokens with its controller")
    await acknowledge(agent, controller_listed.token)
    await acknowledge(phone, listed.token)
    case.require("CS-10-4", (await mailbox(phone)).holds(controllers))
    case.require("CS-10-4", (await mailbox(agent)).holds(own))
    case.require("CS-10.0-3", await emptied_by(agent, listed.token, leaving=[]))
    case.check("CS-10.0-3", (await mailbox(sibling)).holds(siblings))
    case.check("CS-10-4", (await mailbox(phone)).holds(controllers))


@scenario(vector="delivery_queue", judges=["CS-10.1-9", "CS-10-4"], needs=_AGENT_QUEUE)
async def agent_with_new_key(case: StationCase) -> None:
    """A new key authorization is a new endpoint: no old session or token reaches its queue."""
    phone = await case.device()
    old = await case.agent(phone.account)
    earlier = [await case.given_welcome(old) for _ in range(2)]
    listed = await mailbox(old)
    given(listed.holds(earlier))

    new = await case.rekeyed(old)
    later = [await case.given_welcome(new)]
    before = await mailbox(new)
    narrate(new.name, "takes an ACK token that was issued under its old key")
    reply = await acknowledge(new, listed.token)
    after = await mailbox(new)
    kept = [each for each in (*earlier, *later) if each.id in before.ids]
    case.check("CS-10.1-9", after.holds(kept).after(reply.exchange))
    case.require("CS-10-4", before.holds(later))

    _, by_old_session = await list_page(old)
    case.check("CS-10.1-9", by_old_session.holds(e for e in earlier if e.id in by_old_session.ids))
    narrate(old.name, "takes, in its old session, an ACK token that was issued under its new key")
    await acknowledge(old, after.token)
    case.check("CS-10.1-9", (await mailbox(new)).holds(later))
