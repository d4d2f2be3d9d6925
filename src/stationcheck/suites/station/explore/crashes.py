"""SIGKILL in mid-load. This shows safety against the crash of a process, not against power loss."""

import asyncio
from dataclasses import dataclass, field

from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.scenario import Demands, generated_case, scenario
from stationcheck.engine.authoring.suite import StrategyContext
from stationcheck.engine.tasks.waiting import in_turns, together
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import CaseRecord
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.drafts import consuming, propose
from stationcheck.suites.station.actors.followers import Subscriber
from stationcheck.suites.station.actors.mail import batch, given_sent, letter, mailbox
from stationcheck.suites.station.explore.load import STREAM_CLAUSES, Load, unless_lost
from stationcheck.suites.station.model.account_data.contradictions import HISTORY_CLAUSES

_WRITERS = 4
_DRAFTERS = 2
_MOST_LETTERS = 29  # and one before: no queue under test is smaller than 30
_LOAD_SECONDS = (0.05, 0.4)
_CLAUSES = {"stream": STREAM_CLAUSES, "queue": ("CS-10.1-11",), "agents": ("AD-1-9", "CS-2.3-5")}


async def _send(sender: Device, recipient: Device, over: asyncio.Event, seconds: float) -> None:
    for _ in range(_MOST_LETTERS):
        if over.is_set() or not (reply := await unless_lost(sender.send(batch(letter(recipient))))):
            return
        given(reply.accepted())
        await asyncio.sleep(seconds / _MOST_LETTERS)


@dataclass
class _Drafts:
    agent: Device
    holder: Device
    keys: list[str] = field(default_factory=list)

    async def draft(self) -> bool:
        """Whether both its requests were answered."""
        proposal = propose(self.agent, [self.holder])
        self.keys.append(proposal.key)
        for sender, request in (
            (self.agent, proposal.request),
            (self.holder, consuming(self.holder, proposal).request),
        ):
            if not (reply := await unless_lost(sender.send(request))):
                return False
            given(reply.accepted())
        return True

    async def work(self, over: asyncio.Event) -> None:
        while not over.is_set() and await self.draft():
            pass

    async def read_both_sides(self) -> None:
        """Intents before and after, so that either half of a write shows without the other."""
        await Subscriber(self.holder).catches_up()
        await in_turns(map(self.holder.read, self.keys))
        await Subscriber(self.holder).catches_up()


def _demands(features: frozenset[str]) -> Demands:
    more = (clause for feature in sorted(features) for clause in _CLAUSES[feature])
    return Demands((*HISTORY_CLAUSES, *more), features | {"kill"})


@scenario(judges=_demands)
async def crash(case: StationCase, features: frozenset[str]) -> None:
    """After SIGKILL, all that was acknowledged is there, and no write is there by half."""
    devices = await case.devices(*(f"device {n + 1}" for n in range(_WRITERS)))
    load, over = Load(case, [case.ordinary_key() for _ in range(3)]), asyncio.Event()
    seconds = case.random.uniform(*_LOAD_SECONDS)
    subscriber = Subscriber(devices[0]) if "stream" in features else None
    if subscriber:
        await subscriber.feed.baseline()
    # One of each comes first, so that even the slowest Station has something to lose.
    await load.write(devices[0], Verb.PUT, load.keys[0], 0)
    recipient = drafts = None
    if "queue" in features:
        recipient = await case.device("a recipient")
        await given_sent(devices[0], recipient)
    if "agents" in features:
        holder = await case.device("a controller")
        drafts = _Drafts(await case.agent(holder.account), holder)
        given(Expectation(await drafts.draft(), "a first draft to be answered", "no answer"))

    async def kill() -> None:
        await asyncio.sleep(seconds)
        await case.restart("kill")
        over.set()

    killing = asyncio.ensure_future(kill())
    work = [load.work(each, lambda answered: answered and not over.is_set()) for each in devices]
    work += [_send(devices[0], recipient, over, seconds)] if recipient else []
    work += [drafts.work(over) for _ in range(_DRAFTERS)] if drafts else []
    try:
        await together(work)
    finally:
        await killing  # whatever ends the load, the Station must be there again

    await load.finish(devices[-1])
    if recipient:
        await mailbox(recipient)
    if drafts:
        await drafts.read_both_sides()
    if subscriber:
        await subscriber.catches_up()


async def play_crash(context: StrategyContext, number: int) -> list[CaseRecord]:
    features = context.features & _CLAUSES.keys()
    if "stream" not in features:  # an intent shows nowhere else
        features -= {"agents"}
    return [
        await context.run_case(
            generated_case(f"crashes[{number}]", crash, features=frozenset(features))
        )
    ]
