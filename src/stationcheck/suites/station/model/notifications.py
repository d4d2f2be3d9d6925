"""Notifications. Their ids are the Station's choice, so the model learns them as they come."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import partial

from stationcheck.arkret.registry import Channel
from stationcheck.engine.verdicts.records import Evidence, Observation
from stationcheck.suites.station.model.confidences import Confidence, Confidences
from stationcheck.suites.station.model.findings import Debt
from stationcheck.suites.station.model.frames import Item, due_in
from stationcheck.suites.station.model.moments import EVER
from stationcheck.suites.station.model.setting import Setting
from stationcheck.suites.station.model.traffic import Call, Caller

_PROJECTION = "ak:notification_projection:"


@dataclass
class _Seen:
    chain_began: float
    at: float
    is_removed: bool
    told: Evidence
    """The frame that has shown it, or else its removal."""


class Notifications:
    def __init__(self, setting: Setting, confidences: Confidences) -> None:
        self._setting, self._confidences = setting, confidences
        self._seen: dict[str, dict[str, _Seen]] = {}
        self._ended: dict[str, float] = {}

    def requested(self, controller: str, request_id: str) -> None:
        confidence = Confidence("an approval request", partial(_who_may_not_read, controller))
        self._confidences.keep(confidence, controller, [request_id])

    def may_end(self, account: str) -> None:
        """Something is being done that can take one away, such as a withdrawal or a leave."""
        self._ended[account] = self._setting.now

    def shown(self, reader: Caller, item: Item, chain_began: float) -> None:
        own = self._seen.setdefault(reader.account, {})
        first = _Seen(chain_began, self._setting.now, item.removes, item.exchange)
        seen = own.setdefault(item.key, first)
        if item.removes:
            seen.is_removed, seen.told = True, item.exchange

    def debts(
        self, account: str, live: Container[str], began: float, as_of: float
    ) -> Iterator[Debt]:
        """What one device has been told, the others are due."""
        for key, seen in self._seen.get(account, {}).items():
            clause = "CS-3.1.2-1" if key.startswith(_PROJECTION) else "CS-3.1.1-1"
            if seen.at >= as_of or account not in self._setting.whole:
                continue
            may_have_ended = self._ended.get(account, EVER) >= seen.chain_began
            is_aged = self._setting.aged_ms(min(seen.chain_began, began), account)
            if seen.is_removed and key in live and not is_aged:
                expected = "a notification's removal on each device"
            elif not (seen.is_removed or key in live or may_have_ended or is_aged):
                expected = "a notification on each device"
            else:
                continue
            cause = (Observation("the notification", key), seen.told)
            yield Debt(clause, expected, "one without it", due_in(Channel.NOTIFICATIONS), cause)


def _who_may_not_read(controller: str, reader: Caller, call: Call, _: str) -> str | None:
    is_involved = controller in (reader.account, reader.controller)
    return None if is_involved and not reader.is_revoked(call.start) else "CS-3.1.1-1"
