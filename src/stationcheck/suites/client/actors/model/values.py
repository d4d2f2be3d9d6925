"""Account data: each value that is shown was written, is the newest that was kept, and stays."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from stationcheck.arkret.protocol.data_keys import CONTACT_FAMILY, DRAFT_KEY_PREFIX
from stationcheck.arkret.protocol.encrypted_value import unseal
from stationcheck.jsondata import JsonObject, same_json
from stationcheck.suites.client.actors.model.hearing import Findings, Hearing, Lately
from stationcheck.suites.client.actors.scripted_station.calls import content_of
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from stationcheck.suites.client.actors.station_values import VALUES
from stationcheck.suites.client.actors.view import SHOWN, View

Version = tuple[str, int, Any]
"""A key, a revision, and its content or None."""


def versions_in(frame: JsonObject) -> list[Version]:
    data = frame.get("account_data", {})
    own = data.get("station_cas", {})
    rows = (*own.get("upserts", ()), *own.get("removals", ()))
    payloads = (event["payload"] for event in data.get("events", ()))
    return [
        *((p["key"], p["expected_server_revision"] + 1, content_of(p)) for p in payloads),
        *((row["account_data_key"], row["revision"], row.get("content")) for row in rows),
    ]


class Values:
    def __init__(self, station: ScriptedStation) -> None:
        self._station = station
        self._known = defaultdict[str, list[tuple[int, Any]]](list)
        """For each key, the revisions and plaintexts of all that was stored or sent."""
        self._contents = defaultdict[tuple[str, int], list[Any]](list)
        self._contested: set[str] = set()
        self._stored = 0
        self._least: dict[str, int] = {}
        self._shown: set[str] = set()
        self.edited: set[str] = set()
        """A client may show an edit before the Station has taken it."""

    def take(self, frame: JsonObject) -> None:
        for version in versions_in(frame):
            self._learn(*version)

    def at(self, key: str, revision: int) -> Any:
        """Its plaintext, or None."""
        self._catch_up()
        return next((value for own, value in reversed(self._known[key]) if own == revision), None)

    @property
    def has_doubts(self) -> bool:
        return bool(self._contested)

    def is_in_doubt(self, key: str) -> bool:
        return key in self._contested or key in self._station.lies.values

    def breaches(self, view: View, lately: Lately) -> Findings:
        self._catch_up()
        shown: JsonObject = view.state["account_data"]
        for key in shown:
            yield from self._judge(view, key)
        for key in sorted(self._shown - shown.keys()):
            if self._may_be_deleted(key, self._least.get(key, 0)):
                self._least[key] = self._least.get(key, 0) + 1
            elif clause := self._if_gone(key, lately):
                expected, actual = "a verified value to stay", "the client no longer shows it"
                yield clause, view.expect(False, expected, actual, view.in_value(key), key)
        self._shown = set(shown)

    def debts(self, view: View, hearing: Hearing) -> Findings:
        newest: dict[str, tuple[int, Any, str]] = {}
        for frame in hearing.frames:
            for key, revision, content in versions_in(frame):
                if revision > newest.get(key, (0,))[0]:
                    newest[key] = (revision, content, hearing.if_lost(frame))
        for key, (revision, content, clause) in newest.items():
            found = view.value(key)
            if self.is_in_doubt(key) or not _must_be_listed(key):
                continue
            if found and found["revision"] < revision:
                expected = "the newest revision behind the client's cursor"
                actual, shown = "the client shows an older one", view.in_value(key, "revision")
                yield clause, view.expect(False, expected, actual, shown, content or key)
            elif not found and content is not None and not self._may_be_deleted(key, revision):
                expected = "each value behind the client's cursor"
                actual = "the client lacks one that it was sent"
                yield clause, view.expect(False, expected, actual, view.in_value(key), content)
        for key in sorted(hearing.place.track.deleted & self._station.registers.deleted):
            if view.value(key) and key not in self.edited and not self.is_in_doubt(key):
                expected = "no value that a whole baseline lacks"
                actual = "the client still shows a deleted key"
                yield "CS-2.2-1", view.expect(False, expected, actual, view.in_value(key), key)

    def _judge(self, view: View, key: str) -> Findings:
        found = view.state["account_data"][key]
        by_station = key in VALUES
        if lie := self._station.lies.about_value(key, found["value"]):
            shown = view.in_value(key, "value")
            yield lie.clause, view.expect(False, f"no use of {lie.what}", SHOWN, shown, key)
            return
        revisions = [own for own, value in self._known[key] if same_json(value, found["value"])]
        if key in self.edited and found["revision"] not in revisions:
            return
        if not revisions or (found["revision"] not in revisions and not self.is_in_doubt(key)):
            expected = "a value that the key has had, at its revision"
            actual = (
                "a true value at another revision" if revisions else "a value that nobody wrote"
            )
            shown = view.in_value(key, "revision" if revisions else "value")
            yield (
                "AD-5.5-6" if by_station else "AD-3-7",
                view.expect(False, expected, actual, shown, key),
            )
        elif max(revisions) < self._least.get(key, 0):
            expected = "no older value after a newer one"
            actual, shown = "the client went back to one", view.in_value(key, "revision")
            yield (
                "AD-5.5-6" if by_station else "CS-2.3-2",
                view.expect(False, expected, actual, shown, key),
            )
        else:
            least = found["revision"] if found["revision"] in revisions else min(revisions)
            self._least[key] = max(least, self._least.get(key, 0))

    def _if_gone(self, key: str, lately: Lately) -> str | None:
        """To fail closed, a client may withhold a key, but not for a tag that fails."""
        station, lies = self._station, self._station.lies.values.get(key, ())
        if key in self._contested or not _must_be_listed(key):
            return None
        if station.registers[key].content is None:
            return None
        if lies:
            return "AD-3-8" if all(lie.clause == "AD-3-8" for _, lie in lies) else None
        if key in self.edited:
            return None
        return "AD-5.5-8" if lately.was_killed else "CS-2.3-1"

    def _may_be_deleted(self, key: str, since: int) -> bool:
        contents = (self._contents[key, own] for own, _ in self._known[key] if own > since)
        return any(None in each for each in contents)

    def _catch_up(self) -> None:
        history = self._station.registers.history
        for entry in history[self._stored :]:
            self._learn(entry.key, entry.revision, entry.content)
        self._stored = len(history)

    def _learn(self, key: str, revision: int, content: Any) -> None:
        contents = self._contents[key, revision]
        if content not in contents:
            if contents:
                self._contested.add(key)
            contents.append(content)
            self._known[key].append((revision, self._plaintext(key, content)))

    def _plaintext(self, key: str, content: Any) -> Any:
        if key in VALUES or content is None:
            return content
        cast = self._station.cast
        with suppress(ValueError):
            return unseal(cast.account_secret, cast.phone.actor, key, content)
        return None


def _must_be_listed(key: str) -> bool:
    """A driver may show contacts and drafts in their own ways alone."""
    return not key.startswith((CONTACT_FAMILY, DRAFT_KEY_PREFIX))
