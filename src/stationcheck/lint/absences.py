"""--partial: what a part of a checkout refers to and lacks is one note, unless it looks a slip."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher

from stationcheck.diagnostics.finding import Finding, Severity, counted

_MOST_EDITS, _SHORTEST_NAME = 3, 6


class Absences:
    def __init__(self) -> None:
        self._first: dict[tuple[str, str], Finding] = {}

    def add(self, noun: str, name: str, finding: Finding) -> None:
        self._first.setdefault((noun, name), finding)

    def note(self) -> Iterable[Finding]:
        if not self._first:
            return ()
        names = defaultdict[str, list[str]](list)
        for noun, name in self._first:
            names[noun].append(name)
        figures = ", ".join(counted(len(own), noun) for noun, own in names.items())
        message = f"this part lacks {figures}, which go unchecked. Without --partial each is named"
        first = next(iter(self._first.values()))
        return [replace(first, rule="partial", severity=Severity.NOTE, message=message)]

    def since(self, old: "Absences") -> Iterable[Finding]:
        """A reference that leads nowhere only now is more likely a mistake than a cut."""
        return (
            replace(finding, severity=Severity.WARNING)
            for what, finding in self._first.items()
            if what not in old._first
        )


def slip_of(name: str, known: Iterable[str]) -> str | None:
    """The known name that it misses by a letter or two."""
    for other in sorted(known) if len(name) >= _SHORTEST_NAME else ():
        if abs(len(name) - len(other)) <= _MOST_EDITS and other != name:
            blocks = SequenceMatcher(None, name.lower(), other.lower()).get_matching_blocks()
            if len(name) + len(other) - 2 * sum(block.size for block in blocks) <= _MOST_EDITS:
                return other
    return None
