"""Plays a vector's steps on a live Station: its keys, its drafts, its queues and its stream."""

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import scenario
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.engine.verdicts.records import Evidence, Observation
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import NEVER_COLLECTS, past_retention
from stationcheck.suites.station.actors.connection import RESTARTS
from stationcheck.suites.station.actors.convergence import shows_only, shows_state
from stationcheck.suites.station.actors.devices import Device, Write
from stationcheck.suites.station.actors.drafts import Proposal, consuming, given_proposed
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.keys import given_ordinary_row
from stationcheck.suites.station.actors.mail import Letter, Mailbox, given_sent, mailbox
from stationcheck.suites.station.actors.polling import GAP, Refused
from stationcheck.suites.station.actors.queue_checks import emptied_by
from stationcheck.suites.station.actors.steps.key_player import KeyPlayer
from stationcheck.suites.station.actors.steps.plan import (
    HOOK_CLAUSES,
    MAIN_KEY,
    Step,
    device_names,
    step_demands,
)


@scenario(judges=step_demands, parameters="steps")
async def steps(case: StationCase, row: KeyRow, steps: list[JsonObject]) -> None:
    """A list of steps by one account's devices, with every answer and read held to the model."""
    typed = [Step(**step) for step in steps]
    names = device_names(typed)
    story = _Story(case, row, dict(zip(names, await case.devices(*names), strict=True)))
    if typed[0].do != "arrange":
        await story.take(Step("get", typed[0].device))
    for step in typed:
        await story.take(step)
    await story.show_that_writes_work()


class _Story:
    def __init__(self, case: StationCase, row: KeyRow, devices: dict[str, Device]) -> None:
        self._case = case
        self._devices = devices
        self._keys = {MAIN_KEY: KeyPlayer(case, row, case.fresh_key(row))}
        self._writes: dict[str | None, tuple[KeyPlayer, Device, Write]] = {}
        self._agent: Device | None = None
        self._proposals: dict[str, Proposal] = {}
        self._queues: dict[str, list[Letter]] = {name: [] for name in devices}
        """What each device has been sent, and has not acknowledged."""
        self._listings: dict[str | None, tuple[Device, Mailbox]] = {}
        self._feeds: dict[str, Feed] = {}

    async def take(self, step: Step) -> None:
        device = self._devices[step.device]
        match step.do:
            case "arrange":
                await self._key(step).arrange(device, step)
            case "put" | "delete":
                key = self._key(step)
                self._writes[step.name] = (key, device, await key.write(device, step))
            case "retry":
                key, device, write = self._writes[step.of]
                await key.retry(device, write)
            case "get":
                await self._key(step).get(device)
            case "list":
                listing = await device.list_keys()
                for key in self._keys.values():
                    key.judge_listing(listing)
            case "propose":
                await self._propose(str(step.name))
            case "consume":
                draft = str(step.of)
                await self._keys[draft].consume(device, consuming(device, self._proposals[draft]))
            case "send":
                self._queues[str(step.to)] += await given_sent(device, self._devices[str(step.to)])
            case "inbox":
                self._listings[step.name] = (device, listed := await mailbox(device))
                self._require("CS-10-5", listed.holds(self._queues[device.name]))
            case "ack":
                await self._acknowledge(*self._listings[step.of])
            case "baseline" | "resume":
                await self._sync(
                    device, self._feeds.get(device.name) if step.do == "resume" else None
                )
            case _:
                evidence = await self._upheave(device, step.do)
                for key in self._keys.values():
                    await key.survive(device, step.do, evidence)

    async def show_that_writes_work(self) -> None:
        """Otherwise a Station that knows no keys and takes no writes would pass some cases."""
        device = next(iter(self._devices.values()))
        if any(Verb.DELETE in key.refused_verbs for key in self._keys.values()):
            await self._case.given_working(device, Verb.DELETE)
        elif not any(key.accepted for key in self._keys.values()):
            await self._case.given_working(device)

    def _key(self, step: Step) -> KeyPlayer:
        if step.key not in self._keys:
            row = given_ordinary_row(self._case.registry.rows)
            self._keys[step.key] = KeyPlayer(self._case, row, self._case.fresh_key(row))
        return self._keys[step.key]

    async def _propose(self, name: str) -> None:
        devices = list(self._devices.values())
        row = next((row for row in self._case.registry.rows if row.source_gated), None)
        if row is None:
            raise Blocked("the key registry has no row for drafts")
        self._agent = self._agent or await self._case.agent(devices[0].account)
        self._proposals[name] = proposal = await given_proposed(self._agent, devices)
        self._keys[name] = KeyPlayer(self._case, row, proposal.key)

    async def _acknowledge(self, device: Device, listed: Mailbox) -> None:
        if not listed.deliveries:  # so it came with no token
            return
        queue = self._queues[device.name]
        clause = "CS-10.1-3" if any(each.id in listed.ids for each in queue) else "CS-10.1-4"
        queue[:] = [each for each in queue if each.id not in listed.ids]
        self._require(clause, await emptied_by(device, listed.token, leaving=queue))

    async def _sync(self, device: Device, resumed: Feed | None) -> None:
        clauses = (
            ("CS-7-1", "CS-3.3-7", "CS-10.0-1") if resumed else ("CS-2.3-5",) * 2 + ("CS-10-5",)
        )
        try:
            feed = await self._caught_up(device, resumed or await Feed(device).baseline())
        except Refused as refusal:
            if not resumed or refusal.cause not in GAP:  # a Station may always ask for a resync
                raise
            feed = await self._caught_up(device, await Feed(device).baseline())
        self._feeds[device.name] = feed
        for clause, expectation in zip(clauses, self._views(device, feed), strict=True):
            self._require(clause, expectation)
        accepted = [write for key in self._keys.values() for write in key.accepted]
        keys = [key.state.key for key in self._keys.values()]
        self._require("AD-5.1-17", shows_only(feed, keys, accepted))

    async def _caught_up(self, device: Device, feed: Feed) -> Feed:
        await feed.arrives("the present state", lambda: all(self._views(device, feed)))
        return feed

    def _views(self, device: Device, feed: Feed) -> tuple[Expectation, ...]:
        """What the feed shows of the keys, of the intents and of the device's queue."""
        intents = (
            proposal.is_in(feed, "consumed" if self._keys[name].accepted else "available")
            for name, proposal in self._proposals.items()
        )
        shown = set(feed.mailbox.ids)
        missing = sum(each.id not in shown for each in self._queues[device.name])
        return (
            first_broken(shows_state(feed, key.state) for key in self._keys.values()),
            first_broken(intents),
            feed.expect(not missing, "every unacknowledged delivery", f"{missing} missing"),
        )

    async def _upheave(self, device: Device, upheaval: str) -> Evidence:
        if upheaval in RESTARTS:
            await self._case.connection.restart(upheaval)
            return Observation(f"the {upheaval} hook", "restarted the Station")
        # A spare tombstone shows whether this Station collects anything at all.
        spare = await device.given_tombstone(self._case.ordinary_key())
        collection = await self._case.collect(device.account, after_ms=past_retention(self._case))
        if spare.key not in collection.keys:
            for clause in HOOK_CLAUSES["gc"]:
                self._case.recorder.not_applicable(clause, NEVER_COLLECTS)
        return collection.evidence

    def _require(self, clause: str, expectation: Expectation) -> None:
        self._case.recorder.judge(clause, expectation)
        if not expectation:
            self._case.recorder.end(clause)
