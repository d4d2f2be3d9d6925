"""Refusals that rest on state, which a Station must therefore keep through an upheaval."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.mail import batch, letter
from stationcheck.suites.station.actors.queue_checks import filled
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.reads import given_snapshot

TryAgain = Callable[[], Awaitable[None]]

_QUICKLY_FILLED = 100


async def full_queue(case: StationCase, sender: Device) -> list[TryAgain]:
    if not 0 < case.connection.limits.get("queue_capacity", 0) <= _QUICKLY_FILLED:
        return []
    device = await case.device("a device with a full queue")
    await filled(case, sender, device)

    async def send_one_more() -> None:
        await sender.send(replace(batch(letter(device)), expected_refusal="quota_exceeded"))

    return [send_one_more]


async def mls_scope(
    case: StationCase, founder: Device, member: Device, newcomer: Device
) -> list[TryAgain]:
    """An active Realm in its second epoch, with a join that no Commit covers yet."""
    if "mls" not in case.connection.hooks or "realms" not in case.connection.hooks:
        return []
    realm = await case.realm(founder, member)
    await mls.given_active(realm)
    old = await mls.message(realm, encrypted=True)
    await mls.given_commit(realm, member)
    await realm.join(newcomer)
    await given_snapshot(founder, realm)

    async def submit() -> None:
        watch = case.recorder.watch
        plain, uncovered = [await mls.message(realm, encrypted=each) for each in (False, True)]
        watch("CS-14-3", await plain.is_turned_down("plaintext after Genesis"))
        watch("CS-15-9", await uncovered.is_turned_down("a message while a Commit is due"))
        await mls.given_commit(realm, newcomer)
        watch("CS-15-9", await old.is_turned_down("a message of an earlier epoch"))

    return [submit]
