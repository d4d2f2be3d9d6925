"""The reference client: account data and sync for one device, with its state in SQLite."""

from stationcheck.arkret.client.client import Client
from stationcheck.arkret.client.editor import DELETE
from stationcheck.arkret.client.failures import ClientError, Refused, Rejected, Unreachable
from stationcheck.arkret.client.identity import Identity, Keyring
from stationcheck.arkret.client.inbox import Handler, Job
from stationcheck.arkret.client.registers import Value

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
