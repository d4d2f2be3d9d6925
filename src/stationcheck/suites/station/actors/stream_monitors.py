"""Rules that every frame of the account stream must keep. In a run they never pass a clause."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from stationcheck.arkret.registry import NDJSON, Channel, Op, Registry
from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.engine.verdicts.records import Evidence
from stationcheck.jsondata import JsonObject, json_size, members, show_json
from stationcheck.suites.station.actors.monitors import (
    watch_echo,
    watch_queue_page,
    watch_schema,
    watch_shapes,
)
from stationcheck.suites.station.model.frames import TERMINAL_KINDS, TO_DEVICE, Frame, Item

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
        if (position := self.progress.intent_position) is not None:
            self._advance(intent_position=max([position, *_intent_positions(new_items)]))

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
        self._watch(
            "WIRE-STREAM", last, bool(closed) or last.kind in TERMINAL_KINDS, expected, actual
        )
        self._recorder.saw("CS-2.3-7")
        watch_echo(self._recorder, last)
        media_type = last.media_type
        self._watch("WIRE-STREAM", last, media_type == NDJSON, f"Content-Type {NDJSON}", media_type)

    def _advance(self, **changes: Any) -> None:
        self.progress = replace(self.progress, **changes)

    def _limits(self, frame: Frame) -> None:
        intents = frame.rows(Channel.INTENTS, "items")
        large = intents if frame.size > MAX_INTENT_BYTES else ()
        largest = max((json_size(members(i).get("value")) for i in large), default=0)
        events = frame.rows("account_data", "events")
        self._at_most("CS-2.3-6", frame, frame.size, MAX_FRAME_BYTES, "bytes in a frame")
        self._at_most("CS-2.3-8", frame, len(intents), MAX_ITEMS, "pending intents in a frame")
        self._at_most("CS-2.3-9", frame, largest, MAX_INTENT_BYTES, "bytes in a pending intent")
        self._at_most("CS-7-1", frame, len(events), MAX_ITEMS, "Events in a frame")
        self._recorder.saw("CS-2.3-6")
        self._recorder.saw("CS-2.3-8", bool(intents))

    def _round(self, frame: Frame) -> None:
        self._kinds.append(frame.kind)
        self._round_bytes += frame.size
        self._at_most("CS-2.3-7", frame, self._round_bytes, MAX_ROUND_BYTES, "bytes in a round")
        self._at_most("CS-2.3-7", frame, len(self._kinds), MAX_ROUND_FRAMES, "frames in a round")

    def _at_most(self, clause: str, frame: Frame, amount: int, limit: int, unit: str) -> None:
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
        before = self.progress
        frozen = bool(snapshot) and snapshot == (before.snapshot or snapshot)
        self._recorder.saw("CS-2.3-3")
        self._recorder.saw("CS-2.3-4", bool(before.snapshot))
        actual = "another one than in the first segment" if snapshot else "none"
        self._watch("CS-2.3-4", frame, frozen, "one snapshot_cursor throughout a baseline", actual)

        late = {i.channel for i in frame.items if i.in_baseline and i.channel in before.completed}
        expected = "no baseline rows after a channel's completion"
        self._watch(
            "CS-2.3-5", frame, not late, expected, f"more rows of {', '.join(sorted(late))}"
        )
        self._advance(
            snapshot=before.snapshot or snapshot,
            completed=before.completed | {channel for channel in Channel if channel in completed},
        )

    def _intent_paging(self, frame: Frame) -> None:
        page, previous = members(frame.part(Channel.INTENTS)), self.progress.intent_page
        if page.get("mode") == "baseline":
            self._advance(intent_page={name: v for name, v in page.items() if name != "items"})
            for member, source in (
                ("snapshot_cut_position", "snapshot_cut_position"),
                ("page_offset", "next_page_offset"),
            ):
                held = member in page and (not previous or page[member] == previous.get(source))
                expected = f"{member} equal to the previous page's {source}"
                actual, at = f"{member} {page.get(member)}", (page, (member,))
                self._recorder.watch("CS-3.3-4", frame.expect(held, expected, actual, at))
        last = self.progress.intent_page
        if Channel.INTENTS in frame.rows("baseline", "completed_channels") and last:
            self._recorder.saw("CS-3.3-5")
            offset = last.get("next_page_offset", "missing")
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
            self._recorder.saw("CS-3.3-10")
        if not item.in_baseline and (position := self.progress.intent_position) is not None:
            self._recorder.saw("CS-3.3-6", position >= 0)
            onward, actual = item.order > position, f"{item.order} after {position}"
            self._watch("CS-3.3-6", frame, onward, "a higher projection_position for news", actual)

    def _watch(self, clause: str, frame: Frame, held: bool, expected: str, actual: str) -> None:
        self._recorder.watch(clause, frame.expect(held, expected, actual))


def _intent_positions(items: Sequence[Item]) -> list[int]:
    return [item.order for item in items if item.channel == Channel.INTENTS]
