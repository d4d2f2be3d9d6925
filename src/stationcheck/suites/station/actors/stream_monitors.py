"""Rules that every frame of the account stream must keep. In a run they never pass a clause."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from stationcheck.arkret.registry import NDJSON, Channel, Op, Registry
from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.engine.verdicts.records import Evidence
from stationcheck.jsondata import JsonObject, JsonPath, json_size, members, pointer, show_json
from stationcheck.suites.station.actors.monitors import (
    has_media_type,
    watch_echo,
    watch_queue_page,
    watch_schema,
    watch_shapes,
)
from stationcheck.suites.station.model.frames import (
    LISTS,
    POSITION,
    TERMINAL_KINDS,
    TO_DEVICE,
    Frame,
    Item,
)
from stationcheck.suites.station.model.replies import Place, path_of

MIB = 2**20
MAX_FRAME_BYTES = 8 * MIB
MAX_ROUND_BYTES = 16 * MIB
MAX_ROUND_FRAMES = 16
MAX_ITEMS = 100
MAX_INTENT_BYTES = MIB


@dataclass(frozen=True)
class Progress:
    """How far a chain of cursors has come."""

    snapshot: Any = None
    completed: frozenset[Channel] = frozenset()
    intent_page: JsonObject | None = None
    """The last of a baseline, without its items."""
    intent_position: int | None = -1
    """None where the chain's start is not known, so that any item may be a replay."""
    first_segment: tuple[Evidence, ...] = field(default=(), compare=False)
    paged_in: tuple[Evidence, ...] = field(default=(), compare=False)
    positioned_in: tuple[Evidence, ...] = field(default=(), compare=False)
    """These are the frames that gave the snapshot, the page and the position."""


class StreamMonitor:
    """Follows one chain of cursors through its rounds."""

    def __init__(self, recorder: Recorder, registry: Registry) -> None:
        self._recorder = recorder
        self._registry = registry
        self.progress = Progress()
        self.start_round()

    def start_round(self) -> None:
        self._kinds: list[Any] = []
        self._round_bytes = 0

    def watch(self, frame: Frame, new_items: Sequence[Item], *, in_round: bool = True) -> None:
        """A subscription that stays open after its catch-up has no more rounds."""
        if schema := self._registry.operations[Op.SUBSCRIBE].response:
            watch_schema(self._recorder, "WIRE-REPLY-SCHEMA", frame, schema, frame.response.json)
        if frame.kind != "heartbeat":  # those belong to the wait, not to the burst
            self._limits(frame)
        if frame.kind != "heartbeat" and in_round:
            self._round(frame)
        self._shapes(frame)
        self._baseline(frame)
        self._intent_paging(frame)
        for item in new_items:
            if item.channel == Channel.INTENTS:
                self._intent(frame, item)
        position, newest = (
            self.progress.intent_position,
            max(_intent_positions(new_items), default=-1),
        )
        if position is not None and newest > position:
            self._advance(intent_position=newest, positioned_in=(frame.exchange,))

    def oversized(self, evidence: tuple[Evidence, ...]) -> None:
        for clause, limit in (("CS-2.3-6", "8 MiB in a frame"), ("CS-2.3-7", "16 MiB in a round")):
            breach = Expectation(False, f"at most {limit}", "a longer line", evidence)
            self._recorder.watch(clause, breach)

    def end_round(self, last: Frame) -> None:
        closed = last.kind == "catchup_complete" and {"delta", "checkpoint"} & set(
            map(str, self._kinds)
        )
        expected = "a round that ends in catchup_complete after a delta or checkpoint"
        actual = f"frames of kinds {self._kinds[-MAX_ROUND_FRAMES:]}"
        is_ended = bool(closed) or last.kind in TERMINAL_KINDS
        self._recorder.watch("WIRE-STREAM", last.expect(is_ended, expected, actual, "/kind"))
        self._recorder.saw("CS-2.3-7")
        watch_echo(self._recorder, last)
        self._recorder.watch("WIRE-STREAM", has_media_type(last, NDJSON))

    def _advance(self, **changes: Any) -> None:
        self.progress = replace(self.progress, **changes)

    def _limits(self, frame: Frame) -> None:
        intents = frame.rows(Channel.INTENTS, "items")
        large = intents if frame.size > MAX_INTENT_BYTES else ()
        sizes = [json_size(members(each).get("value")) for each in large] or [0]
        events, items = frame.rows("account_data", "events"), LISTS[Channel.INTENTS]
        self._at_most("CS-2.3-6", frame, frame.size, MAX_FRAME_BYTES, "bytes in a frame")
        self._at_most(
            "CS-2.3-8", frame, len(intents), MAX_ITEMS, "pending intents in a frame", items
        )
        if (largest := max(sizes)) > MAX_INTENT_BYTES:
            unit, at = "bytes in a pending intent", f"{items}/{sizes.index(largest)}/value"
            self._at_most("CS-2.3-9", frame, largest, MAX_INTENT_BYTES, unit, at)
        self._at_most(
            "CS-7-1", frame, len(events), MAX_ITEMS, "Events in a frame", LISTS[Channel.EVENTS]
        )
        self._recorder.saw("CS-2.3-6")
        self._recorder.saw("CS-2.3-8", bool(intents))

    def _round(self, frame: Frame) -> None:
        self._kinds.append(frame.kind)
        self._round_bytes += frame.size
        self._at_most("CS-2.3-7", frame, self._round_bytes, MAX_ROUND_BYTES, "bytes in a round")
        self._at_most(
            "CS-2.3-7", frame, len(self._kinds), MAX_ROUND_FRAMES, "frames in a round", "/kind"
        )

    def _at_most(
        self, clause: str, frame: Frame, amount: int, limit: int, unit: str, at: str = ""
    ) -> None:
        if amount > limit:
            at = at or pointer(_largest_part(frame.body))
            excess = frame.expect(False, f"at most {limit} {unit}", str(amount), at)
            self._recorder.watch(clause, excess)

    def _shapes(self, frame: Frame) -> None:
        for clause, shape, path in (
            ("AD-5.5-5", "station_upsert", ("account_data", "station_cas", "upserts")),
            ("AD-5.5-5", "station_removal", ("account_data", "station_cas", "removals")),
            ("CS-3.1-1", "notification", ("notifications", "items")),
            ("CS-2.3-9", "intent_item", (Channel.INTENTS, "items")),
        ):
            watch_shapes(self._recorder, self._registry, clause, frame, shape, frame.rows(*path))
        watch_queue_page(self._recorder, self._registry, frame, members(frame.part(TO_DEVICE)))

    def _baseline(self, frame: Frame) -> None:
        if frame.part("baseline") is None:
            return
        channels = frame.rows("baseline", "channels")
        completed = frame.rows("baseline", "completed_channels")
        unknown = [name for name in (*channels, *completed) if name not in list(Channel)]
        if unknown:
            names = channels if unknown[0] in channels else completed
            place = (names, (names.index(unknown[0]),))
            self._blame("CS-2.3-3", frame, "only the five channels", show_json(unknown), place)

        snapshot = frame.part("baseline", "snapshot_cursor")
        before = self.progress
        frozen = bool(snapshot) and snapshot == (before.snapshot or snapshot)
        self._recorder.saw("CS-2.3-3")
        self._recorder.saw("CS-2.3-4", bool(before.snapshot))
        if not frozen:
            expected, at = "one snapshot_cursor throughout a baseline", "/baseline/snapshot_cursor"
            actual = "another one than in the first segment" if snapshot else "none"
            self._blame("CS-2.3-4", frame, expected, actual, at, *before.first_segment)

        if late := [i for i in frame.items if i.in_baseline and i.channel in before.completed]:
            expected = "no baseline rows after a channel's completion"
            actual = f"more rows of {', '.join(sorted({item.channel for item in late}))}"
            self._recorder.watch("CS-2.3-5", late[0].expect(False, expected, actual))
        self._advance(
            snapshot=before.snapshot or snapshot,
            first_segment=before.first_segment if before.snapshot else (frame.exchange,),
            completed=before.completed | {channel for channel in Channel if channel in completed},
        )

    def _intent_paging(self, frame: Frame) -> None:
        page, previous = members(frame.part(Channel.INTENTS)), self.progress.intent_page
        if page.get("mode") == "baseline":
            earlier, header = (
                self.progress.paged_in,
                {n: v for n, v in page.items() if n != "items"},
            )
            self._advance(intent_page=header, paged_in=(frame.exchange,))
            for member, source in (
                ("snapshot_cut_position", "snapshot_cut_position"),
                ("page_offset", "next_page_offset"),
            ):
                held = member in page and (not previous or page[member] == previous.get(source))
                expected = f"{member} equal to the previous page's {source}"
                actual, at = f"{member} {page.get(member)}", (page, (member,))
                if not held:
                    self._blame("CS-3.3-4", frame, expected, actual, at, *earlier)
        last = self.progress.intent_page
        if Channel.INTENTS in frame.rows("baseline", "completed_channels") and last:
            self._recorder.saw("CS-3.3-5")
            offset = last.get("next_page_offset", "missing")
            expected = "completion only on the page with next_page_offset null"
            actual = f"next_page_offset {offset}"
            if offset is not None and page.get("mode") == "baseline":
                self._blame("CS-3.3-5", frame, expected, actual, (page, ("next_page_offset",)))
            elif offset is not None:
                place = "/baseline/completed_channels"
                self._blame("CS-3.3-5", frame, expected, actual, place, *self.progress.paged_in)

    def _intent(self, frame: Frame, item: Item) -> None:
        if item.removes or item.value.get("state") in ("consumed", "expired"):
            text = show_json(item.value)
            leaked = [m for m in ("content_handoff", "ciphertext") if f'"{m}":' in text]
            at = (path_of(leaked[0], item.value) or ()) if leaked else ()
            redacted = item.expect(
                not leaked, "no ciphertext once terminal", " and ".join(leaked), at
            )
            self._recorder.watch("CS-3.3-10", redacted)
            self._recorder.saw("CS-3.3-10")
        if not item.in_baseline and (position := self.progress.intent_position) is not None:
            self._recorder.saw("CS-3.3-6", position >= 0)
            if item.order <= position:
                expected, actual = (
                    "a higher projection_position for news",
                    f"{item.order} after {position}",
                )
                self._blame(
                    "CS-3.3-6", frame, expected, actual, POSITION, *self.progress.positioned_in
                )

    def _blame(
        self,
        clause: str,
        frame: Frame,
        expected: str,
        actual: str,
        at: Place | str,
        *cause: Evidence,
    ) -> None:
        self._recorder.watch(clause, frame.expect(False, expected, actual, at).after(*cause))


def _largest_part(value: Any) -> JsonPath:
    """The way to the list, or the text, that has most of its bytes."""
    if not (parts := members(value)):
        return ()
    name = max(parts, key=lambda each: json_size(parts[each]))
    return (name, *_largest_part(parts[name]))


def _intent_positions(items: Sequence[Item]) -> list[int]:
    return [item.order for item in items if item.channel == Channel.INTENTS]
