"""Every endpoint's queue, with the sends that fill them and the tokens that empty them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.station.model.confidences import Confidence, Confidences
from stationcheck.suites.station.model.deliveries import (
    MESSAGE,
    WELCOME,
    Delivery,
    addressee_of,
    origin_of,
)
from stationcheck.suites.station.model.findings import Debt
from stationcheck.suites.station.model.frames import TO_DEVICE, due_in
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.queue import UNKNOWN_REACH, Queue, Reach
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.setting import RESTARTS, Setting
from stationcheck.suites.station.model.traffic import Call, Caller, Role

_SURELY_YOUNG_MS = 60_000


@dataclass(frozen=True)
class Token:
    reach: Reach
    op: Op
    issued: float


class Queues:
    def __init__(self, setting: Setting, confidences: Confidences) -> None:
        self._setting, self._confidences = setting, confidences
        self._queues: dict[Caller, Queue] = {}
        self._sending: dict[Call, list[Delivery]] = {}
        self._cursors: dict[tuple[Caller, str], Reach] = {}
        self._served: set[tuple[str, str]] = set()
        """The endpoints that have been shown mail."""
        self._acks: dict[Call, str] = {}
        self._tokens: dict[str, dict[Caller, Token]] = {}

    @property
    def is_in_use(self) -> bool:
        return any(queue.has_mail_of_ours for queue in self._queues.values())

    def of(self, owner: Caller) -> Queue:
        if owner not in self._queues:
            self._queues[owner] = Queue(self._setting, owner)
        return self._queues[owner]

    def tokens_of(self, owner: Caller) -> list[str]:
        """Oldest first."""
        return [token for token, owners in self._tokens.items() if owner in owners]

    def sending(self, call: Call) -> None:
        """Device messages, or the Welcomes of an MLS Commit."""
        made = [
            self.add(WELCOME, members(w), call.period) for w in elements(call.body.get("welcomes"))
        ]
        for principal, by_device in members(call.body.get("messages")).items():
            for device_id, message in members(by_device).items():
                recipient = self._setting.callers.get((principal, device_id))
                if recipient and call.caller:
                    to = {
                        "recipient_account_id": recipient.account_id,
                        "recipient_device_id": device_id,
                    }
                    own = {n: v for n, v in members(message).items() if not n.startswith("sender_")}
                    value = own | origin_of(call.caller) | to
                    made.append(self.add(MESSAGE, value, call.period))
        self._sending[call] = [each for each in made if each]

    def add(self, kind: str, value: JsonObject, period: Period) -> Delivery | None:
        recipient = self._setting.callers.get(addressee_of({kind: value}) or ("", ""))
        if recipient is None:
            return None
        delivery = self.of(recipient).add(Delivery(kind, value, recipient, period))
        what = "a Welcome" if kind == WELCOME else "a device message"
        confidence = Confidence(what, delivery.who_may_not_read, may_recur=kind == MESSAGE)
        self._confidences.keep(confidence, recipient.endpoint, delivery.traces)
        return delivery

    def sent(self, call: Call, reply: Reply) -> None:
        deliveries = self._sending.pop(call, [])
        is_full = "quota_exceeded" in (reply.code, reply.body.get("reason_code"))
        is_refused = reply.is_refusal or is_full or reply.body.get("status") == "rejected"
        if is_full and call.flawless and len(deliveries) == 1:
            self._judge_refusal(deliveries[0], reply)
        for delivery in deliveries:
            delivery.sent = delivery.sent or (reply.exchange,)
            if is_full:
                self.of(delivery.recipient).suspect("CS-10.1-14", reply.exchange)
            is_whole = delivery.recipient.account in self._setting.whole
            if delivery.period is not call.period or not is_whole:  # it is a repeat, or may be
                continue
            if is_refused and not reply.response.maybe_repeated and not delivery.repeats:
                self._refuse(delivery, reply, _if_shown(delivery, is_full, len(deliveries)))
            elif _is_receipted(delivery, reply) and not is_refused:
                self._judge_room(delivery, reply)
                delivery.queued = True
                delivery.if_never_shown = "CS-15-1" if delivery.kind == WELCOME else None

    def listed(self, call: Call, reader: Caller, reply: Reply) -> None:
        after, queue = call.query.get("after"), self.of(reader)
        before = Reach() if after is None else self._cursors.get((reader, after), UNKNOWN_REACH)
        reach = self.page(call, reader, reply, reply.body, before)
        if isinstance(reply.body.get("deliveries"), list) and reader.active.since(call.start):
            is_last = reply.body.get("has_more") is not True
            queue.demand(call, reply, before, reach, is_last=is_last)
        if after is not None:
            queue.suspect("CS-10.1-2")

    def page(
        self, call: Call, reader: Caller, reply: Reply, page: JsonObject, before: Reach
    ) -> Reach:
        """Of the list, or within a frame."""
        shown = [members(each) for each in elements(page.get("deliveries"))]
        for value in shown:
            named = addressee_of(value)
            is_foreign = named and reader.endpoint and named != (reader.account, reader.endpoint)
            if named and reader.is_session and reader.role is Role.HUMAN:
                is_foreign = is_foreign or named[0] != reader.account
            if is_foreign:
                clause = "CS-10-4" if reader.role is Role.AGENT else "CS-10-2"
                expected, actual = "only one's own deliveries", "one for another endpoint"
                foreign = reply.expect(False, expected, actual, (value, ()))
                self._setting.findings.hold(clause, foreign)
        if reader.endpoint and shown:
            self._served.add((reader.account, reader.endpoint))
            self._setting.findings.saw(*["CS-10-2"] * (len(self._served) > 1))
        if self._setting.is_partial and call.op is Op.SUBSCRIBE:  # a frame may start over
            before = UNKNOWN_REACH
        reach = self.of(reader).page(call, reply, shown, before)
        if isinstance(cursor := page.get("next_cursor"), str):
            self._cursors[reader, cursor] = reach
        if isinstance(token := self._setting.edition.get(page, "ack_token"), str):
            owners = self._tokens.setdefault(token, {})
            first = owners.get(reader, Token(reach, call.op, self._setting.now))
            # Issued again, it still covers nothing that was sent after it was first issued.
            if not self.of(reader).has_newer(reach, first.issued):
                owners[reader] = replace(first, reach=reach)
        return reach

    def debts(self, reader: Caller, reach: Reach, began: float, as_of: float) -> Iterator[Debt]:
        if reader.account in self._setting.whole:
            for delivery in self.of(reader).lacking(reach, as_of):
                clause = "CS-10-5" if delivery.period.end < began else "CS-10.0-1"
                expected, cause = (
                    "each queued delivery on the stream",
                    (delivery.observation, *delivery.sent),
                )
                yield Debt(clause, expected, "one that never came", due_in(TO_DEVICE), cause)

    def _token_in(self, call: Call) -> str:
        return str(self._setting.edition.get(call.body, "ack_token"))

    def acknowledging(self, call: Call, caller: Caller) -> None:
        owners, queue = self._tokens.get(self._token_in(call), {}), self.of(caller)
        if token := owners.get(caller):
            is_new = queue.covers_anything(token.reach)
            self._acks[call] = clause = "CS-10.1-3" if is_new else "CS-10.1-4"
            queue.suspect(clause)
            queue.acknowledging(call, token.reach, self._if_it_stays(token, caller))
        elif not owners:
            queue.acknowledging(call, UNKNOWN_REACH, "")

    def acknowledged(self, call: Call, caller: Caller, reply: Reply) -> None:
        owners, queue = self._tokens.get(self._token_in(call), {}), self.of(caller)
        token, clause = owners.get(caller), self._acks.pop(call, None)
        if token is None or clause is None:
            for owner in owners:
                for each in (owner, caller):
                    self.of(each).suspect(_if_borrowed(owner, caller), reply.exchange)
            return
        queue.suspect(clause, reply.exchange)
        queue.acks[call] = reply.exchange
        self._setting.findings.tried.update((clause, self._if_it_stays(token, caller)))
        if reply.ok:
            if clause == "CS-10.1-3":
                queue.expect_gone(self._if_it_stays(token, caller))
            return
        queue.unacknowledge(call)
        # No lifetime is prescribed for a token, but that it outlasts its cursor.
        aged_ms = self._setting.aged_ms(token.issued, caller.account)
        is_young = aged_ms + 1000 * (self._setting.now - token.issued) <= self._setting.limits.get(
            "cursor_ttl_ms", _SURELY_YOUNG_MS
        )
        if reply.is_refusal and not reply.obstacle and is_young and caller.active.since(call.start):
            own = self._if_it_stays(token, caller) if clause == "CS-10.1-3" else clause
            self._setting.findings.hold(own, reply.expect(False, "an issued token to be accepted"))

    def _judge_refusal(self, refused: Delivery, reply: Reply) -> None:
        """Its sender vouches that the queue holds nothing but what the model knows of."""
        others = sum(each.may_take_room for each in self.of(refused.recipient).deliveries) - 1
        has_room = others < self._setting.limits.get("queue_capacity", 0)
        expected = "room for a delivery, as its recipient's queue is not full"
        self._setting.findings.hold("CS-10.1-19", reply.expect(not has_room, expected))

    def _judge_room(self, taken: Delivery, reply: Reply) -> None:
        capacity, queue = self._setting.limits.get("queue_capacity"), self.of(taken.recipient)
        if not capacity or len(queue.deliveries) <= capacity:
            return
        others = sum(each.is_queued_since(taken.period.start) for each in queue.deliveries)
        if others >= capacity and taken.recipient.account in self._setting.whole:
            clause = "CS-10.1-17" if taken.kind == WELCOME else "CS-10.1-13"
            self._setting.findings.hold(
                clause, reply.expect(False, "a refusal, as the queue is full")
            )

    def _if_it_stays(self, token: Token, caller: Caller) -> str:
        if upheavals := self._setting.upheavals_since(token.issued, caller.account):
            return "CS-10.1-6" if upheavals[-1].kind in RESTARTS else "CS-10.1-7"
        return "CS-10.0-1" if token.op is Op.SUBSCRIBE else "CS-10.1-3"

    def _refuse(self, delivery: Delivery, reply: Reply, clause: str) -> None:
        if delivery.queued:
            broken = reply.expect(False, "no refusal of what has been delivered")
            delivery.is_followed = self._setting.findings.hold(clause, broken)
        delivery.queued, delivery.if_shown_though_refused = False, clause


def _is_receipted(delivery: Delivery, reply: Reply) -> bool:
    if delivery.kind == WELCOME:
        return reply.ok and "commit" in reply.body
    receipts = members(members(reply.body.get("delivered")).get(delivery.recipient.account))
    return reply.ok and delivery.recipient.endpoint in receipts


def _if_shown(refused: Delivery, is_full: bool, batch_size: int) -> str:
    if refused.kind == WELCOME:
        return "CS-10.1-17" if is_full else "CS-15-1"
    if is_full:
        return "CS-10.1-16" if batch_size > 1 else "CS-10.1-13"
    return "CS-10-1"


def _if_borrowed(owner: Caller, borrower: Caller) -> str:
    if Role.AGENT not in (owner.role, borrower.role):
        return "CS-10.1-8"
    return "CS-10.1-9" if owner.account == borrower.account else "CS-10-4"
