"""Makes well-formed keys from a registry row's pattern."""

from collections.abc import Callable
from random import Random

from stationcheck.arkret.protocol.data_keys import (
    AGENT_ID_DOMAIN,
    DRAFT_ID_DOMAIN,
    draft_component,
    namespace_segment,
)
from stationcheck.arkret.protocol.ids import content_id, uuid7_id
from stationcheck.arkret.registry import PLACEHOLDER, KeyRow, Verb
from stationcheck.engine.verdicts.endings import Blocked

Filler = Callable[[Random], str]

FREE_TEXT = "id"
NO_ORDINARY_ROW = "the key registry has no encrypted row with put, delete and a placeholder we know"
# Tells which clauses a case on an ordinary row judges, where no registry is at hand.
ORDINARY_STAND_IN = KeyRow(
    "", "encrypted_account_data", frozenset({"holder_event"}), frozenset(Verb), "", False
)

_SOME_PAST_MS = 1_767_225_600_000


def _derived(random: Random) -> str:
    return namespace_segment(random.randbytes(32), b'"a private name"')


def _content_bound(kind: str) -> Filler:
    return lambda random: content_id(kind, random.randbytes(32))


def _allocated(kind: str) -> Filler:
    return lambda random: uuid7_id(kind, _SOME_PAST_MS, random.randbytes(10))


def _draft(domain: str) -> Filler:
    return lambda random: draft_component(domain, random.randbytes(8).hex())


# By exact name only. A Station could rightly refuse a guess, and we would blame it.
_FILLERS: dict[str, Filler] = {
    FREE_TEXT: lambda random: random.randbytes(12).hex(),
    "kind": lambda _: "message",
    "realm_id": _content_bound("realm"),
    "target_realm_id": _content_bound("realm"),
    "target_strand_id": _content_bound("strand"),
    "view_id": _content_bound("view"),
    "notification_id": _allocated("notification"),
    "scheduled_send_id": _allocated("scheduled_send"),
    "agent_id_sha256_b64u43": _draft(AGENT_ID_DOMAIN),
    "draft_id_sha256_b64u43": _draft(DRAFT_ID_DOMAIN),
    "collection_key": _derived,
    "controller_account_key": _derived,
    "principal_key": _derived,
    "realm_key": _derived,
    "slot_key": _derived,
    "target_key": _derived,
    "transfer_key": _derived,
}


def fresh_key(row: KeyRow, random: Random) -> str:
    return PLACEHOLDER.sub(lambda found: _FILLERS[found[1]](random), row.pattern)


def unfillable(row: KeyRow) -> list[str]:
    return [name for name in row.placeholders if name not in _FILLERS]


def is_creatable(row: KeyRow) -> bool:
    """Whether a device can create a key of the row with one PUT of an encrypted value."""
    return row.encrypted and Verb.PUT in row.verbs and not row.source_gated


def creatable_rows(rows: list[KeyRow]) -> list[KeyRow]:
    return [row for row in rows if is_creatable(row) and not unfillable(row)]


def ordinary_row(rows: list[KeyRow]) -> KeyRow | None:
    """A row with no special rule and any number of keys, for cases that name none."""
    fitting = [
        row
        for row in creatable_rows(rows)
        if Verb.DELETE in row.verbs and set(row.placeholders) - {"kind"}
    ]
    return min(fitting, key=lambda row: row.placeholders != [FREE_TEXT], default=None)


def given_ordinary_row(rows: list[KeyRow]) -> KeyRow:
    row = ordinary_row(rows)
    if row is None:
        raise Blocked(NO_ORDINARY_ROW)
    return row
