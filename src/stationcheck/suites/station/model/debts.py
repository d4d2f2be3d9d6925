"""What a subscription has not brought yet, of all that was done before some moment."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from stationcheck.arkret.registry import Channel
from stationcheck.engine.verdicts.records import Evidence, Observation
from stationcheck.jsondata import elements
from stationcheck.suites.station.model.account_data.register import Register
from stationcheck.suites.station.model.findings import Debt
from stationcheck.suites.station.model.frames import Item, due_in
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.realms.rows import rows_in
from stationcheck.suites.station.model.realms.society import Society
from stationcheck.suites.station.model.realms.streams import Stream
from stationcheck.suites.station.model.setting import Setting
from stationcheck.suites.station.model.trails import Trail

ACCOUNT_CLAUSES = ("CS-2.3-5", "CS-7-1", "CS-3.3-7", "CS-10-5", "CS-10.0-1", "CS-4.1-11")


def newest_items(trail: Trail) -> defaultdict[str, dict[str, Item]]:
    """By channel and key."""
    newest = defaultdict[str, dict[str, Item]](dict)
    for item in (each for frame in trail.frames for each in frame.items):
        kept = newest[item.channel].get(item.key)
        # A baseline is frozen, so a delta that came amid it is the newer.
        if not kept or (item.order, not item.in_baseline) >= (kept.order, not kept.in_baseline):
            newest[item.channel][item.key] = item
    return newest


def channel_of(register: Register) -> Channel:
    return Channel.STATION_CAS if register.row.station_only else Channel.EVENTS


def of_register(
    setting: Setting, register: Register, told: Mapping[str, Item], trail: Trail, as_of: float
) -> Iterator[Debt]:
    state, item = register.state_at(as_of), told.get(register.key)
    if register.is_only_implied or not register.history.is_shown(state.revision):
        return
    if item and item.order >= state.revision:
        return
    is_ours = register.history.whole or (register.row.station_only and register.is_read_back)
    # A key without a value need never be shown, and one that others write may have lost it since.
    if not (item and not item.removes) and not (state.live and is_ours):
        return
    if not item and register.state_at(setting.now) != state:
        return
    is_old = register.state_at(trail.began) == state
    if register.row.station_only:
        clause, expected = "AD-5.5-2" if is_old else "AD-5.5-4", "each row of the Station's"
    elif not setting.may_have_outlived("cursor_ttl_ms", trail.began, register.account):
        clause, expected = "CS-2.3-5" if is_old else "CS-7-1", "each key's last write"
    else:
        return
    named = Observation(f"the key whose revision {state.revision} is due", register.key)
    place = due_in(channel_of(register), removal=not state.live)
    cause: tuple[Evidence, ...] = (named, *register.history.evidence_of(state.revision))
    yield Debt(clause, expected, _got(item), place, cause, is_old)


def of_commits(society: Society, trail: Trail, as_of: float) -> Iterator[Debt]:
    """A subscription starts at the heads, at some moment before its first frame."""
    rows = (row for frame in trail.frames for row in rows_in(frame, [frame.body.get("payload")]))
    shown = {(row.stream, row.event_id) for row in rows}
    streams, reader, began = _chosen_streams(society, trail), trail.reader, trail.began
    if not all(each.admits(reader, began) or each.bars(reader, began) for each in streams):
        return  # a stream that is lost calls for a new cursor, and one that is new may
    for stream in (
        each for each in streams if each.admits(reader, began) and each.born.end < began
    ):
        for event_id, act in stream.acts.items():
            is_due = trail.first_answered < act.period.start and act.period.end < as_of
            if is_due and (stream.key, event_id) not in shown:
                # The fault is in the last frame, which says that nothing more is pending.
                named = Observation("the Event whose Commit is due", event_id)
                expected = "each Commit of the chosen Realms"
                yield Debt("CS-2-1", expected, "one that never came", "/kind", (named,))


def has_outlived_its_scope(society: Society, trail: Trail, moment: float) -> bool:
    """Whether the reader had a stream all the way to this cursor, and has lost it since."""
    reader, way = trail.reader, Period(trail.began, trail.last_answered)
    return trail.is_unbroken and any(
        stream.born.precedes(way)
        and reader.account in stream.members
        and stream.members[reader.account].during(way)
        and stream.bars(reader, moment)
        for stream in _chosen_streams(society, trail)
    )


def _chosen_streams(society: Society, trail: Trail) -> list[Stream]:
    realms = (society.realms.get(str(each)) for each in elements(trail.chosen.get("realm_ids")))
    return [stream for realm in filter(None, realms) for stream in realm.family]


def _got(item: Item | None) -> str:
    return "an older one as the newest on the stream" if item else "one that never came"
