"""Who the client is. Logging in and secret storage are the application's to provide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.jsondata import JsonObject


@dataclass(frozen=True)
class Identity:
    station_url: str
    account_id: JsonObject
    verification_method: str
    control_realm_id: str
    signing_key: bytes = field(repr=False)
    """The seed of the device's Ed25519 key."""
    grant: str = field(repr=False)
    proof_key: bytes | None = field(repr=False)
    """The seed of the Ed25519 key to which the grant is bound. None for a Bearer token."""
    authorize_event_id: str | None = None
    """The device's `ak.device.authorize`. With it, the client opens Welcomes and keeps groups."""
    managed: JsonObject | None = None
    """For a device of a Realm's Bot or Ghost, which only reads its queue and uses no grant.

    Its `actor_id`, `applet_id`, `authorization_event_id` and `effective_scope`.
    """

    @property
    def device_id(self) -> str:
        return self.verification_method.partition("#")[2]

    @property
    def actor(self) -> JsonObject:
        return account_actor(self.account_id)


@dataclass(frozen=True)
class Keyring:
    account_secret: bytes = field(repr=False)
    namespace_keys: Sequence[bytes] = field(default=(), repr=False)
    """The newest first. After them comes a default, which follows from the account secret."""
    public_key_of: Callable[[str], bytes | None] = lambda _: None
    """Resolves a verification method, such as the one with which a Station signs Commits."""
