"""Edits the entries of a YAML known-failures file in place, and leaves every other line alone.

A round-trip library would do for adding, but drops the comment that follows whatever it removes.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import yaml

from stationcheck.jsondata import JsonObject
from stationcheck.spec import yaml_source

Edit = tuple[int, int, str]
"""A span of the text, and what replaces it."""


def edited(
    text: str, file: Path, kept: Sequence[Sequence[JsonObject]], added: Sequence[JsonObject]
) -> str:
    """`kept` has what becomes of each entry: copies with fewer cases, or another `breach`."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    text += "" if text.endswith("\n") else line_end
    (root,) = yaml_source.compose(text, file)
    assert isinstance(root, yaml.MappingNode)
    own = [pair for pair in root.value if pair[0].value == "entries"]
    if not own:  # they come by a merge key, and the caller will see that nothing has changed
        return text
    key, entries = own[0]
    if isinstance(entries, yaml.SequenceNode) and not entries.flow_style:
        edits = [_copied(text, *each, line_end) for each in zip(entries.value, kept, strict=True)]
        end = _line_end(text, entries)
        edits.append((end, end, _block(added, entries.start_mark.column).replace("\n", line_end)))
    else:
        remaining = [*chain.from_iterable(kept), *added]
        block = f":\n{_block(remaining, key.start_mark.column + 2)}".rstrip("\n")
        value = f": {json.dumps(remaining, ensure_ascii=False)}" if root.flow_style else block
        edits = [(key.end_mark.index, entries.end_mark.index, value.replace("\n", line_end))]
    return _applied(text, edits, 0, len(text))


def _applied(text: str, edits: Iterable[Edit], start: int, end: int) -> str:
    """That span of the text, with the edits that lie in it."""
    pieces = []
    for cut, resumed, new in sorted(edits):
        pieces += [text[start:cut], new]
        start = resumed
    return "".join(pieces) + text[start:end]


def _copied(text: str, entry: yaml.Node, copies: Sequence[JsonObject], line_end: str) -> Edit:
    """Each copy is made of the entry's own lines, and so has its comments."""
    start, end, _ = _item_lines(text, entry)
    changes = ([*_cuts(text, entry, c), *_narrowings(entry, c, line_end)] for c in copies)
    return start, end, "".join(_applied(text, edits, start, end) for edits in changes)


def _narrowings(entry: yaml.Node, copy: JsonObject, line_end: str) -> Iterator[Edit]:
    assert isinstance(entry, yaml.MappingNode)
    pairs = {key.value: (key, value) for key, value in entry.value}
    before = pairs.get("cases", entry.value[-1])[0].start_mark
    for name in copy.keys() & {"breach", "lacks"}:
        if name not in pairs:
            gap = ", " if entry.flow_style else line_end + " " * before.column
            yield before.index, before.index, f"{name}: {json.dumps(copy[name])}{gap}"
        elif (old := pairs[name][1]).value != copy[name]:
            yield old.start_mark.index, old.end_mark.index, json.dumps(copy[name])


def _cuts(text: str, entry: yaml.Node, left: JsonObject) -> Iterator[Edit]:
    cases = next((value for key, value in entry.value if key.value == "cases"), None)
    if not isinstance(cases, yaml.SequenceNode) or len(cases.value) == len(left["cases"]):
        return
    if cases.flow_style:
        yield cases.start_mark.index, cases.end_mark.index, json.dumps(left["cases"])
    else:
        yield from (_item_lines(text, c) for c in cases.value if c.value not in left["cases"])


def _item_lines(text: str, item: yaml.Node) -> Edit:
    dash = text.rfind("-", 0, item.start_mark.index)
    return text.rfind("\n", 0, dash) + 1, _line_end(text, item), ""


def _line_end(text: str, node: yaml.Node) -> int:
    """Of its last line. A block's own end mark lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return text.index("\n", node.end_mark.index - 1) + 1


def _block(entries: Sequence[JsonObject], column: int) -> str:
    lines = []
    for entry in entries:
        for index, (name, value) in enumerate(entry.items()):
            start = f"{'  ' if index else '- '}{name}:"
            if isinstance(value, list):
                lines += [start, *(f"    - {_scalar(item)}" for item in value)]
            else:
                lines.append(f"{start} {_scalar(value)}")
    return "".join(f"{' ' * column}{line}\n" for line in lines)


def _scalar(value: object) -> str:
    is_name = isinstance(value, str) and re.fullmatch(
        r"(?i)(?!true$|false$|null$)[a-z][!-~]*[^\s:]", value
    )
    return str(value) if is_name else json.dumps(value, ensure_ascii=False)
