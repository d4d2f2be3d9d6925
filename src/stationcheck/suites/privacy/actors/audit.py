"""Looks at every subject of a case, wherever it can be seen, and holds that to the model."""

from itertools import cycle

from stationcheck.engine.tasks.waiting import deadline, seconds_left, together
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import show_json
from stationcheck.suites.privacy.actors.case import Facts, PrivacyCase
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
OBJECT_ROWS = (("PR-3.1-5", "export_tasks", "EXPIRED"), ("PR-3.1-6", "segments", "DELETED"))


def objects_are_cleared(facts: Facts, name: str, status: str) -> Expectation:
    rows = {(row["status"].upper(), row["has_object"]) for row in facts[name]}
    return facts.expect(rows == {(status, False)}, f"each {status}, with no object", name)


def index_is_cleared(facts: Facts) -> Expectation:
    marked = {status.upper() for status in facts.values["index_statuses"]} == {"DELETED"}
    return (
        facts.has("recallable_vectors", 0)
        and facts.has("provider_references", 0)
        and facts.expect(marked, "each DELETED", "index_statuses")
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
            extra = listing.expect(not member.unasked_for(listing), "no request unasked for", "one")
            model.note([(clause, extra.after(step.exchange))])
        is_deleted = bool(elder.deletion and elder.deletion.completed)
        if elder.deletion:
            await self._frozen(elder, family, turn)
        else:
            shown = await family.owner.send(elder.subject.endpoints["path"])
            stays = shown.accepted("reading a subject whom nobody deleted").after(step.exchange)
            model.note([(clause, stays)])
        if "inspect" in self._case.hooks:
            facts = await self._case.inspect(elder.subject, request.id)
            first = self._facts.setdefault(elder, facts)
            found = (
                _of_the_frozen(facts, is_deleted)
                if elder.deletion
                else _of_the_living(facts, first, clause)
            )
            model.note(
                (c, each.after(step.exchange)) for c, each in (*found, *self._of_records(facts))
            )

    async def _frozen(self, elder: Elder, family: Family, turn: int) -> None:
        assert elder.deletion
        frozen = await is_frozen(self._case, family, elder.subject, family.members[turn : turn + 1])
        self._model.note([("PR-2-13", frozen.after(elder.deletion.accepted.exchange))])

    def _of_records(self, facts: Facts) -> Findings:
        rows = [(task["subsystem"], task["target"]) for task in facts["subtasks"]]
        once = "one row for each subsystem and target"
        yield "PR-5-2", facts.expect(len(rows) == len({*rows}), once, "subtasks")
        for name in ("subtasks", "audit", "tombstones"):
            found = self._case.canary_set.found_in(show_json(facts[name]).encode())
            kinds = {canary.kind for canary in found}
            yield "PR-2-10", Expectation(REASON not in kinds, f"no reason in the {name}", "one")
            yield (
                "PR-1-4",
                Expectation(kinds.isdisjoint(NEVER_COPIED), f"no content in the {name}", "some"),
            )

    def _judge_stores(
        self, before: set[Find], after: set[Find], deleted: list[Elder], step: Reply
    ) -> Findings:
        ours = {canary for each in self._elders for canary in each.subject.canaries}
        new = {each for each in after - before if each.canary in ours or each.canary.kind == REASON}
        gates = (
            f for f in new if f.canary.kind == REASON or (f.canary.kind == NAME and f.in_database)
        )
        yield "PR-2-10", nowhere(gates, "neither a reason nor a confirmation", step)
        copies = (f for f in new if f.canary.kind in NEVER_COPIED and (f.in_database or f.in_logs))
        yield "PR-1-4", nowhere(copies, "no copy of any content", step)
        living = (each for each in self._elders if each.is_living)
        kept = {canary for each in living for canary in each.subject.canaries} & stored(before)
        gone = {canary for each in deleted for canary in each.subject.canaries}
        gone -= {c for e in self._elders if e not in deleted for c in e.subject.canaries}
        for clause, kinds in ERASED_BY.values():
            left = (
                f for f in after if f.canary in gone and f.canary.kind in kinds and not f.in_logs
            )
            yield clause, nowhere(left, "nothing of a subject's after COMPLETED", step)
            yield clause, still_stored({c for c in kept if c.kind in kinds}, before, after, step)


def _of_the_living(facts: Facts, first: Facts, clause: str) -> Findings:
    """A service may go on indexing what was seeded, so only a loss counts."""
    yield clause, facts.has("subject_status", first.values["subject_status"])
    for name in HELD_BY_THE_LIVING:
        is_kept = facts.values[name] >= first.values[name]
        own = "PR-2-14" if clause == "PR-2-13" else clause
        yield own, facts.expect(is_kept, f"a living subject to keep its {name}", name)
    for own, name, _ in OBJECT_ROWS:
        held = [sum(row["has_object"] for row in each[name]) for each in (facts, first)]
        yield own, facts.expect(held[0] >= held[1], f"a living subject to keep its {name}", name)
    marked = [
        [*map(str.upper, each.values["index_statuses"])].count("DELETED") for each in (facts, first)
    ]
    yield (
        "PR-3.1-8",
        facts.expect(marked[0] <= marked[1], "a living subject's index", "index_statuses"),
    )
    yield "PR-5-3", facts.expect(not facts["tombstones"], "none of a living subject", "tombstones")


def _of_the_frozen(facts: Facts, is_deleted: bool) -> Findings:
    is_shut = facts.values["subject_status"] in ("deleting", "deleted")
    yield "PR-2-13", facts.expect(is_shut, "the subject deleting or deleted", "subject_status")
    for name in HELD_BY_THE_LIVING:
        yield "PR-2-14", facts.has(name, 0)
    if is_deleted:
        yield "PR-3.1-11", facts.has("subject_status", "deleted")
        yield "PR-3.1-8", index_is_cleared(facts)
        yield "PR-5-3", facts.expect(facts["tombstones"], "a tombstone", "tombstones")
        for clause, name, status in OBJECT_ROWS:
            yield clause, objects_are_cleared(facts, name, status)
