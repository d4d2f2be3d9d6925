"""What a register holds, and words for it."""

from dataclasses import dataclass, field
from typing import Any

from stationcheck.jsondata import same_json, show_json


@dataclass(frozen=True)
class State:
    key: str
    revision: int = 0
    content: Any = None
    """None while the key holds no live value."""

    @property
    def live(self) -> bool:
        return self.content is not None


@dataclass
class ValueNames:
    """Ciphertexts all look alike, so reports name each by the write that carried it."""

    _named: list[tuple[Any, str]] = field(default_factory=list)

    def add(self, content: Any, name: str) -> None:
        if content is not None:
            self._named.append((content, name))

    def _name_of(self, content: Any) -> str | None:
        """A search will do, as little but a failure asks."""
        return next((name for own, name in self._named if same_json(own, content)), None)

    def knows(self, content: Any) -> bool:
        return self._name_of(content) is not None

    def describe(self, content: Any, *, unlike: Any = None) -> str:
        if name := self._name_of(content):
            return name
        if isinstance(content, dict) and isinstance(unlike, dict):
            members = sorted(content.keys() | unlike.keys())
            changed = [m for m in members if not same_json(content.get(m, ()), unlike.get(m, ()))]
            return f"a value that nobody wrote (it differs in {', '.join(changed)})"
        return f"a value that nobody wrote: {show_json(content)}"
