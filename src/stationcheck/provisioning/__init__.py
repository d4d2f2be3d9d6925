"""Builders of the standard objects that make accounts, devices, grants, Agents and Realms.

Public, like `stationcheck.adapter`. Nothing here knows a vendor's routes, or opens a connection.
"""

from stationcheck.provisioning.agent_hooks import AgentHooks
from stationcheck.provisioning.devices import Device, further_device
from stationcheck.provisioning.genesis import Genesis, new_account
from stationcheck.provisioning.grants import introspection
from stationcheck.provisioning.hooks import SUBMIT_DID, Hooks, Submission
from stationcheck.provisioning.identity import StationFacts
from stationcheck.provisioning.mls_hooks import MlsHooks
from stationcheck.provisioning.realm_hooks import RealmHooks
from stationcheck.provisioning.revocation import RevocationHooks

__all__ = [
    "SUBMIT_DID",
    "AgentHooks",
    "Device",
    "Genesis",
    "Hooks",
    "MlsHooks",
    "RealmHooks",
    "RevocationHooks",
    "StationFacts",
    "Submission",
    "further_device",
    "introspection",
    "new_account",
]
