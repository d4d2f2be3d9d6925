"""Faults that `scenarios/realms/current.py` must catch."""

import json
from collections.abc import Iterator
from typing import ClassVar

from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.arkret.protocol.signed_objects import COMMIT, Form
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station.reference.messages import Answer, Request
from stationcheck.suites.station.reference.realms.access import View
from stationcheck.suites.station.reference.realms.authority import Authority
from stationcheck.suites.station.reference.realms.chains import Chains, Stored
from stationcheck.suites.station.reference.realms.current import Current
from stationcheck.suites.station.reference.realms.notary import Notary
from stationcheck.suites.station.reference.realms.scans import Scans
from stationcheck.suites.station.reference.realms.snapshots import Snapshots


@mutant(breaks="CS-5.1-4")
class ScanAddsSigner(Scans):
    """Puts the signer's key beside each scanned row, to save the client a lookup."""

    def page(self, view: View, ahead: range, limit: int) -> JsonObject:
        page = super().page(view, ahead, limit)
        for row in (row for row in page["committed_events"] if "event" in row):
            row["signer"] = row["event"]["producer_proof"]["verification_method"]
        return page


@mutant(breaks="CS-5.1-4")
class SignatureOmitsCommitId(Notary):
    """Signs a Commit before it has its id."""

    def sign(self, form: Form, body: JsonObject) -> JsonObject:
        if form is not COMMIT:
            return super().sign(form, body)
        return super().sign(Form(form.context), body) | {"commit_id": form.id_of(body)}


@mutant(breaks="CS-5.1-4")
class EventsLoseTheirRealm(Chains):
    """Does not store the realm_id of a message, which its scope repeats."""

    def read(self, stream: str, positions: range) -> Iterator[Stored]:
        for stored in super().read(stream, positions):
            if stored.event["kind"] == MESSAGE_CREATE:
                del stored.event["realm_id"]
            yield stored


@mutant(breaks="CS-5.1-1")
class SourceOnlyForCircles(Current):
    """Leaves source_stream_ref out where it is the Realm stream."""

    def result(self, commit: JsonObject, selector: JsonObject, value: object) -> JsonObject:
        result = super().result(commit, selector, value)
        if commit["stream_ref"]["kind"] == "realm":
            del result["source_stream_ref"]
        return result


@mutant(breaks="CS-5.1-2")
class RevisionIsTheHead(Current):
    """Stamps each result with its stream's head, and not with the Commit that changed it."""

    def changed_since(self, view: View, position: int) -> list[JsonObject]:
        head = {"commit_id": view.head, "stream_position": view.next_position - 1}
        return [result | {"revision": head} for result in super().changed_since(view, position)]


@mutant(breaks="CS-5.1-2")
class SourceIsAlwaysTheRealm(Current):
    """Names the Realm stream as the source of a Circle's results too."""

    def result(self, commit: JsonObject, selector: JsonObject, value: object) -> JsonObject:
        realm = {"kind": "realm", "realm_id": commit["realm_id"]}
        return super().result(commit, selector, value) | {"source_stream_ref": realm}


@mutant(breaks="CS-13-1")
class AssertionIsCached(Authority):
    """Signs one assertion for each head, under the first nonce that asked for it."""

    cache: ClassVar[dict[str, JsonObject]] = {}

    def assertion(self, facts: JsonObject, nonce: str) -> JsonObject:
        return self.cache.setdefault(show_json(facts), super().assertion(facts, nonce))


@mutant(breaks="CS-13-1", also=["CS-5.2-7"])
class SnapshotTrimmedAfterSigning(Snapshots):
    """Drops the policy from a snapshot that it has signed already."""

    async def head(self, request: Request) -> Answer:
        snapshot = (await super().head(request)).body
        kept = [
            e for e in snapshot["current_state_entries"] if "policy" not in e["selector"]["kind"]
        ]
        return Answer(snapshot | {"current_state_entries": kept})


@mutant(breaks="CS-5.1-2")
class RevisionClampedToFloor(Current):
    """Shows a result from under the reader's floor as if the floor's Commit had made it."""

    def changed_since(self, view: View, position: int) -> list[JsonObject]:
        query = "SELECT commit_json FROM commits WHERE stream = ? AND position = ?"
        commit_id = json.loads(self.database.value(query, view.stream, view.floor))["commit_id"]
        floor = {"revision": {"commit_id": commit_id, "stream_position": view.floor}}
        return [
            result | floor if result["revision"]["stream_position"] < view.floor else result
            for result in super().changed_since(view, position)
        ]
