"""A request that somebody else has sent, and the operation that it is for."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qs, unquote

from stationcheck.arkret.registry import OPERATION_HEADER, PATH_PARAMETER, Op, Registry
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.jsondata import parse_json

STREAMS = (Op.SUBSCRIBE, Op.FOLLOW_COMMITS)


@dataclass(eq=False)
class Overheard:
    station: str
    """The URL up to the operation's own path."""
    op: Op
    key: str
    head: Exchange
    """With all but the answer's body. Its status is 0 if no answer came."""
    data: bytes | None
    """The request's body, or None if that was not recorded whole."""
    started: float

    @cached_property
    def body(self) -> Any:
        with suppress(ValueError):
            return parse_json(self.data) if self.data else None
        return None

    @cached_property
    def query(self) -> dict[str, Any]:
        """A parameter that is repeated has a list, as has each that names ids."""
        values = parse_qs(self.head.url.partition("?")[2], keep_blank_values=True)
        return {
            name: [one for each in own for one in each.split(",")]
            if name.endswith("_ids")
            else (own[0] if len(own) == 1 else own)
            for name, own in values.items()
        }


class Routes:
    def __init__(self, registry: Registry) -> None:
        # A fixed path goes before a keyed one that would fit it too.
        operations = sorted(registry.operations.values(), key=lambda each: each.id.traits.keyed)
        self._patterns = [(each.method, _pattern(each.path), each.id) for each in operations]

    def find(self, method: str, url: str) -> tuple[str, Op, str] | None:
        """The Station's URL, the operation and its key."""
        path = url.partition("?")[0]
        for own, pattern, op in self._patterns:
            if own == method and (found := pattern.search(path)):
                return path[: found.start()], op, unquote(found[1]) if pattern.groups else ""
        return None

    def overheard(self, head: Exchange, data: bytes | None, started: float) -> Overheard | None:
        """None for what we do not know, such as another version of an operation."""
        route = self.find(head.method, head.url)
        if route and head.request_header(OPERATION_HEADER) in (None, route[1]):
            return Overheard(*route, head, data, started)
        return None


def _pattern(path: str) -> re.Pattern[str]:
    return re.compile("([^/]+)".join(map(re.escape, PATH_PARAMETER.split(path))) + "$")
