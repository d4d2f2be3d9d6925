"""Texts that occur nowhere but where a case has put them, and how to spot them in any bytes."""

import base64
import codecs
import hashlib
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from stationcheck.engine.redaction.spellings import encoded_forms

_PREFIX_LENGTH, _OWN_LENGTH = 9, 6
OVERLAP = 6 * (_PREFIX_LENGTH + _OWN_LENGTH)  # the longest form, with each letter escaped


def _letters(data: bytes, length: int) -> str:
    return base64.b32encode(data).decode().lower()[:length]


def _forms(word: str) -> set[bytes]:
    """JSON writers leave ASCII letters alone as a rule, but may escape any."""
    escaped = ("".join(f"\\u{ord(letter):04{x}}" for letter in word) for x in "xX")
    spelt = (word.upper(), word[::-1], codecs.encode(word, "rot13"), *escaped)
    return {*encoded_forms(word.encode()), word.encode("utf-16-le"), *(s.encode() for s in spelt)}


@dataclass(frozen=True)
class Canary:
    kind: str
    word: str

    @property
    def text(self) -> str:
        """Twice, so that neither a cut nor a line break in base64 can hide both."""
        return f"{self.word} 金丝雀 {self.word}"


class CanarySet:
    """The canaries of one case. They share a prefix, so that most bytes take one quick look."""

    def __init__(self) -> None:
        self.made_at = time.monotonic()
        self._prefix = _letters(secrets.token_bytes(_PREFIX_LENGTH), _PREFIX_LENGTH)
        self._forms: dict[bytes, list[tuple[bytes, Canary]]] = {f: [] for f in _forms(self._prefix)}
        """Those of each canary, under the prefix's form that they hold."""
        self._numbers = count()

    def new(self, kind: str) -> Canary:
        """Its number comes first, as a form in base64 leaves out the last letters."""
        own = _letters(next(self._numbers).to_bytes(2) + secrets.token_bytes(3), _OWN_LENGTH)
        canary = Canary(kind, self._prefix + own)
        for form in _forms(canary.word):
            self._forms[next(each for each in self._forms if each in form)].append((form, canary))
        return canary

    def found_in(self, data: bytes) -> set[Canary]:
        found = set[Canary]()
        for prefix, forms in self._forms.items():
            if (first := data.find(prefix)) >= 0:
                near = data[max(first - OVERLAP, 0) : data.rfind(prefix) + OVERLAP]
                found.update(canary for form, canary in forms if form in near)
        return found


class DigestSet:
    """Spots the plain digests of some canaries' texts, in hex."""

    def __init__(self, canaries: Iterable[Canary], made_at: float) -> None:
        self.made_at = made_at
        self._canaries = {
            hashlib.new(name, canary.text.encode(), usedforsecurity=False)
            .hexdigest()
            .encode(): canary
            for canary in canaries
            for name in ("md5", "sha1", "sha256")
        }

    def found_in(self, data: bytes) -> set[Canary]:
        lowered = data.lower()
        return {canary for digest, canary in self._canaries.items() if digest in lowered}
