"""Account Data §5.1: what a write must carry, and where its revision comes from."""

from collections.abc import Callable
from dataclasses import replace

from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.ids import content_id
from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.engine.verdicts.recorder import given
from stationcheck.engine.verdicts.records import URL
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.case import StationCase
from stationcheck.suites.station.actors.checks import (
    refused_without_effect,
    still_shows,
    stored_or_refused,
)
from stationcheck.suites.station.actors.devices import REVISION, carrying
from stationcheck.suites.station.actors.forgeries import EVENT, FORGERIES, Forgery, Material
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.values import State

# Each verb at each state that it applies to. The flawless write leads on to the next.
_LIFE_OF_A_KEY = (Verb.PUT, Verb.PUT, Verb.DELETE, Verb.PUT)
_QUERY_NAMES = (REVISION, "expected_revision", "revision")


@scenario(
    vector="write_requests",
    judges=["AD-5.1-8"],
    variants=for_each("forge", {f.__name__: f for f in FORGERIES}),
)
async def forged_write(case: StationCase, row: KeyRow, forge: Forgery) -> None:
    """A body that is not exactly one signed Event is refused, by replace and by delete."""
    phone, stranger = await case.device(), await case.device("a stranger")
    earlier = phone.prepare(Verb.PUT, case.fresh_key(row), 0)
    given((await phone.send(earlier)).accepted())
    state = await phone.given_shown(earlier.outcome)

    for verb in _LIFE_OF_A_KEY[1:]:
        write = phone.prepare(verb, state.key, state.revision)
        body = forge(Material(phone, stranger, write, earlier.event))
        reply = await phone.send(replace(write.request, body=encode(body) if body else b""))
        case.require(
            "AD-5.1-8", await refused_without_effect(reply, phone, state, *FORGERIES[forge])
        )
        state = await phone.given_written(verb, state)


def _realm_revision(revision: int) -> JsonObject:
    return {"commit_id": content_id("realm_commit", bytes(32)), "stream_position": revision}


_BAD_REVISIONS: dict[str, Callable[[int], JsonObject]] = {
    "null": lambda _: {REVISION: None},
    "text": lambda revision: {REVISION: str(revision)},
    "negative": lambda _: {REVISION: -1},
    "boolean": lambda revision: {REVISION: bool(revision)},
}
_ALIASES: dict[str, Callable[[int], JsonObject]] = {
    "number_instead": lambda revision: {REVISION: ..., "expected_revision": revision},
    "object_instead": lambda rev: {REVISION: ..., "expected_revision": _realm_revision(rev)},
    "number_beside": lambda revision: {"expected_revision": revision},
    "object_beside": lambda revision: {"expected_revision": _realm_revision(revision)},
}


def _flaw_in(changes: JsonObject) -> tuple[str, str]:
    """Words for it, and its place."""
    if "expected_revision" in changes:
        return "a write with a Realm's expected_revision", f"{EVENT}/payload/expected_revision"
    lack = "no" if changes[REVISION] is ... else "no unsigned integer as"
    return f"a write with {lack} {REVISION}", f"{EVENT}/payload/{REVISION}"


async def _refused_throughout(
    case: StationCase, row: KeyRow, clause: str, flaw: Callable[[int], JsonObject]
) -> list[Reply]:
    phone = await case.device()
    state = await phone.given_shown(State(case.fresh_key(row)))
    refusals = []
    for verb in _LIFE_OF_A_KEY:
        changes = flaw(state.revision)
        write = phone.prepare(verb, state.key, state.revision, changes=changes)
        refusals.append(await phone.send(write))
        case.require(
            clause, await refused_without_effect(refusals[-1], phone, state, *_flaw_in(changes))
        )
        state = await phone.given_written(verb, state)
    return refusals


@scenario(vector="cas_convergence", judges=["AD-5.1-6"])
async def missing_revision(case: StationCase, row: KeyRow) -> None:
    """A write with no expected_server_revision is refused, whatever the key holds."""
    for reply in await _refused_throughout(case, row, "AD-5.1-6", lambda _: {REVISION: ...}):
        named = reply.expect(
            reply.code == "schema_violation", f"schema_violation for a write with no {REVISION}"
        )
        case.recorder.watch("WIRE-REFUSAL-CODE", named)


@scenario(vector="write_requests", judges=["AD-5.1-6"], variants=for_each("flaw", _BAD_REVISIONS))
async def unusable_revision(
    case: StationCase, row: KeyRow, flaw: Callable[[int], JsonObject]
) -> None:
    """An expected_server_revision that is no unsigned integer is not coerced into one."""
    await _refused_throughout(case, row, "AD-5.1-6", flaw)


@scenario(vector="write_requests", judges=["AD-5.1-12"], variants=for_each("flaw", _ALIASES))
async def revision_alias(case: StationCase, row: KeyRow, flaw: Callable[[int], JsonObject]) -> None:
    """A Realm's expected_revision is refused, instead of expected_server_revision or beside it."""
    await _refused_throughout(case, row, "AD-5.1-12", flaw)


@scenario(
    vector="write_requests", judges=["AD-5.1-9"], variants=for_each("parameter", _QUERY_NAMES)
)
async def revision_in_query(case: StationCase, row: KeyRow, parameter: str) -> None:
    """A revision in the query neither rescues a bad payload nor spoils a good one."""
    phone = await case.device()
    await case.given_working(phone, Verb.PUT, Verb.DELETE)
    state = await phone.given_value(case.fresh_key(row))

    for verb in Verb:
        for flaw in ({REVISION: state.revision - 1}, {REVISION: ...}):
            # It must be the query that gets the write through, so first try its like without.
            like = phone.prepare(verb, state.key, state.revision, changes=flaw)
            given(await refused_without_effect(await phone.send(like), phone, state))
            write = phone.prepare(verb, state.key, state.revision, changes=flaw)
            reply = await phone.send(replace(write.request, query={parameter: state.revision}))
            what = "a write that has the current revision only in its query"
            case.require("AD-5.1-9", await refused_without_effect(reply, phone, state, what, URL))

        # A Station may refuse a parameter that it does not know, but not compare it.
        good = phone.prepare(verb, state.key, state.revision)
        reply = await phone.send(replace(good.request, query={parameter: state.revision - 1}))
        expected = "no cas_conflict for a stale revision that is only in the query"
        case.require("AD-5.1-9", reply.expect(reply.code != "cas_conflict", expected))
        case.require("AD-5.1-9", await stored_or_refused(phone, good, reply, state))
        state = good.outcome if reply.ok else await phone.given_written(verb, state)


_MISSHAPEN: dict[str, JsonObject] = {
    "tombstone_by_put": {
        "verb": Verb.PUT,
        "changes": {"encrypted_payload": ..., "tombstone": True},
    },
    "value_by_delete": {"verb": Verb.DELETE, "changes": {}},
    "value_and_tombstone": {"verb": Verb.PUT, "changes": {"tombstone": True}},
    "no_value": {"verb": Verb.PUT, "changes": {"encrypted_payload": ...}},
}


@scenario(vector="write_requests", judges=["AD-5.1-8"], variants=_MISSHAPEN)
async def misshapen_payload(
    case: StationCase, row: KeyRow, verb: Verb, changes: JsonObject
) -> None:
    """A signed Event whose payload does not suit its operation has no effect if it is refused."""
    phone = await case.device()
    state = await phone.given_value(case.fresh_key(row))
    write = phone.prepare(Verb.PUT, state.key, state.revision, changes=changes)

    reply = await phone.send(replace(write.request, op=verb.op))
    flaw = f"a payload that does not suit a {verb}"
    if reply.ok:
        schema = case.registry.operations[verb.op].request
        binding = bool(schema and schema.supplied and schema.violation(carrying(write.event)))
        refused = reply.refused(of=flaw, at=f"{EVENT}/payload")
        case.recorder.watch("WIRE-REQUEST-SCHEMA", refused, binding=binding)
        case.recorder.not_applicable("AD-5.1-8", "the clause itself does not forbid this Event")
    else:
        case.require("AD-5.1-8", await refused_without_effect(reply, phone, state, flaw))
        await phone.given_written(verb, state)


@scenario(vector="write_requests", judges=["AD-5.1-1"], variants=for_each("verb", Verb))
async def event_for_another_key(case: StationCase, row: KeyRow, verb: Verb) -> None:
    """An Event signed for one key never writes the other key that its path names."""
    phone = await case.device()
    signed_for = await phone.given_value(case.fresh_key(row))
    in_path = await phone.given_value(case.fresh_key(row))

    write = phone.prepare(verb, signed_for.key, signed_for.revision)
    reply = await phone.send(replace(write.request, key=in_path.key))
    flaw = "an Event that is signed for another key than the path's"
    case.recorder.watch("WIRE-PATH-KEY", reply.refused(of=flaw, at=f"{EVENT}/payload/key"))
    case.check("AD-5.1-1", await still_shows(phone, in_path, reply))
