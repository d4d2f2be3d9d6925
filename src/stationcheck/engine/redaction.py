"""Keeps credentials out of everything that leaves a case."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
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
_STRIDE = 8


class Secrets:
    """Every credential of a run, replaced by value wherever it shows up."""

    def __init__(self) -> None:
        self._spellings: set[str] = set()
        self._short: set[str] = set()
        # A run has thousands, and a log megabytes. Wherever a long one stands, one of its last
        # eight pieces of eight characters starts at a multiple of eight: we look only there.
        self._by_piece: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)

    def add(self, secret: str) -> None:
        in_json = json.dumps(secret)[1:-1]
        spellings = {secret, in_json, in_json.replace("/", r"\/"), quote(secret, safe="")}
        # A server that logs or echoes a credential often keeps just one end of it.
        spellings |= {secret[:_PIECE], secret[-_PIECE:]}
        for spelling in spellings - self._spellings - {""}:
            self._spellings.add(spelling)
            last = len(spelling) - _STRIDE
            if last < _STRIDE:
                self._short.add(spelling)
                continue
            for offset in range(last, last - _STRIDE, -1):
                self._by_piece[spelling[offset : offset + _STRIDE]].append((spelling, offset))

    def scrub(self, text: str, limit: int = PHRASE_LIMIT) -> str:
        """Redacts and shortens in one pass, so that the cut never leaves half a secret."""
        window = text[: limit + _LONGEST_SECRET]
        pieces, position = [], 0
        for start, end in sorted(span for span in self._spans(window) if span[0] < limit):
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
            evidence=tuple(map(self.scrub_evidence, result.evidence)),
        )

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span() for match in _JWT.finditer(text))
        for spelling in self._short:
            yield from (match.span() for match in re.finditer(re.escape(spelling), text))
        for position in range(0, len(text), _STRIDE):
            for spelling, offset in self._by_piece.get(text[position : position + _STRIDE], ()):
                if offset <= position and text.startswith(spelling, position - offset):
                    yield position - offset, position - offset + len(spelling)

    def scrub_evidence(self, evidence: Evidence) -> Evidence:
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
