"""Hides from libyaml what YAML 1.2 allows, and what it would refuse or take for a line break."""

import json
import re

# YAML 1.2 takes any JSON, and so these characters and escaped surrogate pairs.
_MISREAD = re.compile("[\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_PAIR = re.compile(r"\\\\|\\(u[dD][89abAB][0-9a-fA-F]{2})\\(u[dD][c-fC-F][0-9a-fA-F]{2})")
_PRIVATE_USE = range(0x10FFFD, 0xFFFFF, -1)


class Disguise:
    """Each gives way to one character that the text lacks, so that no position changes."""

    def __init__(self, text: str) -> None:
        hidden = sorted(set(_MISREAD.findall(text)))
        pairs = {found[0] for found in _PAIR.finditer(text) if found[1]}
        self.text, self._table, self._backslash = text, dict[int, str](), ""
        if not hidden and not pairs:
            return
        taken = {*text, *(json.loads(f'"{pair}"') for pair in pairs)}
        escaped = {each[:4].upper() for each in text.split("\\U0010")}
        free = (c for c in _PRIVATE_USE if chr(c) not in taken and f"{c:X}"[2:] not in escaped)
        self._table = dict(zip(free, ["\\", *hidden], strict=False))
        self.text = text.translate({ord(old): c for c, old in self._table.items() if old != "\\"})
        self._backslash = chr(next(iter(self._table), ord("\\")))
        self.text = _PAIR.sub(self._hide_pair, self.text)

    def _hide_pair(self, found: re.Match[str]) -> str:
        return found[0].replace("\\", self._backslash) if found[1] else found[0]

    def undo(self, scalar: str, *, has_escapes: bool) -> str:
        if not self._table:
            return scalar
        if has_escapes and self._backslash != "\\":
            scalar = re.sub(f"(?:{self._backslash}u....)+", self._decoded, scalar)
        return scalar.translate(self._table)

    def _decoded(self, found: re.Match[str]) -> str:
        return str(json.loads(f'"{found[0].translate(self._table)}"'))
