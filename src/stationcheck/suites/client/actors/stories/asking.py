"""What the client is asked to do."""

from itertools import count

from stationcheck.arkret.protocol.data_keys import CONTACT_FAMILY
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.records import URL
from stationcheck.jsondata import JsonObject, members, same_json
from stationcheck.suites.client.actors.checks import notes_unlike, retired
from stationcheck.suites.client.actors.evidence import Shown, expect, first_to_tell
from stationcheck.suites.client.actors.model.hearing import Findings
from stationcheck.suites.client.actors.scripted_station.calls import Answer, Call
from stationcheck.suites.client.actors.scripted_station.chains import id_of
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.step import Step, action

_RESOLVED = 7
_CONTACTS = ("ak:did_core:web:zoë.example.net", "ak:did_core:web:bo.example.net")


@action("CS-2.2-1")
async def sync(stage: Stage, _: Step) -> None:
    await stage.sync()


@action("CS-2.2-1")
async def settle(stage: Stage, _: Step) -> None:
    await stage.settle()


@action("AD-5.2-5", members="key count", ways=["raced", "deleted", "mixed", "alone", "twice"])
async def edit(stage: Stage, step: Step) -> None:
    """The laptop gets in first `count` times, with an edit, a deletion or each in turn.

    With `twice`, the client makes one edit two times.
    """
    registers, key = stage.station.registers, stage.keys[step.key]
    turns = count(step.count)

    async def overtake(call: Call, serve: Serve) -> Answer:
        before = members(stage.client.world.value_at(key))
        kept = dict(list(before.items())[1:]) if len(before) > 1 else before
        registers.publish(registers.by_laptop(key, kept | stage.case.value()))
        if step.how == "deleted" or (step.how == "mixed" and next(turns) % 2):
            registers.publish(registers.by_laptop(key, None))
        return serve(call)

    race = stage.station.on(
        Op.REPLACE, overtake, 0 if step.how in ("alone", "twice") else step.count
    )
    for value in [stage.case.value()] * (2 if step.how == "twice" else 1):
        await stage.act(stage.client.ask("write", key=key, set=value))
    race.times = 0


@action("CS-5.0-1", needs="realms backfill", members="realm stream")
async def backfill(stage: Stage, step: Step) -> None:
    client, chain = stage.client, stage.chains[step.realm, step.stream]
    is_calm = not stage.kill and not any(c.times > len(c.calls) for c in stage.station.server.cues)
    if is_calm and not (stage.is_settled or await stage.settle()):
        return
    await stage.act(client.ask("backfill", stream_ref=chain.ref))
    # Above a floor, no scan lifts a preview. What lies beyond one may have to wait for it.
    if (
        is_calm
        and not client.world.may_have_stopped(chain)
        and not client.world.had_previews(chain)
    ):
        view = await client.state(*stage.station.calls(Op.SCAN)[-1:])
        disclosed = [row for row in chain.rows[chain.floor :] if "event" in row]
        whole = view.holds(chain, disclosed, "all from the floor up")
        client.world.note([("CS-5.0-1", whole)])


@action("CS-5.1-7", needs="realms submit", members="realm")
async def submit(stage: Stage, step: Step) -> None:
    realm, mine = stage.realms[step.realm], {"kind": MESSAGE_CREATE, "payload": stage.case.value()}
    await stage.act(stage.client.ask("submit", realm_id=realm.id, **mine))
    stage.announce(realm)


@action("CS-5.1-6", needs="realms resolve", members="realm stream")
async def resolve(stage: Stage, step: Step) -> None:
    """Each of the stream's newest Events, whether the client has verified its row or not."""
    client, chain = stage.client, stage.chains[step.realm, step.stream]
    for position, row in list(enumerate(chain.rows))[-_RESOLVED:]:
        outcome = await client.ask("resolve", event_id=row["commit"]["event_ref"])
        ref = outcome.result.get("committed_event_ref")
        if ref and row.get("event", {}).get("actor_id") != stage.station.cast.phone.actor:
            shown = Shown("the committed_event_ref that the client gave", ref)
            is_true = "event" in row and members(ref).get("commit_id") == id_of(row)
            is_sound = is_true and client.world.is_verifiable(chain, position)
            expected = "a reference only from the Event's own verified row"
            source = "an unverified row" if is_true else "a withheld row, or another Event's"
            told = None if is_sound else first_to_tell(reversed(stage.station.server.calls), row)
            sound = expect(is_sound, expected, f"one from {source}", told, shown)
            client.world.note([("CS-5.1-6", sound)])


@action("AD-2-7", needs="contacts")
async def note(stage: Stage, _: Step) -> None:
    """A device that lacks the newest namespace key writes under the older ones."""
    client, registers = stage.client, stage.station.registers
    for number, contact in enumerate(_CONTACTS):
        for key in reversed(stage.contact_keys(contact)[1 + number :]):
            registers.publish(registers.by_laptop(key, stage.case.value()))
    if not await stage.settle():
        return
    for contact in _CONTACTS:
        notes = (await client.ask("contact", principal_id=contact)).result.get("notes")
        due = next(filter(None, map(client.world.value_at, stage.contact_keys(contact))))
        expected, actual = (
            "only the note under the newest key",
            "the client gives other notes than that",
        )
        cited = Shown("the note under the newest key", due), notes_unlike(notes, [due])
        client.world.note([("AD-2-7", expect(same_json(notes, [due]), expected, actual, *cited))])


@action("AD-2-1", needs="contacts", members="count")
async def annotate(stage: Stage, step: Step) -> None:
    """The client edits the note on the first contact, or on the second."""
    station, contact = stage.station, _CONTACTS[(step.count - 1) % len(_CONTACTS)]
    start, newest = len(station.server.calls), stage.contact_keys(contact)[0]
    await stage.act(stage.client.ask("write_contact", principal_id=contact, set=stage.case.value()))
    calls = station.server.calls[start:]
    for put in (c for c in calls if c.op is Op.REPLACE and c.key.startswith(CONTACT_FAMILY)):
        is_known = put.key in (stage.contact_keys(each)[0] for each in _CONTACTS)
        known = expect(
            is_known, f"the key {newest}", put.key, put, at=put.in_event("payload", "key")
        )
        stage.client.world.note([("AD-2-1", known)])


@action("AD-2-5", needs="contacts")
async def rotate(stage: Stage, _: Step) -> None:
    """Of both contacts. A client that meets trouble is told once more, as its user would."""
    client, station, world = stage.client, stage.station, stage.client.world
    before = {key: world.value_at(key) for each in _CONTACTS for key in stage.contact_keys(each)}
    start = len(station.registers.history)

    async def move() -> None:
        is_done = (await client.ask("rotate", principal_ids=list(_CONTACTS))).refused is None
        for keys in map(stage.contact_keys, _CONTACTS):
            world.note(_judge_move(stage, keys, before, start, is_done=is_done))

    await stage.act(move())
    station.server.cues.clear()
    await move()


def _judge_move(
    stage: Stage, keys: list[str], before: JsonObject, start: int, *, is_done: bool
) -> Findings:
    (newest, *older), station = keys, stage.station
    last = station.calls([Op.REPLACE, Op.DELETE])[-1:]
    is_copied = before[newest] is not None
    for entry in station.registers.history[start:]:
        is_copied |= entry.key == newest and entry.content is not None
        if entry.key in older and entry.content is None:
            expected = "no tombstone before the new key's write is accepted"
            deletes = [c for c in station.calls(Op.DELETE) if c.event == entry.event]
            actual = "a DELETE of the old key before that"
            yield "AD-2-5", expect(is_copied, expected, actual, *deletes[:1], at=URL)
    if is_done and (due := next(filter(None, map(before.get, keys)), None)):
        now = members(stage.client.world.value_at(newest))
        clause = "AD-2-6" if before[newest] else "AD-2-5"
        lost = [name for name in due if name not in now or now[name] != due[name]]
        shown = Shown("the new key's plaintext after the rotation", now, (*lost[:1],))
        expected, actual = "the note under the new key", "it lacks a member of the note"
        yield clause, expect(not lost, expected, actual, *last, shown)
        yield "AD-2-6", retired(station, older, *last)
