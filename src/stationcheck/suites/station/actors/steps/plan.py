"""Rehearses a vector's steps on the model alone, to check them and learn what they judge."""

from dataclasses import dataclass, replace
from itertools import product
from typing import NoReturn

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import BadParameters, Demands
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.keys import ORDINARY_STAND_IN, is_creatable
from stationcheck.suites.station.actors.steps.model import Answer, Prediction, ReadBack, Register

MAX_DEVICES = 8
MAIN_KEY = "main"
NEEDS = {
    "collect": "gc",
    "restart": "restart",
    "kill": "kill",
    **dict.fromkeys(("propose", "consume"), "agents"),
    **dict.fromkeys(("send", "inbox", "ack"), "queue"),
    **dict.fromkeys(("baseline", "resume"), "stream"),
}
HOOK_CLAUSES = {
    "gc": {"AD-5.1-5", "AD-5.3-2", "AD-5.3-6"},
    "restart": {"AD-5.3-3"},
    "kill": {"AD-5.3-3"},
}


@dataclass(frozen=True)
class Step:
    do: str
    device: str = "phone"
    key: str = MAIN_KEY
    to: str | None = None
    expecting: int | None = None
    """Without it, the register's current revision."""
    name: str | None = None
    of: str | None = None
    outcome: str | None = None
    revision: int = 0
    deleted: bool = False

    def expected_revision(self, register: Register) -> int:
        return register.revision if self.expecting is None else self.expecting


def device_names(steps: list[Step]) -> list[str]:
    return list(dict.fromkeys(name for step in steps for name in (step.device, step.to) if name))


def step_demands(row: KeyRow, steps: list[JsonObject]) -> Demands:
    typed = [Step(**step) for step in steps]
    if len(device_names(typed)) > MAX_DEVICES:
        raise BadParameters(("steps",), f"a case has at most {MAX_DEVICES} devices")
    # A Station may refuse to delete a key that is unwritten, or deleted already. Only what is
    # judged on every one of those paths can be promised.
    paths = [_Rehearsal(row, *choice).play(typed) for choice in product((True, False), repeat=2)]
    needs = frozenset(NEEDS[step.do] for step in typed if step.do in NEEDS)
    if "gc" in needs and needs & {"agents", "stream"}:
        raise BadParameters(("steps",), "collect cannot be combined with drafts or the stream")
    clauses = set.intersection(*paths)
    by_hook = (clauses & HOOK_CLAUSES[need] for need in sorted(needs & HOOK_CLAUSES.keys()))
    judges = next(filter(None, by_hook), clauses)
    return Demands(tuple(sorted(judges)), needs, tuple(sorted(clauses - judges)))


class _Rehearsal:
    def __init__(self, row: KeyRow, deletes_unwritten: bool, deletes_tombstones: bool) -> None:
        self._registers, self._key = {MAIN_KEY: Register(row)}, MAIN_KEY
        self._named: dict[str | None, Step] = {}
        self._consumed: set[str | None] = set()
        self._following: set[str] = set()
        self._deletes_unwritten = deletes_unwritten
        self._deletes_tombstones = deletes_tombstones
        self._sent: dict[str | None, tuple[Verb, int, bool]] = {}
        self._clauses: set[str] = set()
        self._index = 0

    @property
    def _register(self) -> Register:
        return self._registers.setdefault(self._key, Register(ORDINARY_STAND_IN))

    @_register.setter
    def _register(self, register: Register) -> None:
        self._registers[self._key] = register

    def play(self, steps: list[Step]) -> set[str]:
        if steps[0].do != "arrange":
            self._get()
        for self._index, step in enumerate(steps):
            self._take(step)
            if step.name in self._named:
                self._refuse("name", f'an earlier step is named "{step.name}" too')
            if step.name:
                self._named[step.name] = step
        return self._clauses

    def _take(self, step: Step) -> None:
        self._key = self._earlier(step, "put", "delete").key if step.do == "retry" else step.key
        match step.do:
            case _ if self._is_draft(self._key):
                # What is due there depends on the draft's row, so it is watched but not promised.
                if self._key not in self._consumed:
                    self._refuse("key", f'the draft "{self._key}" has not been consumed yet')
            case "arrange":
                self._arrange(step)
            case "put" | "delete":
                self._write(step)
            case "retry":
                self._retry(step)
            case "get":
                self._get()
            case "list":
                self._clauses.add("AD-5.5-11")
            case "propose" if step.name in self._registers:
                self._refuse("name", f'a key is named "{step.name}" already')
            case "propose" | "send":
                pass
            case "consume":
                self._earlier(step, "propose")
                self._clauses.add("AD-1-7" if step.of in self._consumed else "AD-1-6")
                self._consumed.add(step.of)
            case "inbox":
                self._clauses.add("CS-10-5")
            case "ack":
                self._earlier(step, "inbox")
            case "baseline" | "resume":
                resumes = step.do == "resume" and step.device in self._following
                self._clauses.add("CS-7-1" if resumes else "CS-2.3-5")
                self._following.add(step.device)
            case _:
                for key in self._registers:
                    self._key = key
                    self._register = replace(self._register, survived=step.do)
                    self._read_back(self._register.predict_read())

    def _is_draft(self, key: str) -> bool:
        return key in self._named and self._named[key].do == "propose"

    def _earlier(self, step: Step, *kinds: str) -> Step:
        earlier = self._named.get(step.of)
        if earlier is None or earlier.do not in kinds:
            self._refuse("of", f'no earlier {" or ".join(kinds)} is named "{step.of}"')
        return earlier

    def _arrange(self, step: Step) -> None:
        row = self._register.row
        if self._index > 0:
            self._refuse("do", "arrange can only be the first step")
        self._need_creatable_row()
        if step.deleted and (step.revision < 2 or Verb.DELETE not in row.verbs):
            self._refuse("deleted", "a tombstone takes a row with delete, and revision 2 or more")
        self._register = Register(row, step.revision, None if step.deleted else "arranged")

    def _write(self, step: Step) -> None:
        verb, expecting = Verb(step.do), step.expected_revision(self._register)
        if verb in self._register.row.verbs:
            self._need_creatable_row()
        prediction = self._register.predict_write(verb, expecting)
        if step.outcome and prediction.answer.value != (step.outcome,):
            due = " or ".join(prediction.answer.value)
            state = (
                f"{self._register.row.pattern} can be at revision {self._register.revision} here"
            )
            self._refuse("outcome", f"{state}, so the outcome is {due}")
        accepted = self._answer(verb, prediction)
        if step.name:
            self._sent[step.name] = (verb, expecting, accepted)

    def _retry(self, step: Step) -> None:
        verb, expecting, was_accepted = self._sent[step.of]
        prediction = self._register.predict_retry(verb, expecting, was_accepted=was_accepted)
        self._sent[step.of] = (verb, expecting, self._answer(verb, prediction) or was_accepted)

    def _answer(self, verb: Verb, prediction: Prediction) -> bool:
        before = self._register
        self._clauses.update(prediction.clauses)
        if prediction.answer is Answer.CONFLICT:
            self._clauses.update(("AD-5.2-1", before.entry_clause))
        accepted = prediction.answer is Answer.ACCEPTED
        if prediction.answer is Answer.ACCEPTED_OR_REFUSED:
            accepted = self._deletes_tombstones if before.deleted else self._deletes_unwritten
        self._read_back(prediction.due(written=accepted))
        if accepted:
            self._register = before.written("written" if verb is Verb.PUT else None)
            if before.revision > 0:
                self._clauses.add("AD-5.1-4")
        return accepted

    def _get(self) -> None:
        self._read_back(self._register.predict_read())
        if not self._register.live:
            self._clauses.update(("AD-5.2-2", "AD-5.2-4"))

    def _read_back(self, read_back: ReadBack) -> None:
        self._clauses.update(read_back.content, read_back.revision)

    def _need_creatable_row(self) -> None:
        row = self._register.row
        if not is_creatable(row):
            hint = "Choose another row, or add `creatable: true` to each_row."
            self._refuse("do", f"steps cannot create a key of {row.pattern}. {hint}")

    def _refuse(self, member: str, cause: str) -> NoReturn:
        raise BadParameters(("steps", self._index, member), cause)
