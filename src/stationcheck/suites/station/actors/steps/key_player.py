"""Plays the steps that concern one key on a live Station, and holds it to the model."""

from collections.abc import Sequence
from dataclasses import replace

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import Evidence
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device, Write
from stationcheck.suites.station.actors.replies import Listing, Reading, Reply
from stationcheck.suites.station.actors.steps.model import Answer, Prediction, ReadBack, Register
from stationcheck.suites.station.actors.steps.plan import Step
from stationcheck.suites.station.actors.values import State


class KeyPlayer:
    def __init__(self, case: StationCase, row: KeyRow, key: str) -> None:
        self._case = case
        self._key = key
        self._register = Register(row)
        self.accepted: list[Write] = []
        self.refused_verbs: set[Verb] = set()
        self._cause: tuple[Evidence, ...] = ()
        self._diverged_on: str | None = None

    async def write(self, device: Device, step: Step) -> Write:
        verb, expecting = Verb(step.do), step.expected_revision(self._register)
        write = device.prepare(verb, self._key, expecting)
        await self._send(device, write, self._register.predict_write(verb, expecting))
        return write

    async def retry(self, device: Device, write: Write) -> None:
        was_accepted = write in self.accepted
        due = self._register.predict_retry(write.verb, write.expecting, was_accepted=was_accepted)
        await self._send(device, write, due)

    async def consume(self, device: Device, write: Write) -> None:
        """The first write of a draft key, which its intent allows once."""
        answer, clause = (
            (Answer.REFUSED, "AD-1-7") if self.accepted else (Answer.ACCEPTED, "AD-1-6")
        )
        await self._send(device, write, Prediction(answer, (clause,), ReadBack.under(clause)))

    def judge_listing(self, listing: Listing) -> None:
        self._judge(["AD-5.5-11"], listing.agrees_with(self.state).after(*self._cause))

    async def survive(self, device: Device, upheaval: str, evidence: Evidence) -> None:
        self._cause, self._register = (evidence,), replace(self._register, survived=upheaval)
        await self._read_back(device, self._register.predict_read())
        self._stop_if_diverged()

    @property
    def state(self) -> State:
        return State(self._key, self._register.revision, self._register.content)

    async def arrange(self, device: Device, step: Step) -> None:
        state = self.state
        while state.revision < step.revision:
            deleting = step.deleted and state.revision + 1 == step.revision
            write = device.prepare(Verb.DELETE if deleting else Verb.PUT, self._key, state.revision)
            given((await device.send(write)).accepted())
            self.accepted.append(write)
            state = write.outcome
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
            self.accepted.append(write)
            self._judge(prediction.read_back.revision, reply.has_revision(self._register.revision))
            if write.verb is Verb.PUT:
                self._judge(prediction.read_back.content, reply.echoes(write.content))
        elif reply.code == "cas_conflict" and reply.code in prediction.answer.value:
            self._judge_details(reply, "AD-5.2-1")
        elif prediction.answer is Answer.REFUSED:
            self.refused_verbs.add(write.verb)

        self._cause = (reply.exchange,)
        reading = await self._read_back(device, prediction.due(written=written))
        if written and before.revision > 0:
            self._hold(["AD-5.1-4"], reading.not_below(before.revision).after(*self._cause))
        self._stop_if_diverged()

    async def get(self, device: Device) -> None:
        reading = await self._read_back(device, self._register.predict_read())
        if not self._register.live and reading.code == "not_found":
            self._judge_details(reading, "AD-5.2-2")
        self._stop_if_diverged()

    async def _read_back(self, device: Device, due: ReadBack) -> Reading:
        reading, state = await device.read(self._key), self.state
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
        state = self.state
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
