"""The reference client: account data and sync for one device, with its state in SQLite."""

from stationcheck.suites.client.reference.account_data.editor import DELETE
from stationcheck.suites.client.reference.account_data.revisions import Value
from stationcheck.suites.client.reference.client import Client
from stationcheck.suites.client.reference.deliveries.inbox import Handler, Job
from stationcheck.suites.client.reference.failures import (
    ClientError,
    Refused,
    Rejected,
    Unreachable,
)
from stationcheck.suites.client.reference.identity import Identity, Keyring

__all__ = [
    "DELETE",
    "Client",
    "ClientError",
    "Handler",
    "Identity",
    "Job",
    "Keyring",
    "Refused",
    "Rejected",
    "Unreachable",
    "Value",
]
