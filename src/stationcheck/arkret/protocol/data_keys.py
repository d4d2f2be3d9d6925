"""Derived parts of account-data keys (Account Data §1 and §2)."""

import hmac

from stationcheck.arkret.protocol.encoding import b64u, domain_separated, sha256

AGENT_ID_DOMAIN = "ak.agent-draft.account-data-key.agent-id.v1"
DRAFT_ID_DOMAIN = "ak.agent-draft.account-data-key.draft-id.v1"
CONTACT_FAMILY = "ak.contacts.actor"
DRAFT_KEY_PREFIX = "ak.agent.draft.v1:"


def namespace_segment(namespace_key: bytes, data: bytes) -> str:
    """`derive_account_data_key`: hides a sensitive name from the Station."""
    return b64u(hmac.digest(namespace_key, data, "sha256"))


def draft_component(domain: str, literal: str) -> str:
    return b64u(sha256(domain_separated(domain, literal.encode())))


def draft_key(agent_id: str, draft_id: str) -> str:
    agent = draft_component(AGENT_ID_DOMAIN, agent_id)
    return f"{DRAFT_KEY_PREFIX}{agent}:{draft_component(DRAFT_ID_DOMAIN, draft_id)}"
