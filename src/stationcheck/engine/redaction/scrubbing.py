"""Keeps credentials out of everything that leaves a case."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from stationcheck.engine.redaction.spellings import base64_forms
from stationcheck.engine.verdicts.records import (
    BODY_LIMIT,
    CUT,
    MARK,
    PHRASE_LIMIT,
    CaseRecord,
    Evidence,
    Exchange,
    Headers,
    Observation,
    Result,
)

TRANSCRIPT_BODY_LIMIT = 8000

_CREDENTIAL_HEADERS = {"authorization", "proxy-authorization", "dpop", "cookie", "set-cookie"}
# Per-request proofs are too many to register one by one, and all look like this.
_JWT = re.compile(r"eyJ[\w-]{1,2000}+\.[\w-]++\.[\w-]++", re.ASCII)
_URL_PASSWORD = re.compile(r"""://[^\s/:@"'<>]{0,200}+:([^\s/?#@"'<>,\\]{1,2000}+)@""")
# After anything but a letter or digit, or after an escape: %3A, \n or a colour.
_WORD_START = r"(?:(?<![^\W_])|(?<=%\w\w)|(?<=\\\w)|(?<=\dm))"
_NEVER_ESCAPED = re.compile(r"[\w.-]*", re.ASCII)
_LONGEST_SECRET = 24_000  # an 8 KiB header value, percent-encoded
_LONGEST_STEP = 240
_PIECE = 16
_STRIDE = 8
_WINDOW = 12
_SHORTEST_LASTING, _LONGEST_LASTING = 8, 200


def _however_escaped(character: str) -> str:
    if character.isalnum():
        return character
    code = ord(character)
    return rf"(?:\\?{re.escape(character)}|%(?:25)*{code:02x}|\\u{code:04x}|&#x?\w{{2,3}};)"


class Secrets:
    """Every credential of a run, replaced by value wherever it shows up."""

    def __init__(self) -> None:
        self._spellings: set[str] = set()
        self._short: set[str] = set()
        self._patterns: set[re.Pattern[str]] = set()
        # A run has thousands, and a log megabytes. Wherever a long one stands, one of its last
        # eight pieces of eight characters starts at a multiple of eight: we look only there.
        self._by_piece: defaultdict[str, list[tuple[str, int]]] = defaultdict(list)

    def add(self, secret: str) -> None:
        spellings = {secret}
        if not _NEVER_ESCAPED.fullmatch(secret):
            in_json = json.dumps(secret)[1:-1]
            spellings |= {in_json, in_json.replace("/", r"\/")}
            for quoted in (quote(secret), quote(secret, safe="")):
                spellings |= {quoted, re.sub("%..", lambda escape: escape[0].lower(), quoted)}
            spellings |= {html.escape(secret), html.escape(secret, quote=False)}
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

    def add_lasting(self, secret: str) -> None:
        """For the few that outlive the run, and so are worth a slower and wider search."""
        self.add(secret)
        data = secret.encode(errors="replace")
        if not _SHORTEST_LASTING <= len(data) <= _LONGEST_LASTING:
            return
        for spelling in (data.hex(), *base64_forms(data)):
            self.add(spelling)
        starts = {*range(0, len(secret) - _WINDOW, _WINDOW // 2), max(len(secret) - _WINDOW, 0)}
        windows = ("\0?".join(map(_however_escaped, secret[s : s + _WINDOW])) for s in starts)
        self._patterns |= {re.compile(window, re.IGNORECASE) for window in windows}

    def add_word(self, secret: str) -> None:
        """For one such as "test", which other words hold too. It is found where it stands alone."""
        word = re.escape(secret)
        self._patterns.add(re.compile(rf"{word}(?<={_WORD_START}{word})(?![^\W_])"))
        if len(data := secret.encode()) >= _SHORTEST_LASTING:
            for spelling in (data.hex(), *base64_forms(data)):
                self.add(spelling)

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

    def scrub_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.scrub(name): self.scrub_json(member) for name, member in value.items()}
        if isinstance(value, list):
            return [self.scrub_json(item) for item in value]
        return self.scrub(value) if isinstance(value, str) else value

    def scrub_record(self, record: CaseRecord) -> CaseRecord:
        sessions: dict[str | None, int] = {None: 0}
        transcript = (
            replace(
                timed,
                exchange=self._scrub_exchange(timed.exchange, TRANSCRIPT_BODY_LIMIT),
                session=sessions.setdefault(
                    timed.exchange.request_header("Authorization"), len(sessions)
                ),
            )
            for timed in record.transcript
        )
        results = tuple(map(self._scrub_result, record.results))
        return replace(record, results=results, transcript=tuple(transcript))

    def _scrub_result(self, result: Result) -> Result:
        return replace(
            result,
            offending=result.offending and self.scrub(result.offending),
            reason=result.reason and self.scrub(result.reason),
            expected=result.expected and self.scrub(result.expected),
            actual=result.actual and self.scrub(result.actual),
            evidence=tuple(map(self.scrub_evidence, result.evidence)),
            steps=tuple(self.scrub(step, _LONGEST_STEP) for step in result.steps),
        )

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        yield from (match.span() for match in _JWT.finditer(text))
        yield from (match.span(1) for match in _URL_PASSWORD.finditer(text))
        # Copies, since an adapter's thread may print while another adds.
        for pattern in self._patterns.copy():
            yield from (match.span() for match in pattern.finditer(text))
        for spelling in self._short.copy():
            yield from (match.span() for match in re.finditer(re.escape(spelling), text))
        for position in range(0, len(text), _STRIDE):
            for spelling, offset in self._by_piece.get(text[position : position + _STRIDE], ()):
                if offset <= position and text.startswith(spelling, position - offset):
                    yield position - offset, position - offset + len(spelling)

    def scrub_evidence(self, evidence: Evidence) -> Evidence:
        if isinstance(evidence, Observation):
            return replace(evidence, value=self.scrub(evidence.value, BODY_LIMIT))
        return self._scrub_exchange(evidence, BODY_LIMIT)

    def _scrub_exchange(self, exchange: Exchange, body_limit: int) -> Exchange:
        return replace(
            exchange,
            url=self.scrub(exchange.url, BODY_LIMIT),
            request_headers=self._scrub_headers(exchange.request_headers),
            request_body=self.scrub(exchange.request_body, body_limit),
            response_headers=self._scrub_headers(exchange.response_headers),
            response_body=self.scrub(exchange.response_body, body_limit),
        )

    def _scrub_headers(self, headers: Headers) -> Headers:
        return tuple(
            (self.scrub(name), MARK if name.lower() in _CREDENTIAL_HEADERS else self.scrub(value))
            for name, value in headers
        )
