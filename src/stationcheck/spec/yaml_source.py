"""Reads a YAML file as JSON data and finds where its values stand.

PyYAML's own loaders follow YAML 1.1, which retypes `no`, `010` and dates, and they let a
duplicate key win silently. So PyYAML only parses here, and scalars follow YAML 1.2's core schema.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from stationcheck.errors import FileError
from stationcheck.jsondata import JsonPath

MAX_DEPTH = 64
MAX_VALUES = 100_000  # counted with aliases expanded, which is what stops an alias bomb

_TAG = "tag:yaml.org,2002:"
_SCALARS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "null": (r"~|null|Null|NULL|", lambda _: None),
    "bool": (r"true|True|TRUE|false|False|FALSE", lambda text: text.lower() == "true"),
    "int": (
        r"[-+]?[0-9]{1,100}|0o[0-7]{1,100}|0x[0-9a-fA-F]{1,100}",
        lambda text: int(text, 0 if text[:2] in ("0o", "0x") else 10),
    ),
    "float": (r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?", float),
    "str": (r"[^\ud800-\udfff]*", str),
}


class _CoreLoader(yaml.BaseLoader):
    def resolve(self, kind: type, value: str, implicit: tuple[bool, bool]) -> str:
        if kind is not yaml.ScalarNode:
            return _TAG + ("seq" if kind is yaml.SequenceNode else "map")
        is_plain = implicit[0]
        names = (name for name, (form, _) in _SCALARS.items() if re.fullmatch(form, value))
        return _TAG + (next(names, "str") if is_plain else "str")


def parse(text: str, file: Path) -> Any:
    try:
        root = yaml.compose(text, _CoreLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
        cause = f"not valid YAML: {error.problem}"
        if error.context and error.context_mark:
            cause += f" ({error.context} from line {error.context_mark.line + 1})"
        raise FileError(file, line, column, cause) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise FileError(file, line, 1, f"not valid YAML: {error.reason}") from None
    except RecursionError:
        raise FileError(file, 1, 1, f"nested more than {MAX_DEPTH} levels deep") from None
    if root is None:
        raise FileError(file, 1, 1, "the file is empty")
    return _Builder(file).build(root, depth=1)


def locate(text: str, path: JsonPath) -> tuple[int, int]:
    """Line and column of the member or item at `path`, or of its nearest ancestor that exists."""
    mark, _ = _descend(text, path)
    return mark.line + 1, mark.column + 1


def lines_of_items(text: str, path: JsonPath) -> list[int]:
    _, node = _descend(text, path)
    items = node.value if isinstance(node, yaml.SequenceNode) else []
    return [item.start_mark.line + 1 for item in items]


def _descend(text: str, path: JsonPath) -> tuple[Any, yaml.Node]:
    node = yaml.compose(text, _CoreLoader)
    assert node is not None
    mark = node.start_mark
    for part in path:
        children = {}
        if isinstance(node, yaml.MappingNode):
            children = {key.value: (key.start_mark, value) for key, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            children = {str(i): (item.start_mark, item) for i, item in enumerate(node.value)}
        if str(part) not in children:
            break
        mark, node = children[str(part)]
    return mark, node


class _Builder:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._values = 0

    def build(self, node: yaml.Node, depth: int) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            raise self._error(node, f"more than {MAX_VALUES} values once aliases are expanded")
        if isinstance(node, yaml.ScalarNode):
            return self._scalar(node)
        if depth > MAX_DEPTH:
            raise self._error(node, f"nested more than {MAX_DEPTH} levels deep")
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
        scalar = _SCALARS.get(node.tag.removeprefix(_TAG))
        if scalar is None or not re.fullmatch(scalar[0], node.value):
            raise self._error(node, f"JSON has no such value (read as {node.tag})")
        return scalar[1](node.value)

    def _error(self, node: yaml.Node, cause: str) -> FileError:
        return FileError(self._file, node.start_mark.line + 1, node.start_mark.column + 1, cause)
