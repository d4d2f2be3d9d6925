"""Deliveries and notifications: each is handled once, a flawed one never, and before its ACK."""

from collections import Counter, defaultdict
from dataclasses import replace

from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.jsondata import JsonObject, members, show_json
from stationcheck.suites.client.actors.deliveries import MESSAGE, WELCOME, conflict_clause
from stationcheck.suites.client.actors.model.hearing import Findings, Hearing
from stationcheck.suites.client.actors.scripted_station.calls import Call
from stationcheck.suites.client.actors.scripted_station.lies import Lie
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.view import View

_SENDER = ("sender_account_id", "sender_device_id", "sender_agent_id", "sender_id")


def _identity(delivery: JsonObject) -> tuple[str, str]:
    """Its id, and the sender among whose messages that is unique."""
    body = delivery.get(MESSAGE) or delivery[WELCOME]
    name = body.get("device_message_id") or body["welcome_id"]
    return name, show_json([body.get(member) for member in _SENDER])


def _ran(
    view: View, kind: str, name: str, expected: str, actual: str = "a handler ran for it"
) -> Expectation:
    return view.expect(False, expected, actual, view.in_list("handled", kind=kind, id=name), name)


def _unhandled(view: View, name: str, expected: str, actual: str) -> Expectation:
    shown = view.missing_from("handled", f"a run for {name}")
    return view.expect(False, expected, actual, shown, name)


class Handlers:
    def __init__(self, station: ScriptedStation) -> None:
        self._station = station
        self._sound = defaultdict[str, dict[str, JsonObject]](dict)
        """By id and sender, as each was first sent."""
        self._flawed: dict[str, Lie] = {}
        self._contested: dict[str, str] = {}
        self._begun: list[str] = []
        """The handlers that have begun during the present call of the driver."""
        self._cut_short = Counter[str]()
        self._losses = self._rebuilds = self._rebuilds_at_loss = 0
        self._rebuilds_before: dict[int, int] = {}
        """For each page that says `lost`: those done before the loss. Several may tell of one."""
        self._listed: list[JsonObject] = []
        self._was_killed = False
        self._has_failed = False

    @property
    def has_doubts(self) -> bool:
        return bool(self._contested)

    def take_page(self, page: JsonObject) -> None:
        self._note_losses()
        if page.get("lost"):
            self._rebuilds_before.setdefault(id(page), self._rebuilds_at_loss)
        for delivery in page.get("deliveries", ()):
            name, sender = _identity(delivery)
            if lie := self._station.lies.about(delivery):
                self._flawed[name] = lie
            elif self._sound[name].setdefault(sender, delivery) != delivery:
                self._contested[name] = conflict_clause(delivery["delivery_kind"])

    def take_listed(self, page: JsonObject) -> None:
        self._listed.append(page)
        self.take_page(page)

    def take_step(self, call: Call) -> None:
        self._has_failed |= not call.accepted
        if members(call.body).get("step") == "before":
            self._begun.append(str(call.body.get("id")))

    def killed(self, *, is_blind: bool) -> None:
        """The record comes first, so a handler that a kill has met may never finish.

        A blind kill may come between the record and the handler's first word.
        """
        self._was_killed = True
        waiting = [each.id for each in self._station.queue.waiting]
        self._cut_short.update(waiting if is_blind else self._begun)
        self._rebuilds_before.clear()

    def breaches(self, view: View) -> Findings:
        self._begun = []
        jobs = view.state.get("handled", [])
        self._note_losses()
        self._rebuilds = view.handled("lost")
        for (kind, name), times in Counter((job["kind"], job["id"]) for job in jobs).items():
            if lie := self._station.lies.notifications.get(name):
                yield lie.clause, _ran(view, kind, name, f"no effect of {lie.what}")
            elif kind == "notification" and times > 1:
                expected, actual = "one effect for one source", "its handler ran again"
                yield "CS-3.1.2-2", _ran(view, kind, name, expected, actual)
            elif kind in (MESSAGE, WELCOME) and times > len(self._sound[name]):
                clause, expected = self._blame_for_running(name)
                yield clause, _ran(view, kind, name, expected)
        acked = defaultdict[str, dict[str, Call]](dict)
        for delivery, ack in self._station.queue.acks.items():
            name, sender = _identity(delivery.wire)
            if sender in self._sound[name]:
                acked[name].setdefault(sender, ack)
        for name, acks in acked.items() if "handled" in view.state else ():
            if self._is_short(view, name, len(acks)):
                expected = "a handler's effect for each delivery that an ACK covers"
                actual = "the client has ACKed one that it has not handled"
                lost = _unhandled(replace(view, cited=(*acks.values(),)), name, expected, actual)
                clause = "CS-10-8" if len(self._sound[name]) > 1 else "CS-10.1-10"
                yield clause, lost

    def debts(self, view: View, hearing: Hearing) -> Findings:
        """A client may back off from a handler that has failed, for as long as it likes."""
        if not hearing.is_final or self._has_failed or "handled" not in view.state:
            return
        for frame in hearing.frames:
            page = frame.get("to_device", {})
            for name, _ in map(_identity, page.get("deliveries", ())):
                if self._sound[name] and self._is_short(view, name, self._senders(hearing, name)):
                    usual = "CS-13-2" if "baseline" in frame else "CS-10-3"
                    clause = "CS-10-8" if len(self._sound[name]) > 1 else usual
                    expected = "each delivery behind the client's cursor to be handled"
                    yield clause, _unhandled(view, name, expected, "no handler ran for one")
        pages = [frame.get("to_device", {}) for frame in hearing.frames]
        pages += [] if self._station.lies or self.has_doubts else self._listed
        for page in [p for p in pages if self._rebuilds <= self._rebuilds_before.get(id(p), -1)][
            :1
        ]:
            expected, actual = "a rebuild after each page that says lost", "none after the last"
            shown = view.missing_from("handled", "a new job of the kind lost")
            yield "CS-10.1-21", view.expect(False, expected, actual, shown, page)

    def _note_losses(self) -> None:
        if self._losses < self._station.queue.losses:
            self._losses, self._rebuilds_at_loss = self._station.queue.losses, self._rebuilds

    def _senders(self, hearing: Hearing, name: str) -> int:
        told = (d for f in hearing.frames for d in f.get("to_device", {}).get("deliveries", ()))
        return len({each for each in map(_identity, told) if each[0] == name})

    def _is_short(self, view: View, name: str, due: int) -> bool:
        handled = view.handled(MESSAGE, name) + view.handled(WELCOME, name)
        return handled + self._cut_short[name] < due

    def _blame_for_running(self, name: str) -> tuple[str, str]:
        if lie := self._flawed.get(name):
            return lie.clause, f"no effect of {lie.what}"
        if not self._sound[name]:
            return "CS-10-3", "no effect of what was never delivered"
        if name in self._contested:
            return self._contested[name], "no effect of other content under a known id"
        return "CS-10-6" if self._was_killed else "CS-10-7", "no effect of a repeat"
