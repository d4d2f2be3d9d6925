"""Finds the terms and the bounds in SQL text, and changes one at a time."""

import re

_STATEMENT = re.compile(r"\b(SELECT|UPDATE|DELETE FROM|INSERT|WHERE)\b")
# A condition that a query takes in elsewhere, such as "account = ? AND active".
_CONDITION = re.compile(r"\w+ (=|!=|[<>]=?|IN) [?'(]")
_TOKEN = re.compile(r"'[^']*'|[()]|\w+")
_AFTER_WHERE = {"ORDER", "GROUP", "LIMIT", "RETURNING", "UNION", "ON"}
_BOUND = re.compile(r"'[^']*'|\w+ (?P<sign>[<>]=?) [\w?:.]+")
_MOVED = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}


def is_sql(text):
    return bool(_STATEMENT.search(text) or _CONDITION.match(text))


def dropped_terms(text):
    """Each term, what it becomes, and the whole new text. The parameters stay as they are."""
    starts = [0] if _CONDITION.match(text) else []
    starts += [found.end() for found in re.finditer(r"\bWHERE\b", text)]
    for start in starts:
        for begin, end in _terms(text, start):
            term = text[begin:end].strip()
            # Without a word it is only a gap of an f-string, and what fills it has its own faults.
            if re.search(r"\w", term):
                always = f"({term} OR 1)"
                yield term, always, text[:begin] + text[begin:].replace(term, always, 1)


def moved_bounds(text):
    """Each comparison, what it becomes, and the whole new text."""
    for found in _BOUND.finditer(text):
        if sign := found["sign"]:
            moved = found[0].replace(sign, _MOVED[sign])
            yield found[0], moved, text[: found.start()] + moved + text[found.end() :]


def _terms(text, start):
    depth, in_between = 0, False
    for token in _TOKEN.finditer(text, start):
        word = token[0]
        depth += (word == "(") - (word == ")")
        if depth > 0:
            continue
        if depth < 0 or word in _AFTER_WHERE:
            yield start, token.start()
            return
        if word == "AND" and not in_between:
            yield start, token.start()
            start = token.end()
        elif word in ("AND", "BETWEEN"):
            in_between = word == "BETWEEN"
    yield start, len(text)
