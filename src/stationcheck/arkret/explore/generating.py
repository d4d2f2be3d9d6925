"""Lists of steps, drawn by Hypothesis."""

import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from hypothesis import HealthCheck, Phase, configuration, given, seed, settings
from hypothesis import strategies as st

from stationcheck.arkret.registry import KeyRow
from stationcheck.arkret.scenarios.step_plan import MAIN_KEY, NEEDS
from stationcheck.jsondata import JsonObject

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
    ("propose", "consume", "consume", "put", "delete", "resume", "baseline"),
    ("send", "send", "inbox", "inbox", "ack", "ack"),
    ("send", "send", "inbox", "ack", "resume", "resume", "baseline"),
)
_REFERS_TO = {"retry": ("put", "delete"), "consume": ("propose",), "ack": ("inbox",)}


@dataclass
class _Teller:
    draw: st.DrawFn
    devices: Sequence[str]
    keys: list[str]
    steps: list[JsonObject] = field(default_factory=list)

    def pick(self, options: Sequence[str]) -> str:
        return self.draw(st.sampled_from(options))

    def add(self, do: str) -> None:
        step: JsonObject = {"do": do}
        if do in _REFERS_TO:
            earlier = [each["name"] for each in self.steps[::-1] if each["do"] in _REFERS_TO[do]]
            if not earlier:
                return self.add(_REFERS_TO[do][0])
            step["of"] = self.pick(earlier)
        if do not in ("retry", "ack", "propose"):
            step["device"] = self.pick(self.devices)
        if do in ("put", "delete", "get"):
            step["key"] = self.pick(self.keys)
        if do in ("put", "delete") and self.draw(st.sampled_from((False, False, False, True))):
            writes = sum(each.get("key") == step["key"] for each in self.steps)
            step["expecting"] = self.draw(st.sampled_from(range(writes + 2, -1, -1)))
        if do == "send":
            step["to"] = step["device"]
            step["device"] = self.pick([name for name in _DEVICES if name != step["to"]])
        if do == "consume" and step["of"] not in self.keys:
            self.keys.insert(0, step["of"])
        if any(do in kinds for kinds in _REFERS_TO.values()):
            step["name"] = f"{do}_{len(self.steps) + 1}"
        return self.steps.append(step)


@st.composite
def _stories(draw: st.DrawFn, rows: Sequence[KeyRow], features: Collection[str]) -> Story:
    themes = draw(st.lists(st.sampled_from(_THEMES), min_size=1, max_size=2))
    kinds = [do for theme in themes for do in theme if do not in NEEDS or NEEDS[do] in features]
    devices, keys = (names[: draw(st.integers(1, len(names)))] for names in (_DEVICES, _KEYS))
    teller = _Teller(draw, devices, list(keys))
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
