"""Client Sync §10.1: a full queue refuses at the door, atomically, and forgets that it did."""

from dataclasses import replace

from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import Evidence, Observation
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import one_accepted, release
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.link import Request
from stationcheck.suites.station.actors.mail import Letter, batch, letter, mailbox
from stationcheck.suites.station.actors.needs import BOTH
from stationcheck.suites.station.actors.queue_checks import filled, free_one_place, given_expired
from stationcheck.suites.station.actors.station_values import given_quarantined
from stationcheck.suites.station.model.frames import delivery_id
from stationcheck.suites.station.model.replies import Reply

_RETRIED = "a request that a full queue refused to be accepted once there is room"


def _maybe_too_many(*letters: Letter) -> Request:
    return replace(batch(*letters), expected_refusal="quota_exceeded")


def _finds_no_room(reply: Reply) -> Expectation:
    return reply.refused("quota_exceeded", "a send to a full queue")


def _has_room(reply: Reply) -> Expectation:
    """Here a refusal for quota is the fault itself, not a limit on the test."""
    if reply.code != "quota_exceeded":
        given(reply.accepted())
    return reply.expect(reply.ok, "room for a delivery, as its recipient's queue is not full")


@scenario(
    vector="delivery_queue",
    judges=["CS-10.1-13", "CS-10.1-14", "CS-10.1-15", "CS-10.1-19", "CS-10.1-20"],
    needs=BOTH,
)
async def full_queue(case: StationCase) -> None:
    """A send to a full queue is refused and evicts nothing. After an ACK the same request works."""
    phone, laptop = await case.devices("phone", "laptop")
    sender, other = await case.device("a sender"), await case.device("another sender")
    letters = await filled(case, sender, phone)

    extra = letter(phone)
    request = _maybe_too_many(extra)
    reply = await sender.send(request)
    listed = await mailbox(phone)
    accepted = [*letters, extra] if extra.id in listed.ids else letters
    case.check("CS-10.1-14", listed.holds(accepted, in_order=False))
    case.require("CS-10.1-13", _finds_no_room(reply) and listed.holds(letters, in_order=False))
    case.require("CS-10.1-19", _finds_no_room(await other.send(_maybe_too_many(letter(phone)))))
    case.require("CS-10.1-19", _has_room(await sender.send(_maybe_too_many(letter(laptop)))))
    await Feed(phone).baseline()
    case.check("CS-10.1-20", listed.holds(letters, in_order=False))  # the monitors read `lost`

    await free_one_place(phone, letters)
    fresh = letter(phone)
    case.require("CS-10.1-19", _has_room(await sender.send(_maybe_too_many(fresh))))
    letters.append(fresh)
    await free_one_place(phone, letters)
    retry = await sender.send(request)
    case.require("CS-10.1-15", retry.expect(retry.ok, _RETRIED).after(reply.exchange))
    queued = (await mailbox(phone)).holds([*letters, extra], in_order=False)
    case.check("CS-10.1-15", queued.after(retry.exchange))


@scenario(judges=["CS-10.1-13"], needs=["queue"], parameters="rounds")
async def race_for_last_place(case: StationCase, rounds: int) -> None:
    """Of four sends at once to a queue with one place left, one gets in."""
    phone = await case.device()
    senders = [await case.device(f"sender {number}") for number in range(2)]
    letters = await filled(case, senders[0], phone)
    for _ in range(rounds):
        await free_one_place(phone, letters)
        racing = [letter(phone) for _ in range(4)]
        replies = await release(
            [(s, _maybe_too_many(each)) for s, each in zip(senders * 2, racing, strict=True)]
        )
        won = [each for each, reply in zip(racing, replies, strict=True) if reply.ok]
        exchanges = tuple(reply.exchange for reply in replies)
        given(Expectation(bool(won), "room after an ACK", "none", exchanges))
        case.require(
            "CS-10.1-13", one_accepted(replies, "one send accepted for a queue's last place")
        )
        for loser in (reply for reply in replies if not reply.ok):
            case.require("CS-10.1-13", _finds_no_room(loser))
        letters += won
    case.check("CS-10.1-13", (await mailbox(phone)).holds(letters, in_order=False))


@scenario(vector="delivery_queue", judges=["CS-10.1-15", "CS-10.1-16"], needs=["queue"])
async def batch_with_full_recipient(case: StationCase) -> None:
    """One full recipient stops a whole batch, which later reaches them all."""
    devices = sorted(await case.devices("phone", "laptop", "tablet"), key=lambda d: str(d.id))
    sender = await case.device("a sender")
    # The middle one, so that some recipient comes before it in either order of work.
    full = devices[1]
    queued = {device.id: list[Letter]() for device in devices}
    queued[full.id] = await filled(case, sender, full)
    letters = [letter(device) for device in devices]
    request = _maybe_too_many(*letters)
    given((await sender.send(_maybe_too_many(letter(full)))).refused("quota_exceeded"))

    reply = await sender.send(request)
    case.check("CS-10.1-16", reply.refused("quota_exceeded", "a batch with one full recipient"))
    for device in devices:
        untouched = (await mailbox(device)).holds(queued[device.id], in_order=False)
        case.require("CS-10.1-16", untouched.after(reply.exchange))

    await free_one_place(full, queued[full.id])
    retry = await sender.send(request)
    case.require("CS-10.1-15", retry.expect(retry.ok, _RETRIED).after(reply.exchange))
    for device, each in zip(devices, letters, strict=True):
        arrived = (await mailbox(device)).holds([*queued[device.id], each], in_order=False)
        case.check("CS-10.1-15", arrived.after(retry.exchange))


@scenario(
    vector="delivery_queue",
    judges=["CS-10.1-19"],
    may_fail=["CS-10.1-14"],
    needs=["queue", "welcomes"],
)
async def welcomes_count_too(case: StationCase) -> None:
    """Messages and Welcomes fill one capacity between them."""
    phone, sender = await case.device(), await case.device("a sender")
    letters = await filled(case, sender, phone)
    given((await sender.send(_maybe_too_many(letter(phone)))).refused("quota_exceeded"))
    surplus = await case.welcome(phone)
    listed = await mailbox(phone)
    expected, named = "a Welcome for a full queue to be refused", surplus.id if surplus else ""
    refused = listed.expect(not surplus, expected, "it queued", named)
    if surplus and named not in listed.ids:
        refused = Expectation(False, expected, "it taken", (*listed.evidence, surplus.observation))
    case.require("CS-10.1-19", refused)
    case.require("CS-10.1-14", listed.holds(letters, in_order=False))
    if "agents" in case.connection.hooks:
        fits = await case.welcome(await case.agent(phone.account))
        expected = "room in an Agent's queue, whatever its controller's holds"
        told: tuple[Evidence, ...] = (
            *listed.evidence,
            Observation("the deliver_welcome hook", '{"welcome":null}'),
        )
        case.check(
            "CS-10.1-19", Expectation(bool(fits), expected, "a Welcome refused", told, "/welcome")
        )

    await free_one_place(phone, letters)
    await case.given_welcome(phone)
    case.check("CS-10.1-19", _finds_no_room(await sender.send(_maybe_too_many(letter(phone)))))


@scenario(vector="delivery_queue", judges=["CS-10.1-19"], needs=["queue"])
async def expired_messages_take_room(case: StationCase) -> None:
    """A message past its expires_at is still unacknowledged, and so still takes its place."""
    phone, sender = await case.device(), await case.device("a sender")
    letters = await filled(case, sender, phone)
    given((await sender.send(_maybe_too_many(letter(phone)))).refused("quota_exceeded"))
    await free_one_place(phone, letters)
    letters.append(await given_expired(case, sender, phone))
    given((await mailbox(phone)).holds(letters, in_order=False))
    case.check("CS-10.1-19", _finds_no_room(await sender.send(_maybe_too_many(letter(phone)))))


@scenario(vector="delivery_queue", judges=["CS-10.1-14"], needs=["queue", "consent"])
async def hints_evict_nothing(case: StationCase) -> None:
    """The Station's own update hints push nothing out of a full queue, and nothing pushes them."""
    phone, laptop = await case.devices("phone", "laptop")
    sender = await case.device("a sender")
    letters = await filled(case, sender, phone)
    await laptop.given_value(case.ordinary_key())
    await given_quarantined(sender, phone, "voice_call")
    case.check("CS-10.1-14", (await mailbox(phone)).holds(letters, in_order=False))

    if (before := await mailbox(laptop)).deliveries:
        for _ in letters:
            await sender.send(_maybe_too_many(letter(laptop)))
        after = await mailbox(laptop)
        gone = {*map(delivery_id, before.deliveries)} - {*map(delivery_id, after.deliveries)}
        expected = "each update hint to stay while messages fill the queue"
        kept = after.expect(not gone, expected, "one gone", min(gone, default=""))
        case.check("CS-10.1-14", kept.after(*before.evidence))
