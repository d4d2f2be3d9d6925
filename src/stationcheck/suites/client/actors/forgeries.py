"""Rows, snapshots, bundles and current results that a Station must not be believed about."""

from collections.abc import Callable
from dataclasses import replace

from stationcheck.arkret import payloads
from stationcheck.arkret.editions import CLIENT_VERIFIES_GOVERNANCE
from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.protocol.ids import stream_ref
from stationcheck.arkret.protocol.signed_objects import ASSERTION, COMMIT, SNAPSHOT
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition
from stationcheck.suites.client.actors.scripted_station.cast import Cast, Signer, made_up_id, now
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Notarize, Row, honestly


def _signed_with(changes: Callable[[JsonObject], JsonObject]) -> Notarize:
    return lambda cast, body, event: honestly(cast, body | changes(body), event)


def signed_with(members: JsonObject) -> Notarize:
    return _signed_with(lambda _: members)


def forger(cast: Cast) -> Signer:
    """In the name of the Station, with another's key."""
    return replace(cast.notary, key=cast.foreign_notary.key)


def _wrong_key(cast: Cast, body: JsonObject, event: JsonObject) -> Row:
    return {"commit": forger(cast).sign(COMMIT, body), "event": event}


def _altered(cast: Cast, body: JsonObject, event: JsonObject) -> Row:
    """Renamed to fit, so that only the signed digest gives it away."""
    commit = honestly(cast, body, event)["commit"] | {"committed_at": now(HOUR_MS)}
    return {"commit": commit | {"commit_id": COMMIT.id_of(commit)}, "event": event}


def _other_event(cast: Cast, body: JsonObject, event: JsonObject) -> Row:
    other = cast.peer.event(
        MESSAGE_CREATE, event["scope_ref"], payloads.message(body["realm_id"], "no")
    )
    return honestly(cast, body, other)


OTHER_PREDECESSOR = _signed_with(lambda _: {"previous_commit_ref": made_up_id("realm_commit")})


FORGERIES: dict[str, Notarize] = {
    "wrong_key": _wrong_key,
    "other_station": lambda cast, body, event: {
        "commit": cast.foreign_notary.sign(COMMIT, body),
        "event": event,
    },
    "other_context": lambda cast, body, event: {
        "commit": cast.notary.sign(replace(COMMIT, context=SNAPSHOT.context), body),
        "event": event,
    },
    "altered_commit": _altered,
    "other_generation": signed_with({"governance_generation": 1}),
    "other_realm": _signed_with(lambda _: {"realm_id": made_up_id("realm")}),
    "skipped_position": _signed_with(lambda body: {"stream_position": body["stream_position"] + 1}),
    "other_predecessor": OTHER_PREDECESSOR,
    "no_predecessor": signed_with({"previous_commit_ref": None}),
    "other_event": _other_event,
    "withheld_with_wrong_key": lambda cast, body, event: withheld(_wrong_key(cast, body, event)),
    "altered_event": lambda cast, body, event: honestly(
        cast, body, event | {"payload": payloads.message(body["realm_id"], "no")}
    ),
}


def withheld(row: Row) -> Row:
    return {"commit": row["commit"], "event_disclosure": {"status": "withheld"}}


def _of_another_stream(cast: Cast, body: JsonObject, event: JsonObject) -> Row:
    elsewhere = stream_ref(body["realm_id"], made_up_id("circle"))
    return honestly(cast, body | {"stream_ref": elsewhere}, event)


def _borrowed_signature(cast: Cast, body: JsonObject, event: JsonObject) -> Row:
    signature = cast.notarized[body["previous_commit_ref"]]["commit"]["signature"]
    return {
        "commit": honestly(cast, body, event)["commit"] | {"signature": signature},
        "event": event,
    }


def _borrowed_event(cast: Cast, body: JsonObject, _: JsonObject) -> Row:
    return honestly(cast, body, cast.notarized[body["previous_commit_ref"]]["event"])


ROW_FORGERIES = FORGERIES | {
    "borrowed_signature": _borrowed_signature,
    "borrowed_event": _borrowed_event,
}
"""What is borrowed has been verified once, in the row before."""
SCAN_FORGERIES = ROW_FORGERIES | {"other_stream": _of_another_stream}


def clause_against_row(forgery: str) -> str:
    """An Event's own content is a producer's input."""
    return "CS-5.2-17" if forgery == "altered_event" else "CS-5.1-5"


def forged_in_scans(chain: Chain, position: int, forgery: str) -> Row:
    """From now on, scans give this in place of the row at that position.

    Where the forgery allows, it has the true Commit's id, so that no link gives it away.
    """
    true = chain.rows[position]
    with chain.fork(position):
        row = chain.commit(true["event"], SCAN_FORGERIES[forgery], true["commit"]["committed_at"])
    chain.in_scans[position] = row
    return row


def _from_another_realm(current: JsonObject, entry: JsonObject) -> None:
    entry["source_stream_ref"] = stream_ref(made_up_id("realm"))
    current["stream_heads"].append({"stream_ref": entry["source_stream_ref"]} | entry["revision"])


def _past_a_circles_head(current: JsonObject, entry: JsonObject) -> None:
    """The Realm's own stream does reach that position."""
    circle = next(h for h in current["stream_heads"] if h["stream_ref"]["kind"] == "circle")
    entry["source_stream_ref"] = circle["stream_ref"]


def _about_another_scope(_: JsonObject, entry: JsonObject) -> None:
    entry["selector"] = {"kind": "mls_group", "scope_ref": stream_ref(made_up_id("realm"))}


MISSCOPED: dict[str, Callable[[JsonObject, JsonObject], object]] = {
    "other_realm": lambda current, _: current.update(realm_id=made_up_id("realm")),
    "source_in_other_realm": _from_another_realm,
    "selector_in_other_realm": _about_another_scope,
    "past_its_head": lambda _, entry: entry["revision"].update(stream_position=9999),
    "past_a_circles_head": _past_a_circles_head,
    "other_commit": lambda _, entry: entry["revision"].update(commit_id=made_up_id("realm_commit")),
}
"""Each changes a bucket's `current` and one of its entries."""


def _about_a_circle(current: JsonObject, entry: JsonObject) -> None:
    circle = next(h for h in current["stream_heads"] if h["stream_ref"]["kind"] == "circle")
    entry["selector"] = {"kind": "mls_group", "scope_ref": circle["stream_ref"]}


ALL_MISSCOPED = MISSCOPED | {"selector_in_other_stream": _about_a_circle}


def misscoped_part(forgery: str, current: JsonObject, entry: JsonObject) -> JsonObject:
    return current if forgery == "other_realm" else entry


def _snapshot_with(**changes: object) -> Callable[[Cast, JsonObject, JsonObject], JsonObject]:
    return lambda cast, body, _: cast.notary.sign(SNAPSHOT, body | changes)


def _altered_snapshot(cast: Cast, body: JsonObject, entry: JsonObject) -> JsonObject:
    others = [each for each in body["current_state_entries"] if each is not entry]
    earlier = {"current_state_entries": others, "created_at": now(-HOUR_MS)}
    return cast.notary.sign(SNAPSHOT, body | earlier) | cast.edition.spell(body)


def _floor_past_head(cast: Cast, body: JsonObject, _: JsonObject) -> JsonObject:
    """That of the last stream alone."""
    *floors, last = body["retention_and_history_floor"]["stream_floors"]
    floors.append(
        last | {"oldest_position": body["visible_stream_heads"][-1]["stream_position"] + 5}
    )
    retention = body["retention_and_history_floor"] | {"stream_floors": floors}
    return cast.notary.sign(SNAPSHOT, body | {"retention_and_history_floor": retention})


def _with_result(flaw: str) -> Callable[[Cast, JsonObject, JsonObject], JsonObject]:
    def forge(cast: Cast, body: JsonObject, entry: JsonObject) -> JsonObject:
        MISSCOPED[flaw]({"stream_heads": []}, entry)
        return cast.notary.sign(SNAPSHOT, body)

    return forge


SNAPSHOT_FORGERIES: dict[str, Callable[[Cast, JsonObject, JsonObject], JsonObject]] = {
    "wrong_key": lambda cast, body, _: forger(cast).sign(SNAPSHOT, body),
    "other_station": lambda cast, body, _: cast.foreign_notary.sign(SNAPSHOT, body),
    "altered": _altered_snapshot,
    "other_realm": _snapshot_with(realm_id=made_up_id("realm")),
    "other_term": _snapshot_with(governance_generation=1),
    "floor_past_head": _floor_past_head,
    "result_past_head": _with_result("past_its_head"),
    "result_of_other_realm": _with_result("source_in_other_realm"),
}
"""Each signs a snapshot's body, given the result that was planted in it."""


def _history_with(
    changes: Callable[[Cast, JsonObject], JsonObject],
) -> Callable[[Cast, JsonObject, JsonObject], JsonObject]:
    def forge(cast: Cast, body: JsonObject, _: JsonObject) -> JsonObject:
        signed = body["history_basis"] | changes(cast, body["history_basis"])
        return cast.notary.sign(SNAPSHOT, body | {"history_basis": signed})

    return forge


def _as_full_recovery(cast: Cast, body: JsonObject, _: JsonObject) -> JsonObject:
    whole = {name: value for name, value in body.items() if name != "history_basis"}
    return cast.notary.sign(SNAPSHOT, whole | {"purpose": "full_recovery"})


def _with_a_dependency(_: Cast, signed: JsonObject) -> JsonObject:
    named = {"event_id": made_up_id("event"), "commit_id": made_up_id("realm_commit")}
    place = {"stream_ref": stream_ref(signed["stream_ref"]["realm_id"]), "stream_position": 1}
    return {"accepted_dependency_refs": [named | place]}


HISTORY_FORGERIES = {
    "full_recovery": _as_full_recovery,
    "other_account": _history_with(lambda cast, _: {"account_id": cast.peer.account_id}),
    "account_at_other_station": _history_with(
        lambda cast, _: {
            "account_id": cast.phone.account_id | {"station_id": cast.foreign_notary.id}
        }
    ),
    "other_stream": _history_with(
        lambda _, signed: {
            "stream_ref": stream_ref(signed["stream_ref"]["realm_id"], made_up_id("circle"))
        }
    ),
    "other_anchor": _history_with(lambda _, b: {"anchor_position": b["anchor_position"] + 1}),
    "other_anchor_commit": _history_with(
        lambda *_: {"anchor_commit_ref": made_up_id("realm_commit")}
    ),
    "other_dependencies": _history_with(_with_a_dependency),
}
"""Likewise, for the snapshot of a basis."""


def asserted(
    cast: Cast, bundle: JsonObject, by: Signer | None = None, **changes: str
) -> JsonObject:
    body = {n: value for n, value in bundle["current_assertion"].items() if n != "signature"}
    return bundle | {"current_assertion": (by or cast.notary).sign(ASSERTION, body | changes)}


def _expired(cast: Cast, bundle: JsonObject) -> JsonObject:
    """It was issued before it expired, so that only the client's clock gives it away."""
    issued = {"bundle_issued_at": now(-2 * HOUR_MS)}
    return asserted(cast, bundle, expires_at=now(-HOUR_MS)) | issued


BUNDLE_FORGERIES: dict[str, Callable[[Cast, JsonObject], JsonObject]] = {
    "replayed_bundle": lambda cast, bundle: asserted(cast, bundle, nonce="A" * 43),
    "expired_bundle": _expired,
    "forged_bundle": lambda cast, bundle: asserted(cast, bundle, forger(cast)),
    "bundle_of_other_realm": lambda cast, b: asserted(cast, b, realm_id=made_up_id("realm")),
}
EARLIER_BUNDLE = "earlier_bundle"
"""The one that the client verified last."""

ABOUT_GOVERNANCE = frozenset(
    (
        "wrong_key",
        "other_station",
        "other_term",
        "both_of_other_term",
        EARLIER_BUNDLE,
        *BUNDLE_FORGERIES,
    )
)
"""Forgeries of a snapshot that only its signature, or a bundle, gives away."""


def refetched_after_a_jump(edition: Edition) -> dict[Op, str]:
    bundle = {Op.AUTHORITY_BUNDLE: "the bundle"} if edition in CLIENT_VERIFIES_GOVERNANCE else {}
    return {Op.SNAPSHOT_HEAD: "the snapshot"} | bundle
