"""Plays steps on the model's predictions alone."""

from dataclasses import replace
from typing import NoReturn

from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import BadParameters
from stationcheck.suites.station.actors.keys import ORDINARY_STAND_IN, is_creatable
from stationcheck.suites.station.actors.steps.step import MAIN_KEY, Step, account_of
from stationcheck.suites.station.model.account_data.predictions import (
    Answer,
    Known,
    Prediction,
    ReadBack,
)

_STREAMS = ("realm", "circle")
_BY_NO_DEVICE = ("collect", "restart", "kill", "advance", "replay", "audit", "retry", "ack")


class Rehearsal:
    def __init__(self, row: KeyRow, deletes_unwritten: bool, deletes_tombstones: bool) -> None:
        self._row, self._registers = row, dict[tuple[str, str], Known]()
        self._key = ("", MAIN_KEY)
        self._named: dict[str | None, Step] = {}
        self._consumed: set[str | None] = set()
        self._following: set[str] = set()
        self._revoked: set[str] = set()
        self._members: dict[str | None, set[str]] = {}
        self._deletes_unwritten = deletes_unwritten
        self._deletes_tombstones = deletes_tombstones
        self._sent: dict[str | None, tuple[Verb, int, bool]] = {}
        self._clauses: set[str] = set()
        self._promised: set[str] | None = None
        self._index = 0

    @property
    def _register(self) -> Known:
        row = self._row if self._key[1] == MAIN_KEY else ORDINARY_STAND_IN
        return self._registers.setdefault(self._key, Known(row))

    @_register.setter
    def _register(self, register: Known) -> None:
        self._registers[self._key] = register

    def play(self, steps: list[Step]) -> set[str]:
        """Returns the clauses that the steps are sure to judge."""
        if steps[0].do != "arrange":
            self._key = (steps[0].account, MAIN_KEY)
            self._get()
        for self._index, step in enumerate(steps):
            self._take(step)
            if step.name in self._named:
                self._refuse("name", f'an earlier step is named "{step.name}" too')
            if step.name:
                self._named[step.name] = step
        return self._clauses if self._promised is None else self._promised

    def _take(self, step: Step) -> None:
        origin = self._earlier(step, "put", "delete") if step.do == "retry" else step
        self._key = (origin.account, origin.key)
        actor = self._earlier(step, "inbox") if step.do == "ack" else origin
        if actor.device in self._revoked and (actor is not step or step.do not in _BY_NO_DEVICE):
            self._refuse("do", f"{actor.device} has been revoked, so only an audit tries it")
        match step.do:
            case _ if self._is_draft(origin.key):
                # What is due there depends on the draft's row, so it is watched but not promised.
                if (
                    origin.key not in self._consumed
                    or self._named[origin.key].account != origin.account
                ):
                    self._refuse("key", f'the draft "{origin.key}" has not been consumed yet')
            case "arrange":
                self._arrange(step)
            case "put" | "delete":
                self._write(step)
            case "retry":
                self._retry(step)
            case "get":
                self._get()
            case "list" if any(account == step.account for account, _ in self._registers):
                self._clauses.add("AD-5.5-11")
            case "propose" if any(key == step.name for _, key in self._registers):
                self._refuse("name", f'a key is named "{step.name}" already')
            case "consume":
                self._consume(step)
            case "inbox":
                self._clauses.add("CS-10-5")
            case "send" if step.to in self._revoked:
                self._refuse("to", f"{step.to} has been revoked")
            case "baseline" | "resume":
                resumes = step.do == "resume" and step.device in self._following
                self._clauses.add("CS-7-1" if resumes else "CS-2.3-5")
                self._following.add(step.device)
            case "collect" | "restart" | "kill":
                for key in self._registers:
                    self._key = key
                    self._register = replace(self._register, survived=step.do)
                    self._read_back(self._register.predict_read())
            case "revoke":
                self._revoked.add(step.device)
            case "realm" | "circle" | "join" | "leave" | "post" | "snapshot" | "follow":
                self._act_in_realm(step)
        # An intent may have expired, or a write that was refused be accepted now.
        has_intents = any(each.do == "propose" for each in self._named.values())
        if step.do in ("replay", "revoke") or (has_intents and step.do in ("collect", "advance")):
            self._promised = set(self._clauses) if self._promised is None else self._promised

    def _is_draft(self, key: str) -> bool:
        return key in self._named and self._named[key].do == "propose"

    def _earlier(self, step: Step, *kinds: str) -> Step:
        earlier = self._named.get(step.of)
        if earlier is None or earlier.do not in kinds:
            self._refuse("of", f'no earlier {" or ".join(kinds)} is named "{step.of}"')
        return earlier

    def _consume(self, step: Step) -> None:
        if self._earlier(step, "propose").account != step.account:
            self._refuse("device", f'"{step.of}" was proposed to another account')
        self._clauses.add("AD-1-7" if step.of in self._consumed else "AD-1-6")
        self._consumed.add(step.of)

    def _act_in_realm(self, step: Step) -> None:
        account = account_of(step.device)
        if step.do == "realm":
            self._members[step.name] = {account}
            return
        stream = self._earlier(
            step, *(_STREAMS if step.do in ("join", "leave", "post") else _STREAMS[:1])
        )
        members = self._members[stream.name]
        if step.do == "join" and (
            account in members or account not in self._members.get(stream.of, {account})
        ):
            self._refuse(
                "device", "only one who is outside joins, and a Circle only within its Realm"
            )
        if step.do != "join" and account not in members:
            self._refuse("device", f'its account is no member of "{stream.name}"')
        if step.do == "leave" and account == stream.account:
            self._refuse("device", "a founder stays")
        if step.do == "circle":
            self._members[step.name] = {account}
        elif step.do == "join":
            members.add(account)
        elif step.do == "leave":
            inner = [
                name
                for name, each in self._named.items()
                if each.do == "circle" and each.of == stream.name
            ]
            for name in (stream.name, *inner):
                self._members[name].discard(account)

    def _arrange(self, step: Step) -> None:
        row = self._register.row
        if self._index > 0:
            self._refuse("do", "arrange can only be the first step")
        self._need_creatable_row()
        if step.deleted and (step.revision < 2 or Verb.DELETE not in row.verbs):
            self._refuse("deleted", "a tombstone takes a row with delete, and revision 2 or more")
        self._register = Known(row, step.revision, None if step.deleted else "arranged")

    def _write(self, step: Step) -> None:
        verb, expecting = (
            Verb(step.do),
            self._register.revision if step.expecting is None else step.expecting,
        )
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
