"""Random lists of steps."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

from stationcheck.arkret.registry import KeyRow
from stationcheck.engine.authoring.scenario import BadParameters
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.steps.rehearsal import Rehearsal
from stationcheck.suites.station.actors.steps.step import MAIN_KEY, NEEDS, Step, account_of

T = TypeVar("T")
Story = tuple[KeyRow, list[JsonObject]]

UPHEAVALS = ("restart", "kill", "advance")

_DEVICES = ("phone", "laptop", "tablet")
_OTHERS = ("bob.phone", "cy.phone")
_KEYS = (MAIN_KEY, "second")
# With their update hints, this many steps cannot fill the smallest queue under test.
_LENGTHS = (12, 18, 24)
_IN_REALMS = ("realm", "join", "join", "post", "post", "post", "resume", "resume")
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
    (*_IN_REALMS, "leave", "follow", "follow"),
    (*_IN_REALMS, "circle", "circle", "join", "leave", "snapshot", "baseline"),
)
_RARE = ("revoke", "collect", "replay", "audit")
_MISSES = (0, 0, 0, 0, 0, 0, 1, 1, -1, -2, 2)  # by how much a write expects the wrong revision
_STREAMS = ("realm", "circle")
_REFERS_TO = {
    "retry": ("put", "delete"),
    "consume": ("propose",),
    "ack": ("inbox",),
    **dict.fromkeys(("circle", "snapshot", "follow"), _STREAMS[:1]),
    **dict.fromkeys(("join", "leave", "post"), _STREAMS),
}
_BY_NO_DEVICE = ("retry", "ack", "collect", "replay", "audit", *UPHEAVALS)
_TWISTS: dict[str, JsonObject] = {
    "send": {"odd": True},
    "post": {"odd": True},
    "realm": {"since_join": True},
    "propose": {"agent": "second"},
}
_ATTEMPTS = 5


@dataclass
class _Teller:
    """Guesses each key's revision, so that its steps aim at the edges. The model judges them."""

    random: Random
    row: KeyRow
    devices: Sequence[str]
    keys: list[str]
    steps: list[JsonObject] = field(default_factory=list)
    revisions: Counter[tuple[str, str]] = field(default_factory=Counter)

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def add(self, do: str) -> None:
        """Unless nobody is found who can do it."""
        earlier = [each for each in self.steps if each["do"] in _REFERS_TO.get(do, ())]
        if do in _REFERS_TO and not earlier:
            self.add(_REFERS_TO[do][0])
            return
        for _ in range(_ATTEMPTS):
            if self._can_follow(step := self._draw(do, earlier)):
                self._count(step, earlier)
                self.steps.append(step)
                return

    def _draw(self, do: str, earlier: list[JsonObject]) -> JsonObject:
        step: JsonObject = {"do": do}
        if do not in _BY_NO_DEVICE:
            step["device"] = self.pick(self.devices)
        if do in ("put", "delete", "get"):
            step["key"] = self.pick(self.keys)
        if earlier:
            step["of"] = self._refer(earlier)["name"]
        if do in ("put", "delete") and (miss := self.pick(_MISSES)):
            step["expecting"] = max(self.revisions[_register(step)] + miss, 0)
        if do == "send":
            step["to"] = step["device"]
            step["device"] = self.pick([n for n in (*_DEVICES, *_OTHERS) if n != step["to"]])
        if do in _TWISTS and self.random.random() < 0.4:
            step |= _TWISTS[do]
        if any(do in kinds for kinds in _REFERS_TO.values()):
            step["name"] = f"{do}_{len(self.steps) + 1}"
        return step

    def _can_follow(self, step: JsonObject) -> bool:
        try:
            Rehearsal(self.row, True, True).play([Step(**each) for each in (*self.steps, step)])
        except BadParameters:
            return False
        return True

    def _refer(self, earlier: list[JsonObject]) -> JsonObject:
        """Likeliest to a write whose revision has come since, or to what was repeated before."""
        repeated = {each.get("of") for each in self.steps}
        likely = [each for each in earlier if self._is_due(each)] or [
            each for each in earlier if each["name"] in repeated
        ]
        return self.pick(self.pick([likely or earlier, earlier]))

    def _count(self, step: JsonObject, earlier: list[JsonObject]) -> None:
        write = next((each for each in earlier if each["name"] == step["of"]), step)
        if write["do"] in ("put", "delete"):
            is_new = write is step and "expecting" not in step
            self.revisions[_register(write)] += is_new or self._is_due(write)
        if step["do"] == "consume" and step["of"] not in self.keys:
            self.keys.insert(0, step["of"])
            self.revisions[account_of(step["device"]), step["of"]] = 1

    def _is_due(self, write: JsonObject) -> bool:
        return "expecting" in write and write["expecting"] == self.revisions[_register(write)]


def _register(write: JsonObject) -> tuple[str, str]:
    return account_of(write["device"]), write["key"]


def _story(
    random: Random, rows: Sequence[KeyRow], features: Collection[str], shaken: bool
) -> Story:
    def offered(kinds: Sequence[str]) -> list[str]:
        return [do for do in kinds if do not in NEEDS or NEEDS[do] in features]

    themes = random.sample(_THEMES, 3 if shaken else random.choice((1, 1, 2)))
    kinds = offered([do for theme in themes for do in theme]) or list(_THEMES[0])
    devices, keys = _DEVICES[: random.randint(1, 3)], _KEYS[: random.choice((1, 1, 2))]
    devices += _OTHERS[: random.choice((1, 2) if "realm" in kinds else (0, 0, 0, 1))]
    teller = _Teller(random, random.choice(rows), devices, list(keys))
    length = _LENGTHS[-1] if shaken else random.choice(_LENGTHS)
    # A rare step comes once there is something for it to disturb.
    rare = {
        random.randrange(length // 2, length): teller.pick(offered(_RARE))
        for _ in range(random.choice((0, 0, 1, 2)))
    }
    if shaken:
        rare[length * 2 // 3] = teller.pick(offered(UPHEAVALS))
    for number in range(length):
        teller.add(rare.get(number) or teller.pick(kinds))
    return teller.row, teller.steps


def stories(
    rows: Sequence[KeyRow],
    features: Collection[str],
    label: str,
    count: int,
    *,
    shaken: bool = False,
) -> list[Story]:
    """The same for the same label. A story that is `shaken` has one of the upheavals."""
    random = Random(label)
    return [_story(random, rows, features, shaken) for _ in range(count)]
