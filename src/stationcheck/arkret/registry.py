"""Arkret's registries as typed rows. Both the runner and the reference Station read them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, partial
from typing import Self

from stationcheck.errors import FileError, UsageError
from stationcheck.spec.bundle import Spec, rows_by
from stationcheck.spec.documents import Document
from stationcheck.spec.editions import Span
from stationcheck.spec.schemas import Schema

PLACEHOLDER = re.compile(r"<(\w+)>")
PATH_PARAMETER = re.compile(r"\{\w+\}")
PROBLEM_TYPE_PREFIX = "https://arkret.org/problems/"
OPERATION_HEADER = "Arkret-Operation"
CURSOR_REVOCATION_FEATURE = "ak.feature.cursor_revoke_high_assurance.v1"
NDJSON = "application/x-ndjson"

_ROUTE = re.compile(r"([A-Z]+) (/[A-Za-z0-9_./{}-]*)")
_ACCOUNT_DATA_SCHEMAS = "schemas/account-data-operations.schema.json"
_PAYLOADS = "schemas/event-payload.schema.json"
_UPSTREAMS_FILTER = "schemas/account-subscribe-frame.schema.json#/$defs/account_filter"


@dataclass(frozen=True)
class Traits:
    feature: str | None = None
    """What --without leaves out for a Station that lacks the operation."""
    keyed: bool = False
    """Its path has a parameter."""
    large: bool = False
    """Its answer may hold many values. Any other holds one, from an Event of at most 1 MiB."""


class Op(StrEnum):
    """The operations that we use. The registry gives their routes and schemas."""

    traits: Traits

    def __new__(cls, operation_id: str, traits: Traits | None = None) -> Self:
        op = str.__new__(cls, operation_id)
        op._value_, op.traits = operation_id, traits or Traits()
        return op

    DESCRIBE = "ak.server.read.describe.v1"
    LIST = "ak.self.account_data.read.list.v1", Traits(large=True)
    GET = "ak.self.account_data.resource.get.v1", Traits(keyed=True)
    REPLACE = "ak.self.account_data.resource.replace.v1", Traits(keyed=True)
    DELETE = "ak.self.account_data.resource.delete.v1", Traits(keyed=True)
    SUBSCRIBE = "ak.self.account.stream.subscribe.v1", Traits("stream", large=True)
    REVOKE_CURSOR = "ak.self.account.command.revoke_cursor.v1"
    SEND_MESSAGES = "ak.self.device_messages.command.send.v1", Traits("queue")
    LIST_DELIVERIES = "ak.self.device_messages.read.list.v1", Traits("queue", large=True)
    ACK = "ak.self.device_messages.command.ack.v1", Traits("queue")
    REQUEST_CONSENT = "ak.self.consent.command.request.v1", Traits("consent")
    SUBMIT_PRIVATE_EVENT = "ak.self.actor_private_events.command.submit.v1", Traits("agents")
    SCAN = "ak.self.committed_event.read.scan.v1", Traits("realms", large=True)
    LIST_STREAMS = "ak.self.realm.read.streams.v1", Traits("realms", keyed=True)
    FOLLOW_COMMITS = "ak.self.committed_event.stream.subscribe.v1", Traits("realms", large=True)
    SNAPSHOT_HEAD = (
        "ak.self.realm_state_snapshot.read.manifest_head.v1",
        Traits("realms", large=True),
    )
    SNAPSHOT_BY_REF = "ak.self.realm_state_snapshot.read.by_ref.v1", Traits(keyed=True, large=True)
    AUTHORITY_BUNDLE = "ak.open.realm_authority.read.bundle.v1", Traits("realms")
    SUBMIT_EVENT = "ak.self.events.command.submit.v1", Traits("mls")


class Channel(StrEnum):
    """The baseline channels of the account stream."""

    EVENTS = "account_data_events"
    STATION_CAS = "station_cas"
    DEVICE_LISTS = "device_lists"
    NOTIFICATIONS = "notifications"
    INTENTS = "agent_draft_pending_intents"


class History(StrEnum):
    """What a Realm lets a new member read."""

    ALL = "all_history_for_current_members"
    SINCE_JOIN = "since_join"


class Verb(StrEnum):
    """The two writes, as `holder_self_operations` names them."""

    PUT = "put"
    DELETE = "delete"

    @property
    def op(self) -> Op:
        return Op.REPLACE if self is Verb.PUT else Op.DELETE


@dataclass(frozen=True)
class Operation:
    id: Op
    method: str
    path: str
    request: Schema | None
    response: Schema | None


@dataclass(frozen=True)
class KeyRow:
    pattern: str
    storage: str
    writers: frozenset[str]
    verbs: frozenset[Verb]
    deletion_mode: str
    source_gated: bool
    """The first write must consume a pending intent."""
    plaintext_schema: str | None = None

    @property
    def placeholders(self) -> list[str]:
        return PLACEHOLDER.findall(self.pattern)

    @property
    def encrypted(self) -> bool:
        return self.storage.startswith("encrypted_account_data")

    @property
    def station_only(self) -> bool:
        return "holder_event" not in self.writers

    @property
    def deleted_by_value(self) -> bool:
        return self.deletion_mode == "value_tombstone"


def row_of(key: str, rows: Sequence[KeyRow]) -> KeyRow | None:
    """Where patterns overlap, the one with more fixed text."""
    fitting = (row for row in rows if _matcher(row.pattern).fullmatch(key))
    return max(fitting, key=lambda row: len(PLACEHOLDER.sub("", row.pattern)), default=None)


@cache
def _matcher(pattern: str) -> re.Pattern[str]:
    return re.compile(".+".join(map(re.escape, PLACEHOLDER.split(pattern)[::2])), re.DOTALL)


class Registry:
    def __init__(self, spec: Spec) -> None:
        self.edition = spec.edition
        self.rows = _key_rows(_registry(spec, "account-data-key-registry", "keys"))
        self.operations = _operations(spec)
        self.clause_shape = partial(spec.own_schema, "clause-shapes")
        self.peer_shape = partial(spec.own_schema, "peers")
        codes = rows_by(_registry(spec, "error-code-registry", "error_codes"), "codes", "code")
        self.statuses: dict[str, int] = {
            code: row["http_status"]
            for code, (_, row) in codes.items()
            if spec.edition in Span.of(row)
        }
        self.problem = spec.schema_for("a Problem", "schemas/http-problem-details.schema.json")
        self.envelope = spec.schema_for(
            "an encrypted value", "schemas/account-data-encrypted-value.schema.json"
        )
        self.set_payload = spec.schema_for(
            "a write's payload", f"{_PAYLOADS}#/$defs/account_data_set_payload"
        )
        self.propose_payload = spec.schema_for(
            "a proposal's payload", f"{_PAYLOADS}#/$defs/agent_draft_propose_payload"
        )
        self.filter = spec.schema_for(
            "a filter",
            "schemas/account-subscribe-filter.schema.json",
            _UPSTREAMS_FILTER if spec.is_checkout else None,
        )
        self.conflict_details = spec.schema_for(
            "conflict details", f"{_ACCOUNT_DATA_SCHEMAS}#/$defs/account_data_cas_conflict_details"
        )

    def plaintext_schema(self, row: KeyRow) -> Schema | None:
        """The bundled one, if there is any."""
        own = _bundled(self.edition.id)
        for entry in own.folders.get("registry/schema-registry.json").value["schemas"]:
            if entry["schema_id"] == row.plaintext_schema and "file" in entry:
                return own.schemas.get(entry["file"] + entry.get("fragment", ""))
        return None

    def with_own_schemas(self) -> "Registry":
        """These rows, routes and codes, but the bundled schemas.

        The reference Station's checks rest on those, and looser ones would make it faulty.
        """
        own = Registry(_bundled(self.edition.id))
        own.rows, own.statuses = self.rows, own.statuses | self.statuses
        for op, theirs in self.operations.items():
            own.operations[op] = replace(own.operations[op], method=theirs.method, path=theirs.path)
        return own


@cache
def _bundled(edition: str) -> Spec:
    return Spec(edition=edition)


def _registry(spec: Spec, name: str, definition: str) -> Document:
    document = spec.registry(name, definition)
    if spec.is_checkout and document.bundled:
        spec.fallbacks.append(document.name)
    return document


def _key_rows(document: Document) -> list[KeyRow]:
    rows, member = [], "account_data_key_patterns"
    for pattern, (index, source) in rows_by(document, member, "key_pattern").items():
        row = KeyRow(
            pattern,
            source["storage"],
            frozenset(source["writer_authorities"]),
            frozenset(map(Verb, source["holder_self_operations"])),
            source["deletion_mode"],
            source_gated="source_intent" in source,
            plaintext_schema=source.get("plaintext_schema"),
        )
        # No Station could satisfy such a row, so any verdict on it would be wrong.
        at = (member, index, "holder_self_operations")
        if row.deleted_by_value and Verb.DELETE in row.verbs:
            raise document.error(at, f"{pattern} is value_tombstone, so it cannot list delete")
        if row.station_only and row.verbs:
            raise document.error(at, f"only the Station writes {pattern}, so this must be empty")
        if source.get("status", "active") == "active":
            rows.append(row)
    return rows


def _operations(spec: Spec) -> dict[Op, Operation]:
    given = _registry(spec, "operation-registry", "operations")
    ours = spec.folders.find_bundled(given.name) if spec.is_checkout else None
    rows, own_rows = (
        rows_by(each, "operations", "operation_id") for each in (given, ours or given)
    )

    def schema(op: Op, member: str) -> Schema | None:
        index, row = rows.get(op, own_rows[op])
        what = f"the {member.partition('_')[0]} of {op}"
        try:
            reference = own_rows[op][1].get(member)
            return spec.schema_for(what, reference, row.get(member)) if reference else None
        except FileError:
            raise
        except UsageError as error:
            raise given.error(("operations", index, member), str(error)) from None

    operations: dict[Op, Operation] = {}
    for op in Op:
        if op not in own_rows:
            raise given.error(("operations",), f"the operation {op} is missing")
        if op not in rows:
            spec.fallbacks.append(f"the route of {op}")
        document = given if op in rows else ours or given
        index, row = rows.get(op, own_rows[op])
        route = _ROUTE.fullmatch(row.get("http", ""))
        keyed = op.traits.keyed
        if not route or "{" in PATH_PARAMETER.sub("", route[2], 1) or keyed != ("{" in route[2]):
            example = "GET /path/{key}" if keyed else "GET /path"
            raise document.error(("operations", index, "http"), f'http must read like "{example}"')
        for other in operations.values():
            if (other.method, other.path) == (route[1], route[2]):
                raise document.error(
                    ("operations", index, "http"), f"{other.id} has this route too"
                )
        request, response = schema(op, "request_schema_ref"), schema(op, "response_schema_ref")
        operations[op] = Operation(op, route[1], route[2], request, response)
    return operations
