"""Notices a Station that takes no DPoP proof through us, as it expects its own URL in them."""

from dataclasses import dataclass
from http import HTTPStatus

from stationcheck.arkret.overheard import Overheard
from stationcheck.arkret.registry import Op


@dataclass
class RefusedProofs:
    count: int = 0
    url: str = ""
    has_taken_one: bool = False

    def note(self, request: Overheard) -> bool:
        """True for the first refusal, if no proof was taken before it."""
        head = request.head
        if not head.request_header("DPoP") or request.op in (Op.DESCRIBE, Op.AUTHORITY_BUNDLE):
            return False
        wants_a_nonce = "use_dpop_nonce" in (head.header("WWW-Authenticate") or "")
        if head.status != HTTPStatus.UNAUTHORIZED:
            self.has_taken_one |= 200 <= head.status < 300 or head.status == HTTPStatus.CONFLICT
        elif not wants_a_nonce:
            self.count, self.url = self.count + 1, request.station
            return self.count == 1 and not self.has_taken_one
        return False

    @property
    def advice(self) -> str | None:
        if self.has_taken_one or not self.count:
            return None
        return (
            "The Station has answered 401 to a DPoP proof, and has taken none. A proof names the "
            f"URL that its client uses, {self.url}. If the Station checks proofs against a "
            "configured public URL, set that to this one."
        )
