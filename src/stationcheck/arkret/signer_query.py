"""The operation that names a signer's key (Client Sync §3.2).

It is another chapter's, so it stays out of the operation registry, which a user may replace.
"""

from stationcheck.arkret.editions import SIGNER_RESOLUTIONS
from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.jsondata import JsonObject
from stationcheck.spec.editions import Edition

OPERATION = "ak.self.signer_keys.read.resolve.v1"
PATH = "/_arkret/self/signer-keys/query"
CONTEXT = ("request_id", "realm_id", "recipient_account_id")
"""The members that an answer repeats."""


def results_member(edition: Edition) -> str:
    return "resolutions" if edition in SIGNER_RESOLUTIONS else "results"


def key_member(edition: Edition) -> str:
    return "public_key_base64url" if edition in SIGNER_RESOLUTIONS else "public_key_b64u"


def agent_selector(account_id: JsonObject, verification_method: str) -> JsonObject:
    """Asks whether the Agent may sign with that method now."""
    return {
        "verification_mode": "current_admission",
        "sender_kind": "agent",
        "actor": account_actor(account_id),
        "verification_method": verification_method,
    }
