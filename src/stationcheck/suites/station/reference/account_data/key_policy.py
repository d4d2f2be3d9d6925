"""What a key allows, all of it read from the key's registry row."""

import re
from typing import Any

from stationcheck.arkret.protocol.data_keys import DRAFT_KEY_PREFIX
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.encrypted_value import NONCE_BYTES, TAG_BYTES, aad_of
from stationcheck.arkret.registry import PLACEHOLDER, KeyRow, Registry, Verb
from stationcheck.jsondata import JsonObject, json_size
from stationcheck.suites.station.reference.account_data.records import Write
from stationcheck.suites.station.reference.messages import Refusal, require_valid

MAX_VALUE_BYTES = 65536
MAX_KEY_LENGTH = 256

_ANY_TAIL = r"[^\s\x00-\x1f\x7f/\\?#\ud800-\udfff]+"
_DERIVED = "[A-Za-z0-9_-]{16,}"
_TOKEN = "[A-Za-z0-9_-]{44}"
_UUID7 = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
_TAILS = {
    "kind": "(?:message|strand_field)",
    "realm_id": f"ak:realm:{_TOKEN}",
    "target_realm_id": f"ak:realm:{_TOKEN}",
    "target_strand_id": f"ak:strand:{_TOKEN}",
    "view_id": f"ak:view:{_TOKEN}",
    "notification_id": f"(?:ak:notification:{_UUID7}|ak:notification_projection:{_TOKEN})",
    "scheduled_send_id": f"ak:scheduled_send:{_UUID7}",
}


class KeyPolicy:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        # Where patterns overlap, the one with more fixed text wins.
        rows = sorted(registry.rows, key=lambda row: -len(PLACEHOLDER.sub("", row.pattern)))
        self._matchers = [(_matcher(row.pattern), row) for row in rows]

    def row_of(self, key: str) -> KeyRow:
        if len(key) <= MAX_KEY_LENGTH and (
            self.is_draft_key(key) or not key.startswith(DRAFT_KEY_PREFIX)
        ):
            for matcher, row in self._matchers:
                if matcher.fullmatch(key):
                    return row
        raise Refusal("param_invalid", "the key matches no row of the key registry")

    def is_draft_key(self, key: str) -> bool:
        """Two SHA-256 digests behind the prefix, each in canonical base64url (§1)."""
        components = key.removeprefix(DRAFT_KEY_PREFIX).split(":")
        return key.startswith(DRAFT_KEY_PREFIX) and list(map(_size, components)) == [32, 32]

    def check_shape(self, body: Any, verb: Verb) -> None:
        """The schema has a part of the rules for draft keys."""
        require_valid(self.registry.operations[verb.op].request, body)

    def permit(self, write: Write, verb: Verb) -> None:
        row = self.row_of(write.key)
        self.check_verb(row, verb)
        self.check_source(row, write)
        if not write.is_tombstone:
            self.check_value(row, write)

    def check_verb(self, row: KeyRow, verb: Verb) -> None:
        if verb not in row.verbs:
            code = "param_invalid" if row.station_only else "failed_precondition"
            raise Refusal(code, f"{row.pattern} does not allow its holder to {verb}")

    def check_source(self, row: KeyRow, write: Write) -> None:
        """The first write of a gated key must consume a pending intent (§1)."""
        if bool(write.source) != (row.source_gated and write.expecting == 0):
            detail = "source_pending_event_id belongs on the first write of a draft, and only there"
            raise Refusal("schema_violation", detail)
        if write.source and not (write.event and "encrypted_payload" in write.event["payload"]):
            raise Refusal("schema_violation", "a draft's first write carries encrypted_payload")

    def check_value(self, row: KeyRow, write: Write) -> None:
        if json_size(write.content) > MAX_VALUE_BYTES:
            raise Refusal("payload_too_large", f"a value is at most {MAX_VALUE_BYTES} bytes")
        if row.encrypted and write.event:
            self.check_envelope(write.content, write.event["actor_id"], write.key)

    def check_envelope(self, envelope: JsonObject, actor_id: JsonObject, key: str) -> None:
        """All that can be checked without the secret, as §3 allows a Station."""
        if violation := self.registry.envelope.violation(envelope):
            raise Refusal("param_invalid", f"the value is no valid envelope: {violation}")
        if envelope["aad"] != aad_of(actor_id, key):
            raise Refusal("param_invalid", "aad does not bind exactly this actor and key")
        if _size(envelope["nonce"]) != NONCE_BYTES or _size(envelope["ciphertext"]) < TAG_BYTES:
            detail = "nonce or ciphertext is not canonical base64url of the right length"
            raise Refusal("param_invalid", detail)


def _size(encoded: str) -> int:
    """Of the bytes that it spells, or -1 if it is not canonical base64url."""
    try:
        return len(from_b64u(encoded))
    except ValueError:
        return -1


def _matcher(pattern: str) -> re.Pattern[str]:
    def tail(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return _TAILS.get(name, _DERIVED if name.endswith("_key") else _ANY_TAIL)

    return re.compile(PLACEHOLDER.sub(tail, pattern.replace(".", r"\.")))
