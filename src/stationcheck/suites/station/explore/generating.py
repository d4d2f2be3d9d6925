"""Random lists of steps."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

from stationcheck.arkret.registry import KeyRow
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.steps.step import MAIN_KEY, NEEDS

T = TypeVar("T")
Story = tuple[KeyRow, list[JsonObject]]

_DEVICES = ("phone", "laptop", "tablet")
_KEYS = (MAIN_KEY, "second")
# With their update hints, this many steps cannot fill the smallest queue under test.
_LENGTHS = (12, 18, 24)
# A story draws from a few themes only. Among all kinds of step at once, none would go deep.
_THEMES = (
    ("put", "delete", "get"),
    ("put", "put", "delete", "retry", "retry"),
    ("put", "delete", "list"),
    ("put", "put", "delete", "resume", "resume", "baseline"),
    ("put", "delete", "resume"),
    ("propose", "consume", "consume", "put", "delete", "resume", "baseline"),
    ("send", "send", "inbox", "ack", "ack", "ack"),
    ("send", "send", "inbox", "ack", "resume", "resume", "baseline"),
)
_MISSES = (0, 0, 0, 0, 0, 0, 1, 1, -1, -2, 2)  # by how much a write expects the wrong revision
_REFERS_TO = {"retry": ("put", "delete"), "consume": ("propose",), "ack": ("inbox",)}


@dataclass
class _Teller:
    """Guesses each key's revision, so that its steps aim at the edges. The model judges them."""

    random: Random
    devices: Sequence[str]
    keys: list[str]
    steps: list[JsonObject] = field(default_factory=list)
    revisions: Counter[str] = field(default_factory=Counter)

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def add(self, do: str) -> None:
        earlier = [each for each in self.steps if each["do"] in _REFERS_TO.get(do, ())]
        if do in _REFERS_TO and not earlier:
            return self.add(_REFERS_TO[do][0])
        step: JsonObject = {"do": do}
        if do not in ("retry", "ack", "propose"):
            step["device"] = self.pick(self.devices)
        if do in ("put", "delete", "get"):
            step["key"] = self.pick(self.keys)
        if earlier:
            self._refer(step, earlier)
        if do in ("put", "delete"):
            if miss := self.pick(_MISSES):
                step["expecting"] = max(self.revisions[step["key"]] + miss, 0)
            self.revisions[step["key"]] += "expecting" not in step or self._is_due(step)
        if do == "send":
            step["to"] = step["device"]
            step["device"] = self.pick([name for name in _DEVICES if name != step["to"]])
        if any(do in kinds for kinds in _REFERS_TO.values()):
            step["name"] = f"{do}_{len(self.steps) + 1}"
        return self.steps.append(step)

    def _refer(self, step: JsonObject, earlier: list[JsonObject]) -> None:
        """Likeliest to a write whose revision has come since, or to what was repeated before."""
        repeated = {each.get("of") for each in self.steps}
        likely = [each for each in earlier if self._is_due(each)] or [
            each for each in earlier if each["name"] in repeated
        ]
        chosen = self.pick(self.pick([likely or earlier, earlier]))
        step["of"] = name = chosen["name"]
        if self._is_due(chosen):
            self.revisions[chosen["key"]] += 1
        if step["do"] == "consume" and name not in self.keys:
            self.keys.insert(0, name)
            self.revisions[name] = 1

    def _is_due(self, write: JsonObject) -> bool:
        return "expecting" in write and write["expecting"] == self.revisions[write["key"]]


def _story(random: Random, rows: Sequence[KeyRow], features: Collection[str]) -> Story:
    themes = random.sample(_THEMES, random.choice((1, 1, 2)))
    kinds = [do for theme in themes for do in theme if do not in NEEDS or NEEDS[do] in features]
    devices, keys = _DEVICES[: random.randint(1, 3)], _KEYS[: random.choice((1, 1, 2))]
    teller = _Teller(random, devices, list(keys))
    for _ in range(random.choice(_LENGTHS)):
        teller.add(teller.pick(kinds or _THEMES[0]))
    return random.choice(rows), teller.steps


def stories(
    rows: Sequence[KeyRow], features: Collection[str], label: str, count: int
) -> list[Story]:
    """The same for the same label. They are played elsewhere, many at once."""
    random = Random(label)
    return [_story(random, rows, features) for _ in range(count)]
