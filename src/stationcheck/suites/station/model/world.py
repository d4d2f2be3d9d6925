"""The model's front. Tell it of each request, answer, frame and hook, in the order of time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from stationcheck.arkret.registry import Channel, KeyRow, Op
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.spec.editions import BASE, Edition
from stationcheck.suites.station.model import debts
from stationcheck.suites.station.model.account_data.intents import Intents
from stationcheck.suites.station.model.account_data.registers import Registers
from stationcheck.suites.station.model.account_data.writes import Attempt
from stationcheck.suites.station.model.arrangements import Arrangements
from stationcheck.suites.station.model.confidences import Confidences
from stationcheck.suites.station.model.cursors import Cursors, presented_by
from stationcheck.suites.station.model.findings import Debt
from stationcheck.suites.station.model.frames import TO_DEVICE, Frame, hint_in, where_due
from stationcheck.suites.station.model.moments import EVER, Period
from stationcheck.suites.station.model.notifications import Notifications
from stationcheck.suites.station.model.queue import Reach
from stationcheck.suites.station.model.queues import Queues
from stationcheck.suites.station.model.realms.buckets import Buckets
from stationcheck.suites.station.model.realms.reads import Reads
from stationcheck.suites.station.model.realms.rows import rows_in
from stationcheck.suites.station.model.realms.snapshots import Snapshots
from stationcheck.suites.station.model.realms.society import Society
from stationcheck.suites.station.model.realms.statements import Statements, Telling
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.setting import Setting
from stationcheck.suites.station.model.traffic import Call, Caller, Role
from stationcheck.suites.station.model.trails import Trail, Trails, parted_in

_WRITES = (Op.REPLACE, Op.DELETE)


class World:
    def __init__(
        self,
        rows: Sequence[KeyRow],
        limits: Mapping[str, int],
        edition: Edition = BASE,
        *,
        is_partial: bool = False,
    ) -> None:
        self.setting = setting = Setting(limits, edition, is_partial)
        self.findings = setting.findings
        self._confidences = confidences = Confidences(setting)
        self.registers = Registers(setting, confidences, rows)
        self.queues = Queues(setting, confidences)
        self.society = society = Society(setting, confidences)
        self._intents = Intents(setting, confidences, self.registers)
        self._notifications = Notifications(setting, confidences)
        self._statements = statements = Statements(setting, society)
        self.snapshots = Snapshots(setting, society, statements)
        self._reads = Reads(setting, society, statements)
        self._buckets = Buckets(setting, society, statements, self.snapshots)
        self.cursors, self.trails = Cursors(setting), Trails()
        self._arrangements = Arrangements(
            setting, self.registers, self.queues, self._notifications, society
        )
        self._writes: dict[Call, Attempt] = {}

    def meet(self, caller: Caller, *, has_new_account: bool = False) -> None:
        """Of a new account, the model takes itself to see all that is ever done."""
        self.setting.callers[caller.account, caller.endpoint] = caller
        if has_new_account:
            self.setting.whole.add(caller.account)

    def arranging(
        self, hook: str, given: JsonObject, at: float
    ) -> Callable[[JsonObject, float], None]:
        """Returns what to call with the hook's result, and the time at which that came."""
        period = Period(self.setting.move_to(at))
        outcome = self._arrangements.begin(hook, given, period)

        def finish(result: JsonObject, at: float) -> None:
            period.end = self.setting.move_to(at)
            if outcome:
                outcome(result)

        return finish

    def sent(self, call: Call, at: float) -> None:
        call.period.start = self.setting.move_to(at)
        self.setting.station_ms = call.station_ms
        self._take_request(call)

    def overheard(self, call: Call, reply: Reply, at: float) -> None:
        """In place of `sent` and `answered`, for a call that has its start already."""
        # A refusal may be that of a repeat, and a send may have been made before.
        is_telling = reply.ok or call.op in (*_WRITES, Op.GET)
        if call.op in (Op.SEND_MESSAGES, Op.SUBMIT_EVENT):
            return
        if is_telling:
            self._take_request(call)
        if is_telling or call.op is not Op.ACK:
            self.answered(call, reply, at)

    def _take_request(self, call: Call) -> None:
        if call.op in _WRITES and (write := self.registers.sent(call)):
            self._writes[call] = write
            self._intents.consuming(write)
        elif call.op is Op.SUBMIT_PRIVATE_EVENT:
            self._intents.proposing(call)
        elif call.op is Op.ACK and call.caller:
            self.queues.acknowledging(call, call.caller)
        elif call.op in (Op.SEND_MESSAGES, Op.SUBMIT_EVENT):
            self.queues.sending(call)
            self.society.submitting(call)

    def lost(self, call: Call) -> None:
        """No answer came, so it may take effect at any later time, or never."""
        if call.op in _WRITES:
            self.registers.written(call, None)

    def answered(self, call: Call, reply: Reply, at: float) -> None:
        """Also for a subscription that was refused."""
        now = self.setting.move_to(at)
        if reply.ok or (reply.is_refusal and not reply.response.maybe_repeated):
            call.period.end = now
        self._confidences.search(call, reply)
        if call.op in _WRITES:
            self.registers.written(call, reply)
            if (write := self._writes.pop(call, None)) and call.caller:
                self._intents.created(write, call.caller, reply)
        elif call.op is Op.SUBMIT_PRIVATE_EVENT:
            self._intents.proposed(call, reply)
        elif call.op in (Op.SEND_MESSAGES, Op.SUBMIT_EVENT):
            self.queues.sent(call, reply)
            self.society.submitted(call, reply)
        elif call.caller:
            self._read(call, call.caller, reply)

    def streamed(self, call: Call, frame: Frame, at: float) -> None:
        now, reader = self.setting.move_to(at), call.caller
        self._confidences.search(call, frame)
        if reader is None:
            return
        self.cursors.take(call, reader, frame)
        trail = self.trails.before(call, reader, now)
        told, mail = Telling(call, reader, frame, trail.began), trail.mail
        if call.op is Op.SUBSCRIBE:
            mail = self._take_account_frame(told, frame, trail)
        elif frame.kind == "committed_event":
            for row in rows_in(frame, [frame.body.get("payload")]):
                self._statements.row(told, row)
            resumed = self.trails.at(reader, presented_by(call))
            if resumed and debts.has_outlived_its_scope(self.society, resumed, call.start):
                expected = "word to start over, as a stream is lost"
                served = frame.expect(False, expected, "more Commits", "/kind")
                self.findings.hold("CS-11.1-2", served)
        self.trails.extend(call, trail, frame, mail, now)

    def debts(self, reader: Caller, cursor: str | None, as_of: float) -> list[Debt]:
        """What was done before that moment, and has not come on the way to this cursor."""
        trail = self.trails.at(reader, cursor)
        if not trail or not trail.is_unbroken or not reader.active.since(trail.began):
            return []
        if trail.op is Op.FOLLOW_COMMITS:
            return list(debts.of_commits(self.society, trail, as_of))
        return list(self._account_debts(trail, as_of)) if reader.role is Role.HUMAN else []

    def settle(self, reader: Caller, cursor: str | None, as_of: float) -> None:
        """Whoever calls this has proof that all from before that moment would have come by now."""
        trail = self.trails.at(reader, cursor)
        if not trail or not trail.frame or not trail.is_unbroken:
            return
        is_account_stream = trail.op is Op.SUBSCRIBE
        self.findings.tried.update(debts.ACCOUNT_CLAUSES if is_account_stream else ("CS-2-1",))
        for debt in dict.fromkeys(self.debts(reader, cursor, as_of)):
            frame = where_due(trail.frames, debt.place, in_baseline=debt.is_old)
            unpaid = frame.expect(False, debt.expected, debt.actual, debt.place)
            self.findings.hold(debt.clause, unpaid.after(*debt.cause))

    def _read(self, call: Call, reader: Caller, reply: Reply) -> None:
        told = Telling(call, reader, reply, call.start)
        if reply.code == "revision_stale" and call.op is Op.SUBSCRIBE:
            self.cursors.stale(call, reply)
        if reply.is_refusal and not reply.obstacle:
            self.cursors.declined(call, reader)
        if reply.ok:
            self.cursors.take(call, reader, reply)
        elif reply.is_refusal and not reply.obstacle and call.is_by_active_device:
            self._reads.refused(told)
            trail = self.trails.at(reader, presented_by(call))
            is_same = bool(trail and self.society.is_the_same_for(reader, trail.began))
            self.cursors.refused(call, reader, reply, has_same_scope=is_same)
        match call.op:
            case Op.GET:
                self.registers.read(call, reply)
            case Op.LIST:
                self.registers.listed(call, reply)
            case Op.ACK:
                self.queues.acknowledged(call, reader, reply)
            case Op.LIST_DELIVERIES if reply.ok:
                self.queues.listed(call, reader, reply)
                self._take_hints(told, reply.body)
            case Op.SCAN if reply.ok:
                self._reads.scanned(told)
            case Op.LIST_STREAMS if reply.ok:
                self._reads.listed(told)
            case Op.SNAPSHOT_HEAD | Op.SNAPSHOT_BY_REF:
                if reply.ok:
                    self.snapshots.served(told)
                self.snapshots.fetched(call, reader, reply)

    def _take_account_frame(self, told: Telling, frame: Frame, trail: Trail) -> Reach:
        call, reader = told.call, told.reader
        for item in () if reader.role is Role.UNKNOWN else frame.items:
            if item.channel == Channel.EVENTS:
                self.registers.streamed_event(call, reader, frame, item)
            elif item.channel == Channel.STATION_CAS:
                self.registers.summarised(call, reader.account, frame, item.value)
            elif item.channel == Channel.INTENTS:
                self._intents.shown(call, reader, item, trail.began)
            elif item.channel == Channel.NOTIFICATIONS:
                self._notifications.shown(reader, item, trail.began)
        if Channel.INTENTS in frame.rows("baseline", "completed_channels"):
            self._intents.completed(reader, trail.began)
        is_blind = self.setting.is_partial and trail.began == EVER
        parted = None if is_blind else trail.parted | parted_in(frame)
        for bucket in frame.buckets:
            self._buckets.take(told, bucket, trail.chosen, parted)
        if "cursor" in frame.body and frame.kind != "dropped":
            self.snapshots.resumed(reader, trail.began)
        page, queue = members(frame.part(TO_DEVICE)), self.queues.of(reader)
        if trail.mail.shown:
            queue.suspect("CS-10.1-1")
        mail = self.queues.page(call, reader, frame, page, trail.mail)
        self._take_hints(told, page)
        # A frame that is limited leaves the rest of the queue to the list.
        return replace(mail, passed_until=self.setting.now) if page.get("limited") is True else mail

    def _take_hints(self, told: Telling, page: JsonObject) -> None:
        for delivery in map(members, elements(page.get("deliveries"))):
            if "operation" in (hint := hint_in(delivery)):
                self.registers.summarised(told.call, told.reader.account, told.reply, hint)

    def _account_debts(self, trail: Trail, as_of: float) -> Iterator[Debt]:
        reader, began, completed = trail.reader, trail.began, trail.completed
        told = debts.newest_items(trail)
        for register in self.registers.of(reader.account):
            if (channel := debts.channel_of(register)) in completed:
                yield from debts.of_register(self.setting, register, told[channel], trail, as_of)
        if Channel.INTENTS in completed:
            yield from self._intents.debts(reader.account, told[Channel.INTENTS], began, as_of)
        if Channel.NOTIFICATIONS in completed:
            live = [key for key, item in told[Channel.NOTIFICATIONS].items() if not item.removes]
            yield from self._notifications.debts(reader.account, live, began, as_of)
        yield from self.queues.debts(reader, trail.mail, began, as_of)
        buckets = [bucket for frame in trail.frames for bucket in frame.buckets]
        yield from self._buckets.debts(reader, trail.chosen, buckets, began, as_of)
