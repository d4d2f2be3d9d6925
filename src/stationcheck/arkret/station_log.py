"""A Station's did:webvh log, and the proof of its key that a bundle carries."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from stationcheck.arkret.protocol import webvh
from stationcheck.arkret.protocol.did_documents import normalized, station_document
from stationcheck.arkret.protocol.encoding import sha256
from stationcheck.arkret.protocol.ids import core_id
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.jsondata import JsonObject

KEY_NAME = "notary-key"

# A verifier takes the key that held at a Commit's own time, and cases date Commits in the past.
_BEGAN_MS = 1_577_836_800_000  # 2020


@dataclass(frozen=True)
class StationLog:
    entry: JsonObject
    """The only one: no Station of ours changes its key."""

    @classmethod
    def of(cls, host: str, key: SigningKey) -> Self:
        """The same host and key give the same log, and so the same DID."""
        root, next_root = (SigningKey(sha256(name + key.seed)) for name in (b"root", b"next"))
        method = f"did:webvh:{webvh.SCID}:{host}#{KEY_NAME}"
        # The endpoint must be https, so it cannot be where the Station listens.
        document = station_document(method, key.public, f"https://{host}/")
        return cls(webvh.inception(document, root, next_root.public, _BEGAN_MS))

    @property
    def did(self) -> str:
        return str(self.entry["state"]["id"])

    @cached_property
    def resolution(self) -> JsonObject:
        return webvh.resolution(self.entry)

    @cached_property
    def route_record(self) -> JsonObject:
        """An authenticated service resolution."""
        receipt, document = webvh.binding_evidence(self.entry), normalized(self.entry["state"])
        return route_record_of(self.resolution, receipt, self.entry, document)


def route_record_of(
    resolution: JsonObject, receipt: JsonObject, entry: JsonObject, document: JsonObject
) -> JsonObject:
    boundary = {
        f"{end}_{name}": resolution[name]
        for end in ("from", "to")
        for name in ("method_history_head", "version_id")
    }
    evidence = {
        "evidence_kind": "webvh_log",
        "boundary": boundary,
        "evidence": receipt,
        "log_entries": [entry],
        "witness_records": [],
    }
    return {
        "service_id": core_id(resolution["did"]),
        "service_kind": "station",
        "method_history_evidence": evidence,
        "normalized_did_document": document,
    }
