"""Plays a vector's steps on one key of a live Station, and holds it to the model."""

from collections.abc import Sequence
from dataclasses import replace

from stationcheck.arkret.actors.case import StationCase
from stationcheck.arkret.actors.connection import RESTARTS
from stationcheck.arkret.actors.devices import Device, Write
from stationcheck.arkret.actors.replies import Reading, Reply
from stationcheck.arkret.actors.values import State
from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.arkret.scenarios.common import NEVER_COLLECTS, past_retention
from stationcheck.arkret.scenarios.model import Answer, Prediction, ReadBack, Register
from stationcheck.arkret.scenarios.step_plan import Step, step_demands
from stationcheck.engine.recorder import Expectation
from stationcheck.engine.records import Evidence, Observation
from stationcheck.engine.scenario import scenario
from stationcheck.jsondata import JsonObject


@scenario(judges=step_demands, parameters="steps")
async def steps(case: StationCase, row: KeyRow, steps: list[JsonObject]) -> None:
    """A list of steps on one key, with every answer and read held to the model."""
    typed = [Step(**step) for step in steps]
    names = list(dict.fromkeys(step.device for step in typed))
    player = _Player(case, row, dict(zip(names, await case.devices(*names), strict=True)))
    if typed[0].do != "arrange":
        await player.take(Step("get", typed[0].device))
    for step in typed:
        await player.take(step)
    await player.show_that_writes_work()


class _Player:
    def __init__(self, case: StationCase, row: KeyRow, devices: dict[str, Device]) -> None:
        self._case = case
        self._devices = devices
        self._key = case.fresh_key(row)
        self._register = Register(row)
        self._named: dict[str | None, tuple[Device, Write]] = {}
        self._accepted: list[Write] = []
        self._refused_verbs: set[Verb] = set()
        self._cause: tuple[Evidence, ...] = ()
        self._diverged_on: str | None = None

    async def take(self, step: Step) -> None:
        device = self._devices[step.device]
        match step.do:
            case "arrange":
                await self._arrange(device, step)
            case "put" | "delete":
                verb, expecting = Verb(step.do), step.expected_revision(self._register)
                write = device.prepare(verb, self._key, expecting)
                self._named[step.name] = (device, write)
                await self._send(device, write, self._register.predict_write(verb, expecting))
            case "retry":
                device, write = self._named[step.of]
                prediction = self._register.predict_retry(
                    write.verb, write.expecting, was_accepted=write in self._accepted
                )
                await self._send(device, write, prediction)
            case "get":
                await self._get(device)
            case "list":
                listing = await device.list_keys()
                self._judge(["AD-5.5-11"], listing.agrees_with(self._state).after(*self._cause))
            case _:
                await self._survive(device, step.do)

    async def show_that_writes_work(self) -> None:
        """Otherwise a Station that knows no keys and takes no writes would pass some cases."""
        device = next(iter(self._devices.values()))
        if Verb.DELETE in self._refused_verbs:
            await self._case.given_working(device, Verb.DELETE)
        elif self._register.revision == 0:
            await self._case.given_working(device)

    @property
    def _state(self) -> State:
        return State(self._key, self._register.revision, self._register.content)

    async def _arrange(self, device: Device, step: Step) -> None:
        state = self._state
        while state.revision < step.revision:
            deleting = step.deleted and state.revision + 1 == step.revision
            state = await device.given_accepted(Verb.DELETE if deleting else Verb.PUT, state)
        await device.given_shown(state)
        self._register = replace(self._register, revision=state.revision, content=state.content)

    async def _send(self, device: Device, write: Write, prediction: Prediction) -> None:
        before = self._register
        reply = await device.send(write)
        self._hold(prediction.clauses, _answered(reply, write, prediction.answer))
        self._stop_if_diverged()

        written = reply.ok and prediction.answer is not Answer.FIRST_OUTCOME_OR_CONFLICT
        if written:
            self._register = before.written(write.content)
            self._accepted.append(write)
            self._judge(prediction.read_back.revision, reply.has_revision(self._register.revision))
            if write.verb is Verb.PUT:
                self._judge(prediction.read_back.content, reply.echoes(write.content))
        elif reply.code == "cas_conflict" and reply.code in prediction.answer.value:
            self._judge_details(reply, "AD-5.2-1")
        elif prediction.answer is Answer.REFUSED:
            self._refused_verbs.add(write.verb)

        self._cause = (reply.exchange,)
        reading = await self._read_back(device, prediction.due(written=written))
        if written and before.revision > 0:
            self._hold(["AD-5.1-4"], reading.not_below(before.revision).after(*self._cause))
        self._stop_if_diverged()

    async def _get(self, device: Device) -> None:
        reading = await self._read_back(device, self._register.predict_read())
        if not self._register.live and reading.code == "not_found":
            self._judge_details(reading, "AD-5.2-2")
        self._stop_if_diverged()

    async def _survive(self, device: Device, upheaval: str) -> None:
        if upheaval in RESTARTS:
            await self._case.connection.restart(upheaval)
            self._cause = (Observation(f"the {upheaval} hook", "restarted the Station"),)
        else:
            # A spare tombstone shows whether this Station collects anything at all.
            spare = await device.given_tombstone(self._case.ordinary_key())
            collection = await self._case.collect(
                device.account, after_ms=past_retention(self._case)
            )
            self._cause = (collection.evidence,)
            if spare.key not in collection.keys:
                for clause in ("AD-5.1-5", "AD-5.3-2", "AD-5.3-6"):
                    self._case.recorder.not_applicable(clause, NEVER_COLLECTS)
        self._register = replace(self._register, survived=upheaval)
        await self._read_back(device, self._register.predict_read())
        self._stop_if_diverged()

    async def _read_back(self, device: Device, due: ReadBack) -> Reading:
        reading, state = await device.read(self._key), self._state
        self._hold(due.content, reading.has_content(state.content).after(*self._cause))
        if state.revision == 0 and reading.code == "not_found":
            self._hold(["AD-5.2-2"], reading.has_closed_details())
        # With something else wrong and no revision in sight, there is one fault, not two.
        if reading.revision is not None or not self._diverged_on:
            self._hold(due.revision, reading.has_revision(state.revision).after(*self._cause))
        if state.live and not (shown := reading.shows(state)):
            listing = await device.list_keys()
            if listing.agrees_with(state):
                self._case.recorder.watch("AD-5.5-11", shown.after(listing.exchange))
        return reading

    def _judge_details(self, reply: Reply, clause: str) -> None:
        state = self._state
        self._judge([clause], reply.reports(state))
        entry = reply.carries_entry(state) if state.live else reply.omits_entry()
        self._judge([self._register.entry_clause], entry)

    def _judge(self, clauses: Sequence[str], expectation: Expectation) -> None:
        for clause in clauses:
            self._case.recorder.judge(clause, expectation)

    def _hold(self, clauses: Sequence[str], expectation: Expectation) -> None:
        """Judges something without which the model no longer describes the Station."""
        self._judge(clauses, expectation)
        if not expectation and self._diverged_on is None:
            self._diverged_on = clauses[0]

    def _stop_if_diverged(self) -> None:
        if self._diverged_on:
            self._case.recorder.end(self._diverged_on)


def _answered(reply: Reply, write: Write, answer: Answer) -> Expectation:
    match answer:
        case Answer.ACCEPTED:
            return reply.accepted()
        case Answer.CONFLICT:
            return reply.refused("cas_conflict")
        case Answer.REFUSED:
            return reply.refused()
        case Answer.ACCEPTED_OR_REFUSED:
            return reply.accepted_or_refused()
        case Answer.FIRST_OUTCOME_OR_CONFLICT:
            return reply.repeats_or_conflicts(write.outcome)
