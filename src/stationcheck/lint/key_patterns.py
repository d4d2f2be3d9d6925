"""Key patterns that are malformed, repeat or overlap."""

import re
from collections import defaultdict, deque

from stationcheck.lint.registries import Row
from stationcheck.lint.tree import Tree

_PLACEHOLDER = re.compile(r"<(\w+)>", re.ASCII)
_PATTERN = re.compile(r"ak\.([A-Za-z0-9._:-]|<\w+>)+", re.ASCII)
_LONGEST = 256
_ANY, _NO_COLON = "<id>", "<part>"


def shape_of(pattern: str) -> str:
    return _PLACEHOLDER.sub("<>", pattern)


def check_patterns(tree: Tree, rows: list[Row]) -> None:
    shapes: dict[str, Row] = {}
    by_start = defaultdict[str, list[Row]](list)
    for row in rows:
        if not _PATTERN.fullmatch(row.id) or len(row.id) > _LONGEST:
            message = f'"{row.id}" is no key pattern: ak., then letters, digits, ._:- and <names>'
            tree.report("key-row", *row.at("key_pattern"), message)
        elif (first := shapes.setdefault(shape_of(row.id), row)) is not row:
            tree.report("key-repeat", *row.at("key_pattern"), f"{row.id} repeats {first.id}")
        elif row.is_active:
            by_start[row.id.partition("<")[0]].append(row)
    # Two can overlap only if the literal start of one begins that of the other.
    for start, own in by_start.items():
        rivals = [r for length in range(len(start) + 1) for r in by_start.get(start[:length], ())]
        for row in own:
            for rival in rivals:
                is_new_pair = rival not in own or rival.path < row.path
                if is_new_pair and (key := _shared_key(row.id, rival.id)):
                    earlier, later = sorted((row, rival), key=lambda each: each.path)
                    message = f"{later.id} overlaps {earlier.id}: both match {key}"
                    tree.report("key-overlap", *later.at("key_pattern"), message)


def _tokens(pattern: str) -> list[str]:
    return [
        _ANY if name == "id" or name.endswith("_id") else _NO_COLON if name else character
        for name, character in re.findall(r"<(\w+)>|(.)", pattern)
    ]


def _shared_key(left: str, right: str) -> str | None:
    """The shortest key that matches both, by walking the two patterns in step."""
    a, b = _tokens(left), _tokens(right)
    keys, queue = {(0, 0): ""}, deque([(0, 0)])
    while queue:
        i, j = state = queue.popleft()
        if i == len(a) or j == len(b):
            if state == (len(a), len(b)):
                return keys[state]
            continue
        character = next((token for token in (a[i], b[j]) if len(token) == 1), "x")
        for step in ((k, m) for k in _after(a, i, character) for m in _after(b, j, character)):
            if step not in keys:
                keys[step] = keys[state] + character
                queue.append(step)
    return None


def _after(tokens: list[str], index: int, character: str) -> tuple[int, ...]:
    """Where a pattern can stand once it has taken the character."""
    token = tokens[index]
    if len(token) == 1:
        return (index + 1,) if token == character else ()
    return () if token == _NO_COLON and character == ":" else (index + 1, index)
