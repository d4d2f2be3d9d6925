"""How a device of a Realm's Bot or Ghost signs a request, having no session (Realm Actors §5)."""

from stationcheck.arkret.protocol.http_signatures import DESTINATION, Post
from stationcheck.arkret.protocol.ids import did_key, multikey

HEADER = "Arkret-Managed-Device"


class DeviceRequest(Post):
    @property
    def components(self) -> list[str]:
        named = ["arkret-operation", HEADER.lower(), DESTINATION.lower()]
        named += ["content-digest"] if self.body else []
        named += [name.lower() for name in self.headers if name.lower() == "idempotency-key"]
        return ["@method", "@target-uri", "@authority", *named]


def key_id(public_key: bytes) -> str:
    return f"{did_key(public_key)}#{multikey(public_key)}"
