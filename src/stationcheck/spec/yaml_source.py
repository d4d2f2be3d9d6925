"""Reads a YAML file as JSON data and finds where its values stand.

PyYAML's own loaders follow YAML 1.1, which retypes `no`, `010` and dates, and they let a
duplicate key win silently. So PyYAML only parses here, and scalars follow YAML 1.2's core schema.
"""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import Composer

from stationcheck.errors import FileError
from stationcheck.jsondata import JsonPath

MAX_DEPTH = 64

# What stops an alias bomb: expanded, a file may hold this much, and its own size 20 times over.
_SPARE_CHARACTERS, _GROWTH, _CHARACTERS_PER_VALUE = 1_000_000, 20, 10
_TAG = "tag:yaml.org,2002:"
_SCALARS: dict[str, tuple[re.Pattern[str], Callable[[str], Any]]] = {
    "null": (re.compile(r"~|null|Null|NULL|"), lambda _: None),
    "bool": (re.compile(r"true|True|TRUE|false|False|FALSE"), lambda text: text.lower() == "true"),
    "int": (
        re.compile(r"[-+]?[0-9]{1,4000}|0o[0-7]{1,4000}|0x[0-9a-fA-F]{1,3000}"),
        lambda text: int(text, 0 if text[:2] in ("0o", "0x") else 10),
    ),
    "float": (
        re.compile(
            r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
            r"|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)"
        ),
        lambda text: math.nan if text[-1].isalpha() else float(text),
    ),
    "str": (re.compile(r"[^\ud800-\udfff]*"), str),
}


class _CoreLoader(Composer, yaml.CBaseLoader):
    """libyaml's parser, which allows tabs where YAML does, under a composer that cannot crash."""

    def __init__(self, text: str) -> None:
        yaml.CBaseLoader.__init__(self, text)
        Composer.__init__(self)

    def resolve(self, kind: type, value: str, implicit: tuple[bool, bool]) -> str:
        if kind is not yaml.ScalarNode:
            return _TAG + ("seq" if kind is yaml.SequenceNode else "map")
        is_plain = implicit[0]
        names = (name for name, (form, _) in _SCALARS.items() if form.fullmatch(value))
        return _TAG + (next(names, "str") if is_plain else "str")


def compose(text: str, file: Path) -> list[yaml.Node]:
    """The root of each document in the text."""
    try:
        roots = list(yaml.compose_all(text, _CoreLoader))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
        cause = f"not valid YAML: {error.problem}"
        if error.context and error.context_mark:
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
        raise FileError(file, line, column, cause) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise FileError(file, line, 1, f"not valid YAML: {error.reason}") from None
    except RecursionError:
        raise FileError(file, 1, 1, f"nested more than {MAX_DEPTH} levels deep") from None
    # A final "---" starts a document of nothing, which its writer never means.
    roots = [root for root in roots if root.tag != f"{_TAG}null" or root.value]
    if not roots:
        raise FileError(file, 1, 1, "the file is empty")
    return roots


def parse_all(text: str, file: Path, *, exact: bool = False) -> list[tuple[Any, "Positions"]]:
    """`exact` reads fractions as decimals, as it does in JSON."""
    builder = _Builder(file, _SPARE_CHARACTERS + _GROWTH * len(text), exact)
    return [(builder.build(root, depth=1), Positions(root)) for root in compose(text, file)]


def parse_one(text: str, file: Path) -> tuple[Any, "Positions"]:
    first, *others = parse_all(text, file)
    for _, positions in others:
        raise FileError(file, *positions.of(()), "a second YAML document, where one is expected")
    return first


class Positions:
    def __init__(self, root: yaml.Node) -> None:
        self._root = root
        self._members: dict[int, dict[str, tuple[yaml.Node, yaml.Node]]] = {}

    def of(self, path: JsonPath) -> tuple[int, int]:
        """Line and column of the member or item at `path`, or of its nearest ancestor."""
        place = node = self._root
        for part in path:
            if id(node) not in self._members:
                self._members[id(node)] = _children(node)
            if str(part) not in self._members[id(node)]:
                break
            place, node = self._members[id(node)][str(part)]
        return place.start_mark.line + 1, place.start_mark.column + 1


def _children(node: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    if isinstance(node, yaml.MappingNode):
        return {key.value: (key, value) for key, value in node.value}
    items = node.value if isinstance(node, yaml.SequenceNode) else ()
    return {str(index): (item, item) for index, item in enumerate(items)}


class _Builder:
    def __init__(self, file: Path, budget: int, exact: bool) -> None:
        self._file, self._budget, self._exact = file, budget, exact

    def build(self, node: yaml.Node, depth: int) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        self._spend(node, 0)
        if depth > MAX_DEPTH:
            raise self._error(node, f"nested more than {MAX_DEPTH} levels deep")
        if node.tag not in (f"{_TAG}seq", f"{_TAG}map"):
            raise self._error(node, f"JSON has no such value (read as {node.tag})")
        if isinstance(node, yaml.SequenceNode):
            return [self.build(item, depth + 1) for item in node.value]
        members: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be text")
            self._scalar(key)
            if key.value in members:
                raise self._error(key, f'duplicate key "{key.value}"')
            members[key.value] = self.build(value, depth + 1)
        return members

    def _scalar(self, node: yaml.ScalarNode) -> Any:
        self._spend(node, len(node.value))
        scalar = _SCALARS.get(node.tag.removeprefix(_TAG))
        if scalar is None or not scalar[0].fullmatch(node.value):
            raise self._error(node, f"JSON has no such value (read as {node.tag})")
        value = scalar[1](node.value)
        if isinstance(value, float) and self._exact and not math.isnan(value):
            try:
                return Decimal(node.value)
            except ArithmeticError:
                raise self._error(node, "the exponent of this number is too large") from None
        if isinstance(value, float) and not math.isfinite(value):
            raise self._error(node, "JSON has no NaN or infinity")
        return value

    def _spend(self, node: yaml.Node, characters: int) -> None:
        self._budget -= _CHARACTERS_PER_VALUE + characters
        if self._budget < 0:
            raise self._error(node, "far larger than its file once aliases are expanded")

    def _error(self, node: yaml.Node, cause: str) -> FileError:
        return FileError(self._file, node.start_mark.line + 1, node.start_mark.column + 1, cause)
