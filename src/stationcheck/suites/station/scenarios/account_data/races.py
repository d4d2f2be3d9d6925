"""Account Data §5.1 and §5.2 under real concurrency."""

from collections.abc import Sequence
from itertools import cycle

from stationcheck.arkret.protocol.encrypted_value import BadEnvelope
from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import Demands, scenario
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.tasks.waiting import in_turns, together
from stationcheck.engine.verdicts.recorder import given
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    collect_tombstone,
    one_accepted,
    release,
    still_shows,
)
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.model.replies import Reading, Reply
from stationcheck.suites.station.model.values import State

PUT, DELETE = Verb.PUT, Verb.DELETE
_RACES = {
    "create": {"history": (), "verbs": (PUT, PUT, PUT, PUT)},
    "replace": {"history": (PUT,), "verbs": (PUT, PUT, PUT, PUT)},
    "delete": {"history": (PUT,), "verbs": (DELETE, DELETE, DELETE, DELETE)},
    "replace_or_delete": {"history": (PUT,), "verbs": (PUT, DELETE, DELETE, PUT)},
    "recreate": {"history": (PUT, DELETE), "verbs": (PUT, PUT, PUT, PUT)},
}


async def _keys_after(
    case: StationCase, device: Device, row: KeyRow, history: Sequence[Verb], count: int
) -> list[State]:
    async def arrange(state: State) -> State:
        for verb in history:
            state = await device.given_accepted(verb, state)
        return state

    states = await in_turns(arrange(State(case.fresh_key(row))) for _ in range(count))
    # One more key goes the racers' way alone, so that only concurrency is left to blame.
    await device.given_shown(states[0])
    await device.given_written(PUT, await arrange(State(case.fresh_key(row))))
    return states


def _race_demands(verbs: Sequence[Verb], **_: object) -> Demands:
    entry = {PUT: "AD-5.2-3", DELETE: "AD-5.2-4"}
    certain = (entry[verbs[0]],) if len(set(verbs)) == 1 else ()
    return Demands(("AD-5.1-13", "AD-5.1-14", "AD-5.2-1", *certain))


@scenario(judges=_race_demands, parameters="rounds", variants=_RACES)
async def race(
    case: StationCase, row: KeyRow, rounds: int, history: Sequence[Verb], verbs: Sequence[Verb]
) -> None:
    """Two devices send four writes for one revision at once. One wins, and the others learn so."""
    devices = await case.devices("phone", "laptop")
    if DELETE in verbs:
        await case.given_working(devices[0], DELETE)
    for start in await _keys_after(case, devices[0], row, history, rounds):
        await _one_wins(case, devices, start, verbs)


@scenario(
    judges=["AD-5.1-5"],
    may_fail=["AD-5.1-13", "AD-5.1-14", "AD-5.2-1", "AD-5.2-3"],
    needs=["gc"],
    parameters="rounds",
)
async def race_after_gc(case: StationCase, row: KeyRow, rounds: int) -> None:
    """Two devices race to create a key again once its tombstone has been collected."""
    devices = await case.devices("phone", "laptop")
    alone, *starts = await _keys_after(case, devices[0], row, [PUT, DELETE], rounds + 1)
    await collect_tombstone(case, devices[0], alone)
    await devices[0].given_written(PUT, alone)
    for start in starts:
        await _one_wins(case, devices, start, [PUT] * 4)


async def _one_wins(
    case: StationCase, devices: Sequence[Device], start: State, verbs: Sequence[Verb]
) -> None:
    racers = [
        (device, device.prepare(verb, start.key, start.revision))
        for device, verb in zip(cycle(devices), case.random.sample(verbs, len(verbs)))
    ]
    replies = await release(racers)
    winners = [w for (_, w), reply in zip(racers, replies, strict=True) if reply.accepted()]
    exchanges = tuple(reply.exchange for reply in sorted(replies, key=lambda r: not r.ok))
    expected = f"exactly one of {len(racers)} concurrent writes accepted"
    case.require("AD-5.1-13", one_accepted(replies, expected))
    won = winners[0].outcome
    for loser in (reply for reply in replies if not reply.ok):
        case.require("AD-5.1-14", loser.refused("cas_conflict"))
        case.check("AD-5.2-1", loser.reports(won))
        if won.live:
            case.recorder.judge("AD-5.2-3", loser.carries_entry(won))
        else:
            case.recorder.judge("AD-5.2-4", loser.omits_entry())
    case.require("AD-5.1-13", (await devices[1].read(won.key)).shows(won).after(*exchanges))


@scenario(judges=["AD-5.1-3"], parameters="rounds")
async def back_to_back(case: StationCase, row: KeyRow, rounds: int) -> None:
    """Writes for three successive revisions leave at once. Each accepted one hears its own."""
    devices = await case.devices("phone", "laptop")
    await case.given_working(devices[0], PUT, DELETE, PUT)
    state = await devices[0].given_value(case.fresh_key(row))
    for turn in range(rounds):
        verbs = (PUT, DELETE if turn % 2 else PUT, PUT)
        racers = [
            (device, device.prepare(verb, state.key, state.revision + ahead))
            for ahead, (device, verb) in enumerate(zip(cycle(devices), verbs))
        ]
        replies = await release(racers)
        given(replies[0].accepted())
        for (_, write), reply in zip(racers, replies, strict=True):
            if reply.ok:
                state = write.outcome
                case.require("AD-5.1-3", reply.confirms(state))
        await devices[1].given_shown(state)


@scenario(judges=["AD-5.1-13"], parameters="rounds")
async def race_with_itself(case: StationCase, row: KeyRow, rounds: int) -> None:
    """A device has one Event in flight three times, and it is applied once."""
    phone = await case.device()
    for start in await _keys_after(case, phone, row, [PUT], rounds):
        write = phone.prepare(PUT, start.key, start.revision)
        replies = await release([(phone, write)] * 3)
        best = max(replies, key=lambda reply: reply.ok)
        case.require("AD-5.1-13", best.accepted())
        # A copy that meets itself in flight may be refused in any words.
        for reply in replies:
            allowed = reply.has_revision(write.outcome.revision) if reply.ok else reply.refused()
            case.require("AD-5.1-13", allowed)
        case.require("AD-5.1-13", await still_shows(phone, write.outcome, best))


@scenario(judges=["AD-5.1-1"], parameters="rounds")
async def race_on_other_keys(case: StationCase, row: KeyRow, rounds: int) -> None:
    """Writes to different keys of one account do not compete, however close they come."""
    devices = await case.devices("phone", "laptop")
    states = await _keys_after(case, devices[0], row, [], 4)
    await case.given_working(devices[1], PUT)
    for _ in range(rounds):
        racers = [(d, d.prepare(PUT, s.key, s.revision)) for d, s in zip(cycle(devices), states)]
        states = [write.outcome for _, write in racers]
        for state, reply in zip(states, await release(racers), strict=True):
            case.require("AD-5.1-1", reply.accepted() and reply.has_revision(state.revision))
    for state in states:
        case.check("AD-5.1-1", (await devices[0].read(state.key)).shows(state))


@scenario(judges=["AD-5.1-4", "AD-5.1-13"], parameters="rounds")
async def read_amid_writes(case: StationCase, row: KeyRow, rounds: int) -> None:
    """A read that overlaps a write shows the old revision and value, or the new, never a mix."""
    phone, laptop = await case.devices("phone", "laptop")
    old = await phone.given_written(PUT, await phone.given_tombstone(case.fresh_key(row)))
    old = await phone.given_written(PUT, old)
    for verb, _ in zip(cycle((PUT, DELETE, PUT)), range(rounds)):
        write = phone.prepare(verb, old.key, old.revision)
        reply, *answers = await together([phone.send(write), *map(laptop.read, [old.key] * 3)])
        readings = [answer for answer in answers if isinstance(answer, Reading)]
        given(reply.accepted())
        for reading in (*readings, await laptop.read(old.key)):
            case.require("AD-5.1-4", reading.not_below(old.revision))
            seen = old if reading.revision == old.revision else write.outcome
            case.require("AD-5.1-13", reading.shows(seen).after(reply.exchange))
        old = write.outcome


@scenario(vector="cas_convergence", judges=["AD-5.1-13", "AD-5.1-14", "AD-5.2-1", "AD-5.2-3"])
async def merge_until_converged(case: StationCase, row: KeyRow) -> None:
    """Three devices each add to one set, merging from conflict details alone. Nothing is lost."""
    devices = await case.devices("phone", "laptop", "tablet")
    key = case.fresh_key(row)
    await case.given_working(devices[0], PUT)
    case.wire.races.append(gate := StartingGate(len(devices)))

    accepted: list[tuple[int, Reply]] = []

    async def add_own_name(device: Device) -> State:
        revision, names = 0, {device.name}
        while True:
            write = device.prepare(PUT, key, revision, device.seal(key, sorted(names)))
            reply = await device.send(write, gate if revision == 0 else None)
            if reply.ok:
                accepted.append((write.outcome.revision, reply))
                return write.outcome
            case.require("AD-5.1-14", reply.refused("cas_conflict"))
            case.require("AD-5.2-1", reply.has_closed_details())
            current = reply.details["current_revision"]
            # Every conflict means that another device has got its one write in.
            expected = f"a current_revision above {revision} and below {len(devices)}"
            moved_on = revision < current < len(devices)
            at = reply.detail("current_revision")
            case.require("AD-5.2-1", reply.expect(moved_on, expected, str(current), at))
            revision, names = current, names | _names_in(case, device, reply)

    outcomes = await together(map(add_own_name, devices))
    revisions = sorted(state.revision for state in outcomes)
    last = max(outcomes, key=lambda state: state.revision)
    reading = await devices[0].read(key)
    # A write that is out of turn goes last.
    in_order = [reply for _, reply in sorted(accepted, key=lambda pair: pair[0])]
    odd = next((r for n, r in enumerate(in_order) if revisions[n] != n + 1), None)
    expected = "the accepted writes to make revisions [1, 2, 3]"
    in_turn = (odd or reading).expect(not odd, expected, str(revisions), STATUS)
    case.require("AD-5.1-13", in_turn.after(*(r.exchange for r in in_order if r is not odd)))
    case.require("AD-5.1-13", reading.shows(last))
    merged = devices[0].unseal(key, last.content)
    everyone = sorted(device.name for device in devices)
    expected = f"{everyone} merged from each conflict's current_entry"
    case.check("AD-5.2-3", reading.expect(merged == everyone, expected, str(merged), "/content"))


def _names_in(case: StationCase, device: Device, conflict: Reply) -> set[str]:
    entry = conflict.details.get("current_entry")
    try:
        content = entry.get("content") if isinstance(entry, dict) else None
        return set(device.unseal(str(conflict.key), content))
    except BadEnvelope as error:
        actual = str(error) if entry else "no current_entry"
        at = (entry, ("content",)) if isinstance(entry, dict) else conflict.detail("current_entry")
        case.check("AD-5.2-3", conflict.expect(False, "a current_entry that decrypts", actual, at))
        case.recorder.end("AD-5.2-3")
