"""Where each kind of fixture keeps its cases. Nothing here trusts a file's shape."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from stationcheck.arkret.protocol.encoding import sha256
from stationcheck.jsondata import JsonObject, JsonPath, elements, members, present, show_json

SCHEMA_CASES = "schema_validation_cases"

_REMARKS = {
    *("runner", "profile", "covers_vectors", "vector_id", "description", "version", "generated_at"),
    *("machine_contracts", "security_evidence", "decision_points", "required_schemas"),
    *("minimum_independent_runners", "spec_anchor", "source_refs", "test_material_warning"),
    *("covers_decision_points", "fixture_freshness_note", "name", "note", "suite"),
}
"""Members that describe a fixture or a case, and expect nothing."""


@dataclass(frozen=True)
class Entry:
    """A case or a variant as a fixture has it."""

    name: str
    path: JsonPath
    body: Any
    """With what it takes from around it."""
    shape: str | None = None
    """Names its player. Without one, only a mapping can say what it means."""
    of: str | None = None
    vector: str | None = None

    @property
    def digest(self) -> str:
        return sha256(show_json(self.body).encode(errors="replace")).hex()[:12]


Split = Callable[[Entry, JsonObject], Iterator[Entry]]
"""Takes a member of a fixture's root or a case in it, and that root."""


@dataclass(frozen=True)
class Layout:
    parts: Mapping[str, Split] = field(default_factory=dict)
    """By member of the root."""
    context: tuple[str, ...] = ()
    """Members of the root that the parts read."""

    def entries(self, root: JsonObject) -> Iterator[Entry]:
        parts = {SCHEMA_CASES: _each(_schema_case), **self.parts}
        for name, value in root.items():
            if name not in _REMARKS and name not in self.context:
                yield from parts.get(name, _as(None))(Entry(name, (name,), value), root)


def _as(shape: str | None, *context: str) -> Split:
    def split(entry: Entry, root: JsonObject) -> Iterator[Entry]:
        around = {name: root[name] for name in context if name in root}
        body = around | entry.body if isinstance(entry.body, dict) else entry.body
        yield replace(entry, shape=shape, body=body)

    return split


def _each(split: Split, label: str = "name") -> Split:
    """For a list of cases."""

    def split_all(entry: Entry, root: JsonObject) -> Iterator[Entry]:
        if not isinstance(entry.body, list):
            yield entry
        for index, case in enumerate(elements(entry.body)):
            said = members(case)
            name = case if isinstance(case, str) else said.get(label)
            body = {n: value for n, value in said.items() if n not in _REMARKS and n != label}
            own = Entry(
                name if isinstance(name, str) and name else f"{entry.name}[{index}]",
                (*entry.path, index),
                body if isinstance(case, dict) else case,
                of=entry.of,
                vector=said["vector_id"]
                if isinstance(said.get("vector_id"), str)
                else entry.vector,
            )
            yield from split(own, root)

    return split_all


def _inner(case: Entry, member: str) -> Entry:
    body = members(case.body).get(member)
    return Entry(member, (*case.path, member), body, of=case.name, vector=case.vector)


def _beside(case: Entry, *names: str) -> JsonObject:
    return {name: value for name, value in members(case.body).items() if name not in names}


def _schema_case(case: Entry, root: JsonObject) -> Iterator[Entry]:
    around = {"name": case.name, SCHEMA_CASES: root[SCHEMA_CASES]}
    yield replace(case, shape="schema_case", body=around | members(case.body))


def _variants(shape: Callable[[Any], str | None] = lambda _: None) -> Split:
    """Each variant takes the case's other members, and of `expected` all but its siblings'."""

    def split(case: Entry, root: JsonObject) -> Iterator[Entry]:
        said = members(case.body)
        if "variants" not in said:
            yield case
            return
        variants = list(_each(_as(None))(_inner(case, "variants"), root))
        names, shared = {each.name for each in variants}, _beside(case, "variants", "assertions")
        for each in variants:
            own = each.body if isinstance(each.body, dict) else {"variant": each.body}
            due = members(shared.get("expected")).items()
            kept = {name: value for name, value in due if name == each.name or name not in names}
            expected = {"expected": kept} if isinstance(shared.get("expected"), dict) else {}
            yield replace(each, shape=shape(own), body=shared | expected | own)
        if "assertions" in said:
            yield _inner(case, "assertions")

    return split


def _private_view(case: Entry, root: JsonObject) -> Iterator[Entry]:
    said = members(case.body)
    shape = (
        "key_patterns" if "rejected_keys" in said else "register" if "requests" in said else None
    )
    return _as(shape)(case, root)


def _submissions(case: Entry, root: JsonObject) -> Iterator[Entry]:
    """The variants of a case run in order, so each is told of those before it."""
    earlier: list[JsonObject] = []
    around = _beside(case, "variants", "given") | {n: root.get(n) for n in ("world", SCHEMA_CASES)}
    for each in _each(_as(None))(_inner(case, "variants"), root):
        variant = {"name": each.name} | members(each.body)
        body = around | {"earlier": earlier[:], "variant": variant}
        yield replace(each, shape="submission", body=body)
        earlier.append(variant)


def _with_negatives(shape: str, *lists: str) -> Split:
    """A known answer, beside lists of cases that are no part of it."""

    def split(case: Entry, root: JsonObject) -> Iterator[Entry]:
        yield replace(case, shape=shape, body=_beside(case, *lists, "assertions"))
        for name in filter(members(case.body).__contains__, lists):
            yield from _each(_as(None))(_inner(case, name), root)
        if "assertions" in members(case.body):
            yield _inner(case, "assertions")

    return split


def _limits(case: Entry, root: JsonObject) -> Iterator[Entry]:
    for each in _each(_as(None), "field")(_inner(case, "limit_cases"), root):
        yield replace(
            each, shape="expiry_limit" if each.name == "device_message.expires_at" else None
        )
    yield from (_inner(case, name) for name in _beside(case, "limit_cases"))


_EDGE_CASES: dict[str, Split] = {
    "stream_scan_permitted_range_paging": _variants(lambda _: "scan"),
    "device_message_send_admission": _variants(lambda v: "send_retry" if "retry" in v else "send"),
    "protocol_window_and_wire_limits": _limits,
    "contact_petname_binding": _with_negatives(
        "contact_key", "contact_remark_cases", "negative_cases"
    ),
}


def _edge_case(case: Entry, root: JsonObject) -> Iterator[Entry]:
    return _EDGE_CASES.get(case.name, _variants())(case, root)


def _bad_cursors(vector: Entry, root: JsonObject) -> Iterator[Entry]:
    yield from _each(_as("bad_cursor"))(replace(_inner(vector, "cases"), of=None), root)
    yield from (replace(_inner(vector, n), of=None) for n in _beside(vector, "cases", "kind"))


def _encoding(vector: Entry, _: JsonObject) -> Iterator[Entry]:
    said, decoded = members(vector.body), ("input_cursor", "decoded_payload_canonical_bytes_utf8")
    if said.get("kind") != "cursor_opaqueness":
        yield vector
        return
    body = present(**{name: said.get(name) for name in decoded})
    yield replace(vector, name="input_cursor", shape="cursor_bytes", body=body)
    yield from (replace(_inner(vector, n), of=None) for n in _beside(vector, "kind", *decoded))


def _signature(vector: Entry, _: JsonObject) -> Iterator[Entry]:
    yield replace(vector, shape="event_proof", vector=vector.name)


def _derivation(case: Entry, root: JsonObject) -> Iterator[Entry]:
    given = members(members(case.body).get("input"))
    marks = {"counter": "counter_nonce", "signal_label": "signal_key", "emoji_cases": "routing_tag"}
    return _as(next((marks[name] for name in marks if name in given), None))(case, root)


BY_SUITE = {
    "ak.suite.account_data.cas_convergence.v1": Layout(
        {"cases": _each(_as("register", "account_data_key"))}, ("account_data_key",)
    ),
    "ak.suite.account_data.private_view_inbox_binding.v1": Layout({"cases": _each(_private_view)}),
    "ak.suite.account.blocklist_projection.v1": Layout({"cases": _each(_as(None))}),
    "ak.suite.actor_private_events.submit.v1": Layout({"cases": _each(_submissions)}, ("world",)),
    "ak.suite.agent.draft_pending_intent.v1": Layout(
        {
            "cases": _each(_variants()),
            "key_derivation_kat": _with_negatives("draft_key", "negative_cases"),
        }
    ),
    "ak.suite.protocol.edge_cases.v1": Layout({"cases": _each(_edge_case)}),
    "ak.suite.sync.client_account_stream.v1": Layout(
        {
            "stream_tails": _each(_as("stream_tail")),
            "checkpoint_ordering": _each(_as("checkpoint")),
            "reconnect": _each(_as("reconnect")),
            "delivery_cancellation": _each(_as("cancellation")),
        }
    ),
    "ak.suite.encoding.cursor_negative.v1": Layout({"vectors": _each(_bad_cursors)}),
    "ak.suite.encoding.core.v1": Layout({"vectors": _each(_encoding)}),
    "ak.suite.encoding.content_bound_event_id.v1": Layout({"cases": _each(_as("event_id"))}),
    "ak.suite.crypto.signature.v1": Layout({"vectors": _each(_signature)}),
    "ak.suite.detached_object_signature_transcripts.v1": Layout(
        {"cases": _each(_as("object_signature", "test_keys"), "case_id")}, ("test_keys",)
    ),
}
BY_KIND = {
    "json_schema_validation_cases": Layout(),
    "json_schema_and_semantic_cases": Layout({"semantic_cases": _each(_as(None))}),
    "known_answer_tests": Layout({"cases": _each(_as("domain_digest"))}),
    "arkret_private_kdf_and_durability": Layout({"cases": _each(_derivation)}, ("kdf_contract",)),
}
