"""The stories of a run. In each, one kind of trouble strikes several times."""

from collections.abc import Iterable

from stationcheck.jsondata import JsonObject

Steps = list[JsonObject]


def _do(action: str, how: str = "", **members: object) -> JsonObject:
    return {"do": action, **({"how": how} if how else {}), **members}


NEWS, _SYNC, _SETTLE, _EXPIRE, _RESTART = map(_do, ("news", "sync", "settle", "expire", "restart"))
_SLOWLY, _EDIT, _LAG = _do("resync", "slowly"), _do("edit", count=2), _do("lag", count=2)
_READS = ("subscribe", "scan", "snapshot", "bundle", "list", "ack", "handler")
_BACKFILLS = [_do("backfill", realm=realm, stream="circle") for realm in ("open", "late")]
_FLOORS = [_do("forget", realm=realm, stream="circle") for realm in ("open", "late")]
_RESOLVE, _BACKFILL = (_do(action, realm="late") for action in ("resolve", "backfill"))
_PREVIEWS = [_do("forget", "preview", realm="late"), _SYNC, _RESOLVE]
_WITHHELD = [_do("post", "withheld", realm="late", count=9), _SYNC, _RESOLVE]
_PROPOSALS = [_do("propose"), _do("propose")]


def _joined(parts: Iterable[Steps]) -> Steps:
    return [step for part in parts for step in part]


def _twice(*trouble: JsonObject) -> Steps:
    """Once with news on either side, and once more before the client has got over it."""
    return [NEWS, *trouble, NEWS, _SYNC, *trouble, _SYNC, _SETTLE, NEWS, *trouble, _SYNC]


def _struck(action: str, how: str, at: str, *then: JsonObject) -> Steps:
    """At the first such request, and at later ones. Those of handlers reach each kind of job."""
    counts = (1, 4, 9) if at in ("handler", "effect") else (1, 2, 3)
    return _joined([NEWS, _do(action, how, at=at, count=n), *(then or [_SYNC])] for n in counts)


def _interrupted(upheaval: JsonObject) -> Steps:
    """It comes while the client has work left over from a request that failed."""
    stops = (_do("outage", at=at, count=2) for at in ("handler", "ack", "list"))
    sending = _do("send", "limited", count=5)
    return _joined([sending, stop, _SYNC, upheaval, _SETTLE] for stop in stops)


def _rotations(action: str, how: str) -> Steps:
    """The second contact's copy is struck, at the next rotation a tombstone, and then a read."""
    strikes = (("put", 2), ("delete", 2), ("get", 2))
    turns = ([_do("note"), _do(action, how, at=at, count=n), _do("rotate")] for at, n in strikes)
    return [*_joined(turns), _do("note"), _do("annotate"), _do("annotate", count=2)]


def _replayed(*, before: Iterable[JsonObject] = (), after: Iterable[JsonObject] = ()) -> Steps:
    """Things of each kind end or change, and then word of their earlier state comes again."""
    first = [*_PROPOSALS, _do("put", key="quarantine"), _do("put", key="invites"), _SYNC]
    changes = [_do("end", how) for how in ("removed", "consumed", "expired")]
    changes += [_do("delete", key="quarantine"), _do("put", key="invites"), _do("change")]
    changes += [_do("put", "fleeting", key="quarantine")]
    return [*first, *before, *changes, _SETTLE, *after, _do("replay")]


def _recut(*between: JsonObject) -> Steps:
    return [*_PROPOSALS, _SYNC, *[_SLOWLY, *between, _do("recut"), _SETTLE] * 2]


_LOSSES = [_do("lose", how) for how in ("listed", "emptied", "framed", "baseline")]

TROUBLES: dict[str, Steps] = {
    "dead_cursor": _twice(_EXPIRE),
    "late_baseline": _twice(_do("resync", "late")),
    "overtaken_baseline": _twice(_SLOWLY),
    "dead_amid_baseline": [NEWS, _SYNC, *[_SLOWLY, NEWS, _EXPIRE, _SETTLE] * 2],
    "dead_amid_work": _interrupted(_EXPIRE),
    "recut_baseline": _recut(),
    "disconnect": _twice(_do("disconnect"), _do("disconnect", "dropped")),
    "stale": [NEWS, _LAG, _SYNC, _SYNC, _SLOWLY, _do("edit", "alone"), _LAG, _SYNC, _SYNC],
    "replay": _replayed(),
    "replay_after_baseline": _replayed(after=[_EXPIRE]),
    "replay_after_overtaking": _replayed(before=[_SLOWLY]),
    "batch": [_do("batch", key=key, count=n) for n in (2, 1, 1) for key in ("a", "quarantine")],
    "conflict": _twice(_EDIT, _do("edit", "deleted"), _do("edit", key="b")),
    "mixed_conflicts": [_do("edit", "mixed", count=n) for n in (2, 3, 2)],
    "same_edit": [_do("edit", "twice")] * 2,
    "lost_write": _struck("outage", "lost_answer", "put", _EDIT),
    "lost_ack": _struck("outage", "lost_answer", "ack"),
    "loss": [_do("lose"), _SETTLE, *_twice(_do("lose")), _SETTLE, _do("lose")],
    "loss_elsewhere": _joined([each | {"count": n}, _SETTLE] for n in (1, 2) for each in _LOSSES),
    "gap": _twice(*(_do("post", how, stream="sidecar", count=9) for how in ("preview", "basis"))),
    "jump": [*(_do("jump", how) for how in ("bridged", "open", "open")), _do("jump", realm="late")],
    "rising_floor": [*_FLOORS, _SYNC, *_FLOORS],
    "previews": [
        *(*_PREVIEWS, NEWS, _SYNC, _RESOLVE, _do("submit", realm="late")),
        *(*_PREVIEWS, _EXPIRE, _SYNC, _BACKFILL, _BACKFILL, _RESOLVE),
    ],
    "withheld": [*_WITHHELD, _BACKFILL, _RESOLVE, *_WITHHELD],
    "crowd": [
        *(NEWS, _SYNC, _do("crowd"), NEWS, _SETTLE, _do("crowd", realm="late")),
        *(NEWS, _do("outage", at="streams", count=2), _SYNC, _SETTLE),
        *(NEWS, _do("expire_list"), _SYNC, _SETTLE, NEWS, _EXPIRE),
    ],
    "backfill": [*_BACKFILLS, NEWS, _EXPIRE, NEWS, _do("outage", at="scan", count=2), *_BACKFILLS],
    "rotation": _rotations("outage", "unavailable"),
    "unanswered_rotation": _rotations("outage", "lost_answer"),
    **{f"outage_at_{at}": _struck("outage", "unavailable", at) for at in _READS},
    "restart": _twice(_RESTART),
    "restart_amid_baseline": [NEWS, _SYNC, *[_SLOWLY, NEWS, _RESTART, _SETTLE] * 2],
    "restart_amid_work": _interrupted(_RESTART),
    "recut_after_restart": _recut(_RESTART),
    "replay_after_restart": _replayed(after=[_RESTART]),
    "previews_after_restart": [*_PREVIEWS, _RESTART, _RESOLVE, NEWS, _SYNC, _RESOLVE],
    "killed_rotation": _rotations("kill", "served"),
    "killed_write": _struck("kill", "served", "put", _EDIT),
    "killed_saving": _struck("kill", "saving", "subscribe"),
    **{f"killed_at_{at}": _struck("kill", "unserved", at) for at in (*_READS, "effect")},
}
