"""What other devices, Agents and the Station truly do, while the client is not looking."""

from dataclasses import replace

from stationcheck.arkret.protocol.ids import account_actor, new_id
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.deliveries import MESSAGE
from stationcheck.suites.client.actors.forgeries import withheld
from stationcheck.suites.client.actors.scripted_station.cast import Cast, now
from stationcheck.suites.client.actors.scripted_station.intents import delta
from stationcheck.suites.client.actors.scripted_station.lies import Flaw
from stationcheck.suites.client.actors.scripted_station.queue import sent_by, sent_by_agent
from stationcheck.suites.client.actors.scripted_station.registers import telling
from stationcheck.suites.client.actors.station_values import VALUES
from stationcheck.suites.client.actors.stories.offers import sync_twice
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.step import ACTIONS, Step, action


def _write(stage: Stage, name: str, *, deletes: bool) -> None:
    key, station = stage.keys[name], stage.station
    before = station.registers[key]
    if deletes and before.content is None:
        return
    station.registers.publish(stage.next_entry(key, deletes=deletes))
    if key in VALUES and before.revision and key not in station.lies.values:
        stage.outdated.append(telling(before))


@action(members="key", ways=["lasting", "fleeting"])
async def put(stage: Stage, step: Step) -> None:
    """A fleeting value is deleted so soon that the stream tells only of that."""
    if step.how == "fleeting":
        stage.station.registers.store(stage.next_entry(stage.keys[step.key]))
    _write(stage, step.key, deletes=step.how == "fleeting")


@action(members="key")
async def delete(stage: Stage, step: Step) -> None:
    _write(stage, step.key, deletes=True)


@action("AD-5.5-6", members="key count")
async def batch(stage: Stage, step: Step) -> None:
    """One frame has a write and a deletion in turn. A client may refuse the one that is older."""
    registers, key, entries = stage.station.registers, stage.keys[step.key], []
    for turn in (step.count, step.count + 1):
        entries.append(registers.store(stage.next_entry(key, deletes=turn % 2 == 1)))
    stage.station.plant(Flaw("two revisions of one key in one frame"), lead=entries[0].told)
    frame = stage.station.feed.lie(telling(*entries))
    await sync_twice(stage)
    frame.times = 0
    stage.station.feed.push(telling(entries[-1]))


@action("CS-12.3.3-1", needs="realms", members="realm stream", ways=["basis", "preview"])
async def forget(stage: Stage, step: Step) -> None:
    """The stream's floor rises past all that the client has been told."""
    chain = stage.chains[step.realm, step.stream]
    chain.post(9)
    chain.floor = chain.top - 6
    stage.announce(stage.realms[step.realm], preview=step.how == "preview")


@action(
    "CS-2.2-2", needs="realms", members="realm stream count", ways=["basis", "preview", "withheld"]
)
async def post(stage: Stage, step: Step) -> None:
    """With `withheld`, every other row has no Event, but never the last."""
    chain = stage.chains[step.realm, step.stream]
    for left in range(step.count, 0, -1):
        chain.post(1)
        if step.how == "withheld" and left % 2 == 0:
            chain.rows[-1] = withheld(chain.rows[-1])
    stage.announce(stage.realms[step.realm], preview=step.how == "preview")


def _change(stage: Stage, name: str, stream: str) -> None:
    realm, chain = stage.realms[name], stage.chains[name, stream]
    selector = (realm.rename() if stream == "realm" else realm.start_group(chain))["selector"]
    for older in [each for each in realm.results if each["selector"] == selector][-2:-1]:
        heads = [chain.head_at(older["revision"]["stream_position"])]
        stage.outdated.append({"realms": {realm.id: {"current": realm.current(heads, [older])}}})


@action("CS-5.1-3", needs="realms", members="realm stream")
async def change(stage: Stage, step: Step) -> None:
    """Of a current result."""
    _change(stage, step.realm, step.stream)
    stage.announce(stage.realms[step.realm])


def _twin(cast: Cast) -> JsonObject:
    return cast.peer.account_id | {"station_id": cast.foreign_notary.id}


@action("CS-8-1", needs="realms roster", members="realm", ways=["whole", "partial"])
async def roster(stage: Stage, step: Step) -> None:
    """Its members take turns. Two are accounts of one principal, at different Stations."""
    cast, realm = stage.station.cast, stage.realms[step.realm]
    others = (cast.peer.actor, account_actor(_twin(cast)), cast.second_peer.actor)
    stage.rosters[realm.id] += 1
    listed = (cast.phone.actor, others[(stage.rosters[realm.id] - 1) % len(others)])
    realm.move(realm.main, listed[1], "join")
    entries = [{"actor_id": each, "membership": "join"} for each in listed]
    told = {"member_roster": {"entries": entries, "limited": step.how == "partial"}}
    stage.station.feed.push({"realms": {realm.id: realm.bucket() | told}})


@action("CS-4-8", needs="realms", members="realm")
async def crowd(stage: Stage, step: Step) -> None:
    """From now on, buckets have no room for the Realm's Circle and Sidecar.

    The list of streams then has an empty page too.
    """
    inner = (stage.chains[step.realm, kind].ref for kind in ("circle", "sidecar"))
    stage.station.feed.left_out += inner
    stage.station.reads.has_empty_pages = True


@action("CS-10.1-10", needs="deliveries", members="count", ways=["whole", "limited"])
async def send(stage: Stage, step: Step) -> None:
    """Senders take turns, and all five use one id before the next is drawn."""
    cast, queue, first = stage.station.cast, stage.station.queue, len(stage.sent)
    senders: list[JsonObject] = [sent_by(cast.peer), sent_by(cast.second_peer)]
    senders += [sent_by(cast.peer) | {"sender_account_id": _twin(cast)}]
    senders += [sent_by_agent(cast.agent), sent_by_agent(cast.second_agent)]
    for _ in range(step.count):
        earlier = [each for each in stage.sent if each.kind == MESSAGE]
        turn = len(earlier) % len(senders)
        name = earlier[-1].id if turn else new_id("device_message")
        stage.sent.append(queue.message(senders[turn], device_message_id=name))
    queue.deliver(*stage.sent[first:], room=1 if step.how == "limited" else None)


@action("CS-10.1-10", needs="deliveries welcomes", members="count")
async def welcome(stage: Stage, step: Step) -> None:
    """Of one Commit."""
    queue = stage.station.queue
    first = queue.welcome()
    ids = (new_id("mls_welcome_delivery") for _ in range(step.count - 1))
    welcomes = [first, *(queue.welcome(first, welcome_id=each) for each in ids)]
    stage.sent += welcomes
    queue.deliver(*welcomes)


@action("CS-10-7", needs="deliveries")
async def resend(stage: Stage, _: Step) -> None:
    """The oldest delivery, the two newest, and a new one twice in the same page."""
    again, new = dict.fromkeys(stage.sent[:1] + stage.sent[-2:]), stage.station.queue.message()
    stage.station.queue.deliver(*map(replace, (new, *again, new)))


@action(
    "CS-10.1-21",
    needs="deliveries welcomes",
    members="count",
    ways=["alone", "framed", "listed", "emptied", "baseline"],
)
async def lose(stage: Stage, step: Step) -> None:
    """A frame tells of it, alone or beside a message. Or only the list does, or a baseline."""
    queue = stage.station.queue
    if step.how in ("alone", "framed"):
        queue.deliver(*([queue.message()] if step.how == "framed" else []), lost=True)
    elif step.how == "baseline":
        queue.lose()
        queue.lost_in_baseline, stage.held = True, None
        stage.station.feed.invalidate()
    else:
        messages = [queue.message() for _ in range(2 * step.count)]
        queue.deliver(*messages, room=1)
        queue.lose(step.count if step.how == "listed" else 1)
        for each in messages[1:] if step.how == "emptied" else ():
            queue.withdraw(each)


@action("CS-3.1.2-2", needs="notifications realms", ways=["repeated", "updated", "restored"])
async def notify(stage: Stage, step: Step) -> None:
    """Of a new mention, and of the one before it again: as it was, changed, or once removed."""
    station, realm = stage.station, stage.realms["open"]
    (row,) = realm.main.post(1)
    stage.announce(realm)
    for item in [*station.notifications.values()][-1:]:
        if step.how == "restored":
            removal = {"id": item["id"], "action": "remove", "data": {"reason": "access_revoked"}}
            station.feed.push({"notifications": {"items": [removal]}})
        update = {"priority": "high", "updated_at": now()} if step.how == "updated" else {}
        station.notify(item | {"data": item["data"] | update})
    station.notify(station.mention(realm, row["event"]))


@action("CS-3.3-8", needs="intents")
async def propose(stage: Stage, _: Step) -> None:
    """Both Agents do, under one draft id."""
    cast, intents = stage.station.cast, stage.station.intents
    first = intents.new()
    for intent in (first, intents.new(cast.second_agent, first.draft_id)):
        intents.publish(intent)
        stage.intents.append((intent, intents.position))


@action("CS-3.3-15", needs="intents", ways=["consumed", "expired", "removed"])
async def end(stage: Stage, step: Step) -> None:
    """The oldest intent that is available. A removal comes in one frame with its expiry."""
    intents = stage.station.intents
    if stage.intents:
        intent, position = stage.intents.pop(0)
        states = ("expired", "removed") if step.how == "removed" else (step.how,)
        items = [intents.store(intent, state) for state in states]
        stage.station.feed.push(delta(intents.position, *items))
        stage.outdated.append(delta(position, intent.item()))


@action()
async def news(stage: Stage, _: Step) -> None:
    """On every channel that the client has. What is deleted now is written the next time.

    The streams take turns at having more rows than a window holds.
    """
    stage.turn += 1
    for names in (("a", "b"), ("quarantine", "invites")):
        live = [name for name in names if stage.station.registers[stage.keys[name]].content]
        oldest = min(
            live, key=lambda n: stage.station.registers[stage.keys[n]].revision, default=""
        )
        for name in names:
            _write(stage, name, deletes=len(live) == len(names) and name == oldest)
    for number, (name, stream) in enumerate(stage.chains, stage.turn):
        stage.chains[name, stream].post(8 if number % 3 == 0 else 0)
        _change(stage, name, stream)
    if stage.realms:
        stage.announce(*stage.realms.values())
    for step in (
        Step("send", count=3),
        Step("welcome", count=2),
        Step("send", "limited", count=4),
        Step("resend"),
        Step("notify", ("updated", "repeated", "restored")[stage.turn % 3]),
        Step("propose"),
        Step("end", ("consumed", "removed", "expired")[stage.turn % 3]),
        Step("roster", "partial" if stage.turn % 2 == 0 else "whole"),
        Step("roster", "partial" if stage.turn % 2 else "whole", realm="late"),
    ):
        if ACTIONS[step.do].needs.issubset(stage.features):
            await ACTIONS[step.do].take(stage, step)
