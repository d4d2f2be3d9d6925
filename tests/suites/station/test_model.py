"""The model on its own: fed from a recording, whole or in part."""

from copy import deepcopy
from dataclasses import replace
from random import Random

import pytest

from stationcheck.arkret.registry import Op, Registry
from stationcheck.suites.station.model.deliveries import MESSAGE, Delivery
from stationcheck.suites.station.model.moments import Period, Standing
from stationcheck.suites.station.model.queue import Queue, Reach
from stationcheck.suites.station.model.setting import Setting
from stationcheck.suites.station.model.traffic import Call, Caller, Role
from stationcheck.suites.station.model.world import World
from stationcheck.suites.station.scenarios.upheavals import LIVES, upheavals
from support.harness import SPEC, serving, with_case

ROWS = Registry(SPEC).rows


@pytest.fixture(scope="module")
def traffic():
    """Of a rich world on the reference, as a proxy would see it: without the hooks."""
    events = []

    async def story(case):
        world = case.wire.world
        for name in ("sent", "answered", "streamed"):
            usual = getattr(world, name)
            setattr(world, name, lambda *a, n=name, u=usual: (events.append((n, *a)), u(*a)))
        await upheavals.play(case, life=LIVES["access"])
        assert not world.findings.breaches

    with serving() as url:
        with_case(url, story)
    return events


def breaches_in(events):
    world, calls, callers = World(ROWS, {}), {}, {}
    for name, call, *rest in events:
        if call.caller not in callers:
            callers[call.caller] = replace(call.caller, active=Standing(at_first=True))
            world.meet(callers[call.caller])
        if call not in calls:
            calls[call] = replace(
                call, caller=callers[call.caller], flawless=False, period=Period(0)
            )
        getattr(world, name)(calls[call], *rest)
    return {finding.clause for finding in world.findings.breaches}


@pytest.mark.parametrize("share", [1, 0.9, 0.5, 0.2])
def test_no_part_of_a_valid_history_is_accused(traffic, share):
    calls = list(dict.fromkeys(call for _, call, *_ in traffic))
    assert len(calls) > 500
    for seed in range(3):
        random = Random(seed)
        late = calls[random.randrange(len(calls) // 2) * bool(seed) :]
        seen = {call for call in late if random.random() < share}
        unanswered = {call for call in late if random.random() < 0.1 * seed}
        kept = [e for e in traffic if e[1] in seen and (e[0] == "sent" or e[1] not in unanswered)]
        assert breaches_in(kept) == set(), seed


def last_answer(traffic, op, fits):
    answers = (n for n, e in enumerate(traffic) if e[0] == "answered" and e[1].op is op)
    return [n for n in answers if fits(traffic[n][2].body)][-1]


def with_body(traffic, index, change):
    name, call, reply, at = traffic[index]
    change(body := deepcopy(reply.body))
    changed = replace(reply, response=replace(reply.response, json=body))
    return [*traffic[:index], (name, call, changed, at)]


def test_with_no_start_in_sight_it_still_finds_a_stale_read(traffic):
    index = last_answer(traffic, Op.GET, lambda body: body.get("revision", 0) > 2)
    stale = with_body(traffic, index, lambda body: body.update(revision=1))
    assert breaches_in(stale) == {"AD-5.1-4"}


def test_and_a_delivery_of_another_devices(traffic):
    def readdress(body):
        body["deliveries"][0]["device_message"]["recipient_device_id"] = "ak:device:other"

    def has_message(body):
        return any("device_message" in each for each in body.get("deliveries", ())[:1])

    index = last_answer(traffic, Op.LIST_DELIVERIES, has_message)
    assert "CS-10-2" in breaches_in(with_body(traffic, index, readdress))


def test_a_poll_shows_a_delivery_to_be_queued_by_its_end_and_not_by_its_start():
    setting, owner = Setting(), Caller("laptop", Role.HUMAN)
    queue, message = Queue(setting, owner), {"device_message_id": "m"}
    delivery = queue.add(Delivery(MESSAGE, message, owner, Period(2)))
    setting.move_to(4)
    queue.page(Call(Op.SUBSCRIBE, owner, period=Period(1)), None, [{MESSAGE: message}], Reach())
    assert (queue.lacking(Reach(), as_of=3), queue.lacking(Reach(), as_of=5)) == ([], [delivery])
