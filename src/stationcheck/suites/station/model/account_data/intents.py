"""Pending intents: what was proposed and consumed, and so what the channel may and must show."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial

from stationcheck.arkret.protocol.data_keys import DRAFT_KEY_PREFIX, draft_key
from stationcheck.arkret.protocol.encoding import from_timestamp, timestamp
from stationcheck.arkret.protocol.events import DRAFT_PROPOSE
from stationcheck.arkret.registry import Channel, Op
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.station.model.account_data import intent_values
from stationcheck.suites.station.model.account_data.flaws import is_refusal_of_its_own
from stationcheck.suites.station.model.account_data.registers import Registers
from stationcheck.suites.station.model.account_data.writes import Attempt
from stationcheck.suites.station.model.confidences import Confidence, Confidences, tokens_in
from stationcheck.suites.station.model.findings import Debt
from stationcheck.suites.station.model.frames import Item, due_in, intent_key
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.replies import Reply, path_of
from stationcheck.suites.station.model.setting import COLLECT, Setting
from stationcheck.suites.station.model.traffic import Call, Caller, Role

_SLACK_MS = 60_000  # by how much the Station's time may lead ours
_OWNER = "controller_account_id"
_STATE = ("state",)
_DUE = due_in(Channel.INTENTS)


@dataclass(eq=False)
class Intent:
    event: JsonObject
    period: Period
    accepted: bool | None = None
    consumers: list[Attempt] = field(default_factory=list)
    is_followed: bool = True
    told: tuple[Evidence, ...] = ()
    """The answer to its proposal."""

    @property
    def payload(self) -> JsonObject:
        return members(self.event.get("payload"))

    @property
    def controller(self) -> str:
        return str(members(self.payload.get("controller_account_id")).get("principal_id"))

    @property
    def draft_key(self) -> str:
        return draft_key(str(self.payload.get("agent_id")), str(self.payload.get("draft_id")))

    @property
    def sealed(self) -> list[str]:
        recipients = elements(members(self.payload.get("content_handoff")).get("recipients"))
        return [str(members(r).get(name)) for r in recipients for name in ("enc", "ciphertext")]

    def consumer_before(self, moment: float) -> Attempt | None:
        return next((w for w in self.consumers if w.accepted and w.call.period.end < moment), None)

    def has_expired_at(self, ms: int) -> bool:
        return str(self.payload.get("expires_at")) <= timestamp(ms)


class Intents:
    def __init__(self, setting: Setting, confidences: Confidences, registers: Registers) -> None:
        self._setting, self._confidences, self._registers = setting, confidences, registers
        self._by_event: dict[str, Intent] = {}
        self._by_controller = defaultdict[str, list[Intent]](list)

    def proposing(self, call: Call) -> None:
        event = members(call.body.get("event"))
        event_id = str(event.get("event_id"))
        if event.get("kind") != DRAFT_PROPOSE or event_id in self._by_event:
            return
        self._by_event[event_id] = intent = Intent(event, call.period)
        self._by_controller[intent.controller].append(intent)
        payload = intent.payload
        home = members(payload.get("controller_account_id")).get("station_id")
        # One for a namesake at another Station is due to nobody here.
        intent.is_followed = (
            not call.caller or call.caller.account_id.get("station_id", home) == home
        )
        # The draft that consumes it has its key and names its Event. The rest has one carrier.
        for is_confined, traces in (
            (False, [event_id, intent.draft_key]),
            (True, [payload.get("draft_id"), payload.get("content_digest"), *intent.sealed]),
        ):
            breaks = partial(_who_may_not_read, intent, is_confined)
            self._confidences.keep(
                Confidence("a pending intent", breaks, may_recur=True), intent.controller, traces
            )

    def proposed(self, call: Call, reply: Reply) -> None:
        intent = self._by_event.get(str(members(call.body.get("event")).get("event_id")))
        if not intent or intent.accepted:
            return
        intent.told = (reply.exchange,)
        if reply.ok:
            intent.accepted, intent.period = True, Period(intent.period.start, call.period.end)
        elif reply.is_refusal and intent.period is call.period and self._is_whole(intent):
            # Elsewhere it may be the replay of one that was accepted.
            intent.accepted = None if reply.response.maybe_repeated else False

    def consuming(self, write: Attempt) -> None:
        if intent := self._by_event.get(write.source or ""):
            intent.consumers.append(write)

    def created(self, write: Attempt, holder: Caller, reply: Reply) -> None:
        """The source gate, for a first write."""
        if write.expecting or not write.call.key.startswith(DRAFT_KEY_PREFIX):
            return
        intent = self._by_event.get(write.source or "")
        if not write.source:
            clause, lack = "AD-1-6", "a source"
        elif not intent and holder.account not in self._setting.whole:
            return
        elif not intent or intent.accepted is False or intent.controller != holder.account:
            clause, lack = "AD-1-7", "a pending intent of its holder's"
        elif intent.draft_key != write.call.key:
            clause, lack = "AD-1-12", "the key that its source gives"
        elif intent.has_expired_at(write.call.station_ms) and not _is_retry(write, intent):
            clause, lack = "AD-1-8", "a source that has not expired"
        else:
            return
        if not reply.ok:
            self._setting.findings.saw(*[clause] * is_refusal_of_its_own(write.call, reply))
            return
        self._setting.findings.hold(clause, reply.expect(False, f"no draft without {lack}"))
        if intent:
            intent.is_followed = False

    def shown(self, call: Call, reader: Caller, item: Item, baseline_began: float) -> None:
        value, findings = item.value, self._setting.findings
        owner = (members(value.get("key")) if item.removes else value).get(_OWNER)
        if owner and owner != reader.account_id:
            clause = "CS-3.3-18" if reader.role is Role.PEER else "CS-3.3-17"
            at = ("key", _OWNER) if item.removes else (_OWNER,)
            actual = "one of another controller"
            findings.hold(clause, item.expect(False, "only one's own intents", actual, at))
        intent = self._by_event.get(str(value.get("accepted_event_id")))
        if intent and intent.is_followed and intent.controller == reader.account:
            for clause, expectation in self._checks(call, intent, item, baseline_began):
                if not findings.hold(clause, expectation):
                    intent.is_followed = False
                    return

    def completed(self, reader: Caller, began: float) -> None:
        """The reader has had this channel's whole baseline."""
        others = (
            own[0] for who, own in self._by_controller.items() if own and who != reader.account
        )
        if reader.role is Role.HUMAN and any(each.period.end < began for each in others):
            self._setting.findings.saw("CS-3.3-17")

    def debts(
        self, account: str, told: Mapping[str, Item], began: float, as_of: float
    ) -> Iterator[Debt]:
        """`told` has the newest item of each key that a chain of cursors has brought."""
        for intent in self._by_controller[account]:
            if not (intent.accepted and intent.is_followed and intent.period.end < as_of):
                continue
            item, consumer = told.get(intent_key(intent.payload)), intent.consumer_before(as_of)
            if not item and not self._may_be_gone(intent):
                is_old = intent.period.end < began
                clause, expected = (
                    "CS-2.3-5" if is_old else "CS-3.3-7",
                    "each pending intent on the stream",
                )
                yield Debt(clause, expected, "one that never came", _DUE, intent.told, is_old)
            elif not item or item.value.get("state") != "available":
                continue
            elif consumer:
                cause = _answers_to([consumer])
                yield Debt(
                    "CS-3.3-7", "the consumption of an intent", "it available still", _DUE, cause
                )
            elif self._has_been_swept(intent, as_of):
                yield Debt(
                    "CS-3.3-7", "the expiry of an intent", "it available still", _DUE, intent.told
                )

    def _checks(
        self, call: Call, intent: Intent, item: Item, baseline_began: float
    ) -> Iterator[tuple[str, Expectation]]:
        state, event = item.value.get("state"), intent.event
        accepted = intent.accepted is not False
        expected, at = "no intent of a refused proposal", ("accepted_event_id",)
        yield "CS-3.3-3", item.expect(accepted, expected, "one on the stream", at, intent.told)
        draft = self._registers.register(intent.controller, intent.draft_key)
        if state != "available":
            left = tokens_in(item.value) & tokens_in(intent.sealed)
            where = path_of(min(left).decode(), item.value) if left else None
            expected = "no ciphertext once terminal"
            yield "CS-3.3-10", item.expect(not left, expected, "some of it", where or ())
        if item.removes:
            kept = "the intent kept for its retention"
            yield "CS-3.3-13", item.expect(self._may_be_gone(intent), kept, "its removal")
            self._setting.findings.saw("CS-3.3-14")
            yield "CS-3.3-14", intent_values.is_removal(item, event)
        elif state == "available":
            is_drafted = draft and draft.history.floor.at(baseline_began)
            if not self._is_whole(intent):  # the draft may be that of an earlier intent
                is_drafted = bool(intent.consumer_before(baseline_began))
            is_late = item.in_baseline and is_drafted
            expected, cause = (
                "a draft's intent consumed",
                _answers_to(intent.consumers if is_late else []),
            )
            yield "AD-1-9", item.expect(not is_late, expected, "it available", _STATE, cause)
            is_overdue = item.in_baseline and self._has_been_swept(intent, baseline_began)
            yield (
                "CS-3.3-12",
                item.expect(not is_overdue, "an expired intent shown so", state, _STATE),
            )
            self._setting.findings.saw("CS-3.3-9")
            yield "CS-3.3-9", intent_values.is_whole(item, event)
        elif state == "consumed":
            possible = [each for each in intent.consumers if each.accepted is not False]
            if self._is_whole(intent):
                # Only where a creation has failed is it the fault of that failure.
                unused = "an intent that no write has named to stay available"
                yield "AD-1-9", item.expect(bool(intent.consumers), unused, "it consumed", _STATE)
                unused = "an intent that no accepted write has consumed to stay available"
                refused = _answers_to([] if possible else intent.consumers)
                yield "AD-1-10", item.expect(bool(possible), unused, "it consumed", _STATE, refused)
                named = members(item.value.get("consumption")).get("account_data_set_event_id")
                write = next((each for each in possible if each.event_id == named), possible[0])
                more = {"consumption": intent_values.consumption(write.event_id, write.call.key)}
                yield "CS-3.3-11", intent_values.keeps_identity(item, event, **more)
                if draft and write.call.key == draft.key:
                    draft.implied(call, write, "AD-1-9")
            else:
                self._setting.findings.saw("CS-3.3-11")
                yield "CS-3.3-11", intent_values.keeps_identity(item, event, consumption={})
        elif state == "expired":
            used = [each for each in intent.consumers if each.accepted]
            expected = "a consumed intent to stay so"
            yield "CS-3.3-11", item.expect(not used, expected, state, _STATE, _answers_to(used))
            in_time = self._may_have_expired(intent)
            self._setting.findings.saw("CS-3.3-12")
            expected = "no expiry before expires_at"
            yield "CS-3.3-12", item.expect(in_time, expected, "an early one", _STATE)
            yield "CS-3.3-12", intent_values.keeps_identity(item, event, expired_at=...)

    def _is_whole(self, intent: Intent) -> bool:
        return intent.controller in self._setting.whole

    def _may_have_expired(self, intent: Intent) -> bool:
        horizon_ms = self._setting.horizon_ms(intent.controller, intent.period.start)
        return not horizon_ms or intent.has_expired_at(horizon_ms + _SLACK_MS)

    def _has_been_swept(self, intent: Intent, before: float) -> bool:
        """No time is prescribed for noticing an expiry, but the gc hook runs every collector."""
        return any(
            each.kind == COLLECT
            and each.period.end < before
            and intent.has_expired_at(each.station_ms - _SLACK_MS)
            for each in self._setting.upheavals_since(intent.period.end, intent.controller)
        )

    def _may_be_gone(self, intent: Intent) -> bool:
        """Its retention starts when it is consumed, or expires."""
        if not self._is_whole(intent):
            return True
        possible = [each.call.station_ms for each in intent.consumers if each.accepted is not False]
        ended_ms = min([from_timestamp(intent.payload["expires_at"]), *possible])
        return self._setting.may_be_over(
            "intent_retention_ms", ended_ms, intent.controller, intent.period.start
        )


def _answers_to(writes: list[Attempt]) -> tuple[Evidence, ...]:
    """To the one that was accepted, or else to the last."""
    chosen = [each for each in writes if each.accepted][:1] or writes[-1:]
    return tuple(each.reply.exchange for each in chosen if each.reply)


def _is_retry(write: Attempt, intent: Intent) -> bool:
    return sum(each.event_id == write.event_id for each in intent.consumers) > 1


def _who_may_not_read(
    intent: Intent, is_confined: bool, reader: Caller, call: Call, place: str
) -> str | None:
    if reader.role is Role.PEER:
        return "CS-3.3-18"
    if reader.account != intent.controller:
        return "CS-3.3-17"
    if reader.is_revoked(max(call.start, intent.period.start)):
        return "CS-3.3-16"
    if not is_confined or place == Channel.INTENTS:
        return None
    if call.op in (Op.GET, Op.LIST):
        return "AD-1-11"
    return "CS-3.3-2" if call.op in (Op.SUBSCRIBE, Op.LIST_DELIVERIES) else None
