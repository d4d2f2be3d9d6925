"""Several subjects and requests in one family, with an audit after every step."""

from dataclasses import dataclass, replace
from itertools import cycle

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.tasks.waiting import deadline, seconds_left, together
from stationcheck.engine.verdicts.endings import Inconclusive
from stationcheck.engine.verdicts.recorder import given
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.suites.privacy.actors.audit import ONCE_ACCEPTED, Audit
from stationcheck.suites.privacy.actors.case import EVERYTHING, PrivacyCase
from stationcheck.suites.privacy.actors.checks import until_it_completes, until_it_fails
from stationcheck.suites.privacy.actors.markers import through_retries
from stationcheck.suites.privacy.actors.monitors import REASON, waits_for_subtasks
from stationcheck.suites.privacy.actors.orders import Order, Subject, order
from stationcheck.suites.privacy.actors.people import Family, Member
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import (
    ACCESS,
    ACTIVE_CONVERSATION,
    COMPLETED,
    DELETE,
    FAILED,
    KEY_CONFLICT,
    KEY_HEADER,
    LIVE_CALL_STATES,
    PARTIAL_FAILED,
)

_RACE_ROUNDS = 4
# Transcripts and recordings pile up in the cases of the residue scan.
_PILES_UP = ("conversations", "summaries", "stories", "memories", "exports", "call_leases")


@dataclass
class Household:
    """Ann and Bob will be deleted, Cy stays, and so does Ann's namesake next door."""

    case: PrivacyCase
    family: Family
    neighbours: Family
    ann: Subject
    bob: Subject
    cy: Subject
    audit: Audit
    timeout: float
    """Each wait for the worker has as long as an ordinary case."""

    def deletion(self, subject: Subject) -> Order:
        return order(DELETE, subject, reason=self.case.canary_set.new(REASON).text)

    async def post(self, sent: Order) -> Reply:
        """A flawless request, of a kind that the service has been seen to take."""
        reply, kind = await self.family.owner.post(sent), sent.members["type"]
        self.case.require("PR-4-1", reply.answered(202, f"a further {kind} in one family"))
        await self.audit.after(reply, "PR-2-13")
        return reply

    async def finish(self, request: Reply, status: str = COMPLETED) -> None:
        async with deadline(self.timeout):
            last = (await self.family.owner.follow(request.id))[-1]
        self.case.end_at_breach()
        kind = self.case.api.model.requests[request.id].kind
        is_deletion, what = kind == DELETE, f"the {kind}"
        what += "" if status == COMPLETED else " of a subject with an outside reference"
        clause = "PR-3-2" if not is_deletion else "PR-3.1-3" if status == COMPLETED else "PR-3.1-10"
        self.case.require(clause, last.ended_as(status, what))
        await self.audit.after(last, "PR-2-13")

    async def count(self, subject: Subject, *categories: str) -> None:
        named = list(categories) or None
        await self.finish(await self.post(order(ACCESS, subject, categories=named)))

    async def refuse(
        self,
        clause: str,
        sent: Order,
        what: str,
        *,
        by: Member | None = None,
        error: str | None = None,
        flaw: str | None = None,
    ) -> Reply:
        reply = await (by or self.family.owner).post(sent)
        self.case.require(clause, reply.refused(f"a DELETE {what}", error, flaw))
        await self.audit.after(reply, clause)
        return reply

    async def refuse_deletions(self, subject: Subject) -> None:
        """Each gate in turn, each with a reason that must not be kept."""
        sent, family = self.deletion(subject), self.family
        long = sent.members["reason"].ljust(501, ".")
        used = self.case.api.model.elders[self.cy.id].requests[0].order.key
        misnamed = self.deletion(subject).changed(confirmation=self.cy.name)
        short = replace(self.deletion(subject), key="short")
        for clause, flawed, what, by, flaw in (
            ("PR-2-11", misnamed, "confirmed with another subject's name", None, "confirmation"),
            (
                "PR-2-9",
                sent.changed(reason=long),
                "with a reason of 501 characters",
                None,
                "reason",
            ),
            ("PR-2-4", short, "with a key of 5 characters", None, KEY_HEADER),
            ("PR-2-2", self.deletion(subject), "by an admin", family.admin, None),
            ("PR-2-3", self.deletion(subject), "by another family", self.neighbours.owner, None),
        ):
            await self.refuse(clause, flawed, what, by=by, flaw=flaw)
        reused, what = replace(self.deletion(subject), key=used), "under an earlier ACCESS's key"
        await self.refuse("PR-2-6", reused, what, error=KEY_CONFLICT, flaw=KEY_HEADER)

    async def try_again(self) -> None:
        """Every earlier request: replayed, changed, by others, and read by all."""
        family, model = self.family, self.case.api.model
        for request in [
            each for each in model.requests.values() if each.elder.family_id == family.id
        ]:
            sent = request.order
            other = (
                {"reason": self.case.canary_set.new(REASON).text}
                if request.kind == DELETE
                else {"categories": ["consents"]}
            )
            readers = (*family.members, self.neighbours.owner)
            last, *_ = await together(
                [
                    family.owner.post(sent),
                    family.owner.post(sent.changed(**other)),
                    *(each.post(sent) for each in (family.admin, self.neighbours.owner)),
                    *(each.detail(request.id) for each in readers),
                ]
            )
        await self.audit.after(last, "PR-2-5")


async def _household(case: PrivacyCase) -> Household:
    timeout = seconds_left()
    await _given_deletions_work(case)
    family = await case.family()
    neighbours = await case.family(family)
    # No two have the same counts.
    ann, bob, cy = [await case.subject(family, **EVERYTHING | {"stories": n}) for n in (1, 2, 4)]
    namesake = await case.subject(neighbours, ann, **EVERYTHING)
    owners = (family.owner, family.owner, family.owner, neighbours.owner)
    async with deadline(timeout):
        done = await together(
            owner.given_completed(order(ACCESS, each))
            for owner, each in zip(owners, (ann, bob, cy, namesake), strict=True)
        )
    await (audit := Audit(case, ann, bob, cy, namesake)).after(done[-1], "PR-2-13")
    await audit.of_the_stores()
    return Household(case, family, neighbours, ann, bob, cy, audit, timeout)


async def _given_deletions_work(case: PrivacyCase) -> None:
    async with deadline(seconds_left()):
        await case.given_categories_count(family := await case.family())
        await family.owner.given_accepted(order(DELETE, await case.subject(family)))


_ANY = (
    *("PR-2-2", "PR-2-3", "PR-2-4", "PR-2-6", "PR-2-9", "PR-2-11", "PR-3-2", "PR-3.1-3", "PR-4-1"),
)


@scenario(vector="households", judges=["PR-3.1-3"], may_fail=_ANY)
async def two_deletions(case: PrivacyCase) -> None:
    """One subject after another is deleted, amid refusals and replays, and the rest stay whole."""
    home = await _household(case)
    for subject in (home.ann, home.bob):
        await home.refuse_deletions(subject)
        await home.audit.of_the_stores()
        await home.count(subject, "stories", "memories")
        await home.finish(await home.post(home.deletion(subject)))
        await home.count(home.cy)
        await home.try_again()
    await home.audit.of_the_stores()


@scenario(vector="households", judges=["PR-3.1-7"], may_fail=_ANY, needs=["outage"])
async def two_outages(case: PrivacyCase) -> None:
    """Two deletions fail at once and recover in turn, and neither subject is ever back."""
    home = await _household(case)
    owner = home.family.owner

    async def fails(subject: Subject) -> Reply:
        request = await home.post(home.deletion(subject))
        async with deadline(home.timeout):
            failed = await until_it_fails(owner, request.id)
        await home.audit.after(failed, "PR-2-13")
        return request

    async def recovers(request: Reply) -> None:
        async with deadline(home.timeout):
            last = await until_it_completes(owner, request.id)
        case.check("PR-3.1-7", last.has_none_unfinished())
        await home.audit.after(last, "PR-2-13")

    async with case.outage(home.ann):
        first = await fails(home.ann)
        async with case.outage(home.bob):
            second = await fails(home.bob)
            await home.count(home.cy, "stories")
            await home.try_again()
            await home.audit.of_the_stores()
        await recovers(second)
    await recovers(first)
    await home.audit.of_the_stores()


@scenario(vector="households", judges=["PR-3.1-10"], may_fail=_ANY, needs=["provider"])
async def one_outside_reference(case: PrivacyCase) -> None:
    """A deletion that fails for good keeps its subject frozen, and holds no other back."""
    home = await _household(case)
    for subject in (home.ann, home.cy):
        await case.refer_outside(subject)
    await home.finish(await home.post(home.deletion(home.ann)), PARTIAL_FAILED)
    await home.refuse_deletions(home.bob)
    await home.finish(await home.post(home.deletion(home.bob)))
    await home.try_again()
    await home.audit.of_the_stores()


@scenario(
    vector="households",
    judges=["PR-1-2"],
    may_fail=(*_ANY, "PR-3.1-10"),
    needs=["outage", "provider"],
)
async def two_failures(case: PrivacyCase) -> None:
    """Of two subtasks that fail in one deletion, one recovers, and the request does not."""
    await _given_deletions_work(case)
    owner, subject = await case.alone(**EVERYTHING)
    await case.refer_outside(subject)

    async def stays_failed() -> None:
        (last,) = await owner.follow(request.id, until=bool)
        case.require("PR-1-2", waits_for_subtasks(last))
        case.end_at_breach()

    async with case.outage(subject):
        request = await owner.given_accepted(order(DELETE, subject))
        # The other subtasks may stop once provider_index has failed.
        await owner.follow(
            request.id, lambda r: r.has_ended or r.subtask("object_storage") == FAILED
        )
    await through_retries(case, stays_failed)


# Alone, and so last: every later search of the stores would read what it leaves.
@scenario(vector="households", judges=["PR-3.1-3"], may_fail=_ANY, alone=True)
async def long_life(case: PrivacyCase) -> None:
    """A subject with more than a page of each record that piles up is counted and deleted whole."""
    timeout, family = seconds_left(), await case.family()
    async with deadline(timeout):
        await case.given_categories_count(family)
        subject = await case.subject(family, **EVERYTHING | dict.fromkeys(_PILES_UP, 101))
        counted = await family.owner.given_completed(order(ACCESS, subject))
    await (audit := Audit(case, subject)).after(counted, "PR-2-13")
    async with deadline(timeout):
        request = await family.owner.given_accepted(order(DELETE, subject))
        last = (await family.owner.follow(request.id))[-1]
    case.require("PR-3.1-3", last.ended_as(COMPLETED, "the DELETE"))
    await audit.after(last, "PR-2-13")
    await audit.of_the_stores()


@scenario(vector="households", judges=["PR-2-12"], may_fail=_ANY, needs=["calls"])
async def call_after_call(case: PrivacyCase) -> None:
    """Each call holds its own subject's deletion back, and no replay or ACCESS."""
    home = await _household(case)
    for subject, state in zip(cycle((home.ann, home.bob)), LIVE_CALL_STATES[-3:]):
        await case.set_call(subject, state)
        await home.refuse(
            "PR-2-12", home.deletion(subject), "during a call", error=ACTIVE_CONVERSATION
        )
        await case.set_call(home.ann, "ENDED")
    await home.count(home.bob, "conversations")
    await home.finish(await home.post(home.deletion(home.ann)))
    await home.try_again()
    await home.refuse(
        "PR-2-12", home.deletion(home.bob), "during a call", error=ACTIVE_CONVERSATION
    )
    await home.audit.of_the_stores()


@scenario(vector="households", judges=["PR-2-14"], may_fail=_ANY, needs=["worker", "inspect"])
async def backlog(case: PrivacyCase) -> None:
    """Requests pile up before a worker that stands still, and each is then done as if alone."""
    home = await _household(case)
    owner = home.family.owner
    async with case.worker_paused():
        waiting = [await home.post(order(ACCESS, home.cy, categories=["stories"]))]
        await owner.given_accepted(order(ACCESS, home.ann))
        waiting += [
            await owner.given_accepted(each)
            for each in (home.deletion(home.ann), order(ACCESS, home.cy))
        ]
        waiting.append(await home.post(home.deletion(home.bob)))
        await home.try_again()
        await home.audit.of_the_stores()
        for request in (case.api.model.requests[each.id] for each in waiting):
            facts = await case.inspect(request.elder.subject, request.id, request.accepted)
            clause = "PR-3.1-2" if request.kind == DELETE else "PR-3-1"
            case.watch(clause, facts.has_one_event(request.kind))
        case.check("PR-2-14", facts.has("valid_consents", 0, ONCE_ACCEPTED))
    for reply in waiting:
        await home.finish(reply)


@scenario(
    vector="households",
    judges=["PR-2-6", "PR-5-1"],
    variants=for_each("change", ["categories", "type", "subject", "reason"]),
)
async def racing_bodies(case: PrivacyCase, change: str) -> None:
    """Of different requests that arrive together under one key, one is taken and does anything."""
    family, gates = await case.family(), list[StartingGate]()
    if change == "categories":
        await case.given_categories_count(family)
    for _ in range(_RACE_ROUNDS):
        subject = await case.subject(family)
        first = order(ACCESS if change in ("categories", "type") else DELETE, subject)
        if change == "categories":
            second = first.changed(categories=["stories"])
        elif change == "reason":
            second = first.changed(reason="Another reason.")
        else:
            target = await case.subject(family) if change == "subject" else subject
            second = replace(order(DELETE, target), key=first.key)
        gates.append(gate := StartingGate.after(gates, 4))
        racers = (first, second) * 2
        replies = await together(family.owner.post(each, gate) for each in racers)
        taken = [(sent, reply) for sent, reply in zip(racers, replies, strict=True) if reply.ok]
        given(replies[0].expect(taken, "one racing request to be accepted", "none", STATUS))
        (winner, won), evidence = taken[0], [reply.exchange for _, reply in taken]
        other = next((reply for sent, reply in taken if sent is not winner), won)
        expected = f"a refusal of one of two requests that race under a key and differ in {change}"
        alone = other.expect(other is won, expected, "both accepted", STATUS)
        case.require("PR-2-6", alone.after(won.exchange))
        for each in {racer.subject.id: racer.subject for racer in racers}.values():
            listing = await family.owner.listing(each)
            one = family.owner.has_none_unasked_for(
                listing, "one request from a race under one key"
            )
            case.require("PR-5-1", one.after(*evidence))
            if case.api.model.elders[each.id].is_living:
                stays = (await family.owner.send(each.endpoints["path"])).accepted(
                    "reading a subject whose DELETE was not accepted"
                )
                case.require("PR-2-6", stays.after(*evidence))
    if not any(gate.raced for gate in gates):
        raise Inconclusive("a rate limit let no two racing requests through together")
