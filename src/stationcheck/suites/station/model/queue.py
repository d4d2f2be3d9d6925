"""One endpoint's queue: what each page may and must hold, and what an ACK takes away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from stationcheck.arkret.protocol.encoding import timestamp
from stationcheck.arkret.registry import Op
from stationcheck.engine.verdicts.records import Evidence
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.station.model.deliveries import (
    MESSAGE,
    WELCOME,
    Delivery,
    Identity,
    identity_of,
)
from stationcheck.suites.station.model.moments import EVER, Period
from stationcheck.suites.station.model.replies import Place, Reply
from stationcheck.suites.station.model.setting import RESTARTS, Setting
from stationcheck.suites.station.model.traffic import Call, Caller

QUEUE_CLAUSES = ("CS-10-1", "CS-10-5", "CS-10.0-2")


@dataclass(frozen=True)
class Reach:
    """How far one chain of pages has read. Bit n stands for the queue's nth delivery."""

    shown: int = 0
    passed_until: float | None = None
    """It may rightly have passed over what was sent until then."""
    is_from_start: bool = True


UNKNOWN_REACH = Reach(is_from_start=False)


class Queue:
    def __init__(self, setting: Setting, owner: Caller) -> None:
        self.owner = owner
        self.deliveries: list[Delivery] = []
        self._setting, self._findings = setting, setting.findings
        self.acks: dict[Call, Evidence] = {}
        """Those that have been answered."""
        self._has_blind_ack = False
        self._last_ack: tuple[str, float] | None = None
        """The clause that the next list shows to be kept or broken, and from when."""
        self._numbers: dict[Identity, int] = {}
        self._suspects: dict[str, tuple[float, Evidence | None]] = {}
        """For each clause: the last time that what it forbids to delete mail was done."""

    @property
    def everything(self) -> int:
        return (1 << len(self.deliveries)) - 1

    @property
    def has_mail_of_ours(self) -> bool:
        return any(each.period.start > EVER for each in self.deliveries)

    def add(self, delivery: Delivery) -> Delivery:
        """Returns the earlier one, if it repeats that."""
        number = self._numbers.get(delivery.identity)
        if number is not None and (earlier := self.deliveries[number]).queued is not False:
            earlier.repeats += 1
            # A Station need not remember an id for ever.
            earlier.is_followed &= earlier.kind == WELCOME or not self._setting.aged_ms(
                earlier.period.start
            )
            return earlier
        self._numbers[delivery.identity] = len(self.deliveries)
        self.deliveries.append(delivery)
        return delivery

    def suspect(self, clause: str, evidence: Evidence | None = None) -> None:
        self._suspects[clause] = (self._setting.now, evidence)

    def expect_gone(self, clause: str) -> None:
        self._last_ack = (clause, self._setting.now)

    def page(self, call: Call, reply: Reply, shown: Sequence[JsonObject], before: Reach) -> Reach:
        mask, newest = 0, None
        for value in shown:
            number = self._number_of(value)
            if number is None:
                number = self._learn(value)
            delivery, bit = self.deliveries[number], 1 << number
            if delivery.is_followed:
                self._judge(call, reply, delivery, value, is_repeated=bool(mask & bit))
            is_whole = self.owner.account in self._setting.whole
            if (
                is_whole
                and newest
                and not before.shown & bit
                and delivery.period.precedes(newest.period)
            ):
                expected = "deliveries in the order in which they were queued"
                actual = "an older one after a newer"
                self._blame("CS-10.0-2", delivery, reply, expected, actual, (value, ()))
            if not newest or delivery.period.start > newest.period.start:
                newest = delivery
            mask |= bit
            delivery.last_seen, delivery.queued = call.start, True
            delivery.shown_by = min(delivery.shown_by, self._setting.now)
        self._findings.tried.update(QUEUE_CLAUSES)
        is_from_the_top = call.op is Op.LIST_DELIVERIES and "after" not in call.query
        if self._last_ack and is_from_the_top and self._last_ack[1] < call.start:
            self._findings.saw(self._last_ack[0])
            self._last_ack = None
        return replace(before, shown=before.shown | mask)

    def demand(
        self, call: Call, reply: Reply, before: Reach, reach: Reach, *, is_last: bool
    ) -> None:
        """Of a page of the list: all that was queued before its last delivery, or its end."""
        if not reach.is_from_start or self.owner.account not in self._setting.whole:
            return
        starts = (each.period.start for each in self._among(reach.shown & ~before.shown))
        horizon = call.start if is_last else min(call.start, max(starts, default=EVER))
        for delivery in self.lacking(reach, horizon):
            clause, causes = self._cause_of_loss(delivery, call)
            expected = "each delivery that no ACK has covered"
            self._blame(clause, delivery, reply, expected, "one missing", "/deliveries/-", *causes)

    def lacking(self, reach: Reach, as_of: float) -> list[Delivery]:
        unseen = self._among(self.everything & ~reach.shown & ~self._passed(reach))
        return [each for each in unseen if each.is_queued_since(as_of)]

    def acknowledging(self, call: Call, reach: Reach, clause: str) -> None:
        maybe = reach.shown | self._passed(reach) if reach.is_from_start else self.everything
        self._has_blind_ack |= not reach.is_from_start or reach.passed_until is not None
        for delivery in self._among(maybe):
            delivery.maybe_acknowledged = True
        for delivery in self._among(reach.shown):
            delivery.acknowledged.append((call, clause))

    def unacknowledge(self, call: Call) -> None:
        for delivery in self.deliveries:
            delivery.acknowledged = [pair for pair in delivery.acknowledged if pair[0] is not call]

    def has_newer(self, reach: Reach, moment: float) -> bool:
        return any(each.period.start > moment for each in self._among(reach.shown))

    def covers_anything(self, reach: Reach) -> bool:
        return any(not each.acknowledged for each in self._among(reach.shown))

    def _passed(self, reach: Reach) -> int:
        if (until := reach.passed_until) is None:
            return 0
        return sum(1 << n for n, each in enumerate(self.deliveries) if each.period.start < until)

    def _learn(self, value: JsonObject) -> int:
        """Such as an update hint. It is optional, but once it is queued it stays like any other."""
        kind = MESSAGE if MESSAGE in value else WELCOME
        period = Period(EVER, self._setting.now)
        delivery = Delivery(kind, _seen_in(value), self.owner, period, queued=True)
        # An ACK that was made with no knowledge of the whole queue may cover it.
        delivery.maybe_acknowledged = self._has_blind_ack
        self._numbers[identity_of(value)] = len(self.deliveries)
        self.deliveries.append(delivery)
        return len(self.deliveries) - 1

    def _among(self, mask: int) -> Iterator[Delivery]:
        while mask:
            lowest = mask & -mask
            yield self.deliveries[lowest.bit_length() - 1]
            mask ^= lowest

    def _number_of(self, value: JsonObject) -> int | None:
        identity = identity_of(value)
        if identity in self._numbers:
            number = self._numbers[identity]
            # An id may have been sent again unseen, and then has at least another sent_at.
            times = (
                each.get("sent_at") for each in (self.deliveries[number].value, _seen_in(value))
            )
            return None if self._setting.is_partial and next(times) != next(times) else number
        if self._setting.is_partial:
            return None
        # One whose sender has been altered.
        alike = [number for known, number in self._numbers.items() if known[2] == identity[2]]
        return alike[0] if len(alike) == 1 and self.owner.account in self._setting.whole else None

    def _judge(
        self, call: Call, reply: Reply, delivery: Delivery, value: JsonObject, *, is_repeated: bool
    ) -> None:
        acks = (pair for pair in delivery.acknowledged if pair[0].period.end < call.start)
        ack, if_it_stays = next(acks, (None, ""))
        if_again = "CS-15-4" if delivery.kind == WELCOME else "WIRE-IDEMPOTENCY"
        at = (value, ())
        if delivery.queued is False:
            clause = delivery.if_shown_though_refused
            self._blame(clause, delivery, reply, "nothing of a refused request", "its delivery", at)
        elif is_repeated:
            clause = if_again if delivery.repeats else "CS-10.0-1"
            self._blame(clause, delivery, reply, "a delivery once in a page", "it twice", at)
        elif ack and (self._setting.is_partial or self.owner.account in self._setting.whole):
            clause = if_again if delivery.repeats else if_it_stays
            expected, causes = (
                "no delivery that an ACK has covered",
                filter(None, [self.acks.get(ack)]),
            )
            self._blame(clause, delivery, reply, expected, "one that is still queued", at, *causes)
        else:
            intact = delivery.is_unaltered_in(value, reply)
            delivery.is_followed = self._findings.hold("CS-10-1", intact)
            self._findings.tried.update(self._upheavals_since(delivery.period.end))

    def _cause_of_loss(self, delivery: Delivery, call: Call) -> tuple[str, list[Evidence]]:
        """The clause that forbids it, if only one thing was done that could have lost it."""
        since = delivery.last_seen or delivery.period.start
        suspects = {c: evidence for c, (at, evidence) in self._suspects.items() if at >= since}
        suspects |= self._upheavals_since(since)
        expires_at = str(delivery.value.get("expires_at"))
        if delivery.kind == MESSAGE and expires_at <= timestamp(call.station_ms):
            suspects.setdefault("CS-10.1-12", None)
        causes = [evidence for evidence in suspects.values() if evidence]
        if delivery.last_seen is None and "after" in call.query:
            return "CS-10.0-2", causes
        if delivery.last_seen is None and delivery.if_never_shown and not suspects:
            return delivery.if_never_shown, causes
        return next(iter(suspects)) if len(suspects) == 1 else "CS-10-5", causes

    def _upheavals_since(self, moment: float) -> dict[str, Evidence]:
        """By the clause that mail outlives them."""
        upheavals = self._setting.upheavals_since(moment, self.owner.account)
        return {"CS-10.1-11" if u.kind in RESTARTS else "CS-10.1-12": u.evidence for u in upheavals}

    def _blame(
        self,
        clause: str,
        delivery: Delivery,
        reply: Reply,
        expected: str,
        actual: str,
        at: Place | str,
        *causes: Evidence,
    ) -> None:
        if delivery.is_followed:
            delivery.is_followed = False
            broken = reply.expect(False, expected, actual, at)
            self._findings.hold(clause, broken.after(delivery.observation, *delivery.sent, *causes))


def _seen_in(delivery: JsonObject) -> JsonObject:
    value = members(delivery.get(MESSAGE if MESSAGE in delivery else WELCOME))
    return {name: member for name, member in value.items() if name != "unsigned"}
