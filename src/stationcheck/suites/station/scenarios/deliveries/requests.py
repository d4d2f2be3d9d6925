"""What official vectors demand of ACK tokens and of an Idempotency-Key, beyond our chapters."""

from dataclasses import replace

from stationcheck.arkret.editions import FOREIGN_TOKEN_IS_MISBOUND
from stationcheck.arkret.official.ids import DELIVERY_ACK, IDEMPOTENCY
from stationcheck.arkret.protocol.encoding import DAY_MS
from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import answers_again
from stationcheck.suites.station.actors.mail import (
    acknowledge,
    batch,
    given_queued,
    letter,
    mailbox,
)
from stationcheck.suites.station.actors.queue_checks import emptied_by

_VECTOR = "official_variants"
_ALMOST_A_DAY_MS = DAY_MS - 300_000


@scenario(vector=_VECTOR, expects=DELIVERY_ACK, needs=["queue"], editions=FOREIGN_TOKEN_IS_MISBOUND)
async def error_of_borrowed_token(case: StationCase) -> None:
    """A token of another device, or of another account, is cursor_integrity_invalid."""
    phone, laptop = await case.devices("phone", "laptop")
    _, listed = await given_queued(laptop, phone, 1)
    for borrower in (laptop, await case.device("a stranger")):
        reply = await acknowledge(borrower, listed.token)
        case.expect(reply.refused("cursor_integrity_invalid", "another device's ACK token"))
    given(await emptied_by(phone, listed.token, leaving=[]))


@scenario(vector=_VECTOR, expects=DELIVERY_ACK, needs=["queue"])
async def error_of_invented_token(case: StationCase) -> None:
    """A token that was never issued is param_invalid."""
    phone, laptop = await case.devices("phone", "laptop")
    _, listed = await given_queued(laptop, phone, 1)
    reply = await acknowledge(phone, "never-issued")
    case.expect(reply.refused("param_invalid", "an ACK token that was never issued"))
    given(await emptied_by(phone, listed.token, leaving=[]))


@scenario(vector=_VECTOR, expects=IDEMPOTENCY, needs=["queue"])
async def same_key_same_body(case: StationCase) -> None:
    """A send that is repeated under its Idempotency-Key gets the first outcome, and queues once."""
    phone, sender = await case.people("phone", "a sender")
    request = batch(sent := letter(phone))
    given((first := await sender.send(request)).accepted())
    again = await sender.send(request)
    case.expect(answers_again(again, first, "the first outcome again"))
    case.expect((await mailbox(phone)).holds([sent]))


@scenario(
    vector=_VECTOR,
    judges=lambda wait_ms: Demands(
        (), frozenset(["queue", "clock"] if wait_ms else ["queue"]), expects=IDEMPOTENCY
    ),
    variants=for_each("wait_ms", {"at_once": 0, "within_a_day": _ALMOST_A_DAY_MS}),
)
async def same_key_other_body(case: StationCase, wait_ms: int) -> None:
    """For a day, another send under a used Idempotency-Key is duplicate_conflict."""
    phone, sender = await case.people("phone", "a sender")
    first = batch(letter(phone))
    given((used := await sender.send(first)).accepted())
    if wait_ms:
        await case.advance_clock(wait_ms)
    second = batch(other := letter(phone))
    reply = await sender.send(replace(second, idempotency_key=first.idempotency_key))
    listed, flaw = await mailbox(phone), "another send under a used Idempotency-Key"
    unqueued = listed.expect(
        other.id not in listed.ids, f"no effect of {flaw}", "it queued", other.id
    )
    if case.expect(
        reply.refused("duplicate_conflict", flaw).after(used.exchange)
        and unqueued.after(reply.exchange)
    ):
        given((await sender.send(second)).accepted())


@scenario(vector=_VECTOR, expects=IDEMPOTENCY, needs=["queue"])
async def same_key_other_sender(case: StationCase) -> None:
    """An Idempotency-Key that one principal has used is still free for another."""
    phone, sender, stranger = await case.people("phone", "a sender", "another sender")
    given((used := await sender.send(first := batch(sent := letter(phone)))).accepted())
    letters, others = [sent], [stranger]
    if "agents" in case.connection.hooks:
        agent = await case.agent(sender.account, "the sender's Agent")
        if (await agent.send(batch(sent := letter(phone)))).ok:  # its session need not allow that
            letters.append(sent)
            others.append(agent)
    for other in others:
        letters.append(letter(phone))
        reply = await other.send(replace(batch(letters[-1]), idempotency_key=first.idempotency_key))
        case.expect(
            reply.accepted("a send under another sender's Idempotency-Key").after(used.exchange)
            and (await mailbox(phone)).holds(letters).after(reply.exchange)
        )
