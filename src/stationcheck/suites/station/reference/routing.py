"""Which part answers which operation."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, TypeVar

from stationcheck.arkret.registry import Op
from stationcheck.suites.station.reference.messages import Answer, Request

Method = TypeVar("Method", bound=Callable[[Any, Request], Awaitable[Answer]])

_METHODS: dict[Op, Callable[..., Any]] = {}


def serves(op: Op) -> Callable[[Method], Method]:
    """Marks the method that answers an operation, once its session has been checked."""

    def mark(method: Method) -> Method:
        _METHODS[op] = method
        return method

    return mark


def handler_of(op: Op, parts: Iterable[object]) -> Callable[[Request], Awaitable[Answer]]:
    """Looked up by name, so that a subclass which replaces the part is heard."""
    usual = _METHODS[op]
    name = usual.__name__
    named = (part for part in parts if hasattr(type(part), name))
    part = next(p for p in named if any(vars(c).get(name) is usual for c in type(p).__mro__))
    handler: Callable[[Request], Awaitable[Answer]] = getattr(part, name)
    return handler
