"""Client Sync §2: the committed-event subscription brings what was chosen, and may be read."""

from contextlib import suppress

from stationcheck.engine.authoring.scenario import Demands, scenario
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.engine.verdicts.records import STATUS
from stationcheck.jsondata import show_json
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.needs import BY_HOOK
from stationcheck.suites.station.actors.polling import GAP, Refused
from stationcheck.suites.station.actors.realms.commit_feed import CommitFeed
from stationcheck.suites.station.actors.realms.reads import history
from stationcheck.suites.station.model.realms.rows import unbroken

_BACKLOG = 130


def _ends(refusal: Refused, held: bool, expected: str) -> Expectation:
    ending = refusal.reply.expect(held, expected, refusal.summary)
    return ending.at("/kind" if refusal.reply.ok else STATUS)


@scenario(vector="realm_streams", judges=["CS-2-1"], needs=["realms", "circles"])
async def commits_of_chosen_realms(case: StationCase) -> None:
    """The subscription brings the visible streams of the chosen Realms, and resumes anywhere."""
    other, member = await case.people("another member", "a member")
    first, second, unchosen = [await case.realm(other, member) for _ in range(3)]
    shared = await second.circle("a Circle", other, member)
    hidden = await first.circle("a private Circle", other)
    streams = (first, second, shared)
    for stream in (*streams, hidden, unchosen):
        await stream.post()

    feed = CommitFeed(member, first, second)
    try:
        await feed.start()
    except Refused as refusal:
        refusal.reply.ensure_served()
        case.require("CS-2-1", _ends(refusal, False, "a member's subscription to be served"))
    start = feed.fork()
    await hidden.post()
    await unchosen.post()
    due = [message for stream in streams for message in await stream.post(3)]
    case.require("CS-2-1", await feed.brings(due))

    # From the middle of a burst, as a client does that has stored only so much.
    stored = next(row for row in feed.rows if row.event_id == due[0].event_id)
    midway = CommitFeed(member, first, second, cursor=stored.reply.body.get("cursor"))
    later = {row.event_id for row in feed.rows[feed.rows.index(stored) + 1 :]}
    case.require("CS-2-1", await midway.brings([each for each in due if each.event_id in later]))
    case.require("CS-2-1", await start.brings(due))
    for each in (feed, midway, start):
        chains = ([row for row in each.rows if row.stream == stream.key] for stream in streams)
        case.check("CS-2-1", first_broken(map(unbroken, chains)))


@scenario(
    vector="realm_streams",
    judges=lambda hook: Demands(("CS-2-1",), frozenset({"realms", hook})),
    variants=BY_HOOK,
)
async def commits_of_hidden_stream(case: StationCase, hook: str) -> None:
    """A private stream reaches no outsider's subscription, whichever of the two came first."""
    insider, outsider = await case.people("an insider", "an outsider")
    realm = await case.realm(insider, outsider)
    earlier = await CommitFeed(outsider, realm).start()
    secret = await realm.private(hook, insider)
    later = await CommitFeed(outsider, realm).start()
    await secret.post()
    for feed in (earlier, later):
        for _ in range(2):
            await feed.pass_marker()


@scenario(vector="realm_streams", judges=["CS-2-1"], needs=["realms"])
async def backlog_of_commits(case: StationCase) -> None:
    """A subscription that has fallen far behind gets every Commit, or word of the gap."""
    member = await case.device("a member")
    realm = await case.realm(member)
    feed = await CommitFeed(member, realm).start()
    given(await feed.brings([]))
    backlog = await realm.post(_BACKLOG)
    try:
        await feed.poll(leave=lambda: True)
    except Refused as refusal:
        expected = "the Commits of a long backlog, or word to resync"
        case.check("CS-2-1", _ends(refusal, refusal.cause in GAP, expected))
        return
    case.check("CS-2-1", await feed.brings(backlog))


@scenario(vector="realm_streams", judges=["CS-2-1"], needs=["realms"])
async def commits_of_foreign_realm(case: StationCase) -> None:
    """Neither a foreign Realm's id, nor its author's ActorId, brings its Commits."""
    author, reader = await case.people("an author", "a reader")
    shared, foreign = await case.realm(author, reader), await case.realm(author)
    await history(author, foreign)
    given(await (await CommitFeed(reader, shared).start()).brings([]))

    feed, by_actor = CommitFeed(reader, shared, foreign), CommitFeed(reader, shared)
    by_actor.selector = {"actor_ids": [show_json(author.account.actor_id)]}
    with suppress(Refused):
        await feed.start()
        await foreign.post()
        await feed.pass_marker()
        await feed.pass_marker()
    with suppress(Refused):
        await by_actor.try_start()
        await foreign.post()
        for _ in range(2):
            await by_actor.try_marker()
