"""Runs of base64 or hex in a text, decoded as the text streams by."""

import binascii
import re
import string
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_SHORTEST = 24
_RUN = re.compile(b"x" * _SHORTEST + b"[xn]*")
_LONGEST_ESCAPE = 8
_ESCAPES = {
    b"\\": {
        b"\\\\": b"\\",
        b"\\/": b"/",
        b"\\n": b"\n",
        b"\\r": b"\r",
        b"\\u002B": b"+",
        b"\\u002b": b"+",
        b"\\u002F": b"/",
        b"\\u002f": b"/",
    },
    b"%": {b"%2B": b"+", b"%2b": b"+", b"%2F": b"/", b"%2f": b"/"},
}
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def _mask(alphabet: str) -> bytes:
    """A search for a row of one letter is many times quicker than for one of many."""
    kinds = dict.fromkeys(alphabet, "x") | dict.fromkeys("\r\n", "n")
    return "".join(kinds.get(chr(byte), " ") for byte in range(256)).encode()


@dataclass(frozen=True)
class Encoding:
    mask: bytes
    zero: bytes
    letters: int
    """Of one group, which decodes to `size` bytes."""
    size: int
    decode: Callable[[bytes], bytes]


BASE64 = Encoding(
    _mask(f"{string.ascii_letters}{string.digits}+/-_"), b"A", 4, 3, binascii.a2b_base64
)
HEX = Encoding(_mask(string.hexdigits), b"0", 2, 1, binascii.a2b_hex)


class Runs:
    """A run may start with letters that are not its own, so it is decoded from each offset."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._held, self._is_in_run = b"", False
        self._letters = 0
        self._rests = [encoding.zero * (-n % encoding.letters) for n in range(encoding.letters)]

    def decode(self, data: bytes, *, is_last: bool) -> Iterator[tuple[int, bytes, list[int]]]:
        """For each offset: the next decoded bytes, and where in them a run starts."""
        code, parts, starts = self._encoding, list[bytes](), list[int]()
        first_group = self._letters // code.letters
        for run, is_new in self._runs(data, is_last):
            if is_new:  # at a whole group, after one of zeros
                parts.append(gap := code.zero * (-self._letters % code.letters + code.letters))
                self._letters += len(gap)
                starts.append((self._letters // code.letters - first_group) * code.size)
            parts.append(run)
            self._letters += len(run)
        if not self._letters:
            return
        text = b"".join(parts) + code.zero * (code.letters * is_last)
        for offset, rest in enumerate(self._rests):
            letters = rest + text
            whole = len(letters) - len(letters) % code.letters
            self._rests[offset] = letters[whole:]
            yield offset, code.decode(letters[:whole]), [] if offset else starts

    def _runs(self, data: bytes, is_last: bool) -> Iterator[tuple[bytes, bool]]:
        text, goes_on = _unescaped(self._held + data), self._is_in_run
        self._is_in_run, done = False, max(len(text) - _SHORTEST - _LONGEST_ESCAPE, 0)
        for found in _RUN.finditer(text.translate(self._encoding.mask)):
            start, end = found.span()
            run, done = text[start:end].translate(_URL_SAFE, b"\r\n"), max(done, end)
            if not is_last and end > len(text) - _LONGEST_ESCAPE:
                # Enough is held back for the next search to take it for a run again.
                self._held, self._is_in_run = run[-_SHORTEST:] + text[end:], True
                yield run[:-_SHORTEST], not goes_on
                return
            yield run, not goes_on
            goes_on = False
        self._held = text[done:]


def _unescaped(text: bytes) -> bytes:
    """As JSON and URLs spell the letters of base64."""
    for mark, escapes in _ESCAPES.items():
        if mark in text:
            for escape, letter in escapes.items():
                text = text.replace(escape, letter)
    return text
