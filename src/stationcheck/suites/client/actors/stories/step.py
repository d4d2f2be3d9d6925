"""One step of a story, as a vector writes it."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from stationcheck.jsondata import JsonObject

if TYPE_CHECKING:
    from stationcheck.suites.client.actors.stories.stage import Stage


@dataclass(frozen=True)
class Step:
    do: str
    how: str = ""
    count: int = 1
    key: str = "a"
    realm: str = "open"
    stream: str = "realm"
    at: str = "subscribe"
    about: str = ""
    forgery: str = ""
    carrier: str = ""


def placed(flawed: JsonObject, sound: list[JsonObject], step: Step) -> list[JsonObject]:
    """Last, first or between them, as the step's count goes up."""
    at = (len(sound), 0, (len(sound) + 1) // 2)[(step.count - 1) % 3]
    return [*sound[:at], flawed, *sound[at:]]


Take = Callable[["Stage", Step], Awaitable[None]]


@dataclass(frozen=True)
class Action:
    take: Take
    clause: str | None
    """The one that it puts to the test."""
    needs: frozenset[str]
    members: tuple[str, ...]
    ways: tuple[str, ...]
    """What `how` may be. The first is the default."""


ACTIONS: dict[str, Action] = {}


def action(
    clause: str | None = None, *, needs: str = "", members: str = "", ways: Iterable[str] = ()
) -> Callable[[Take], Take]:
    """Under the function's name. `needs` and `members` are lists of words."""

    def declare(take: Take) -> Take:
        own = (*members.split(), *(["how"] if ways else []))
        ACTIONS[take.__name__] = Action(take, clause, frozenset(needs.split()), own, (*ways,))
        return take

    return declare
