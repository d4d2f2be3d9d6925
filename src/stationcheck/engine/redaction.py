"""Keeps credentials out of everything that leaves a case."""

import json
import re
from dataclasses import replace
from urllib.parse import quote

from stationcheck.engine.records import Evidence, Headers, Observation, Result

MARK = "[redacted]"
CUT = "... (cut)"
BODY_LIMIT = 4000
PHRASE_LIMIT = 600

_CREDENTIAL_HEADERS = {"authorization", "proxy-authorization", "dpop", "cookie", "set-cookie"}
# Per-request proofs are too many to register one by one, and all look like this.
_JWT = re.compile(r"eyJ[\w-]{1,2000}+\.[\w-]++\.[\w-]++", re.ASCII)
_LONGEST_SECRET = 24_000  # an 8 KiB header value, percent-encoded
_PIECE = 16


class Secrets:
    """Every credential of a run, replaced by value wherever it shows up."""

    def __init__(self) -> None:
        self._spellings: set[str] = set()

    def add(self, secret: str) -> None:
        in_json = json.dumps(secret)[1:-1]
        self._spellings |= {secret, in_json, in_json.replace("/", r"\/"), quote(secret, safe="")}
        # A server that logs or echoes a credential often keeps just one end of it.
        self._spellings |= {secret[:_PIECE], secret[-_PIECE:]}
        self._spellings.discard("")

    def scrub(self, text: str, limit: int = PHRASE_LIMIT) -> str:
        """Redacts and shortens in one pass, so that the cut never leaves half a secret."""
        window = text[: limit + _LONGEST_SECRET]
        spans = [match.span() for match in _JWT.finditer(window)]
        for spelling in self._spellings:
            if spelling in window:
                spans += [match.span() for match in re.finditer(re.escape(spelling), window)]
        pieces, position = [], 0
        for start, end in sorted(span for span in spans if span[0] < limit):
            if start >= position:
                pieces += [window[position:start], MARK]
            position = max(position, end)
        pieces.append(window[position:limit])
        if len(text) > max(limit, position):
            pieces.append(CUT)
        return "".join(pieces).encode(errors="backslashreplace").decode()

    def scrub_result(self, result: Result) -> Result:
        return replace(
            result,
            reason=result.reason and self.scrub(result.reason),
            expected=result.expected and self.scrub(result.expected),
            actual=result.actual and self.scrub(result.actual),
            evidence=tuple(map(self._scrub_evidence, result.evidence)),
        )

    def _scrub_evidence(self, evidence: Evidence) -> Evidence:
        if isinstance(evidence, Observation):
            return replace(evidence, value=self.scrub(evidence.value, BODY_LIMIT))
        return replace(
            evidence,
            url=self.scrub(evidence.url),
            request_headers=self._scrub_headers(evidence.request_headers),
            request_body=self.scrub(evidence.request_body, BODY_LIMIT),
            response_headers=self._scrub_headers(evidence.response_headers),
            response_body=self.scrub(evidence.response_body, BODY_LIMIT),
        )

    def _scrub_headers(self, headers: Headers) -> Headers:
        return tuple(
            (self.scrub(name), MARK if name.lower() in _CREDENTIAL_HEADERS else self.scrub(value))
            for name, value in headers
        )
