"""Rules that every frame of every subscription must keep. They never pass a clause."""

from collections.abc import Sequence
from typing import Any

from stationcheck.arkret.registry import Channel, Op, Registry
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.jsondata import json_size, members, show_json
from stationcheck.suites.station.actors.monitors import watch_queue_page, watch_schema, watch_shapes
from stationcheck.suites.station.model.frames import TERMINAL_KINDS, TO_DEVICE, Frame, Item

MIB = 2**20
MAX_FRAME_BYTES = 8 * MIB
MAX_ROUND_BYTES = 16 * MIB
MAX_ROUND_FRAMES = 16
MAX_ITEMS = 100
MAX_INTENT_BYTES = MIB


class StreamMonitor:
    """Follows one chain of cursors through its rounds."""

    def __init__(self, recorder: Recorder, registry: Registry) -> None:
        self._recorder = recorder
        self._registry = registry
        self._snapshot: Any = None
        self._completed: list[Any] = []
        self._last_intent_page: dict[str, Any] | None = None
        self._intent_position = -1
        self.start_round()

    def start_round(self) -> None:
        self._kinds: list[Any] = []
        self._round_bytes = 0

    def watch(self, frame: Frame, new_items: Sequence[Item]) -> None:
        if schema := self._registry.operations[Op.SUBSCRIBE].response:
            watch_schema(self._recorder, "WIRE-REPLY-SCHEMA", frame, schema, frame.response.json)
        if frame.kind != "heartbeat":  # those belong to the wait, not to the burst
            self._limits(frame)
        self._shapes(frame)
        self._baseline(frame)
        self._intent_paging(frame)
        for item in new_items:
            if item.channel == Channel.INTENTS:
                self._intent(frame, item)
        self._intent_position = max([self._intent_position, *_intent_positions(new_items)])

    def end_round(self, last: Frame) -> None:
        closed = last.kind == "catchup_complete" and {"delta", "checkpoint"} & set(
            map(str, self._kinds)
        )
        expected = "a round that ends in catchup_complete after a delta or checkpoint"
        actual = f"frames of kinds {self._kinds[-MAX_ROUND_FRAMES:]}"
        self._watch(
            "WIRE-STREAM", last, bool(closed) or last.kind in TERMINAL_KINDS, expected, actual
        )

    def _limits(self, frame: Frame) -> None:
        self._kinds.append(frame.kind)
        self._round_bytes += frame.size
        intents = frame.rows(Channel.INTENTS, "items")
        large = intents if frame.size > MAX_INTENT_BYTES else ()
        largest = max((json_size(members(i).get("value")) for i in large), default=0)
        for clause, amount, limit, unit in (
            ("CS-2.3-6", frame.size, MAX_FRAME_BYTES, "bytes in a frame"),
            ("CS-2.3-7", self._round_bytes, MAX_ROUND_BYTES, "bytes in a round"),
            ("CS-2.3-7", len(self._kinds), MAX_ROUND_FRAMES, "frames in a round"),
            ("CS-2.3-8", len(intents), MAX_ITEMS, "pending intents in a frame"),
            ("CS-2.3-9", largest, MAX_INTENT_BYTES, "bytes in a pending intent"),
            ("CS-7-1", len(frame.rows("account_data", "events")), MAX_ITEMS, "Events in a frame"),
        ):
            if amount > limit:
                self._watch(clause, frame, False, f"at most {limit} {unit}", str(amount))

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
        self._watch("CS-2.3-3", frame, not unknown, "only the five channels", show_json(unknown))

        snapshot = frame.part("baseline", "snapshot_cursor")
        self._snapshot = self._snapshot or snapshot
        frozen = bool(snapshot) and snapshot == self._snapshot
        actual = "another one than in the first segment" if snapshot else "none"
        self._watch("CS-2.3-4", frame, frozen, "one snapshot_cursor throughout a baseline", actual)

        late = {i.channel for i in frame.items if i.in_baseline and i.channel in self._completed}
        expected = "no baseline rows after a channel's completion"
        self._watch(
            "CS-2.3-5", frame, not late, expected, f"more rows of {', '.join(sorted(late))}"
        )
        self._completed += [channel for channel in Channel if channel in completed]

    def _intent_paging(self, frame: Frame) -> None:
        page, previous = members(frame.part(Channel.INTENTS)), self._last_intent_page
        if page.get("mode") == "baseline":
            self._last_intent_page = {name: v for name, v in page.items() if name != "items"}
            for member, source in (
                ("snapshot_cut_position", "snapshot_cut_position"),
                ("page_offset", "next_page_offset"),
            ):
                held = member in page and (not previous or page[member] == previous.get(source))
                expected = f"{member} equal to the previous page's {source}"
                actual, at = f"{member} {page.get(member)}", (page, (member,))
                self._recorder.watch("CS-3.3-4", frame.expect(held, expected, actual, at))
        if (
            Channel.INTENTS in frame.rows("baseline", "completed_channels")
            and self._last_intent_page
        ):
            offset = self._last_intent_page.get("next_page_offset", "missing")
            expected = "completion only on the page with next_page_offset null"
            actual, at = f"next_page_offset {offset}", (page, ("next_page_offset",))
            self._recorder.watch("CS-3.3-5", frame.expect(offset is None, expected, actual, at))

    def _intent(self, frame: Frame, item: Item) -> None:
        if item.removes or item.value.get("state") in ("consumed", "expired"):
            text = show_json(item.value)
            leaked = [m for m in ("content_handoff", "ciphertext") if f'"{m}":' in text]
            at = ("content_handoff",) if "content_handoff" in item.value else ()
            redacted = item.expect(
                not leaked, "no ciphertext once terminal", " and ".join(leaked), at
            )
            self._recorder.watch("CS-3.3-10", redacted)
        if not item.in_baseline:
            onward = item.order > self._intent_position
            actual = f"{item.order} after {self._intent_position}"
            self._watch("CS-3.3-6", frame, onward, "a higher projection_position for news", actual)

    def _watch(self, clause: str, frame: Frame, held: bool, expected: str, actual: str) -> None:
        self._recorder.watch(clause, frame.expect(held, expected, actual))


def _intent_positions(items: Sequence[Item]) -> list[int]:
    return [item.order for item in items if item.channel == Channel.INTENTS]
