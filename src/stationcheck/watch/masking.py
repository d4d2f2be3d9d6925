"""Takes credentials and people's content out of a finding, before it is printed or kept.

Nothing says which strings are content, so only those that are surely the protocol's stay.
"""

import hmac
import json
import re
import secrets
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import jiter

from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.verdicts.abridging import size_of_gap
from stationcheck.engine.verdicts.records import (
    CUT,
    MARK,
    CaseRecord,
    Evidence,
    Exchange,
    Headers,
    Result,
    Timeline,
)
from stationcheck.jsondata import elements, members, pointer
from stationcheck.spec.bundle import Spec
from stationcheck.spec.editions import editions
from stationcheck.suites.station.overhearing.sessions import Attribution

MASK = "[masked]"

_HARMLESS_HEADERS = {
    *("accept", "accept-encoding", "arkret-operation", "cache-control", "connection", "date"),
    *("content-encoding", "content-length", "content-type", "host", "retry-after", "server"),
    *("transfer-encoding", "user-agent", "vary"),
}
_HARMLESS_PARAMETERS = {
    *("after", "catchup", "cursor", "filter", "limit", "replace_filter"),
    *("realm_id", "realm_ids", "actor_ids"),
}
_OPAQUE = {"content", "body", "encrypted_payload"}
_OF_CONTENT = {*_OPAQUE, "payload", "value", "data", "unsigned"}
_IN_AN_ENVELOPE = {"schema", "version", "aead_profile", "nonce", "revision", "account_data_key"}
_OF_THE_PROTOCOL = re.compile(
    r"(?:ak[:.]|did:|sha256:|https://arkret\.org/)[!-~]{1,2000}|\d{4}-\d\d-\d\dT[\d:.]{8,18}Z"
)
_MEMBER_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_NONCE = re.compile(r"[\w-]{32}", re.ASCII)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)(?:"|\\?$)')
_SHOWN_VALUE = re.compile(r"(?<=nobody wrote: ).*|(?<=differs in )[^)]*|\{.*", re.DOTALL)
_SHORTEST_TEXT = 4
_SHORTEST_CREDENTIAL = 8


@cache
def _vocabulary() -> frozenset[str]:
    """Every member name, fixed value and pattern of the protocol's schemas, in any edition."""

    def words(schema: Any) -> Iterator[object]:
        own = members(schema)
        yield from (*members(own.get("properties")), *elements(own.get("enum")))
        yield from (own.get("const"), own.get("pattern"))
        for inner in (*own.values(), *elements(schema)):
            yield from words(inner)

    documents = (d for name in editions() for d in Spec(edition=name).folders.all_in("schemas"))
    schemas = (d.value for d in documents if "stationcheck-" not in d.name or "shapes" in d.name)
    return frozenset(word for each in schemas for word in words(each) if isinstance(word, str))


class Masker:
    def __init__(self, *, shows_content: bool) -> None:
        self._shows_content = shows_content
        self._key = secrets.token_bytes(32)
        self._hidden: set[str] = set()

    def mask(self, record: CaseRecord) -> CaseRecord:
        credentials = Secrets()
        for result in record.results:
            for exchange in (each for each in result.evidence if isinstance(each, Exchange)):
                for value in _credentials_in(exchange):
                    credentials.add(value)
        return credentials.scrub_record(
            replace(record, results=tuple(map(self._of, record.results)))
        )

    def phrase(self, text: str) -> str:
        if self._shows_content:
            return text
        text = _SHOWN_VALUE.sub(lambda found: self._names_or_mask(found[0]), text)
        text = _QUOTED.sub(lambda found: found[0] if self._stays(found[1]) else MASK, text)
        for hidden in sorted(self._hidden, key=len, reverse=True):
            # A single word may be one of ours too, but for where it is part of a pointer.
            is_a_word = hidden.isalpha() or len(hidden) < _SHORTEST_TEXT
            spelt = pointer((hidden,))
            text = text.replace(spelt, f"/{MASK}") if hidden else text
            text = text if is_a_word else text.replace(hidden, MASK)
        return text

    def _of(self, result: Result) -> Result:
        evidence = [_without_credentials(each) for each in result.evidence]
        if self._shows_content:
            return replace(result, evidence=tuple(evidence))
        evidence = [self._evidence(each) for each in evidence]
        evidence = [
            each if isinstance(each, Exchange) else replace(each, name=self.phrase(each.name))
            for each in evidence
        ]
        expected, actual = self.phrase(str(result.expected)), self.phrase(str(result.actual))
        at = result.offending
        if at and "/" in at:
            at = "/".join(self._pseudonym(p) if p in self._hidden else p for p in at.split("/"))
            at = None if "~" in at else at
        self._hidden = set()
        reason = f"expected {expected}; got {actual}"
        return replace(
            result,
            reason=reason,
            expected=expected,
            actual=actual,
            evidence=tuple(evidence),
            offending=at,
        )

    def _evidence(self, evidence: Evidence) -> Evidence:
        if isinstance(evidence, Timeline | Attribution):
            return evidence
        if isinstance(evidence, Exchange):
            asked, told = map(self._body, (evidence.request_body, evidence.response_body))
            return replace(evidence, request_body=asked, response_body=told)
        value = evidence.value
        within = "value" if evidence.name.startswith("in ") else "content"  # an item, or any part
        return replace(evidence, value=self._body(value, within))

    def _body(self, text: str, name: str = "") -> str:
        for is_cut in (False, True):
            try:
                value = jiter.from_json(text.encode(), partial_mode=is_cut)
            except ValueError:
                continue
            masked = self._value(value, (name or ("" if members(value) else "content"),))
            return json.dumps(masked, ensure_ascii=False) + CUT * is_cut
        return MASK if text else ""

    def _value(self, value: Any, path: tuple[str, ...]) -> Any:
        is_content, name = not _OF_CONTENT.isdisjoint(path), path[-1]
        if isinstance(value, dict):
            return {
                self._name(own, is_content=is_content): self._value(member, (*path, own))
                for own, member in value.items()
            }
        if isinstance(value, list):
            return [self._value(item, path) for item in value]
        if value is None or size_of_gap(value):
            return value
        if not _OPAQUE.isdisjoint(path):
            is_ours = (
                path[-2:-1] != () and path[-2] in (*_OPAQUE, "aad") and name in _IN_AN_ENVELOPE
            )
        else:
            is_ours = not is_content or (name in _vocabulary() and name not in _OF_CONTENT)
        if not isinstance(value, str):
            return value if is_ours else self._hide(str(value))
        is_nonce = name == "nonce" and _NONCE.fullmatch(value)
        return value if is_ours and (self._stays(value) or is_nonce) else self._hide(value)

    def _name(self, name: str, *, is_content: bool) -> str:
        is_plain = not is_content and (_MEMBER_NAME.fullmatch(name) or self._stays(name))
        return name if is_plain or name in _vocabulary() or size_of_gap(name) else self._hide(name)

    def _stays(self, text: str) -> bool:
        return text in _vocabulary() or bool(_OF_THE_PROTOCOL.fullmatch(text))

    def _names_or_mask(self, text: str) -> str:
        return text if all(map(self._stays, text.split(", "))) else MASK

    def _hide(self, text: str) -> str:
        if not text.isdecimal() and not self._stays(text):  # a phrase has revisions, and ids
            self._hidden.add(text)
        return self._pseudonym(text)

    def _pseudonym(self, text: str) -> str:
        """Equal values look alike within one report, and nobody can test a guess against it."""
        digest = hmac.digest(self._key, text.encode(errors="replace"), "sha256")
        return f"[masked {digest.hex()[:6]}]"


def _credentials_in(exchange: Exchange) -> Iterator[str]:
    headers = (*exchange.request_headers, *exchange.response_headers)
    values = [value for name, value in headers if name.lower() not in _HARMLESS_HEADERS]
    values += [
        value for name, value in _parameters(exchange.url) if name not in _HARMLESS_PARAMETERS
    ]
    for value in values:
        words = re.split(r"[\s;,=]+", value)
        yield from (word for word in words if len(word) >= _SHORTEST_CREDENTIAL)


def _without_credentials(evidence: Evidence) -> Evidence:
    """Any header or parameter that we do not know may be one."""
    if not isinstance(evidence, Exchange):
        return evidence
    path, mark, _ = evidence.url.partition("?")
    pairs = _parameters(evidence.url)
    query = "&".join(f"{n}={value if n in _HARMLESS_PARAMETERS else MARK}" for n, value in pairs)
    return replace(
        evidence,
        url=path + mark + query,
        request_headers=_harmless(evidence.request_headers),
        response_headers=_harmless(evidence.response_headers),
    )


def _parameters(url: str) -> list[tuple[str, str]]:
    """As they are spelt. A bare word is taken for a value."""
    pairs = (each.partition("=") for each in url.partition("?")[2].split("&") if each)
    return [(name, value) if is_named else ("", name) for name, is_named, value in pairs]


def _harmless(headers: Headers) -> Headers:
    return tuple((n, value if n.lower() in _HARMLESS_HEADERS else MARK) for n, value in headers)
