"""Looks at every subject of a case, wherever it can be seen, and holds that to the model."""

from itertools import cycle

from stationcheck.engine.tasks.waiting import deadline, seconds_left, together
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.suites.privacy.actors.case import PrivacyCase
from stationcheck.suites.privacy.actors.facts import Facts
from stationcheck.suites.privacy.actors.finds import ERASED_BY, nowhere, still_stored, stored
from stationcheck.suites.privacy.actors.freeze import is_frozen
from stationcheck.suites.privacy.actors.model import Elder, Findings
from stationcheck.suites.privacy.actors.monitors import NAME, REASON
from stationcheck.suites.privacy.actors.orders import Subject
from stationcheck.suites.privacy.actors.people import Family
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.actors.residue.scan import Find
from stationcheck.suites.privacy.terms import NEVER_COPIED

HELD_BY_THE_LIVING = ("valid_consents", "active_memories", "recallable_vectors")
ONCE_ACCEPTED, ONCE_DELETED = "once the DELETE is accepted", "once the DELETE is COMPLETED"
OBJECT_ROWS = (("PR-3.1-5", "export_tasks", "EXPIRED"), ("PR-3.1-6", "segments", "DELETED"))


def objects_are_cleared(facts: Facts, name: str, status: str) -> Expectation:
    expected = f"each of the {name} {status}, with no object, {ONCE_DELETED}"
    for index, row in enumerate(facts[name]):
        if row["status"].upper() != status or row["has_object"]:
            member = "status" if row["status"].upper() != status else "has_object"
            actual = (
                f"one that is {row['status']}, with {'an' if row['has_object'] else 'no'} object"
            )
            return facts.expect(False, expected, name, index, member, actual=actual)
    return facts.expect(facts[name], expected, name, "-", actual="no such row")


def index_is_cleared(facts: Facts) -> Expectation:
    when, statuses = "once pgvector is done", facts.values["index_statuses"]
    others = [index for index, status in enumerate(statuses) if status.upper() != "DELETED"]
    return (
        facts.has("recallable_vectors", 0, when)
        and facts.has("provider_references", 0, when)
        and facts.expect(
            statuses and not others,
            f"each of the index_statuses DELETED {when}",
            "index_statuses",
            others[0] if others else "-",
        )
    )


class Audit:
    """Its first look says what there is to lose, so it must come before any DELETE."""

    def __init__(self, case: PrivacyCase, *subjects: Subject) -> None:
        """Each of these has had a request."""
        self._case, self._model = case, case.api.model
        self._elders = [self._model.elders[each.id] for each in subjects]
        self._facts: dict[Elder, Facts] = {}
        self._finds: set[Find] | None = None
        self._step: Reply | None = None
        self._timeout = seconds_left()
        self._turns = cycle(range(4))

    async def of_the_freeze(self) -> None:
        """The least: no subject whose DELETE was accepted is back."""
        frozen = [each for each in self._model.elders.values() if each.deletion]
        await together(
            self._frozen(each, self._case.families[each.family_id], 0) for each in frozen
        )

    async def after(self, step: Reply, clause: str) -> None:
        """`clause` is the one that the step breaks if it has cost a living subject anything."""
        elders, turn = self._elders, next(self._turns)
        async with deadline(self._timeout):
            await together(self._look_at(elder, step, clause, turn) for elder in elders)
        self._step = step
        self._case.end_at_breach()

    async def of_the_stores(self) -> None:
        """A search reads all of every store, so it is for the steps that a later one could hide."""
        if self._case.has_stores and self._step:
            deleted = [each for each in self._elders if each.deletion and each.deletion.completed]
            finds = await self._case.scan()
            self._finds = finds if self._finds is None else self._finds
            self._model.note(self._judge_stores(self._finds, finds, deleted, self._step))
            self._case.end_at_breach()

    async def _look_at(self, elder: Elder, step: Reply, clause: str, turn: int) -> None:
        """The members take turns."""
        family, model = self._case.families[elder.family_id], self._model
        member, request = family.members[turn], elder.deletion or elder.requests[-1]
        await member.detail(request.id)
        if (listing := await member.listing(elder.subject)).ok:
            extra = member.has_none_unasked_for(listing, "no request but those that were accepted")
            model.note([(clause, extra.after(step.exchange))])
        is_deleted = bool(elder.deletion and elder.deletion.completed)
        if elder.deletion:
            await self._frozen(elder, family, turn)
        else:
            shown = await family.owner.send(elder.subject.endpoints["path"])
            stays = shown.accepted("reading a subject whom nobody deleted").after(step.exchange)
            model.note([(clause, stays)])
        if "inspect" in self._case.hooks:
            is_earlier = elder.deletion and request.accepted is not step
            past = (request.accepted, step) if is_earlier else (step,)
            facts = await self._case.inspect(elder.subject, request.id, *past)
            first = self._facts.setdefault(elder, facts)
            found = (
                _of_the_frozen(facts, is_deleted)
                if elder.deletion
                else _of_the_living(facts, first, clause)
            )
            model.note((*found, *self._of_records(facts)))

    async def _frozen(self, elder: Elder, family: Family, turn: int) -> None:
        assert elder.deletion
        frozen = await is_frozen(self._case, family, elder.subject, family.members[turn : turn + 1])
        self._model.note([("PR-2-13", frozen.after(elder.deletion.accepted.exchange))])

    def _of_records(self, facts: Facts) -> Findings:
        yield "PR-5-2", facts.has_distinct_subtasks()
        ours = self._case.canary_set
        for name in ("subtasks", "audit", "tombstones"):
            yield "PR-2-10", facts.is_free_of("reason", lambda kind: kind == REASON, name, ours)
            yield "PR-1-4", facts.is_free_of("content", lambda k: k in NEVER_COPIED, name, ours)

    def _judge_stores(
        self, before: set[Find], after: set[Find], deleted: list[Elder], step: Reply
    ) -> Findings:
        ours = {canary for each in self._elders for canary in each.subject.canaries}
        new = {each for each in after - before if each.canary in ours or each.canary.kind == REASON}
        gates = (
            f for f in new if f.canary.kind == REASON or (f.canary.kind == NAME and f.in_database)
        )
        yield "PR-2-10", nowhere(gates, "no DELETE's reason or confirmation in a store", step)
        copies = (f for f in new if f.canary.kind in NEVER_COPIED and (f.in_database or f.in_logs))
        yield "PR-1-4", nowhere(copies, "no new copy of a subject's content in a store", step)
        living = (each for each in self._elders if each.is_living)
        kept = {canary for each in living for canary in each.subject.canaries} & stored(before)
        gone = {canary for each in deleted for canary in each.subject.canaries}
        gone -= {c for e in self._elders if e not in deleted for c in e.subject.canaries}
        for clause, kinds in ERASED_BY.values():
            left = [
                f for f in after if f.canary in gone and f.canary.kind in kinds and not f.in_logs
            ]
            erased = nowhere(left, "nothing of a subject's after COMPLETED", step)
            yield clause, erased.after(*_completions(deleted, left, step))
            yield clause, still_stored({c for c in kept if c.kind in kinds}, before, after, step)


def _completions(deleted: list[Elder], left: list[Find], step: Reply) -> list[Exchange]:
    """The answers that called those subjects deleted of whom something is left."""
    whose = (each for each in deleted if any(f.canary in each.subject.canaries for f in left))
    done = (each.deletion.completed for each in whose if each.deletion)
    return [reply.exchange for reply in done if reply and reply is not step]


def _of_the_living(facts: Facts, first: Facts, clause: str) -> Findings:
    """A service may go on indexing what was seeded, so only a loss counts."""
    living = "a subject whom nobody deleted"
    yield clause, facts.has("subject_status", first.values["subject_status"], f"for {living}")
    for name in HELD_BY_THE_LIVING:
        had, own = first.values[name], "PR-2-14" if clause == "PR-2-13" else clause
        yield (
            own,
            facts.expect(facts.values[name] >= had, f"{living} to keep its {had} {name}", name),
        )
    for own, name, _ in OBJECT_ROWS:
        now, then = ([row["has_object"] for row in each[name]] for each in (facts, first))
        expected, actual = (
            f"{living} to keep the {sum(then)} objects of its {name}",
            f"{sum(now)} objects",
        )
        lost = (now.index(False), "has_object") if False in now else ("-",)
        yield own, facts.expect(sum(now) >= sum(then), expected, name, *lost, actual=actual)
    marked, earlier = (
        [n for n, status in enumerate(each.values["index_statuses"]) if status.upper() == "DELETED"]
        for each in (facts, first)
    )
    expected = f"the index of {living} not to become DELETED"
    new = [index for index in marked if index not in earlier]
    yield (
        "PR-3.1-8",
        facts.expect(len(marked) <= len(earlier), expected, "index_statuses", *new[:1]),
    )
    expected = f"no tombstone of {living}"
    yield "PR-5-3", facts.expect(not facts["tombstones"], expected, "tombstones", 0)


def _of_the_frozen(facts: Facts, is_deleted: bool) -> Findings:
    is_shut = facts.values["subject_status"] in ("deleting", "deleted")
    expected = f"the subject deleting or deleted {ONCE_ACCEPTED}"
    yield "PR-2-13", facts.expect(is_shut, expected, "subject_status")
    for name in HELD_BY_THE_LIVING:
        yield "PR-2-14", facts.has(name, 0, ONCE_ACCEPTED)
    if is_deleted:
        yield "PR-3.1-11", facts.has("subject_status", "deleted", ONCE_DELETED)
        yield "PR-3.1-8", index_is_cleared(facts)
        yield "PR-5-3", facts.has_tombstone()
        for clause, name, status in OBJECT_ROWS:
            yield clause, objects_are_cleared(facts, name, status)
