"""Client Sync §14 and §15: what a scope takes before and after its Genesis."""

from collections.abc import Callable

from stationcheck.engine.authoring.scenario import Demands, for_each, scenario
from stationcheck.engine.verdicts.recorder import Expectation, first_broken, given
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.devices import Device
from stationcheck.suites.station.actors.needs import MLS
from stationcheck.suites.station.actors.realms import mls
from stationcheck.suites.station.actors.realms.checks import group_state
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.model.realms.statements import unrevised
from stationcheck.suites.station.model.replies import Reply

_SCOPES = for_each("in_circle", {"realm": False, "circle": True})


def _in_either_scope(clause: str) -> Callable[..., Demands]:
    return lambda in_circle: Demands((clause,), frozenset((*MLS, "circles") if in_circle else MLS))


async def _scope(case: StationCase, in_circle: bool) -> tuple[Stream, Device]:
    """A scope with its host alone in it, and somebody who may join it."""
    founder, other = await case.people("the founder", "a newcomer")
    if not in_circle:
        return await case.realm(founder), other
    return await (await case.realm(founder, other)).circle("the Circle", founder), other


async def _is_taken(scope: Stream, by: Device | None = None, *, encrypted: bool) -> Expectation:
    outcome = await (await mls.message(scope, by, encrypted=encrypted)).send()
    what = "ciphertext of the current epoch" if encrypted else "plaintext before the Genesis"
    return outcome.committed(f"{what} of {scope.name}")


async def _is_refused(scope: Stream, what: str, *, encrypted: bool) -> Expectation:
    return await (await mls.message(scope, encrypted=encrypted)).is_turned_down(what)


@scenario(vector="mls_delivery", judges=_in_either_scope("CS-14-3"), variants=_SCOPES)
async def plaintext_until_genesis(case: StationCase, in_circle: bool) -> None:
    """A scope takes plaintext until its Genesis, and then only its one group's ciphertext."""
    scope, newcomer = await _scope(case, in_circle)
    older, newer, late = [await mls.message(scope, encrypted=False) for _ in range(3)]
    rival, first = await mls.genesis(scope), await mls.genesis(scope)
    # Out of the order of their making, which the order of a scan must not follow.
    for message in (newer, older):
        case.require("CS-14-3", (await message.send()).committed("plaintext before Genesis"))
    case.require("CS-14-3", await _is_refused(scope, "ciphertext before Genesis", encrypted=True))

    await first.given_committed()
    case.check("CS-14-3", await late.is_turned_down("plaintext from before Genesis"))
    case.check("CS-14-3", await _is_refused(scope, "plaintext after Genesis", encrypted=False))
    case.require("CS-14-3", await _is_taken(scope, encrypted=True))
    case.require("CS-14-3", await rival.is_turned_down("a second Genesis"))

    await scope.join(newcomer)
    case.check(
        "CS-14-3", await _is_refused(scope, "plaintext while a Commit is due", encrypted=False)
    )
    await mls.given_commit(scope, newcomer)
    case.check("CS-14-3", await _is_refused(scope, "plaintext in a later epoch", encrypted=False))


@scenario(
    vector="mls_delivery",
    judges=["CS-14-4"],
    needs=[*MLS, "circles"],
    variants=for_each("order", {"realm_first": (0, 1, 2), "circle_first": (1, 0, 2)}),
)
async def scopes_activate_apart(case: StationCase, order: tuple[int, ...]) -> None:
    """A Genesis activates its own scope. The Realm and each Circle take plaintext until theirs."""
    founder = await case.device("the founder")
    realm = await case.realm(founder)
    scopes = [realm, *[await realm.circle(f"Circle {name}", founder) for name in "AB"]]
    for scope in scopes:
        given(await _is_taken(scope, encrypted=False))

    first, *waiting = (scopes[index] for index in order)
    await mls.given_active(first)
    given(await _is_refused(first, "plaintext after Genesis", encrypted=False))
    waiting.append(await realm.circle("a later Circle", founder))
    while waiting:
        for scope in waiting:
            case.require("CS-14-4", await _is_taken(scope, encrypted=False))
        scope = waiting.pop(0)
        outcome = await (await mls.genesis(scope)).send()
        case.require("CS-14-4", outcome.committed(f"the first Genesis of {scope.name}"))
        case.check("CS-14-4", await _is_taken(scope, encrypted=True))


@scenario(vector="mls_delivery", judges=_in_either_scope("CS-15-9"), variants=_SCOPES)
async def stale_ciphertext(case: StationCase, in_circle: bool) -> None:
    """Ciphertext needs the current epoch and group state, and a Commit after each join or leave."""
    scope, newcomer = await _scope(case, in_circle)
    first = await mls.given_active(scope)
    given(await _is_taken(scope, encrypted=True))

    old, loser = await mls.message(scope, encrypted=True), await mls.commit(scope)
    winner = await mls.given_commit(scope)
    fresh = await mls.message(scope, encrypted=True)
    for flawed, what in (
        (old, "a message of the last epoch"),
        (old.citing(winner, instead_of=first), "an old epoch with the current group state"),
        (fresh.citing(loser, instead_of=winner), "the current epoch of a rival Commit"),
    ):
        if flawed:
            case.check("CS-15-9", await flawed.is_turned_down(what))
    case.require("CS-15-9", (await fresh.send()).committed("a message of the current epoch"))

    for change, added in ((scope.join, [newcomer]), (scope.leave, [])):
        before, uncovering = await mls.message(scope, encrypted=True), await mls.commit(scope)
        await change(newcomer)
        what = "a message while no Commit covers a change of members"
        case.require("CS-15-9", await before.is_turned_down(what))
        await uncovering.send()  # built before the change, so it lifts nothing even if taken
        case.require("CS-15-9", await _is_refused(scope, what, encrypted=True))
        await mls.given_commit(scope, *added)
        case.require("CS-15-9", await _is_taken(scope, encrypted=True))


class _Revisions:
    def __init__(self, realm: Realm, *scopes: Stream) -> None:
        self._realm, self._scopes = realm, scopes
        self._last: dict[str, tuple[JsonObject, Reply]] = {}

    async def after(self, what: str, rises: Stream | None = None) -> Expectation:
        outcomes, wire = [], self._realm.host.wire
        name = wire.edition.name("current_key_access_revision")
        for scope in self._scopes:
            result, head = await group_state(self._realm, scope)
            before, earlier = self._last.get(scope.key, (result, head))
            self._last[scope.key] = (result, head)
            is_revised = before.get("revision") != result.get("revision")
            if before["value"] != result["value"] and not is_revised:
                wire.recorder.watch("CS-5.1-2", unrevised(head, result, earlier))
            was, now = (
                wire.edition.get(each["value"], "current_key_access_revision")
                for each in (before, result)
            )
            held, due = (now > was, "above") if scope is rises else (now == was, "still")
            expected = f"the key_access_revision of {scope.name} {due} {was} after {what}"
            moved = head.expect(held, expected, f"{name} {now}", (result, ("value", name)))
            outcomes.append(moved.after(earlier.exchange))
        return first_broken(outcomes)


@scenario(vector="mls_delivery", judges=["CS-15-8"], may_fail=["CS-5.1-2"], needs=[*MLS, "circles"])
async def revision_follows_members(case: StationCase) -> None:
    """A scope's key_access_revision rises when its own members change, and at no other time."""
    founder, member = await case.people("the founder", "a member")
    realm = await case.realm(founder)
    circle = await realm.circle("the Circle", founder)
    for scope in (realm, circle):
        await mls.given_active(scope)
    revisions = _Revisions(realm, realm, circle)
    await revisions.after("Genesis")

    given(await _is_taken(realm, encrypted=True))
    await mls.given_commit(realm)
    await realm.circle("another Circle", founder)
    await case.connection.create_device(founder.account.id)
    case.check("CS-15-8", await revisions.after("a message, a Commit, a Circle and a device"))
    for scope in (realm, circle):
        await scope.join(member)
        case.check("CS-15-8", await revisions.after(f"a join to {scope.name}", rises=scope))
        await mls.given_commit(scope, member)
        case.check("CS-15-8", await revisions.after("the Commit that covers it"))
    # With no Commit in between.
    for scope, change in ((circle, circle.leave), (realm, realm.leave), (realm, realm.join)):
        await change(member)
        case.check("CS-15-8", await revisions.after(f"a change in {scope.name}", rises=scope))


@scenario(
    vector="mls_delivery",
    judges=lambda hook: Demands(("CS-15-10",), frozenset({*MLS, hook}), ("CS-15-8",)),
    variants=for_each("hook", {"device": "revocation", "agent": "agents"}),
)
async def revoked_sender(case: StationCase, hook: str) -> None:
    """What a revoked endpoint signed in the current epoch is refused, whoever carries it."""
    phone, laptop = await case.devices("phone", "a stolen laptop")
    sender = await case.agent(phone.account) if hook == "agents" else laptop
    realm = await case.realm(phone)
    await mls.given_active(realm)
    if hook == "agents":
        await realm.join(sender)
    await mls.given_commit(realm, sender)
    given(await _is_taken(realm, sender, encrypted=True))
    sent, carried = [await mls.message(realm, sender, encrypted=True) for _ in range(2)]
    update = await mls.commit(realm, by=sender)
    revisions = _Revisions(realm, realm)
    await revisions.after("set-up")

    if hook == "agents":
        carrier = await case.rekeyed(sender)
    else:
        carrier = phone
        await case.revoke(sender)
    case.check("CS-15-10", await sent.is_turned_down("a revoked endpoint's message"))
    what = "that a revoked endpoint signed and a live one sends"
    case.check("CS-15-10", await carried.is_turned_down(f"a message {what}", by=carrier))
    case.require("CS-15-10", await update.is_turned_down(f"a Commit {what}", by=carrier))
    case.check("CS-15-8", await revisions.after("a revocation"))


@scenario(vector="mls_delivery", judges=["CS-15-10"], needs=[*MLS, "revocation"])
async def event_in_anothers_name(case: StationCase) -> None:
    """A revoked device does not get past the send gate by naming another member as the actor."""
    phone, stolen = await case.devices("phone", "a stolen laptop")
    other = await case.device("another member")
    realm = await case.realm(other, phone)
    given(await _is_taken(realm, other, encrypted=False))
    theirs = [await mls.message(realm, other, encrypted=False) for _ in range(3)]

    # No clause says whose Events a session may carry, so the model only warns of these two.
    await theirs[0].send(by=phone)
    await theirs[1].signed_by(phone).send()
    await case.revoke(stolen)
    forged = theirs[2].signed_by(stolen)
    for carrier in (stolen, phone, other):
        what = f"an Event in another's name, signed by a revoked device and sent by {carrier.name},"
        case.require("CS-15-10", await forged.is_turned_down(what, by=carrier))
