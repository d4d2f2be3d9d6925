"""What a key allows, all of it read from the key's registry row."""

import re

from stationcheck.arkret.protocol import encrypted_value
from stationcheck.arkret.protocol.data_keys import DRAFT_KEY_PREFIX, is_draft_key
from stationcheck.arkret.registry import PLACEHOLDER, KeyRow, Registry, Verb
from stationcheck.jsondata import json_size
from stationcheck.suites.station.reference.account_data.records import Write
from stationcheck.suites.station.reference.messages import Refusal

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
            is_draft_key(key) or not key.startswith(DRAFT_KEY_PREFIX)
        ):
            for matcher, row in self._matchers:
                if matcher.fullmatch(key):
                    return row
        raise Refusal("param_invalid", "the key matches no row of the key registry")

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
            if violation := self.registry.envelope.violation(write.content):
                raise Refusal("param_invalid", f"the value is no valid envelope: {violation}")
            try:
                encrypted_value.inspect(write.content, write.event["actor_id"], write.key)
            except encrypted_value.BadEnvelope as error:
                raise Refusal("param_invalid", str(error)) from None


def _matcher(pattern: str) -> re.Pattern[str]:
    def tail(placeholder: re.Match[str]) -> str:
        name = placeholder[1]
        return _TAILS.get(name, _DERIVED if name.endswith("_key") else _ANY_TAIL)

    return re.compile(PLACEHOLDER.sub(tail, pattern.replace(".", r"\.")))
