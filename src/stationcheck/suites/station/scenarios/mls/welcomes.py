"""Client Sync §10.1 and §15: a Commit and its Welcomes are written together or not at all."""

from dataclasses import replace
from functools import partial

from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.jsondata import same_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.feed import Feed
from stationcheck.suites.station.actors.mail import Letter, mailbox
from stationcheck.suites.station.actors.needs import MLS
from stationcheck.suites.station.actors.queue_checks import (
    emptied_by,
    filled,
    free_one_place,
    streamed,
)
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.checks import group_state
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import given_snapshot, history
from stationcheck.suites.station.actors.realms.streams import Realm
from stationcheck.suites.station.actors.realms.subscribing import given_windows, realm_feed
from stationcheck.suites.station.model.realms.rows import Row

_QUEUED = (*MLS, "queue")


async def _joined(case: StationCase, founder: Device, *members: Device) -> Realm:
    """An active Realm, whose group the members are yet to be added to."""
    realm = await case.realm(founder)
    await mls.given_active(realm)
    for member in {each.account.id["principal_id"]: each for each in members}.values():
        await realm.join(member)
    return realm


async def _queued(welcomes: list[Letter], *, times: int) -> Expectation:
    """That each stands so many times in its recipient's queue."""
    found = []
    for welcome in welcomes:
        shown = await mailbox(welcome.recipient)
        count = shown.ids.count(welcome.id)
        where = "once in each queue" if times else "in no queue"
        expected = f"the Welcome {where}, such as {welcome.recipient.name}'s"
        found.append(Expectation(count == times, expected, f"it {count} times", shown.evidence))
    return first_broken(found)


async def _all_or_nothing(commit: mls.Submission, due: list[Letter]) -> tuple[bool, Expectation]:
    outcome = await commit.send()
    written = await commit.is_in_stream()
    expected = "an answer that says whether the Commit was written"
    truthful = outcome.expect(outcome.is_committed == written, expected)
    return written, truthful and (await _queued(due, times=written)).after(outcome.exchange)


def _forged(welcome: Letter) -> Letter:
    proof, name = welcome.value["producer_proof"], welcome.recipient.wire.edition.name("sig")
    sig = f"{'B' if proof[name][0] == 'A' else 'A'}{proof[name][1:]}"
    return replace(welcome, value=welcome.value | {"producer_proof": proof | {name: sig}})


@scenario(
    vector="mls_delivery",
    judges=["CS-15-1"],
    needs=_QUEUED,
    variants={
        name: {"flaw": name} for name in ("stale_commit", "forged_welcome", "missing_welcome")
    },
)
async def commit_with_its_welcomes(case: StationCase, flaw: str) -> None:
    """A flawed submission leaves neither a Commit nor a Welcome. A flawless one leaves them all."""
    phone, laptop = await case.devices("a member's phone", "a member's laptop")
    founder, other = await case.people("the founder", "another member")
    added = (phone, laptop, other)
    realm = await _joined(case, founder, *added)
    commit = await mls.commit(realm, *added)
    due = commit.welcomes

    if flaw == "stale_commit":
        rival = await mls.commit(realm, *added)
        flawed, commit = commit, rival
    else:
        welcomes = due[:-1]
        if flaw == "forged_welcome":
            welcomes.append(_forged(due[-1]))
        flawed = commit.anew(welcomes)
        written, whole = await _all_or_nothing(flawed, due)
        case.require("CS-15-1", whole)
        if written:  # checking a Welcome's proof is another chapter's demand
            return
    written, whole = await _all_or_nothing(commit, commit.welcomes)
    case.require("CS-15-1", whole)
    if flaw == "stale_commit":
        given(Expectation(written, "a flawless Commit to be accepted", "a refusal", whole.evidence))
        case.check("CS-15-1", (await _all_or_nothing(flawed, due))[1])
    else:
        expected = "the Commit to be accepted, as its refusal wrote nothing"
        case.check("CS-15-1", Expectation(written, expected, "a refusal", whole.evidence))


@scenario(
    vector="mls_delivery",
    judges=lambda hooks: Demands(("CS-10.1-17",), frozenset({*_QUEUED, *hooks})),
    variants=for_each("hooks", {"device": (), "agent": ("agents", "welcomes")}),
)
async def welcome_for_full_queue(case: StationCase, hooks: tuple[str, ...]) -> None:
    """One full queue refuses the Commit, its epoch and every Welcome, until an ACK makes room."""
    founder, *members = await case.people("the founder", "Ann", "Bob", "Cy")
    if hooks:
        members[1] = await case.agent(members[1].account)
    realm = await _joined(case, founder, *members)
    before, _ = await group_state(realm, realm)
    commit = await mls.commit(realm, *members)
    welcomes = commit.welcomes
    full = members[1] if hooks else welcomes[1].recipient
    letters = await filled(case, founder, full)

    case.require(
        "CS-10.1-17", await commit.is_turned_down("a Commit with a Welcome that has no room")
    )
    case.require("CS-10.1-17", await _queued(welcomes, times=0))
    after, head = await group_state(realm, realm)
    unmoved = head.expect(
        same_json(before, after), "the MLS state as it was", "another", (after, ())
    )
    case.require("CS-10.1-17", unmoved)

    await free_one_place(full, letters)
    case.require("CS-10.1-17", (await commit.send()).committed())
    case.check("CS-10.1-17", await _queued(welcomes, times=1))
    if hooks:
        fits = await case.welcome(await case.rekeyed(full))
        expected = "room in the queue of an Agent's new key, whatever that of its old one holds"
        case.recorder.watch("CS-10.1-19", Expectation(bool(fits), expected, "none"))


@scenario(vector="mls_delivery", judges=["CS-15-4"], needs=_QUEUED)
async def welcome_retried(case: StationCase) -> None:
    """Sent at once, again, under a new idempotency key or after its ACK, a Welcome comes once."""
    founder, member = await case.people("the founder", "a member")
    commit = await mls.commit(await _joined(case, founder, member), member)
    welcomes = commit.welcomes
    outcomes = await together(commit.send() for _ in range(2))
    given(max((outcome.committed() for outcome in outcomes), key=bool))
    given(Expectation(welcomes[0].id in (await mailbox(member)).ids, "the Welcome", "none"))

    case.require("CS-15-4", await _queued(welcomes, times=1))
    for times in (1, 0):
        for retry in (commit, commit.anew()):
            outcome = await retry.send()
            case.require("CS-15-4", (await _queued(welcomes, times=times)).after(outcome.exchange))
        if times:
            given(await emptied_by(member, (await mailbox(member)).token, leaving=[]))


@scenario(
    vector="mls_delivery",
    judges=lambda hooks: Demands(("CS-15-7",), frozenset({*_QUEUED, "stream", *hooks})),
    variants=for_each("hooks", {"device": (), "agent": ("agents",)}),
)
async def commit_public_welcome_private(case: StationCase, hooks: tuple[str, ...]) -> None:
    """Every member reads the Commit. Only its recipient reads the Welcome, whole, until an ACK."""
    phone, laptop = await case.devices("phone", "laptop")
    founder = await case.device("the founder")
    recipient = await case.agent(phone.account) if hooks else phone
    realm = await _joined(case, founder, phone, recipient)
    live = await given_windows(realm_feed(laptop, realm), realm)
    following = await CommitFeed(laptop, realm, add_commit=partial(mls.given_commit, realm)).start()
    commit = await mls.given_commit(realm, recipient)
    (welcome,) = commit.welcomes

    def has_commit(rows: list[Row]) -> bool:
        return any(row.event_id == commit.event_id and row.event for row in rows)

    scanned = await history(laptop, realm)
    case.require("CS-15-7", scanned[-1].expect(has_commit(scanned), "the Commit in a scan", "none"))
    case.check("CS-15-7", await live.arrives("the Commit", lambda: has_commit(live.realms.rows)))
    await following.until("the Commit", lambda: has_commit(following.rows))

    shown = [await mailbox(recipient)]
    await mls.given_commit(realm)
    shown.append(await mailbox(recipient))
    if not hooks:
        shown.append(await streamed(Feed(recipient), [welcome]))
    for each in shown:
        case.require("CS-15-7", each.holds([welcome]))

    for other in (founder, laptop, *([phone] if hooks else [])):
        await given_snapshot(other, realm)
        await mailbox(other)
    if not hooks:
        await realm.leave(recipient)
        case.require("CS-15-7", (await mailbox(recipient)).holds([welcome]))
    case.check("CS-15-7", await emptied_by(recipient, shown[0].token, leaving=[]))
