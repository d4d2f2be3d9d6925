"""What the adapter's hooks do to the world. Each has had its effect when it returns."""

from collections.abc import Callable
from dataclasses import dataclass

from stationcheck.arkret.registry import History
from stationcheck.jsondata import JsonObject
from stationcheck.suites.station.model.account_data.registers import Registers
from stationcheck.suites.station.model.deliveries import WELCOME
from stationcheck.suites.station.model.moments import Period
from stationcheck.suites.station.model.notifications import Notifications
from stationcheck.suites.station.model.queues import Queues
from stationcheck.suites.station.model.realms.society import Society
from stationcheck.suites.station.model.realms.streams import Act, Stream
from stationcheck.suites.station.model.setting import CLOCK, COLLECT, RESTARTS, Setting, Upheaval

Outcome = Callable[[JsonObject], object]
"""Takes the hook's result."""


@dataclass
class Arrangements:
    setting: Setting
    registers: Registers
    queues: Queues
    notifications: Notifications
    society: Society

    def begin(self, hook: str, given: JsonObject, period: Period) -> Outcome | None:
        """`hook` is the name of the adapter's method, and `given` its arguments."""
        account = _principal(given.get("account_id"))
        if stream := self.society.stream_in(given):
            return self._act(hook, given, period, stream)
        if hook in RESTARTS:
            self.setting.upheavals.append(Upheaval(hook, period))
        elif hook == "advance_clock":
            self.setting.upheavals.append(Upheaval(CLOCK, period, given["ms"]))
            self.setting.station_ms += given["ms"]
        elif hook == "collect":
            upheaval = Upheaval(
                COLLECT, period, given["after_ms"], account, self.setting.station_ms
            )
            self.setting.upheavals.append(upheaval)
            return lambda result: self.registers.collected(upheaval, result["collected_keys"])
        elif hook in ("revoke_device", "replace_agent_key"):
            self._revoke(account, given.get("device_id"), period)
        elif hook == "write_station_value" and (
            key := self.registers.register(account, given["key"])
        ):
            key.is_read_back = False
        elif hook == "withdraw_approval":
            self.notifications.may_end(self._controller_of(account))
        return lambda result: self._made(hook, given, period, result)

    def _made(self, hook: str, given: JsonObject, period: Period, result: JsonObject) -> None:
        account = _principal(given.get("account_id"))
        first = [_principal(each) for each in given.get("member_account_ids", ())]
        if hook == "create_realm":
            self.society.found(result["realm_id"], History(given["history_access"]), period, first)
        elif hook == "create_circle":
            self.society.nest(given["realm_id"], result["circle_id"], period, account, first)
        elif hook == "create_sidecar":
            self.society.nest(given["realm_id"], result["sidecar_id"], period, account, [account])
        elif hook == "request_approval":
            self.notifications.requested(
                self._controller_of(account), result["approval_request_id"]
            )
        elif delivery := self.queues.add(WELCOME, result.get("welcome") or {}, period):
            delivery.queued = True

    def _act(self, hook: str, given: JsonObject, period: Period, stream: Stream) -> Outcome | None:
        society, account = self.society, _principal(given.get("account_id"))
        if hook == "post_messages":
            posts = society.posting(stream, period, given["texts"])
            return lambda result: society.committed(stream, posts, result["event_ids"])
        if hook == "mention":
            act = Act(period)
        elif hook in ("join_stream", "leave_stream"):
            act = society.move(stream, account, period, joins=hook == "join_stream")
            self.notifications.may_end(account)
        else:
            return None
        return lambda result: society.committed(stream, [act], [result["event_id"]])

    def _revoke(self, account: str, device_id: str | None, period: Period) -> None:
        for caller in self.setting.callers.values():
            if caller.account == account and device_id in (None, caller.endpoint):
                caller.active.changes.append((period, False))
                self.notifications.may_end(caller.controller or "")

    def _controller_of(self, agent: str) -> str:
        callers = self.setting.callers.values()
        return next((each.controller or "" for each in callers if each.account == agent), "")


def _principal(account_id: JsonObject | None) -> str:
    return str(account_id["principal_id"]) if account_id else ""
