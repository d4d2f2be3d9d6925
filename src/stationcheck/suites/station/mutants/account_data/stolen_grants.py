"""Faults that `scenarios/account_data/stolen_grants.py` must catch."""

import secrets
from contextlib import suppress

from stationcheck.arkret.protocol.dpop import read_proof
from stationcheck.engine.authoring.faults import mutant
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.reference.sessions import Sessions


@mutant(breaks="AD-1-2")
class ProofNeverRead(Sessions):
    """Takes a DPoP grant as it would a Bearer token."""

    def check_proof(self, proof: str, grant: str, bound_key: str, method: str, url: str) -> None:
        pass


@mutant(breaks="AD-1-2")
class AnyKeyProves(Sessions):
    """Verifies a DPoP proof under the key that it carries, whichever the grant is bound to."""

    def check_proof(self, proof: str, grant: str, bound_key: str, method: str, url: str) -> None:
        with suppress(ValueError):
            bound_key = read_proof(proof)[0]
        super().check_proof(proof, grant, bound_key, method, url)


@mutant(breaks="AD-1-2", also=["CS-12.1-5"])
class StreamSkipsProof(Sessions):
    """Guards the account stream with a check of its own, which reads only the grant."""

    def check_proof(self, proof: str, grant: str, bound_key: str, method: str, url: str) -> None:
        if not url.endswith("/account/subscribe"):
            super().check_proof(proof, grant, bound_key, method, url)


@mutant(breaks="AD-1-2")
class ProofsSpentPerInstance(Sessions):
    """Is three instances behind one URL, and each remembers only the proofs that it has seen."""

    def check_freshness(self, key: str, claims: JsonObject) -> None:
        super().check_freshness(f"{key} at instance {secrets.randbelow(3)}", claims)
