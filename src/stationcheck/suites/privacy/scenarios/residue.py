"""Deleted means deleted: the runner's own search of the stores, before and after."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from stationcheck.engine.authoring.scenario import Demands, scenario
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.endings import Blocked
from stationcheck.suites.privacy.actors.case import EVERYTHING, IN_DATABASE, PrivacyCase
from stationcheck.suites.privacy.actors.checks import deleted
from stationcheck.suites.privacy.actors.finds import ERASED_BY, nowhere, still_stored, stored
from stationcheck.suites.privacy.actors.markers import books_closed, later_work, logs_caught_up
from stationcheck.suites.privacy.actors.monitors import NAME, REASON
from stationcheck.suites.privacy.actors.orders import Subject, order
from stationcheck.suites.privacy.actors.people import Member
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.actors.residue.canaries import Canary
from stationcheck.suites.privacy.actors.residue.scan import Find
from stationcheck.suites.privacy.terms import ACCESS, DELETE, NEVER_COPIED

_GATES = (REASON, "wrong confirmation")
_UNBOUNDED, _MORE_THAN_A_PAGE = {"recordings", "transcripts"}, 101
# A kind of record that cannot exist without another comes with it.
_SPARSE = (
    ("device_bindings", "presence_keys"),
    ("conversations", "call_leases", "recordings"),
    ("conversations", "transcripts", "callbacks", "snapshots"),
    ("consents", "facts", "exports"),
)


@dataclass(frozen=True)
class Scene:
    """A subject and a bystander of one family, and where their texts were found at first."""

    owner: Member
    subject: Subject
    bystander: Subject
    before: set[Find]

    def copies(self, after: set[Find]) -> list[Find]:
        """The subject's texts, where they were not before."""
        return [find for find in after - self.before if find.canary in self.subject.canaries]


async def _given_stored(case: PrivacyCase, canaries: Iterable[Canary]) -> set[Find]:
    """A search that cannot find a text while it is there proves nothing by missing it later."""
    finds = await case.scan()
    if missing := sorted({canary.kind for canary in {*canaries} - stored(finds)}):
        raise Blocked(
            f"no named store holds the seeded {', '.join(missing)}, so a search proves nothing. "
            "Name every store with --store"
        )
    return finds


async def _given_found(
    case: PrivacyCase, kinds: Collection[str], many: Iterable[str] = ()
) -> Scene:
    family = await case.family()
    subject = await case.subject(family, **EVERYTHING | dict.fromkeys(many, _MORE_THAN_A_PAGE))
    bystander = await case.subject(family, **EVERYTHING)
    if many:  # with a request in its past, which may have left the name somewhere
        await family.owner.given_completed(order(ACCESS, subject))
    seeded = (*subject.canaries, *bystander.canaries)
    before = await _given_stored(case, (canary for canary in seeded if canary.kind in kinds))
    return Scene(family.owner, subject, bystander, before)


@scenario(
    vector="residue",
    judges=lambda subsystem, outage: Demands(
        (ERASED_BY[subsystem][0],), frozenset(["stores", "outage"] if outage else ["stores"])
    ),
    variants={name: {"subsystem": name, "outage": False} for name in ERASED_BY}
    | {"object_storage,after_an_outage": {"subsystem": "object_storage", "outage": True}},
)
async def nothing_left(case: PrivacyCase, subsystem: str, outage: bool) -> None:
    """After COMPLETED no store holds the subject's texts, and all still hold the bystander's."""
    clause, kinds = ERASED_BY[subsystem]
    scene = await _given_found(case, kinds, () if outage else _UNBOUNDED.intersection(kinds))
    done = await deleted(case, scene.owner, order(DELETE, scene.subject), outage=outage)
    # Logs, and copies of the confirmation, have clauses of their own.
    after = {find for find in await case.scan() if find.canary.kind in kinds and not find.in_logs}
    left = (
        find
        for find in after
        if find.canary in scene.subject.canaries
        and (find.canary.kind != NAME or find in scene.before)
    )
    case.check(clause, nowhere(left, "nothing of the subject's after COMPLETED", done))
    kept = {canary for canary in scene.bystander.canaries if canary.kind in kinds}
    case.check(clause, still_stored(kept, scene.before, after, done))


@scenario(vector="residue", judges=["PR-3.1-11"], needs=["stores"])
async def sparse_lives(case: PrivacyCase) -> None:
    """No kind of record is deleted only where the subject has some other kind as well."""
    family = await case.family()
    subjects = [await case.subject(family, **dict.fromkeys(kinds, 1)) for kinds in _SPARSE]
    ours = {canary for each in subjects for canary in each.canaries if canary.kind != NAME}
    await _given_stored(case, (canary for canary in ours if canary.kind in IN_DATABASE))
    done = await together(family.owner.given_completed(order(DELETE, s)) for s in subjects)
    after = [find for find in await case.scan() if find.canary in ours and not find.in_logs]
    for clause, kinds in ERASED_BY.values():
        left = [find for find in after if find.canary.kind in kinds]
        whose = (n for n, s in enumerate(subjects) if any(f.canary in s.canaries for f in left))
        judge = case.check if clause == "PR-3.1-11" else case.watch
        judge(
            clause, nowhere(left, "nothing of a subject's after COMPLETED", done[next(whose, -1)])
        )


@scenario(vector="residue", judges=["PR-3.1-11"], needs=["stores"])
async def namesake(case: PrivacyCase) -> None:
    """A subject of the same name, in another family of the tenant, loses nothing."""
    family = await case.family()
    subject = await case.subject(family, **EVERYTHING)
    other = await case.subject(await case.family(family), subject, **EVERYTHING)
    kept = {canary for canary in other.canaries if canary.kind in IN_DATABASE}
    before = await _given_stored(case, kept)
    done = await family.owner.given_completed(order(DELETE, subject))
    case.check("PR-3.1-11", still_stored(kept, before, await case.scan(), done))


@scenario(vector="residue", judges=["PR-3.1-11"], needs=["stores"])
async def no_digest_as_marker(case: PrivacyCase) -> None:
    """A text is not replaced by its own digest, which is no fixed marker and confirms a guess."""
    owner, subject = await case.alone(**EVERYTHING)
    texts = await _given_stored(case, (c for c in subject.canaries if c.kind in IN_DATABASE))
    older_digests = await case.scan_for_digests(subject)

    done = await owner.given_completed(order(DELETE, subject))
    in_their_place = (await case.scan_for_digests(subject) - older_digests) & texts
    hashed = (find for find in in_their_place if find.in_database)
    expected = "a fixed marker, and not the text's digest"
    case.check("PR-3.1-11", nowhere(hashed, expected, done, "as a digest in"))


def _is_content(find: Find) -> bool:
    return find.canary.kind in NEVER_COPIED


@scenario(vector="residue", judges=["PR-1-4"], needs=["stores"])
async def no_copies(case: PrivacyCase) -> None:
    """Neither request copies the subject's texts into another table or column."""
    scene = await _given_found(case, NEVER_COPIED)
    for kind in (ACCESS, DELETE):
        done = await scene.owner.given_completed(order(kind, scene.subject))
        if kind == ACCESS:
            await books_closed(case, scene.subject, done)
        else:
            await later_work(case, DELETE)
        copies = (f for f in scene.copies(await case.scan()) if f.in_database and _is_content(f))
        case.require("PR-1-4", nowhere(copies, f"no copy of any content after the {kind}", done))


def _gate_texts(scene: Scene, after: set[Find]) -> list[Find]:
    names = (find for find in scene.copies(after) if find.canary.kind == NAME)
    return [*names, *(find for find in after if find.canary.kind in _GATES)]


async def _refuse_then_delete(case: PrivacyCase, scene: Scene) -> Reply:
    """A request that is refused must not leave its reason behind either."""
    wrong, misnamed = (case.canary_set.new(kind).text for kind in _GATES)
    await scene.owner.post(order(DELETE, scene.subject, reason=wrong, confirmation=misnamed))
    sent = order(DELETE, scene.subject, reason=case.canary_set.new(REASON).text)
    done = await scene.owner.given_completed(sent)
    await scene.owner.post(sent.changed(reason=wrong))
    return done


@scenario(vector="residue", judges=["PR-2-10"], needs=["stores"])
async def reason_is_not_kept(case: PrivacyCase) -> None:
    """No store holds a DELETE's reason, or a copy of its confirmation."""
    scene = await _given_found(case, [NAME])
    done = await _refuse_then_delete(case, scene)
    await later_work(case, DELETE)
    kept = (find for find in _gate_texts(scene, await case.scan()) if not find.in_logs)
    case.check("PR-2-10", nowhere(kept, "no DELETE's reason or confirmation in a store", done))


@scenario(vector="residue", judges=["PR-2-10"], needs=["stores", "worker"])
async def reason_is_never_kept(case: PrivacyCase) -> None:
    """Nor is either kept until the worker comes, in the request or its event."""
    scene = await _given_found(case, [NAME])
    async with case.worker_paused():
        sent = order(DELETE, scene.subject, reason=case.canary_set.new(REASON).text)
        first, after = await scene.owner.given_accepted(sent), await case.scan()
    kept = (find for find in _gate_texts(scene, after) if not find.in_logs)
    case.check("PR-2-10", nowhere(kept, "no DELETE's reason or confirmation in a store", first))


@scenario(vector="residue", judges=["PR-1-4", "PR-2-10"], needs=["stores", "logs"])
async def quiet_logs(case: PrivacyCase) -> None:
    """No log holds the subject's texts, a reason or a confirmation."""
    scene = await _given_found(case, [])
    if early := [find for find in scene.before if find.in_logs and _is_content(find)]:
        raise Blocked(
            f"the seeding alone put {early[0].canary.kind} into {early[0]}, so a search cannot "
            "tell what a request logs"
        )
    await scene.owner.given_completed(order(ACCESS, scene.subject))
    done = await _refuse_then_delete(case, scene)

    async def search_logs() -> bool:
        logged = {find for find in await case.scan() if find.in_logs}
        content, gates = filter(_is_content, scene.copies(logged)), _gate_texts(scene, logged)
        has_no_content = case.check("PR-1-4", nowhere(content, "no content in a log", done))
        has_no_gates = case.check(
            "PR-2-10", nowhere(gates, "no reason or confirmation in a log", done)
        )
        return has_no_content or has_no_gates

    if await search_logs():  # what it finds needs no marker
        await logs_caught_up(case)
        await search_logs()
