"""Verifies every committed row that is seen, on any surface."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from stationcheck.arkret.protocol.canonical import NotCanonical
from stationcheck.arkret.protocol.events import ACCOUNT_DATA_SET, DRAFT_PROPOSE, identify
from stationcheck.arkret.protocol.signed_objects import COMMIT, Form
from stationcheck.arkret.registry import Op, Registry
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.actors.monitors import watch_shapes
from stationcheck.suites.station.model.realms.rows import Row, ascending, rows_in, stated
from stationcheck.suites.station.model.replies import Reply

_ENVELOPE = {
    *("event_id", "kind", "realm_id", "scope_ref", "actor_id", "created_at", "payload"),
    *("producer_proof", "executed_by", "authorization_ref", "applet_id", "external_ref"),
    "semantic_refs",
}
_PREDECESSOR_WORDS = ("prev", "predecessor", "parent")
_PRIVATE_KINDS = (ACCOUNT_DATA_SET, DRAFT_PROPOSE)


@dataclass
class Ledger:
    recorder: Recorder
    registry: Registry
    keys: dict[str, bytes] = field(default_factory=dict)
    """The Station's, from the adapter. Until it has made a Realm, no signature is checked."""
    _seen: dict[tuple[str, int], Row] = field(default_factory=dict)

    def enter(self, reply: Reply, values: list[Any], *, either_way: bool = False) -> list[Row]:
        """`either_way` is for a backward scan, whose rows may descend."""
        placing = "CS-4-3" if reply.op is Op.SUBSCRIBE else "CS-5.1-4"
        watch_shapes(self.recorder, self.registry, placing, reply, "committed_row", values)
        placed = rows_in(reply, values)
        if len(placed) < len(values):
            raise Blocked("a row does not say where in which stream it lies", reply.exchange)
        rows = [row for row in placed if self._is_shared(row)]
        by_stream: dict[str, list[Row]] = {}
        for row in rows:
            by_stream.setdefault(row.stream, []).append(row)
            self._verify(row)
        self.recorder.saw("CS-3-1", len(placed))
        for own in by_stream.values():
            self.recorder.saw("CS-6-1", len(own) > 1)
            if not (either_way and ascending(own[::-1])):
                self.recorder.watch("CS-6-1", ascending(own))
        return rows

    def results(self, reply: Reply, results: list[Any]) -> None:
        """Typed current results."""
        watch_shapes(self.recorder, self.registry, "CS-5.1-1", reply, "current_result", results)

    def signed(self, form: Form, value: JsonObject, reply: Reply) -> Expectation:
        """Also watches its id, if that is the digest of its content."""
        expected, method = "an object that the Station has signed", form.signer(value)
        if method.startswith("did:") and method not in self.keys:
            reason = f"the adapter's station_keys lack {method}, so a signature cannot be checked"
            raise Inconclusive(reason, reply.exchange)
        try:
            fault = form.fault(self.registry.edition, value, self.keys.get(method, b""))
            due = form.id_of(value) if form.id_member else None
        except NotCanonical as error:
            return reply.expect(
                False, expected, f"one with no canonical form: {error}", (value, ())
            )
        if due and due != (named := value.get(form.id_member)):
            what, at = (
                f"a {form.id_member} that is its content's digest",
                (value, (form.id_member,)),
            )
            self.recorder.watch("WIRE-CONTENT-ID", reply.expect(False, what, str(named), at))
        return reply.expect(not fault, expected, fault or "", (value, (form.signature_member,)))

    def _is_shared(self, row: Row) -> bool:
        event = members(row.value.get("event"))
        is_welcome = self.registry.edition.name("ciphertext_b64") in event
        private = event.get("kind") in _PRIVATE_KINDS or is_welcome
        what = event.get("kind", "a Welcome")
        expected = "no account-private state or delivery under a Commit"
        self.recorder.watch(
            "CS-3-1", row.expect(not private, expected, f"a row of {what}", "event")
        )
        return not private

    def _verify(self, row: Row) -> None:
        earlier = self._seen.setdefault((row.stream, row.position), row)
        if earlier is not row and earlier.value == row.value:
            return
        expected, actual = "one Commit at each position of a stream", "a second, with another id"
        alone = row.expect(earlier.id == row.id, expected, actual, "commit", "commit_id")
        self.recorder.watch("CS-6-2", earlier.precedes(alone))
        for link in self._links(row):
            self.recorder.watch("CS-6-2", link)
            self.recorder.saw("CS-6-2")
        if self.keys:
            self.recorder.watch("CS-5.1-4", self.signed(COMMIT, row.commit, row.reply))
        realms = (row.commit.get("realm_id"), members(row.commit.get("stream_ref")).get("realm_id"))
        if realms[0] != realms[1]:
            expected, actual = "the realm_id of the Commit's stream", stated(row.commit, "realm_id")
            self.recorder.watch(
                "CS-5.1-4", row.expect(False, expected, actual, "commit", "realm_id")
            )
        if row.event:
            self._verify_event(row, row.event)

    def _links(self, row: Row) -> Iterable[Expectation]:
        below = self._seen.get((row.stream, row.position - 1))
        if row.position == 0:
            yield _follows(row, None)
        elif below:
            yield _follows(row, below)
        if above := self._seen.get((row.stream, row.position + 1)):
            yield _follows(above, row)

    def _verify_event(self, row: Row, event: JsonObject) -> None:
        for name in sorted(row.value.keys() - {"commit", "event", "event_disclosure"}):
            extra = row.expect(False, "a row of commit and event alone", f"one with {name}", name)
            self.recorder.watch("CS-5.1-4", extra)
        foreign = sorted(event.keys() - _ENVELOPE)
        for name in foreign:
            chains = any(word in name for word in _PREDECESSOR_WORDS)
            expected = "an Event with no predecessor" if chains else "an Event with no added member"
            added = row.expect(False, expected, f"one with {name}", "event", name)
            self.recorder.watch("CS-6-2" if chains else "CS-5.1-4", added)
        if not foreign:
            self.recorder.watch("CS-5.1-4", _is_named_event(row, event))


def _follows(row: Row, below: Row | None) -> Expectation:
    named = row.commit.get("previous_commit_ref")
    expected = (
        "a link to the stream's preceding Commit" if below else "no predecessor at position 0"
    )
    if named == (below and below.id):
        return row.expect(True, expected, "it")
    actual = f"{stated(row.commit, 'previous_commit_ref')} at position {row.position}"
    link = row.expect(False, expected, actual, "commit", "previous_commit_ref")
    return below.precedes(link) if below else link


def _is_named_event(row: Row, event: JsonObject) -> Expectation:
    expected = "the Event that event_ref names"
    if event.get("event_id") != row.event_id:
        return row.expect(False, expected, stated(event, "event_id"), "event", "event_id")
    try:
        intact = identify(event)[0] == row.event_id
    except NotCanonical:
        intact = False
    return row.expect(
        intact, expected, "an Event whose content no longer has that id as its digest", "event"
    )
