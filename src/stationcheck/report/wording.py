"""Small turns of phrase."""

from collections.abc import Iterable

FOR_A_PERSON = (
    "These are about what the user sees. No case judges them, and no count includes them."
)
KNOWN_FAIL = "known fail"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def some(names: Iterable[str], most: int) -> str:
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest
