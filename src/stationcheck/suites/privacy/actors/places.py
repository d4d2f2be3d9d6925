"""Where things stand in a request and its answer, by the user's names. Asked only on failure."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from stationcheck.engine.verdicts.records import IN_REQUEST, IN_REQUEST_HEADER
from stationcheck.jsondata import JsonPath, elements, pointer
from stationcheck.suites.privacy.actors.options import Names
from stationcheck.suites.privacy.terms import KEY_HEADER

_LIKE_A_CODE = re.compile(r"[A-Z]+(?:_[A-Z]+)+|[a-z]+(?:_[a-z]+)+|[A-Z]{4,}")


def narrowest(value: Any, holds: Callable[[Any], object]) -> JsonPath:
    """The path to the first smallest part of which that holds."""
    for step, part in _parts(value):
        if holds(part):
            return (step, *narrowest(part, holds))
    return ()


def leaves(value: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    if not isinstance(value, dict | list):
        yield path, value
    for step, part in _parts(value):
        yield from leaves(part, (*path, step))


def _parts(value: Any) -> list[tuple[str | int, Any]]:
    return [*(value.items() if isinstance(value, dict) else enumerate(elements(value)))]


@dataclass(frozen=True)
class Places:
    """Its caller has read the members that it asks about, so those have their shapes."""

    answer: Any
    names: Names

    def of_flaw(self, name: str) -> str:
        """A member of the request's body, or its key."""
        if name == KEY_HEADER:
            return IN_REQUEST_HEADER + name
        return IN_REQUEST + pointer(self.names.path(name))

    def of(self, name: str, *inner: str | int) -> str:
        return self.in_envelope(*self.names.path(name), *inner)

    def in_envelope(self, *path: str | int) -> str:
        return pointer((*self.names.path("envelope"), *path))

    def of_error_code(self) -> str:
        """What stands there in place of the right one, or else all of the answer."""
        codes = (path for path, value in leaves(self.answer) if _LIKE_A_CODE.fullmatch(str(value)))
        return pointer(next(codes, ()))

    def of_subtask(self, index: int | None, member: str = "subtask_status") -> str:
        """None is one that is missing."""
        if index is None:
            return self.of("subtasks", "-")
        return self.of("subtasks", index, *self.names.path(member))

    def of_item(self, request_id: str) -> str:
        """Of a list of requests, which may lack it."""
        return self._item(request_id)[0]

    def of_category(self, category: str) -> str:
        step, _ = self._entry(self.names.find(self._root, "counts"), category)
        return self.of("counts", step)

    def of_count(
        self, found: Mapping[str, int], due: Mapping[str, int], in_item: str | None = None
    ) -> str:
        """The first that differs: in the detail, or in the summary of a listed request."""
        place, within = self._item(in_item) if in_item else (self.in_envelope(), self._root)
        name = "summary" if in_item else "counts"
        place += pointer(self.names.path(name))
        category = next((n for n in (*due, *found) if found.get(n) != due.get(n)), None)
        if category is None:
            return place
        step, entry = self._entry(self.names.find(within, name), category)
        return place + pointer((step, *(self.names.path("count") * isinstance(entry, dict))))

    @property
    def _root(self) -> Any:
        return self.names.find(self.answer, "envelope")

    def _item(self, request_id: str) -> tuple[str, Any]:
        is_bare = isinstance(self._root, list)
        items = self._root if is_bare else self.names.find(self._root, "items")
        step, item = self._last_with(items, "id", request_id)
        return self.in_envelope(step) if is_bare else self.of("items", step), item

    def _entry(self, counts: Any, category: str) -> tuple[str | int, Any]:
        if isinstance(counts, dict):
            return category, counts.get(category)
        return self._last_with(counts, "category", category)

    def _last_with(self, items: Any, name: str, value: str) -> tuple[str | int, Any]:
        """The last, as that is the one which a reply reads."""
        found = [pair for pair in _parts(items) if str(self.names.find(pair[1], name)) == value]
        return found[-1] if found else ("-", None)
