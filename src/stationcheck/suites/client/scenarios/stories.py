"""Whatever can happen once happens again, amid news on every channel."""

from stationcheck.engine.authoring.scenario import for_each, scenario
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.stories.stage import Stage
from stationcheck.suites.client.actors.stories.story import play, story_demands, typed

_NEWS: JsonObject = {"do": "news"}
_SYNC: JsonObject = {"do": "sync"}
_SETTLE: JsonObject = {"do": "settle"}


@scenario(judges=story_demands, parameters="story")
async def story(case: ClientCase, steps: list[JsonObject]) -> None:
    """A list of steps, with the client's state and requests held to the model after each call."""
    demands = story_demands(steps)
    features = case.features if _NEWS in steps else demands.needs
    await play(await Stage.open(case, features), list(map(typed, steps)))
    case.held(demands.judges)


def _twice(*trouble: JsonObject, then: JsonObject = _SYNC) -> list[JsonObject]:
    """Once with news on either side, and once more before the client has got over it."""
    return [_NEWS, *trouble, _NEWS, then, *trouble, then, _SETTLE, _NEWS, *trouble, then]


def _struck(do: str, how: str, at: str, then: JsonObject = _SYNC) -> list[JsonObject]:
    """At the first such request, at the second and at the third."""
    turns = ([_NEWS, {"do": do, "how": how, "at": at, "count": n}, then] for n in (1, 2, 3))
    return [step for turn in turns for step in turn]


def _rotations(do: str, how: str) -> list[JsonObject]:
    """The second contact's copy is struck, and at the next rotation a tombstone."""
    steps: list[JsonObject] = []
    for at in ("put", "delete"):
        steps += [{"do": "note"}, {"do": do, "how": how, "at": at, "count": 2}, {"do": "rotate"}]
    return [*steps, {"do": "note"}, {"do": "annotate"}, {"do": "annotate", "count": 2}]


_EDIT: JsonObject = {"do": "edit", "count": 2}
_READS = ("subscribe", "scan", "snapshot", "bundle", "list", "ack", "handler")
_BACKFILLS = [{"do": "backfill", "realm": realm, "stream": "circle"} for realm in ("open", "late")]
_GAPS = [
    {"do": "post", "how": how, "stream": "sidecar", "count": 9} for how in ("preview", "basis")
]
_FLOORS = [{"do": "forget", "realm": realm, "stream": "circle"} for realm in ("open", "late")]
_RESOLVE: JsonObject = {"do": "resolve", "realm": "late"}
_PREVIEWS = [{"do": "forget", "realm": "late", "how": "preview"}, _SYNC, _RESOLVE]
_WITHHELD = [{"do": "post", "realm": "late", "how": "withheld", "count": 9}, _SYNC, _RESOLVE]
_LAG: JsonObject = {"do": "lag", "count": 2}

TROUBLES: dict[str, list[JsonObject]] = {
    "dead_cursor": _twice({"do": "expire"}),
    "resync": _twice({"do": "resync"}),
    "overtaken_baseline": _twice({"do": "resync", "how": "slowly"}),
    "dead_amid_baseline": _twice({"do": "resync", "how": "slowly"}, _NEWS, {"do": "expire"}),
    "cut": _twice({"do": "disconnect"}),
    "dropped": _twice({"do": "disconnect", "how": "dropped"}),
    "replay": [_NEWS, _NEWS, {"do": "replay"}, _NEWS, {"do": "expire"}, {"do": "replay"}],
    "replay_after_overtaking": [
        *({"do": "propose"}, {"do": "propose"}, {"do": "put", "key": "quarantine"}, _SYNC),
        {"do": "resync", "how": "slowly"},
        *({"do": "end", "how": how} for how in ("removed", "consumed", "expired")),
        *({"do": "delete", "key": "quarantine"}, {"do": "replay"}),
    ],
    "conflict": _twice(_EDIT, {"do": "edit", "how": "deleted"}, {"do": "edit", "key": "b"}),
    "mixed_conflicts": [{"do": "edit", "how": "mixed", "count": n} for n in (2, 3, 2)],
    "batch": [
        {"do": "batch", "key": key, "count": n} for n in (2, 1, 1) for key in ("a", "quarantine")
    ],
    "lost_write": _struck("outage", "lost_answer", "put", then=_EDIT),
    "lost_ack": _struck("outage", "lost_answer", "ack"),
    "loss": [{"do": "lose"}, _SETTLE, *_twice({"do": "lose"}), _SETTLE, {"do": "lose"}],
    "loss_elsewhere": [
        step
        for how in ("listed", "emptied", "framed", "baseline") * 2
        for step in ({"do": "lose", "how": how}, _SETTLE)
    ],
    "rising_floor": [*_FLOORS, _SYNC, *_FLOORS],
    "previews": [
        *(*_PREVIEWS, _NEWS, _SYNC, _RESOLVE, {"do": "submit", "realm": "late"}),
        *(*_PREVIEWS, {"do": "expire"}, _SYNC, {"do": "backfill", "realm": "late"}, _RESOLVE),
    ],
    "previews_after_restart": [*_PREVIEWS, {"do": "restart"}, _RESOLVE, _NEWS, _SYNC, _RESOLVE],
    "withheld": [*_WITHHELD, {"do": "backfill", "realm": "late"}, *_WITHHELD],
    "stale": [_NEWS, _LAG, _SYNC, _SYNC, {"do": "resync", "how": "slowly"}, _LAG, _SYNC, _SYNC],
    "gap": _twice(*_GAPS),
    "crowd": [_NEWS, _SYNC, {"do": "crowd"}, *_twice({"do": "crowd", "realm": "late"})],
    "backfill": [*_BACKFILLS, _NEWS, {"do": "expire"}, _NEWS, *_BACKFILLS],
    "rotation": _rotations("outage", "unavailable"),
    "unanswered_rotation": _rotations("outage", "lost_answer"),
    **{f"outage_at_{at}": _struck("outage", "unavailable", at) for at in _READS},
    "restart": _twice({"do": "restart"}),
    "restart_amid_baseline": _twice({"do": "resync", "how": "slowly"}, _NEWS, {"do": "restart"}),
    "replay_after_restart": [_NEWS, _NEWS, _SETTLE, {"do": "restart"}, {"do": "replay"}],
    "killed_rotation": _rotations("kill", "served"),
    "killed_write": _struck("kill", "served", "put", then=_EDIT),
    "killed_saving": _struck("kill", "saving", "subscribe"),
    **{f"killed_at_{at}": _struck("kill", "unserved", at) for at in (*_READS, "effect")},
}


@scenario(vector="stories", judges=story_demands, variants=for_each("steps", TROUBLES))
async def again(case: ClientCase, steps: list[JsonObject]) -> None:
    """The same trouble strikes several times: nothing false is kept, and nothing true is lost."""
    await story.play(case, steps)
