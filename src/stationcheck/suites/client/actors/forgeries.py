"""Rows that a Station must not be believed about."""

from collections.abc import Callable
from dataclasses import replace

from stationcheck.arkret.protocol.encoding import HOUR_MS
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.protocol.signed_objects import COMMIT, SNAPSHOT
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.scripted_station.cast import Cast, made_up_id, now
from stationcheck.suites.client.actors.scripted_station.chains import Chain, Notarize, Row, honestly


def _signed_with(changes: Callable[[JsonObject], JsonObject]) -> Notarize:
    return lambda cast, body, event: honestly(cast, body | changes(body), event)


def _wrong_key(cast: Cast, body: JsonObject, event: JsonObject) -> Row:
    forger = replace(cast.notary, key=cast.foreign_notary.key)
    return {"commit": forger.sign(COMMIT, body), "event": event}


def _altered(cast: Cast, body: JsonObject, event: JsonObject) -> Row:
    """Renamed to fit, so that only the signed digest gives it away."""
    commit = honestly(cast, body, event)["commit"] | {"committed_at": now(HOUR_MS)}
    return {"commit": commit | {"commit_id": COMMIT.id_of(commit)}, "event": event}


def _other_event(cast: Cast, body: JsonObject, event: JsonObject) -> Row:
    return honestly(cast, body, cast.peer.event(MESSAGE_CREATE, event["scope_ref"], {"text": "no"}))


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
    "other_generation": _signed_with(lambda _: {"governance_generation": 1}),
    "other_realm": _signed_with(lambda _: {"realm_id": made_up_id("realm")}),
    "skipped_position": _signed_with(lambda body: {"stream_position": body["stream_position"] + 1}),
    "other_predecessor": OTHER_PREDECESSOR,
    "no_predecessor": _signed_with(lambda _: {"previous_commit_ref": None}),
    "other_event": _other_event,
    "withheld_with_wrong_key": lambda cast, body, event: withheld(_wrong_key(cast, body, event)),
    "altered_event": lambda cast, body, event: honestly(
        cast, body, event | {"payload": {"text": "no"}}
    ),
}


def withheld(row: Row) -> Row:
    return {"commit": row["commit"], "event_disclosure": {"status": "withheld"}}


def forged_in_scans(chain: Chain, position: int, forgery: str) -> Row:
    """From now on, scans give this in place of the row at that position."""
    event = chain.rows[position]["event"]
    with chain.fork(position):
        if forgery == "other_stream":
            elsewhere = chain.ref | {"kind": "circle", "circle_id": made_up_id("circle")}
            row = chain.commit(event, _signed_with(lambda _: {"stream_ref": elsewhere}))
        else:
            row = chain.commit(event, FORGERIES[forgery], committed_at=now(1000))
    chain.in_scans[position] = row
    return row
