"""What tells one breach of a clause from another, and is the same in every run that shows it."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from stationcheck.engine.verdicts.records import CUT, MARK, PHRASE_LIMIT, Exchange, Result

_GOT = "; got "
_VARIES = "*"
_MOST_CACHED = 4096
_MOST_WORDS = 40
"""Where a report cuts a long phrase depends on the length of its ids."""

# What follows these words is an example, and may be another in the next run.
_ASIDE = re.compile(
    rf"(?:,? such as |\.? Did you mean |[\w-]{{0,99}}{re.escape(CUT)}).*", re.DOTALL
)
_OF_ONE_RUN = re.compile(rf"{re.escape(MARK)}|\b[a-z]{{2,10}}://[^/\s\"']*")
_CLAUSE = re.compile(r"[A-Z]{2}-[\d.]+-\d+\b")
_TERM = re.compile(rf"{_CLAUSE.pattern}|[\w-]+")
_HEX_ID = re.compile(r"([a-z_]+[-_])[\da-f]{12,}")
_WORD = re.compile(r"(?![a-f]{6,}$)(?:[A-Z]{0,2}[a-z]+(?:[A-Z][a-z]{2,})*|[A-Z]+)")
_NAME_WITH_DIGITS = re.compile(
    r"v\d|\dxx|sha\d{3}|base64\w{0,3}|utf8|[a-z]{1,2}25519", re.IGNORECASE
)
_LABELLED_NUMBER = re.compile(r"(\D*)(\d{1,18})(\D*)")
_FILLERS = {"a", "an", "the", "to", "be", "is", "are", "was", "were", "been", "of", "that"}


@dataclass(frozen=True)
class Breach:
    """Equal to another if the words are, whatever their order, letter case and punctuation."""

    text: str = field(compare=False)
    check: int | None
    expected: frozenset[str]
    actual: frozenset[str]

    def covers(self, seen: "Breach") -> bool:
        return self.is_at_check_of(seen) and self.has_words_of(seen)

    def is_at_check_of(self, other: "Breach") -> bool:
        """Neither a monitor nor a report of the first release names a check."""
        return self.check is None or other.check is None or self.check == other.check

    def has_words_of(self, other: "Breach") -> bool:
        return (self.expected, self.actual) == (other.expected, other.actual)


@lru_cache(maxsize=_MOST_CACHED)
def parse_breach(text: str) -> Breach:
    numbered = re.match(r"\s*check (\d{1,9}):", text)
    check, start = (int(numbered[1]), numbered.end()) if numbered else (None, 0)
    expected, _, actual = text[start:].partition(_GOT)
    return Breach(text, check, _words(expected), _words(actual))


def breach_of(result: Result) -> Breach:
    """For a result that is `untested`, this is its cause."""
    if result.expected is None:
        expected, _, actual = str(result.reason).partition(_GOT)
    else:
        expected, actual = f"expected {result.expected}", str(result.actual)
    answers = [str(each.status) for each in result.evidence if isinstance(each, Exchange)]
    status = answers[-1] if answers else None
    return _breach(result.check, _shortened(expected), _shortened(actual), status)


@lru_cache(maxsize=_MOST_CACHED)
def _breach(check: int | None, expected: str, actual: str, status: str | None) -> Breach:
    text = f"check {check}: " if check else ""
    if not actual:
        return parse_breach(text + (_lasting(expected, status) or _VARIES))
    said = f"{_lasting(expected, None)}{_GOT}{_lasting(actual, status)}"
    return parse_breach(text + said + ("" if actual == status else _direction(expected, actual)))


def _shortened(phrase: str) -> str:
    return phrase if len(phrase) <= PHRASE_LIMIT else phrase[:PHRASE_LIMIT] + CUT


def _lasting(phrase: str, status: str | None) -> str:
    """With a star for each id, number, time and host. An HTTP status stays."""

    def masked(term: re.Match[str]) -> str:
        is_status = term[0] == status and re.search(r"(?:^|: |answered )$", phrase[: term.start()])
        return term[0] if is_status else _masked(term[0])

    phrase = _OF_ONE_RUN.sub(_VARIES, _ASIDE.sub("", phrase))
    phrase = re.sub(r"\*(?:[\s,.:+/=]*\*)+", _VARIES, _TERM.sub(masked, phrase))
    ends = [term.end() for term in _TERM.finditer(phrase)]
    phrase = phrase[: ends[_MOST_WORDS - 1]] if len(ends) > _MOST_WORDS else phrase
    return " ".join(re.sub(r"[^ -~]", " ", phrase).split())


def _masked(term: str) -> str:
    if named := _HEX_ID.fullmatch(term):
        return named[1] + _VARIES
    parts = filter(None, re.split("[-_]", term))
    is_name = all(_WORD.fullmatch(part) or _NAME_WITH_DIGITS.fullmatch(part) for part in parts)
    return term if is_name or _CLAUSE.fullmatch(term) else _VARIES


def _direction(expected: str, actual: str) -> str:
    """A revision that stays and one that skips are two faults, whatever the numbers are."""
    if re.match(r"(?:[a-z_]+ )?0\b(?![.-])", actual):
        return " (zero)"
    due, found = _LABELLED_NUMBER.fullmatch(expected), _LABELLED_NUMBER.fullmatch(actual)
    if not due or not found or found[3] or not due[1].endswith(found[1]):
        return ""
    difference = int(found[2]) - int(due[2])
    return " (higher)" if difference > 0 else " (lower)" if difference < 0 else ""


def _words(phrase: str) -> frozenset[str]:
    return frozenset(term.lower().strip("-_") for term in _TERM.findall(phrase)) - _FILLERS - {""}
