"""Client Sync §10: one private queue for each endpoint, which only an ACK empties."""

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.contrast import ABSENT, contrasting
from stationcheck.arkret.actors.devices import Device
from stationcheck.arkret.actors.feed import Feed, subscription_refused
from stationcheck.arkret.actors.mail import (
    Letter,
    Mailbox,
    acknowledge,
    batch,
    given_queued,
    given_sent,
    letter,
    list_page,
    mailbox,
)
from stationcheck.arkret.scenarios.common import free_of, short_lived, until_past
from stationcheck.engine.recorder import Expectation, given
from stationcheck.engine.scenario import scenario
from stationcheck.jsondata import members, same_json

BOTH = ("stream", "queue")


async def streamed(feed: Feed, letters: list[Letter]) -> Mailbox:
    wanted = {each.id for each in letters}
    await feed.arrives("the deliveries", lambda: wanted <= set(feed.mailbox.ids))
    return feed.mailbox


def unaltered(shown: Mailbox, letters: list[Letter], sender: Device) -> Expectation:
    for delivery, each in zip(shown.ours, letters, strict=True):
        value, wanted = members(delivery.get(each.kind)), each.value
        if each.kind == "device_message":
            wanted = wanted | {
                "sender_account_id": sender.account.id,
                "sender_device_id": sender.id,
                "recipient_account_id": each.recipient.account.id,
                "recipient_device_id": each.recipient.id,
            }
        names = wanted.keys() | (value.keys() if each.kind == "mls_welcome" else ())
        if changed := sorted(n for n in names if not same_json(value.get(n), wanted.get(n))):
            actual = f"one that differs in {', '.join(changed)}"
            broken = Expectation(False, f"the {each.kind} as it was sent", actual, shown.evidence)
            name = changed[0]
            return contrasting(broken, wanted.get(name, ABSENT), value.get(name, ABSENT), (name,))
    return Expectation(True, "", "")


async def emptied_by(device: Device, token: str, *, leaving: list[Letter]) -> Expectation:
    reply = await acknowledge(device, token)
    return reply.accepted() and (await mailbox(device)).holds(leaving).after(reply.exchange)


async def given_stream_tokens_work(sender: Device, recipient: Device) -> None:
    shown = await streamed(await Feed(recipient).baseline(), await given_sent(sender, recipient))
    given(await emptied_by(recipient, shown.token, leaving=[]))


async def given_expired(case: StationCase, sender: Device, recipient: Device) -> Letter:
    async def send(lifetime_ms: int) -> Letter | None:
        brief = letter(recipient, lifetime_ms)
        return brief if (await sender.send(batch(brief))).ok else None

    brief = await short_lived(send)
    await until_past(case, brief.value["expires_at"])
    return brief


@scenario(judges=["CS-10-1", "CS-10.0-1"], needs=BOTH)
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
            case.check(
                "CS-10-1",
                unaltered(each, sorted(letters, key=lambda x: each.ids.index(x.id)), sender),
            )
        case.require("CS-10.0-1", await emptied_by(phone, shown[token_from].token, leaving=[]))
        after = await (await Feed(phone).baseline()).drain()
        case.require("CS-10.0-1", after.mailbox.holds([]))


@scenario(judges=["CS-10-2"], needs=BOTH)
async def private_queue(case: StationCase) -> None:
    """A message reaches its one device: not another of the account, its sender or a stranger."""
    phone, laptop = await case.devices("phone", "laptop")
    sender, stranger = await case.device("a sender"), await case.device("a stranger")
    feeds = [await Feed(device).baseline() for device in (laptop, sender, stranger)]
    (sent,), _ = await given_queued(sender, phone, 1)

    traces = [sent.id, sent.value["content"]["ciphertext"]]
    for feed in feeds:
        listed, where = await mailbox(feed.device), f"what {feed.device.name} gets"
        case.check("CS-10-2", free_of(traces, listed.deliveries, where, *listed.evidence))
        for item in (await feed.drain()).items:
            case.check("CS-10-2", free_of(traces, item.value, where, item.exchange))


@scenario(judges=["CS-10-5"], needs=BOTH)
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


@scenario(judges=["CS-10.1-1"], needs=BOTH)
async def cursor_deletes_nothing(case: StationCase) -> None:
    """Following the stream well past a message leaves it in the queue."""
    phone, laptop = await case.devices("phone", "laptop")
    feed = await Feed(phone).baseline()
    letters, _ = await given_queued(laptop, phone, 1)
    given((await streamed(feed, letters)).holds(letters))
    await feed.drain()
    case.check("CS-10.1-1", (await mailbox(phone)).holds(letters))


@scenario(judges=["CS-10.1-2"], needs=["queue"])
async def paging_deletes_nothing(case: StationCase) -> None:
    """Reading the list with `after`, a message at a time, leaves the queue as it was."""
    phone, laptop = await case.devices("phone", "laptop")
    letters = await given_sent(laptop, phone, 3)
    given((await mailbox(phone, limit=1)).holds(letters))
    case.check("CS-10.1-2", (await mailbox(phone)).holds(letters))


@scenario(judges=["CS-10.1-3", "CS-10.1-4"], needs=["queue"])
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


@scenario(judges=["CS-7-1", "CS-10.1-3"], needs=BOTH)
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


@scenario(judges=["CS-10.1-6"], needs=BOTH)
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


@scenario(judges=["CS-10.1-8"], needs=["queue"])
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
        reply = await acknowledge(borrower, token)
        for device, letters, _ in queued:
            case.require("CS-10.1-8", (await mailbox(device)).holds(letters).after(reply.exchange))
    given(await emptied_by(phone, token, leaving=[]))


@scenario(judges=["CS-10.1-12", "CS-10.1-20"], needs=BOTH)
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
    await acknowledge(phone, before.token)
    remaining = await mailbox(phone)
    swept = brief.id not in remaining.ids and letters[-1].id in remaining.ids
    case.check(
        "CS-10.1-12", Expectation(not swept, "it kept", "it gone with an ACK", remaining.evidence)
    )


@scenario(judges=["CS-10.1-11"], may_fail=["CS-10.1-3"], needs=["queue", "restart"])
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

    await case.connection.restart()
    after = await mailbox(phone)
    case.require("CS-10.1-11", after.holds(letters))
    same = same_json(after.ours, before.ours)
    case.check(
        "CS-10.1-11", Expectation(same, "the same deliveries", "altered ones", after.evidence)
    )
    later = await given_sent(laptop, phone)
    case.require("CS-10.1-11", (await mailbox(phone)).holds(letters + later, in_order=False))
    case.check("CS-10.1-3", await emptied_by(phone, after.token, leaving=later))
