"""Reads a YAML file as JSON data and finds where its values stand.

PyYAML's own loaders let a duplicate key win silently, and their nodes take far more memory than the
values. So libyaml only parses here, and the values are built from its events. Of the YAML 1.2
libraries, ruamel.yaml misreads `! 12` and refuses tabs, libfyaml lets a duplicate key win, and
yaml-rs and py-yaml12 give no positions.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from yaml.composer import Composer

from stationcheck.errors import FileError
from stationcheck.jsondata import JsonPath
from stationcheck.spec.yaml_disguise import Disguise
from stationcheck.spec.yaml_scalars import TAG, value_of

MAX_DEPTH = 64

# What stops an alias bomb: expanded, a file may hold this much, and its own size 20 times over.
_SPARE_CHARACTERS, _GROWTH, _CHARACTERS_PER_VALUE = 1_000_000, 20, 10
_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"
_COLUMNS = 2**32
_CUT_ANCHOR = re.compile(r"(?:!\S*\s+)?(&[\w-]+[?:%@`]\S*)")

Place = int
"""A line and a column, both from 0, in one number."""
Inner = dict[str, "Spot"] | list["Spot"] | None
Spot = Place | tuple[Place, Inner]
"""Where a member or an item stands, and where those within it do, if it has any."""
Tags = dict[str, tuple[int, int]]
"""Each with the line and column of its first use."""


class Positions:
    def __init__(self, root: Spot) -> None:
        self._root = root

    def of(self, path: JsonPath) -> tuple[int, int]:
        """Line and column of the member or item at `path`, or of its nearest ancestor."""
        spot = self._root
        for part in map(str, path):
            inner = spot[1] if isinstance(spot, tuple) else None
            if isinstance(inner, dict) and part in inner:
                spot = inner[part]
            elif isinstance(inner, list) and part.isdecimal() and int(part) < len(inner):
                spot = inner[int(part)]
            else:
                break
        return _line_and_column(spot[0] if isinstance(spot, tuple) else spot)


def parse_all(
    text: str, file: Path, *, exact: bool = False, tags: Tags | None = None
) -> Iterator[tuple[Any, Positions]]:
    """`exact` reads fractions as decimals. An alias gives the very object that its anchor has.

    Given `tags`, an application's own are noted there and passed over, and not refused.
    """
    with _syntax_errors(text, file):
        yield from _Builder(text, file, exact, tags).documents()


def parse_one(text: str, file: Path, *, exact: bool = False) -> tuple[Any, Positions]:
    """The value may be changed in place: no two of its parts are one object."""
    documents = parse_all(text, file, exact=exact)
    if not (first := next(documents, None)):
        raise FileError(file, 1, 1, "the file is empty")
    value, positions = first
    if second := next(documents, None):
        _, place = second
        raise FileError(file, *place.of(()), "a second YAML document, where one is expected")
    return _unshared(value), positions


def compose(text: str, file: Path) -> list[yaml.Node]:
    """The root of each document, for editing a text that `parse_all` accepts."""
    with _syntax_errors(text, file):
        roots = list(yaml.compose_all(Disguise(text).text, _Composer))
    return [root for root in roots if not isinstance(root, yaml.ScalarNode) or root.value]


class _Composer(Composer, yaml.CBaseLoader):
    """libyaml's parser, which allows tabs where YAML does, under a composer that cannot crash."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)


@contextmanager
def _syntax_errors(text: str, file: Path) -> Iterator[None]:
    try:
        yield
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
        cause = f"not valid YAML: {error.problem}"
        if error.context and error.context_mark:
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
        raise FileError(file, line, column, cause) from None
    except yaml.reader.ReaderError as error:
        line = Disguise(text).text.encode().count(b"\n", 0, error.position) + 1
        raise FileError(file, line, 1, f"not valid YAML: {error.reason}") from None


class _Built(NamedTuple):
    value: Any
    place: Place
    inner: Inner = None
    levels: int = 0
    text: str | None = None
    """As a scalar is written, which is what a key goes by."""


class _Builder:
    def __init__(self, text: str, file: Path, exact: bool, tags: Tags | None) -> None:
        self._file, self._exact, self._tags = file, exact, tags
        self._budget = _SPARE_CHARACTERS + _GROWTH * len(text)
        self._disguise = Disguise(text)
        self._events: Iterator[Any] = yaml.parse(self._disguise.text, yaml.CBaseLoader)
        self._anchors: dict[str, tuple[_Built, int] | None] = {}
        """With what each costs. None stands for one that is still being read."""

    def documents(self) -> Iterator[tuple[Any, Positions]]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                root = self._node(next(self._events), depth=1)
                # A final "---" starts a document of nothing, which its writer never means.
                if root.value is not None or root.text:
                    yield root.value, Positions((root.place, root.inner))

    def _node(self, event: Any, depth: int) -> _Built:
        place = event.start_mark.line * _COLUMNS + event.start_mark.column
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), place)
        if self._tags is not None and event.tag not in (None, "!") and TAG not in event.tag:
            self._tags.setdefault(event.tag, _line_and_column(place))
            event.tag = None
        budget = self._budget
        if event.anchor:
            # YAML 1.2 reads on, where libyaml ends the name and takes the rest for the value.
            if cut := _CUT_ANCHOR.match(self._disguise.text, event.start_mark.index):
                cause = f"YAML readers differ on where the anchor {cut[1][:80]} ends"
                raise self._error(place, f"{cause}. Name it with letters, digits, - and _")
            self._anchors[event.anchor] = None
        self._budget -= _CHARACTERS_PER_VALUE
        is_list = isinstance(event, yaml.SequenceStartEvent)
        if isinstance(event, yaml.ScalarEvent):
            built = self._scalar(event, place)
        elif depth > MAX_DEPTH:
            raise self._error(place, _TOO_DEEP)
        elif event.tag not in (None, "!", f"{TAG}seq" if is_list else f"{TAG}map"):
            raise self._error(place, f"JSON has no such value (read as {event.tag})")
        else:
            built = self._list(place, depth) if is_list else self._mapping(place, depth)
        if built.levels > MAX_DEPTH:
            raise self._error(place, _TOO_DEEP)
        if event.anchor and self._anchors[event.anchor] is None:
            self._anchors[event.anchor] = (built, budget - self._budget)
        return built

    def _alias(self, name: str, place: Place) -> _Built:
        if name not in self._anchors:
            raise self._error(place, f"not valid YAML: found undefined alias {name!r}")
        anchored = self._anchors[name]
        if anchored is None:
            raise self._error(place, f"{_TOO_DEEP}: *{name} stands within its own anchor")
        self._budget -= anchored[1]
        if self._budget < 0:
            line, _ = _line_and_column(place)
            cause = f"far larger than its file once aliases are expanded, by line {line}"
            raise self._error(0, cause)
        return anchored[0]

    def _scalar(self, event: yaml.ScalarEvent, place: Place) -> _Built:
        text = self._disguise.undo(event.value, has_escapes=event.style == '"')
        self._budget -= len(text)
        tag = f"{TAG}str" if event.tag == f"{TAG}merge" else event.tag
        try:
            value = value_of(text, tag, is_plain=not event.style, exact=self._exact)
        except ValueError as error:
            raise self._error(place, str(error)) from None
        return _Built(value, place, text=text)

    def _list(self, place: Place, depth: int) -> _Built:
        items, spots, levels = list[Any](), list[Spot](), 0
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            item = self._node(event, depth + 1)
            items.append(item.value)
            spots.append((item.place, item.inner) if item.inner else item.place)
            levels = max(levels, item.levels)
        return _Built(items, place, spots, levels + 1)

    def _mapping(self, place: Place, depth: int) -> _Built:
        members, spots, levels = dict[str, Any](), dict[str, Spot](), 0
        merged: _Built | None = None
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            key = self._node(event, depth + 1)
            if key.text is None:
                raise self._error(key.place, "a key must be text")
            is_merge = _is_merge_key(event)
            if is_merge and merged:
                raise self._error(key.place, 'duplicate key "<<". List the mappings: <<: [*a, *b]')
            if not is_merge and key.text in members:
                raise self._error(key.place, f'duplicate key "{key.text}"')
            member = self._node(next(self._events), depth + 1)
            if is_merge:
                merged = member._replace(place=key.place)
                levels = max(levels, member.levels - 1 - isinstance(member.value, list))
            else:
                members[key.text] = member.value
                spots[key.text] = (key.place, member.inner) if member.inner else key.place
                levels = max(levels, member.levels)
        if merged:
            self._merge(merged, members, spots)
        return _Built(members, place, spots, levels + 1)

    def _merge(self, merged: _Built, members: dict[str, Any], spots: dict[str, Spot]) -> None:
        """The mapping's own keys win, and then those of an earlier mapping in the list."""
        sources = [(merged.value, merged.inner)]
        if isinstance(merged.inner, list):
            inners = (spot[1] if isinstance(spot, tuple) else None for spot in merged.inner)
            sources = list(zip(merged.value, inners, strict=True))
        for source, inner in sources:
            if not isinstance(source, dict):
                cause = '<< merges a mapping, or a list of them. For a plain key, write "<<"'
                raise self._error(merged.place, cause)
            if isinstance(inner, dict):
                for name, spot in inner.items():
                    if name not in members:
                        members[name], spots[name] = source[name], spot

    def _error(self, place: Place, cause: str) -> FileError:
        return FileError(self._file, *_line_and_column(place), cause)


def _is_merge_key(event: yaml.Event) -> bool:
    if not isinstance(event, yaml.ScalarEvent) or event.value != "<<":
        return False
    return event.tag == f"{TAG}merge" or (event.tag is None and event.implicit[0])


def _line_and_column(place: Place) -> tuple[int, int]:
    return place // _COLUMNS + 1, place % _COLUMNS + 1


def _unshared(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _unshared(member) for name, member in value.items()}
    return [_unshared(item) for item in value] if isinstance(value, list) else value
