"""SIGKILL in mid-load. This shows safety against the crash of a process, not against power loss."""

import asyncio
import time
from dataclasses import dataclass, field

from stationcheck.arkret.registry import Verb
from stationcheck.engine.authoring.scenario import Demands, generated_case, scenario
from stationcheck.engine.authoring.suite import StrategyContext
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import CaseRecord
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.drafts import Proposal, consuming, propose
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import Letter, batch, given_sent, letter, mailbox
from stationcheck.suites.station.explore.load import (
    FEED_BUDGET_BYTES,
    Load,
    Subscriber,
    unless_lost,
)
from stationcheck.suites.station.explore.verdicts import (
    HISTORY_CLAUSES,
    STREAM_CLAUSES,
    Landmark,
    judge_history,
)

_WRITERS = 4
_DRAFTERS = 2
_MOST_LETTERS = 30  # no queue under test is smaller
_LOAD_SECONDS = (0.05, 0.4)
_CLAUSES = {"stream": STREAM_CLAUSES, "queue": ("CS-10.1-11",), "agents": ("AD-1-9", "AD-1-10")}


@dataclass
class _Mail:
    sender: Device
    recipient: Device
    acknowledged: list[Letter]

    async def work(self, over: asyncio.Event, seconds: float) -> None:
        while not over.is_set() and len(self.acknowledged) < _MOST_LETTERS:
            sent = letter(self.recipient)
            if not (reply := await unless_lost(self.sender.send(batch(sent)))):
                return
            given(reply.accepted())
            self.acknowledged.append(sent)
            await asyncio.sleep(seconds / _MOST_LETTERS)

    async def is_kept(self) -> Expectation:
        shown = await mailbox(self.recipient)
        lost = len({each.id for each in self.acknowledged} - set(shown.ids))
        expected = f"all {len(self.acknowledged)} messages that were accepted before the kill"
        return Expectation(not lost, expected, f"{lost} missing", shown.evidence)


@dataclass
class _Drafts:
    agent: Device
    holder: Device
    last_state: list[tuple[Proposal, str | None]] = field(default_factory=list)
    """Each with the state that an answer has promised, if any."""

    async def draft(self) -> bool:
        """Whether both its requests were answered."""
        proposal, index = propose(self.agent, [self.holder]), len(self.last_state)
        self.last_state.append((proposal, None))
        for state, sender, request in (
            ("available", self.agent, proposal.request),
            ("consumed", self.holder, consuming(self.holder, proposal).request),
        ):
            if not (reply := await unless_lost(sender.send(request))):
                return False
            given(reply.accepted())
            self.last_state[index] = (proposal, state)
        return True

    async def work(self, over: asyncio.Event) -> None:
        while not over.is_set() and await self.draft():
            pass

    async def judge(self, case: StationCase) -> None:
        feed = await Feed(self.holder, budget=FEED_BUDGET_BYTES).baseline()
        for proposal, promised in self.last_state:
            state, reading = proposal.state_in(feed), await self.holder.read(proposal.key)
            whole = reading.ok == (state == "consumed") and (reading.ok or promised != "consumed")
            actual = f"{'the' if reading.ok else 'no'} draft, and its intent {state}"
            expected = "a draft with its consumed intent"
            if promised != "consumed":
                expected += ", or neither"
            case.require("AD-1-9", reading.expect(whole, expected, actual).after(*feed.last))
            if promised:
                expected = "the intent of a proposal that was accepted before the kill"
                case.require("AD-1-10", feed.expect(state != "absent", expected, "none"))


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
    mail = drafts = None
    if "queue" in features:
        recipient = await case.device("a recipient")
        mail = _Mail(devices[0], recipient, await given_sent(devices[0], recipient))
    if "agents" in features:
        holder = await case.device("a controller")
        drafts = _Drafts(await case.agent(holder.account), holder)
        given(Expectation(await drafts.draft(), "a first draft to be answered", "no answer"))

    async def kill() -> Landmark:
        await asyncio.sleep(seconds)
        start = time.monotonic()
        await case.connection.restart("kill")
        over.set()
        return Landmark("the Station", "is killed and starts again", start, time.monotonic())

    killing = asyncio.ensure_future(kill())
    work = [load.work(each, lambda answered: answered and not over.is_set()) for each in devices]
    work += [mail.work(over, seconds)] if mail else []
    work += [drafts.work(over) for _ in range(_DRAFTERS)] if drafts else []
    try:
        await together(work)
    finally:
        outage = await killing  # whatever ends the load, the Station must be there again

    states = await load.final_states(devices[-1])
    judge_history(load, outage)
    if mail:
        case.check("CS-10.1-11", await mail.is_kept())
    if drafts:
        await drafts.judge(case)
    if subscriber:
        await subscriber.converges(load, states)


async def play_crash(context: StrategyContext, number: int) -> list[CaseRecord]:
    features = context.features & _CLAUSES.keys()
    if "stream" not in features:  # an intent shows nowhere else
        features -= {"agents"}
    return [
        await context.run_case(
            generated_case(f"crashes[{number}]", crash, features=frozenset(features))
        )
    ]
