"""Draws stories. Each keeps to a few kinds of step, so that those meet each other often."""

from collections.abc import Collection
from random import Random

from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.stories.lies import CARRIERS
from stationcheck.suites.client.actors.stories.stage import REALMS, STREAMS
from stationcheck.suites.client.actors.stories.step import ACTIONS
from stationcheck.suites.client.actors.stories.story import needs_of, typed
from stationcheck.suites.client.actors.stories.troubles import MOMENTS

_STEPS = range(12, 25)
_KINDS_OF_STEP = 7
_MOST_COUNT = {"post": 12, "send": 6}
_HOLDERS_KEYS = ("a", "b")


def draw_story(random: Random, features: Collection[str]) -> list[JsonObject]:
    usable = [name for name, action in ACTIONS.items() if action.needs.issubset(features)]
    # `news` would hide from shrinking which of its parts matters, so each is drawn for itself.
    usable.remove("news")
    kinds = random.sample(usable, min(_KINDS_OF_STEP, len(usable)))
    kinds += [
        "sync",
        "sync",
        *{"kill", "lie"}.intersection(usable) - {random.choice(("kill", "lie"))},
    ]
    steps: list[JsonObject] = []
    for _ in range(random.choice(_STEPS)):
        step = _draw_step(random, random.choice(kinds))
        steps += [step] if needs_of(typed(step)).issubset(features) else []
    return steps or [{"do": "sync"}]


def _draw_step(random: Random, kind: str) -> JsonObject:
    action = ACTIONS[kind]
    about = random.choice(list(CARRIERS))
    carrier = random.choice(list(CARRIERS[about]))
    choices = {
        "how": action.ways,
        "count": range(1, _MOST_COUNT.get(kind, 3) + 1),
        "key": _HOLDERS_KEYS if kind == "edit" else (*_HOLDERS_KEYS, "quarantine", "invites"),
        "realm": REALMS,
        "stream": STREAMS,
        "at": list(MOMENTS),
        "about": [about],
        "carrier": [carrier],
        "forgery": list(CARRIERS[about][carrier].forgeries),
    }
    return {"do": kind} | {name: random.choice(choices[name]) for name in action.members}
