"""Opaque tokens that only this Station can make. Cursors and ACK tokens need no table."""

import hmac
import json
from dataclasses import dataclass, field

from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.jsondata import JsonObject, show_json

MAC_BYTES = 16


@dataclass
class Tokens:
    secret: bytes = field(repr=False)

    def seal(self, prefix: str, claims: JsonObject) -> str:
        body = show_json(claims).encode()
        return prefix + b64u(body + self._mac(prefix, body))

    def open(self, prefix: str, token: str) -> JsonObject | None:
        try:
            sealed = from_b64u(token.removeprefix(prefix))
        except ValueError:
            return None
        body, mac = sealed[:-MAC_BYTES], sealed[-MAC_BYTES:]
        if not token.startswith(prefix) or not hmac.compare_digest(mac, self._mac(prefix, body)):
            return None
        claims: JsonObject = json.loads(body)
        return claims

    def _mac(self, prefix: str, body: bytes) -> bytes:
        return hmac.digest(self.secret, prefix.encode() + body, "sha256")[:MAC_BYTES]
