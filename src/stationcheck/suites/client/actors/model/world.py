"""The model's front. It reads what the Station has been asked since the driver's last reply."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.evidence import naming_the_lie
from stationcheck.suites.client.actors.model.cursors import Cursors
from stationcheck.suites.client.actors.model.drafts import Drafts
from stationcheck.suites.client.actors.model.handlers import Handlers
from stationcheck.suites.client.actors.model.hearing import Finding, Findings, Hearing, Lately
from stationcheck.suites.client.actors.model.results import Results
from stationcheck.suites.client.actors.model.timelines import Timelines
from stationcheck.suites.client.actors.model.values import Values
from stationcheck.suites.client.actors.model.writes import Writes
from stationcheck.suites.client.actors.scripted_station.calls import Call, give_cause_to_back_off
from stationcheck.suites.client.actors.scripted_station.chains import Chain
from stationcheck.suites.client.actors.scripted_station.feed import Place
from stationcheck.suites.client.actors.scripted_station.station import HANDLER_PATH, ScriptedStation
from stationcheck.suites.client.actors.view import View

REALM_READS = (Op.SCAN, Op.SNAPSHOT_HEAD, Op.SNAPSHOT_BY_REF, Op.AUTHORITY_BUNDLE, Op.LIST_STREAMS)


class World:
    def __init__(self, station: ScriptedStation) -> None:
        self._station = station
        self._values, self._timelines = Values(station), Timelines(station)
        self._writes, self._results = (
            Writes(station, self._values),
            Results(station, self._timelines),
        )
        self._drafts, self._handlers, self._cursors = Drafts(station), Handlers(station), Cursors()
        self._calls = self._subscriptions = 0
        self._lately = Lately()
        self._last_heard: object = None
        self.place: Place | None = None
        """That of the newest cursor which this process has presented."""
        self._claim: Call | None = None
        """The subscription that has presented it."""
        self.breaches: list[Finding] = []
        """Those of the first call that showed any. What follows from them proves nothing."""

    @property
    def has_heard_lies(self) -> bool:
        """After one, a client may start over, or stop for good."""
        station, parts = self._station, (self._timelines, self._handlers, self._values)
        return bool(station.lies) or station.feed.has_lied or any(p.has_doubts for p in parts)

    @property
    def was_interrupted(self) -> bool:
        """After a request that has failed, a client may back off."""
        calls = self._station.server.calls
        has_failed = any(call.op is None and not call.accepted for call in calls)
        return has_failed or give_cause_to_back_off(calls)

    def may_have_stopped(self, stream: Chain) -> bool:
        return self._timelines.is_in_doubt(stream.ref["realm_id"])

    def had_previews(self, stream: Chain) -> bool:
        return self._timelines.had_previews(stream)

    def is_verifiable(self, stream: Chain, position: int) -> bool:
        return self._timelines.is_verifiable(stream, position)

    def value_at(self, key: str) -> Any:
        """The plaintext that the Station holds now, or None."""
        return self._values.at(key, self._station.registers[key].revision)

    def asking(self, name: str, arguments: JsonObject) -> None:
        if name == "write":
            self._writes.asked(arguments["key"], arguments["set"])

    def killed(self, *, is_blind: bool = False) -> None:
        self.note(self._read_requests())
        self._handlers.killed(is_blind=is_blind)
        self._cursors.killed()
        self._last_heard = None
        self.place, self._lately = None, replace(self._lately, was_killed=True)

    def replied(self, name: str, arguments: JsonObject, state: JsonObject, *, ok: bool) -> None:
        calls = self._station.server.calls[self._calls :]
        found = list(self._read_requests())
        if name == "write" and ok:
            found += self._writes.answered(arguments["key"], arguments["set"], calls)
        view, lately = self.view(state, calls), self._lately
        found += chain(
            self._values.breaches(view, lately),
            self._timelines.breaches(view, lately),
            self._results.breaches(view),
            self._drafts.breaches(view),
            self._handlers.breaches(view),
        )
        if self.place and self.place.behind is not self._last_heard:
            self._last_heard = self.place.behind
            found += self.debts(view, Hearing(self.place))
        self.note(found)
        self._lately = Lately(lost_its_cursor=lately.lost_its_cursor and not self._is_following)

    def view(self, state: JsonObject, calls: list[Call]) -> View:
        """It cites the last round that brought anything, or else the last request."""
        rounds = [c for c in calls if any(frame.get("kind") == "delta" for frame in c.told)]
        return View(state, (*(rounds or calls)[-1:],), self._station.server.calls)

    def debts(self, view: View, hearing: Hearing) -> list[Finding]:
        if not hearing.has_whole_baseline:
            return []
        parts = (self._values, self._timelines, self._results, self._drafts, self._handlers)
        if hearing.place is self.place:
            view = replace(view, cited=(self._claim,))
        return [each for part in parts for each in part.debts(view, hearing) if not each[1]]

    @property
    def _is_following(self) -> bool:
        place = self.place
        return bool(place and not place.track.refusal and Hearing(place).has_whole_baseline)

    def note(self, findings: Iterable[Finding]) -> None:
        broken = [each for each in findings if not each[1]]
        self.breaches = self.breaches or [
            (clause, naming_the_lie(self._station, each)) for clause, each in broken
        ]

    def _read_requests(self) -> Findings:
        calls, subscriptions = self._station.server.calls, self._station.feed.subscriptions
        for call in calls[self._calls :]:
            yield from self._take(call)
        for each in subscriptions[self._subscriptions :]:
            yield from self._cursors.take(each, has_cause_to_start_over=self.has_heard_lies)
            if each.is_refused_for_its_cursor:
                self._lately = replace(self._lately, lost_its_cursor=True)
            # One for a few streams says nothing of what the client does with the rest.
            if "stream_refs" not in each.call.query.get("filter", ""):
                self.place, self._claim = each.place, each.call
        self._calls, self._subscriptions = len(calls), len(subscriptions)

    def _take(self, call: Call) -> Findings:
        if call.op is Op.SUBSCRIBE:
            for frame in call.told:
                self._values.take(frame)
                self._timelines.take_frame(frame)
                self._results.take(frame)
                self._handlers.take_page(frame.get("to_device", {}))
        elif call.op is Op.LIST_DELIVERIES:
            for page in call.told:
                self._handlers.take_listed(page)
        elif call.op in REALM_READS:
            self._timelines.take_read(call)
        elif call.op in (Op.REPLACE, Op.DELETE):
            yield from self._writes.take(call)
        elif call.url.endswith(HANDLER_PATH):
            self._handlers.take_step(call)
