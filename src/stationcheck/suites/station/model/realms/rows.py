"""Committed rows, read without trusting their shape, and what can be expected of a run of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from stationcheck.engine.verdicts.recorder import Expectation, first_broken
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import JsonObject, JsonPath, members, show_json
from stationcheck.suites.station.model.replies import Reply, is_revision


def key_of(holder: Any, member: str = "stream_ref") -> str:
    """The stream that an object names. Keys sort as Client Sync §4 sorts streams."""
    return show_json(members(holder).get(member))


def stated(holder: JsonObject, name: str) -> str:
    return f"{name} {show_json(holder[name])}" if name in holder else f"no {name} member"


def expect_member(reply: Reply, held: bool, expected: str, *path: str) -> Expectation:
    """A failure says and marks what stands there, or that nothing does."""
    if held:
        return reply.expect(True, expected)
    holder: Any = reply.body
    for step in path[:-1]:
        holder = members(holder).get(step)
    return reply.expect(False, expected, stated(members(holder), path[-1]), (reply.body, path))


def noted(name: str, value: object) -> Observation:
    """For what is missing from an answer, which cannot show it therefore."""
    return Observation(name, show_json(value))


@dataclass(frozen=True)
class Row:
    value: JsonObject
    reply: Reply

    @property
    def commit(self) -> JsonObject:
        return members(self.value.get("commit"))

    @property
    def event(self) -> JsonObject | None:
        """None if it is withheld, in whatever form."""
        event = members(self.value.get("event"))
        return event if "producer_proof" in event else None

    @cached_property
    def stream(self) -> str:
        return key_of(self.commit)

    @property
    def position(self) -> int:
        return int(self.commit["stream_position"])

    @property
    def id(self) -> Any:
        return self.commit.get("commit_id")

    @property
    def event_id(self) -> str:
        return str(self.commit.get("event_ref"))

    def expect(self, held: bool, expected: str, actual: str, *at: str) -> Expectation:
        path: JsonPath = at
        return self.reply.expect(held, expected, actual, (self.value, path))

    def misplaced(self, expected: str, actual: str, earlier: "Row | None" = None) -> Expectation:
        wrong = self.expect(False, expected, actual, "commit", "stream_position")
        return earlier.precedes(wrong) if earlier else wrong

    def precedes(self, expectation: Expectation) -> Expectation:
        """Cites the answer that showed this row, if that is another."""
        exchange = self.reply.exchange
        if expectation or any(each is exchange for each in expectation.evidence):
            return expectation
        return expectation.after(exchange)


def rows_in(reply: Reply, values: Iterable[Any]) -> list[Row]:
    """Those with a place in a stream. The ledger reports the others."""
    rows = (Row(members(value), reply) for value in values)
    return [
        row
        for row in rows
        if is_revision(row.commit.get("stream_position")) and members(row.commit.get("stream_ref"))
    ]


def ascending(rows: Sequence[Row]) -> Expectation:
    return first_broken(
        later.misplaced(
            "a stream's rows by ascending stream_position",
            f"position {later.position} after {earlier.position}",
            earlier,
        )
        for earlier, later in pairwise(rows)
        if later.position <= earlier.position
    )


def gaps(rows: Iterable[Row]) -> list[tuple[Row, Row]]:
    """The rows on either side of each, in whatever order they came."""
    ordered = sorted(rows, key=lambda row: row.position)
    return [(a, b) for a, b in pairwise(ordered) if b.position > a.position + 1]


def unbroken(rows: Iterable[Row]) -> Expectation:
    return first_broken(
        above.misplaced(
            f"position {below.position + 1} after {below.position}",
            f"position {above.position} next",
            below,
        )
        for below, above in gaps(rows)
    )


def names_commit(
    history: Sequence[Row],
    reply: Reply,
    holder: JsonObject,
    position_name: str = "stream_position",
    id_name: str = "commit_id",
) -> Expectation:
    """That `holder`, a part of the reply, gives a position with the id of the Commit there."""
    there = next((row for row in history if row.position == holder.get(position_name)), None)
    if not there:
        expected = "a position at which a scan shows a Commit"
        return reply.expect(
            False, expected, stated(holder, position_name), (holder, (position_name,))
        )
    return names_row(there, reply, holder, id_name)


def names_row(row: Row, reply: Reply, holder: JsonObject, name: str) -> Expectation:
    expected = f"the Commit at position {row.position}, {row.id}"
    held = holder.get(name) == row.id
    return row.precedes(reply.expect(held, expected, stated(holder, name), (holder, (name,))))


def names_head(history: Sequence[Row], reply: Reply, anchor: JsonObject) -> Expectation:
    """For a window, or a row of the stream list."""
    head = history[-1]
    return head.precedes(
        first_broken(
            reply.expect(
                False,
                f"{name} {due}, by the newest Commit that a scan shows",
                stated(anchor, name),
                (anchor, (name,)),
            )
            for name, due in (("next_position", head.position + 1), ("head_commit_ref", head.id))
            if anchor.get(name) != due
        )
    )


def account_in(holder: JsonObject) -> str:
    return str(members(members(holder.get("actor_id")).get("account_id")).get("principal_id"))
