"""Every register that has been spoken of, and who may read or write it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial

from stationcheck.arkret.protocol.ids import account_actor
from stationcheck.arkret.registry import KeyRow, Op, row_of
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import Evidence, Observation
from stationcheck.jsondata import JsonObject, elements, members
from stationcheck.suites.station.model.account_data.flaws import flaw_in, is_refusal_of_its_own
from stationcheck.suites.station.model.account_data.register import Register
from stationcheck.suites.station.model.account_data.writes import (
    Attempt,
    attempt_in,
    event_in,
)
from stationcheck.suites.station.model.confidences import Confidence, Confidences
from stationcheck.suites.station.model.frames import Item
from stationcheck.suites.station.model.replies import Listing, Reading, Reply
from stationcheck.suites.station.model.setting import Setting, Upheaval
from stationcheck.suites.station.model.traffic import Call, Caller, Role

_REALM_PLACES = ("realms", Op.SCAN, Op.FOLLOW_COMMITS, Op.SNAPSHOT_HEAD, Op.SNAPSHOT_BY_REF)


class Registers:
    def __init__(self, setting: Setting, confidences: Confidences, rows: Sequence[KeyRow]) -> None:
        self._setting, self._confidences, self._rows = setting, confidences, rows
        self._by_account = defaultdict[str, dict[str, Register]](dict)
        self._writes: dict[Call, tuple[Register, Attempt]] = {}
        self._confidence_of = cache(_confidence_of)
        self._writers: set[str] = set()
        """The accounts that are known to hold a value."""
        self._shown_entries: dict[tuple[str, ...], tuple[Register, Reply]] = {}

    def of(self, account: str) -> Iterator[Register]:
        return (each for each in self._by_account[account].values() if each.is_followed)

    def mislisted(self, account: str) -> list[str]:
        return [key for key, each in self._by_account[account].items() if each.mislisted]

    def register(self, account: str, key: str) -> Register | None:
        """None for a key that the registry lacks, about which nothing is prescribed."""
        known = self._by_account[account]
        if key not in known and (row := row_of(key, self._rows)):
            known[key] = Register(self._setting, account, key, row)
        return known.get(key)

    def forget(self, account: str, key: str) -> None:
        if register := self.register(account, key):
            register.is_followed = False

    def sent(self, call: Call) -> Attempt | None:
        write = attempt_in(call)
        if not call.caller or not write:
            return None
        account, envelope = call.caller.account, members(write.content)
        traces = [write.event_id, envelope.get("nonce"), envelope.get("ciphertext")]
        # Unseen, another account may have stored the same bytes, as test fixtures often do.
        confidence = self._confidence_of(account, may_recur=self._setting.is_partial)
        self._confidences.keep(confidence, account, traces)
        # The end of a key is the holder's own choice, unless it names something that others know.
        if ":" in call.key and "ak:" not in call.key:
            self._confidences.keep(
                self._confidence_of(account, may_recur=True), account, [call.key]
            )
        if register := self.register(account, call.key):
            register.history.sent(write)
            self._writes[call] = (register, write)
        return write

    def written(self, call: Call, reply: Reply | None) -> None:
        """Without a reply, the answer was lost."""
        register, write = self._writes.pop(call, (None, None))
        caller = call.caller
        if reply and caller and caller.is_revoked(call.start):
            self._setting.findings.hold(
                "AD-1-2", reply.expect(not reply.ok, "no write by a revoked device")
            )
        if reply and self._setting.is_partial and self._is_flawed(call, reply):
            return
        if register and write and reply:
            register.answered(write, reply, by_holder=call.is_by_active_device)
            self._attribute(call, reply, reply.body)
        elif not write and not (reply and reply.is_refusal):
            self._forget_all_that_it_names(call)

    def read(self, call: Call, reply: Reply) -> None:
        reading = Reading(reply.op, reply.key, reply.response, reply.values)
        owners = self._attribute(call, reply, reply.body)
        if not call.caller or not call.is_by_active_device:
            if owners:
                owners.read(call, reading)
            return
        register = self.register(call.caller.account, call.key)
        if not register or reply.obstacle:
            return
        # A Station may refuse even to get a key that it finds malformed.
        must_answer = call.is_owed_more_than(reply) or (
            reply.is_refusal and register.history.floor.value
        )
        if reply.ok or reply.code == "not_found" or must_answer:
            register.read(call, reading)
            self._keep_stations_value(register, reply.body.get("content"))

    def listed(self, call: Call, reply: Reply) -> None:
        if not call.caller or not call.is_by_active_device or reply.obstacle:
            return
        listing = Listing(reply.op, reply.key, reply.response, reply.values)
        if listing.entries is None and not call.is_owed_more_than(reply):
            return
        account, by_key = call.caller.account, defaultdict[str, list[JsonObject]](list)
        if any(owner != account for owner in self._writers):
            self._setting.findings.saw("AD-1-2")
        for entry in listing.entries or ():
            self._attribute(call, reply, entry)
            by_key[str(entry.get("account_data_key"))].append(entry)
        for key, register in self._by_account[account].items():
            register.listed(call, listing, by_key[key])

    def collected(self, collection: Upheaval, keys: list[str]) -> None:
        """The keys whose tombstones the collector has taken."""
        setting, account = self._setting, str(collection.account)
        for register in (each for each in self.of(account) if each.key in keys):
            history = register.history
            writes = history.writes_of(history.floor.value)
            deletions = [each for each in writes if each.accepted and each.content is None]
            if deletions and history.stood_still(collection.period.start):
                deleted_ms, since = deletions[0].call.station_ms, collection.period.start
                is_due = setting.may_be_over("tombstone_retention_ms", deleted_ms, account, since)
                expected, deletion = (
                    "a tombstone kept for its retention",
                    history.evidence_of(history.floor.value),
                )
                taken = Observation("a key that the gc hook collected", register.key)
                evidence: tuple[Evidence, ...] = (*deletion, collection.evidence, taken)
                setting.findings.hold(
                    "AD-5.3-2", Expectation(is_due, expected, "it collected", evidence)
                )

    def streamed_event(self, call: Call, reader: Caller, frame: Reply, item: Item) -> None:
        actor = item.value.get("actor_id")
        if reader.role is Role.HUMAN and actor and actor != account_actor(reader.account_id):
            foreign = item.expect(
                False, "only the holder's own Events", "another actor's", ("actor_id",)
            )
            self._setting.findings.hold("AD-1-2", foreign)
        elif register := self._by_account[reader.account].get(item.key):
            register.streamed_event(call, frame, item)

    def summarised(self, call: Call, account: str, reply: Reply, row: JsonObject) -> None:
        """By a row of the Station's on the stream, or by an update hint."""
        key = str(row.get("account_data_key"))
        is_hint = "operation" in row
        register = self._by_account[account].get(key) if is_hint else self.register(account, key)
        if register:
            register.summarised(call, reply, row, "AD-5.1-17" if is_hint else "AD-5.5-4")

    def _is_flawed(self, call: Call, reply: Reply) -> bool:
        """A scenario judges its own flawed writes, and knows that the flawless one succeeds."""
        flaw, findings = flaw_in(call, row_of(call.key, self._rows)), self._setting.findings
        if flaw and reply.ok:
            findings.hold(flaw[0], reply.expect(False, f"a refusal of {flaw[1]}"))
            self._forget_all_that_it_names(call)
        elif flaw and is_refusal_of_its_own(call, reply):
            findings.saw(*flaw[0])
        self._attribute(call, reply, members(reply.details.get("current_entry")))
        return bool(flaw)

    def _attribute(self, call: Call, reply: Reply, entry: JsonObject) -> Register | None:
        """Whose an entry is, if it has been shown before: no two have the same bytes and time."""
        reader, marks = call.caller, _marks_of(entry)
        if not (self._setting.is_partial and reader and marks):
            return None
        register, first = self._shown_entries.get(marks, (None, reply))
        if reader.role is not Role.HUMAN:
            return register
        if register and register.account != reader.account:
            leak = reply.expect(
                False, "only the holder's own data", "another account's", (entry, ())
            )
            self._setting.findings.hold("AD-1-2", leak.after(first.exchange))
        bound = members(entry["content"].get("aad")).get("actor_id")
        is_new = not register and bound == account_actor(reader.account_id)
        if is_new and (own := self.register(reader.account, marks[0])):
            self._shown_entries[marks] = (own, reply)
            self._writers.add(reader.account)
        return register

    def _keep_stations_value(self, register: Register, content: object) -> None:
        if register.row.station_only:
            entries = [each for value in members(content).values() for each in elements(value)]
            digests = [members(each).get("entry_digest") for each in entries]
            account = register.account
            self._confidences.keep(self._confidence_of(account), account, digests)

    def _forget_all_that_it_names(self, call: Call) -> None:
        event = event_in(call)
        named = members(members(event.get("actor_id")).get("account_id")).get("principal_id")
        for account in {str(named), call.caller.account if call.caller else ""}:
            for key in {call.key, str(members(event.get("payload")).get("key"))}:
                self.forget(account, key)


def _marks_of(entry: JsonObject) -> tuple[str, ...] | None:
    content = members(entry.get("content"))
    marks = (entry.get("account_data_key"), entry.get("updated_at"), content.get("nonce"))
    is_marked = all(isinstance(each, str) for each in marks)
    return (*map(str, marks), str(entry.get("revision"))) if is_marked else None


def _confidence_of(account: str, *, may_recur: bool = False) -> Confidence:
    return Confidence("an account's data", partial(_who_may_not_read, account), may_recur)


def _who_may_not_read(account: str, reader: Caller, call: Call, place: str) -> str | None:
    if place in _REALM_PLACES:
        return "CS-9-1"
    if reader.account == account:
        return "AD-1-2" if reader.is_revoked(call.start) else None
    if reader.controller == account:  # the text leaves open what a holder's Agents may ask for
        return {Op.SUBSCRIBE: "CS-10.0-4", Op.LIST_DELIVERIES: "CS-10-4"}.get(call.op)
    return "AD-1-2"
