"""Client Sync §10: one private queue for each endpoint, which only an ACK empties."""

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import same_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.feed import Feed, subscription_refused
from stationcheck.suites.station.actors.mail import (
    acknowledge,
    batch,
    given_queued,
    given_sent,
    letter,
    list_page,
    mailbox,
)
from stationcheck.suites.station.actors.needs import BOTH
from stationcheck.suites.station.actors.queue_checks import (
    emptied_by,
    given_expired,
    given_stream_tokens_work,
    streamed,
)


@scenario(vector="delivery_queue", judges=["CS-10-1", "CS-10.0-1"], needs=BOTH)
async def one_queue(case: StationCase) -> None:
    """Stream and list show the same messages, unaltered, and a token from either clears both."""
    phone, sender = await case.device(), await case.device("a sender")
    _, control = await given_queued(sender, phone, 1)
    given(await emptied_by(phone, control.token, leaving=[]))

    for token_from in ("stream", "list"):
        feed = await Feed(phone).baseline()
        letters = await given_sent(sender, phone, 2)
        shown = {"stream": await streamed(feed, letters), "list": await mailbox(phone)}
        for each in shown.values():
            case.require("CS-10.0-1", each.holds(letters, in_order=False))
        case.require("CS-10.0-1", await emptied_by(phone, shown[token_from].token, leaving=[]))
        after = await (await Feed(phone).baseline()).drain()
        case.require("CS-10.0-1", after.mailbox.holds([]))


@scenario(vector="delivery_queue", judges=["CS-10-2"], needs=BOTH)
async def private_queue(case: StationCase) -> None:
    """A message reaches its one device: not another of the account, its sender or a stranger."""
    phone, laptop = await case.devices("phone", "laptop")
    sender, stranger = await case.device("a sender"), await case.device("a stranger")
    feeds = [await Feed(device).baseline() for device in (laptop, sender, stranger)]
    await given_queued(sender, phone, 1)
    for feed in feeds:
        await mailbox(feed.device)
        await feed.drain()


@scenario(vector="delivery_queue", judges=["CS-10-5"], needs=BOTH)
async def redelivery(case: StationCase) -> None:
    """Until it is acknowledged, each new subscription and each list brings a message again."""
    phone, laptop = await case.devices("phone", "laptop")
    letters = await given_sent(laptop, phone, 2)
    given((await streamed(await Feed(phone).baseline(), letters)).holds(letters))
    for _ in range(2):
        case.require(
            "CS-10-5", (await streamed(await Feed(phone).baseline(), letters)).holds(letters)
        )
        case.require("CS-10-5", (await mailbox(phone)).holds(letters))


@scenario(vector="delivery_queue", judges=["CS-10.1-1"], needs=BOTH)
async def cursor_deletes_nothing(case: StationCase) -> None:
    """Following the stream well past a message leaves it in the queue."""
    phone, laptop = await case.devices("phone", "laptop")
    feed = await Feed(phone).baseline()
    letters, _ = await given_queued(laptop, phone, 1)
    given((await streamed(feed, letters)).holds(letters))
    await feed.drain()
    case.check("CS-10.1-1", (await mailbox(phone)).holds(letters))


@scenario(vector="delivery_queue", judges=["CS-10.1-2"], needs=["queue"])
async def paging_deletes_nothing(case: StationCase) -> None:
    """Reading the list with `after`, a message at a time, leaves the queue as it was."""
    phone, laptop = await case.devices("phone", "laptop")
    letters = await given_sent(laptop, phone, 3)
    given((await mailbox(phone, limit=1)).holds(letters))
    case.check("CS-10.1-2", (await mailbox(phone)).holds(letters))


@scenario(vector="delivery_queue", judges=["CS-10.1-3", "CS-10.1-4"], needs=["queue"])
async def cumulative_ack(case: StationCase) -> None:
    """An ACK removes all up to its token and nothing later. An older token then does nothing."""
    phone, laptop = await case.devices("phone", "laptop")
    first, older = await given_queued(laptop, phone, 1)
    second = await given_sent(laptop, phone, 2)
    newer = await mailbox(phone)
    given(newer.holds(first + second))
    unread = await given_sent(laptop, phone, 3)

    case.require("CS-10.1-3", await emptied_by(phone, newer.token, leaving=unread))
    for token in (older.token, newer.token):
        narrate(phone.name, "takes an old ACK token, which covers nothing that is left")
        case.require("CS-10.1-4", await emptied_by(phone, token, leaving=unread))

    # A page's token covers that page, not all that was queued when it was made.
    _, page = await list_page(phone, limit=1)
    if page.deliveries:
        rest = [each for each in unread if each.id not in page.ids]
        case.require("CS-10.1-3", await emptied_by(phone, page.token, leaving=rest))

    # Positions do not start over in an empty queue, where old tokens would cover new mail.
    case.require("CS-10.1-3", await emptied_by(phone, (await mailbox(phone)).token, leaving=[]))
    newest = await given_sent(laptop, phone, 2)
    case.check("CS-10.1-4", await emptied_by(phone, newer.token, leaving=newest))


@scenario(vector="delivery_queue", judges=["CS-7-1", "CS-10.1-3"], needs=BOTH)
async def large_messages(case: StationCase) -> None:
    """Where bytes cut a page short, the rest can be had, and its token does not cover it."""
    phone, laptop = await case.devices("phone", "laptop")
    await given_stream_tokens_work(laptop, phone)
    letters = []
    for each in (letter(phone, size=45_000) for _ in range(12)):
        if (await laptop.send(batch(each))).ok:
            letters.append(each)
    letters = letters or await given_sent(laptop, phone)  # no size of message is prescribed

    case.require("CS-7-1", (await mailbox(phone)).holds(letters))
    given((await mailbox(phone)).holds(letters))  # other cases judge whether paging deletes
    feed = await Feed(phone).baseline()
    case.require("CS-7-1", (await streamed(feed, letters)).holds(letters))
    assert feed.first_mail
    rest = [each for each in letters if each.id not in feed.first_mail.ids]
    case.check("CS-10.1-3", await emptied_by(phone, feed.first_mail.token, leaving=rest))


@scenario(vector="delivery_queue", judges=["CS-10.1-6"], needs=BOTH)
async def token_outlives_resync(case: StationCase) -> None:
    """A token still works after its cursor was refused and the device has started over."""
    phone, laptop = await case.devices("phone", "laptop")
    await given_stream_tokens_work(laptop, phone)
    feed, letters = await Feed(phone).baseline(), await given_sent(laptop, phone, 2)
    shown = await streamed(feed, letters)
    given(shown.holds(letters))

    given(await subscription_refused(Feed(phone, feed.cursor, chosen={"window_limit": 1})))
    later = await given_sent(laptop, phone)
    await streamed(await Feed(phone).baseline(), later)
    case.check("CS-10.1-6", await emptied_by(phone, shown.token, leaving=later))


@scenario(vector="delivery_queue", judges=["CS-10.1-8"], needs=["queue"])
async def borrowed_token(case: StationCase) -> None:
    """From another device or account, a token clears nothing in any queue."""
    phone, laptop = await case.devices("phone", "laptop")
    stranger = await case.device("a stranger")
    # The borrowers' own messages come first, so that the token's position would cover them.
    queued = [
        (device, *await given_queued(sender, device, 2))
        for sender, device in ((phone, laptop), (phone, stranger), (laptop, phone))
    ]
    token = queued[-1][2].token
    for borrower in (laptop, stranger):
        narrate(borrower.name, f"takes an ACK token that was issued to {phone.name}")
        reply = await acknowledge(borrower, token)
        for device, letters, _ in queued:
            case.require("CS-10.1-8", (await mailbox(device)).holds(letters).after(reply.exchange))
    given(await emptied_by(phone, token, leaving=[]))


@scenario(vector="delivery_queue", judges=["CS-10.1-12", "CS-10.1-20"], needs=BOTH)
async def expiry_deletes_nothing(case: StationCase) -> None:
    """A message stays queued past its expires_at, and nothing is reported lost."""
    phone, laptop = await case.devices("phone", "laptop")
    lasting, before = await given_queued(laptop, phone, 1)
    brief = await given_expired(case, laptop, phone)
    letters = [*lasting, brief, *await given_sent(laptop, phone)]
    case.require("CS-10.1-12", (await mailbox(phone)).holds(letters))
    shown = await streamed(await Feed(phone).baseline(), letters)
    given(Expectation(lasting[0].id in shown.ids, "mail on the stream", "none", shown.evidence))
    case.require("CS-10.1-12", shown.holds(letters))
    case.check("CS-10.1-20", shown.holds(letters))  # the monitors read `lost`
    ack = await acknowledge(phone, before.token)
    remaining = await mailbox(phone)
    swept = brief.id not in remaining.ids and letters[-1].id in remaining.ids
    expected = "an expired message to outlast an ACK that does not cover it"
    kept = remaining.expect(not swept, expected, "it gone", brief.id)
    case.check("CS-10.1-12", kept.after(brief.observation, ack.exchange))


@scenario(
    vector="delivery_queue",
    judges=["CS-10.1-11"],
    may_fail=["CS-10.1-3"],
    needs=["queue", "restart"],
)
async def queue_outlives_restart(case: StationCase) -> None:
    """A restart keeps what is unacknowledged, in order, and brings back nothing else."""
    phone, laptop = await case.devices("phone", "laptop")
    _, done = await given_queued(laptop, phone, 1)
    given(await emptied_by(phone, done.token, leaving=[]))
    letters = await given_sent(laptop, phone, 2)
    if "welcomes" in case.connection.hooks:
        letters.append(await case.given_welcome(phone))
    before = await mailbox(phone)
    given(before.holds(letters))

    await case.restart()
    after = await mailbox(phone)
    case.require("CS-10.1-11", after.holds(letters))
    pairs = zip(after.ids, after.ours, before.ours, strict=True)
    altered = next((name for name, now, then in pairs if not same_json(now, then)), "")
    same = after.expect(
        not altered, "the same deliveries after a restart", "an altered one", altered
    )
    case.check("CS-10.1-11", same.after(*before.evidence))
    later = await given_sent(laptop, phone)
    case.require("CS-10.1-11", (await mailbox(phone)).holds(letters + later, in_order=False))
    case.check("CS-10.1-3", await emptied_by(phone, after.token, leaving=later))


@scenario(vector="delivery_queue", judges=["CS-10-5"], needs=["queue"])
async def invented_token(case: StationCase) -> None:
    """A token that was never issued acknowledges nothing."""
    phone, laptop = await case.devices("phone", "laptop")
    _, earlier = await given_queued(laptop, phone, 1)
    given(await emptied_by(phone, earlier.token, leaving=[]))
    letters, _ = await given_queued(laptop, phone, 2)
    for token in (case.random.randbytes(24).hex(), "x" * len(earlier.token)):
        narrate(phone.name, "makes up an ACK token")
        reply = await acknowledge(phone, token)
        case.require("CS-10-5", (await mailbox(phone)).holds(letters).after(reply.exchange))
