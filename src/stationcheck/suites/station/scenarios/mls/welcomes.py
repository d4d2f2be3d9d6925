"""Client Sync §10.1 and §15: a Commit and its Welcomes are written together or not at all."""

from dataclasses import replace
from functools import partial

from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.tasks.waiting import together
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.engine.verdicts.records import IN_REQUEST, Observation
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
from stationcheck.suites.station.actors.realms.streams import Message, Realm, shows
from stationcheck.suites.station.actors.realms.subscribing import (
    given_windows,
    lacks_message,
    realm_feed,
)
from stationcheck.suites.station.model.contrast import contrasting
from stationcheck.suites.station.model.realms.rows import Row, noted

_QUEUED = (*MLS, "queue")


async def _joined(case: StationCase, founder: Device, *members: Device) -> Realm:
    """An active Realm, whose group the members are yet to be added to."""
    realm = await case.realm(founder)
    await mls.given_active(realm)
    for member in {each.account.id["principal_id"]: each for each in members}.values():
        await realm.join(member)
    return realm


async def _queued(welcomes: list[Letter], why: str, *, times: int) -> Expectation:
    """That each stands so many times in its recipient's queue."""
    shown = [await mailbox(welcome.recipient) for welcome in welcomes]
    expected = f"{'each Welcome once' if times else 'no Welcome'} in its recipient's queue, {why}"
    for welcome, queue in zip(welcomes, shown, strict=True):
        if (count := queue.ids.count(welcome.id)) != times:
            found = {0: "lacks it", 1: "holds it"}.get(count, f"holds it {count} times")
            actual = f"a queue that {found}, such as that of {welcome.recipient.name}"
            place = "/deliveries" if count else "/deliveries/-"
            wrong = Expectation(False, expected, actual, queue.evidence, place)
            return wrong.after(noted(f"the Welcome for {welcome.recipient.name}", welcome.id))
    return Expectation(True, expected, "that")


async def _all_or_nothing(
    commit: mls.Submission, due: list[Letter], what: str
) -> tuple[mls.Outcome, Expectation]:
    """Where it holds, the outcome says truly whether the Commit was written."""
    added = ", ".join(welcome.recipient.name for welcome in due)
    narrate(commit.author.name, f"submits {what}. It adds {added}")
    outcome = await commit.send()
    row = await commit.row_in_stream()
    expected = f"an answer that says whether {what} was written"
    if row and not outcome.is_committed:
        return outcome, mls.committed_anyway(row, outcome, expected)
    if outcome.is_committed and not row:
        actual, at = "a Commit that no scan shows", (outcome.body, ("commit",))
        return outcome, outcome.expect(False, expected, actual, at)
    why = f"as {what} was {'committed' if row else 'refused'}"
    queued = await _queued(due, why, times=int(bool(row)))
    sent = {welcome.id for welcome in commit.welcomes}
    if row and not queued and (withheld := [each for each in due if each.id not in sent]):
        return outcome, _taken_without(withheld[0], commit, outcome)
    return outcome, queued.after(outcome.exchange)


def _taken_without(withheld: Letter, commit: mls.Submission, outcome: mls.Outcome) -> Expectation:
    author, name = commit.author.name, withheld.recipient.name
    expected = f"a refusal, as {author} sent a Commit that adds {name} without {name}'s Welcome"
    actual = f"{outcome.summary}, so {name} is in the group with no Welcome"
    evidence = (noted(f"the Welcome for {name} that was left out", withheld.id), outcome.exchange)
    return Expectation(False, expected, actual, evidence, f"{IN_REQUEST}/welcomes/-")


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
    founder, other = await case.people("the founder", "Bob")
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
        how = "with a forged" if flaw == "forged_welcome" else "without the"
        what = f"a Commit {how} Welcome for {due[-1].recipient.name}"
        refusal, whole = await _all_or_nothing(flawed, due, what)
        case.require("CS-15-1", whole)
        if refusal.is_committed:  # checking a Welcome's proof is another chapter's demand
            return
    outcome, whole = await _all_or_nothing(commit, commit.welcomes, "a flawless Commit")
    case.require("CS-15-1", whole)
    if flaw == "stale_commit":
        given(outcome.says(outcome.is_committed, "a flawless Commit to be accepted"))
        what = "a Commit of an epoch that a rival has ended"
        case.check("CS-15-1", (await _all_or_nothing(flawed, due, what))[1])
    else:
        expected = f"the Commit with all its Welcomes to be accepted, after {what} was refused"
        case.check("CS-15-1", outcome.says(outcome.is_committed, expected).after(refusal.exchange))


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
    before, earlier = await group_state(realm, realm)
    commit = await mls.commit(realm, *members)
    welcomes = commit.welcomes
    full = members[1] if hooks else welcomes[1].recipient
    letters = await filled(case, founder, full)

    case.require(
        "CS-10.1-17", await commit.is_turned_down("a Commit with a Welcome that has no room")
    )
    why = "as the Commit was refused for one full queue"
    case.require("CS-10.1-17", await _queued(welcomes, why, times=0))
    after, head = await group_state(realm, realm)
    expected, actual = f"the MLS state as it was, {why}", "an mls_group result that has changed"
    unmoved = head.expect(same_json(before, after), expected, actual).after(earlier.exchange)
    case.require("CS-10.1-17", unmoved or contrasting(unmoved, before, after))

    await free_one_place(full, letters)
    outcome = await commit.send()
    case.require("CS-10.1-17", outcome.committed("the same Commit, now that an ACK has made room,"))
    queued = await _queued(welcomes, "as the Commit was accepted at its second try", times=1)
    case.check("CS-10.1-17", queued.after(outcome.exchange))
    if hooks:
        fits = await case.welcome(await case.rekeyed(full))
        expected = "room in the queue of an Agent's new key, whatever that of its old one holds"
        told = (Observation("the welcome that the deliver_welcome hook gave", "null"),)
        actual = "no room for a first Welcome"
        case.recorder.watch("CS-10.1-19", Expectation(bool(fits), expected, actual, told))


@scenario(vector="mls_delivery", judges=["CS-15-4"], needs=_QUEUED)
async def welcome_retried(case: StationCase) -> None:
    """Sent at once, again, under a new idempotency key or after its ACK, a Welcome comes once."""
    founder, member = await case.people("the founder", "a member")
    commit = await mls.commit(await _joined(case, founder, member), member)
    welcomes = commit.welcomes
    outcomes = await together(commit.send() for _ in range(2))
    given(max((outcome.committed() for outcome in outcomes), key=bool))
    given(Expectation(welcomes[0].id in (await mailbox(member)).ids, "the Welcome", "none"))

    queued = await _queued(welcomes, "after its Commit was sent twice at once", times=1)
    case.require("CS-15-4", queued.after(*(each.exchange for each in outcomes)))
    for times in (1, 0):
        for key, retry in (("the same", commit), ("a new", commit.anew())):
            outcome = await retry.send()
            why = f"after {'' if times else 'its ACK and '}a retry under {key} idempotency key"
            queued = await _queued(welcomes, why, times=times)
            case.require("CS-15-4", queued.after(outcome.exchange))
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
    public = Message(realm, commit.event_id, "")
    expected = "the MLS Commit, with its Event, for a member whom it does not add"
    in_scan = shows(scanned, [public], scanned[-1].reply)
    case.require("CS-15-7", replace(in_scan, expected=expected))
    known = len(live.realms.buckets)
    came = await live.arrives("the Commit", lambda: has_commit(live.realms.rows))
    actual = "later writes of account data, but no such row"
    case.check("CS-15-7", came or lacks_message(live, public, known, expected, actual))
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
