"""Lists of steps, drawn by Hypothesis."""

import tempfile
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

from hypothesis import HealthCheck, Phase, configuration, given, seed, settings
from hypothesis import strategies as st

from stationcheck.arkret.registry import KeyRow
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.actors.steps.plan import MAIN_KEY, NEEDS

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


@st.composite
def _stories(draw: st.DrawFn, rows: Sequence[KeyRow], features: Collection[str]) -> Story:
    # Drawn one by one, the steps of an example would mostly be those of the one before.
    random = draw(st.randoms(use_true_random=True))
    themes = random.sample(_THEMES, random.choice((1, 1, 2)))
    kinds = [do for theme in themes for do in theme if do not in NEEDS or NEEDS[do] in features]
    devices, keys = _DEVICES[: draw(st.integers(1, 3))], _KEYS[: random.choice((1, 1, 2))]
    teller = _Teller(random, devices, list(keys))
    for _ in range(draw(st.sampled_from(_LENGTHS))):
        teller.add(teller.pick(kinds or _THEMES[0]))
    return draw(st.sampled_from(rows)), teller.steps


def stories(
    rows: Sequence[KeyRow], features: Collection[str], label: str, count: int
) -> list[Story]:
    """The same for the same label. They are played elsewhere, many at once."""
    drawn: list[Story] = []

    # Hypothesis begins each run with its simplest examples, which would be the same in each round.
    @seed(label)
    @settings(
        max_examples=2 * count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(_stories(rows, features))
    def collect(story: Story) -> None:
        drawn.append(story)

    # It keeps caches even without a database, by default in the user's working directory.
    with tempfile.TemporaryDirectory(prefix="stationcheck-") as home:
        configuration.set_hypothesis_home_dir(home)
        try:
            collect()
        finally:
            configuration.set_hypothesis_home_dir(None)
    return drawn[-count:]
