"""A Station's answers, and what scenarios can expect of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from http import HTTPStatus
from typing import Any, TypeGuard

from stationcheck.arkret.registry import PROBLEM_TYPE_PREFIX, Op
from stationcheck.engine.http.responses import Response
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive, Unjudged
from stationcheck.engine.verdicts.recorder import Expectation
from stationcheck.engine.verdicts.records import (
    IN_HEADER,
    IN_REQUEST,
    STATUS,
    Exchange,
    Observation,
)
from stationcheck.jsondata import (
    JsonObject,
    JsonPath,
    elements,
    json_size,
    members,
    path_to,
    pointer,
    same_json,
    show_json,
)
from stationcheck.suites.station.model.contrast import contrasting
from stationcheck.suites.station.model.values import State, ValueNames

_PROBLEM_MEMBERS = {
    "type",
    "title",
    "status",
    "detail",
    "instance",
    "reason_code",
    "retry_after_ms",
}
_DETAIL_MEMBERS = {"account_data_key", "current_revision", "current_entry"}
_ENTRIES = "account_data_entries"
_NO_SUCH_OPERATION = {"unrecognized_endpoint", "not_implemented", "unsupported_operation_version"}
_NO_SUCH_ROUTE = (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED, HTTPStatus.NOT_IMPLEMENTED)
_OVER_A_LIMIT = {"payload_too_large", "quota_exceeded", "limit_exceeded"}


class SessionRefused(Inconclusive):
    """The adapter, or its clock, may be at fault as well as the Station."""


Place = tuple[Any, JsonPath]
"""An object or list within an answer's body, and the way from there to a value."""


def is_revision(value: object) -> TypeGuard[int]:
    return type(value) is int and value >= 0


def problem_code(body: object) -> str | None:
    problem_type = members(body).get("type")
    if isinstance(problem_type, str) and problem_type.startswith(PROBLEM_TYPE_PREFIX):
        return problem_type.removeprefix(PROBLEM_TYPE_PREFIX)
    return None


@dataclass(frozen=True)
class Reply:
    op: Op
    key: str | None
    response: Response
    values: ValueNames

    @property
    def exchange(self) -> Exchange:
        return self.response.exchange

    @property
    def status(self) -> int:
        return self.exchange.status

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_refusal(self) -> bool:
        return 400 <= self.status < 500

    @property
    def is_rejected_softly(self) -> bool:
        """The submission of a shared Event may be refused in a 2xx."""
        return self.op is Op.SUBMIT_EVENT and self.ok and self.body.get("status") == "rejected"

    @property
    def body(self) -> JsonObject:
        return members(self.response.json)

    @cached_property
    def size(self) -> int:
        """As canonical JSON, without the newline."""
        return json_size(self.response.json)

    @property
    def media_type(self) -> str:
        return (self.exchange.header("Content-Type") or "no type").partition(";")[0].strip().lower()

    @property
    def code(self) -> str | None:
        return problem_code(self.response.json)

    @property
    def looks_unrouted(self) -> bool:
        """Whether a Station without the operation would answer so."""
        if self.op is Op.GET and self.code == "not_found":
            return False
        return self.code in _NO_SUCH_OPERATION or self.status in _NO_SUCH_ROUTE

    @property
    def details(self) -> JsonObject:
        """From the root of the Problem or from under `details`: the texts allow either."""
        nested = self.body.get("details")
        if isinstance(nested, dict) and nested.keys() & _DETAIL_MEMBERS:
            return nested | {name: self.body[name] for name in self.body.keys() & _DETAIL_MEMBERS}
        return {name: value for name, value in self.body.items() if name not in _PROBLEM_MEMBERS}

    @property
    def summary(self) -> str:
        if self.code:
            return f"{self.status} {self.code}"
        if self.response.json_fault and self.exchange.response_body:
            return f"{self.status} with a body that is not JSON ({self.media_type})"
        return str(self.status) if self.ok else f"{self.status} with no Arkret Problem type"

    def expect(
        self, held: bool, expected: str, actual: str | None = None, at: Place | str | None = None
    ) -> Expectation:
        """Without `actual`, and of a refusal, the status and the code are what counts.

        As text, `at` is an `offending`.
        """
        offending, whole = STATUS if actual is None or not self.ok else None, self.response.json
        if isinstance(at, str):
            offending, whole = at, None if at.startswith(IN_REQUEST) else whole
        elif at and not held and (path := path_to(whole, at[0])) is not None:
            offending = pointer((*path, *at[1]))
        elif at and self.ok and not isinstance(whole, dict):
            offending = ""
        return Expectation(
            held, expected, actual or self.summary, (self.exchange,), offending, whole=whole
        )

    def detail(self, member: str) -> Place:
        return self._at(self.details, member)

    def place_of(self, text: str, member: str = "") -> str:
        """Of a text that it holds. Outside that member, if it has one, the text may be in order."""
        part = {member: self.body[member]} if member in self.body else self.response.json
        if (path := path_of(text, part)) is not None:
            return pointer(path)
        headers = (name for name, value in self.exchange.response_headers if text in value)
        return next((IN_HEADER + name for name in headers), "")

    def _at(self, holder: JsonObject, member: str) -> Place:
        """Details are gathered from the root and from `details`, into an object of their own."""
        if path_to(self.response.json, holder) is None:
            holder = self.body if member in self.body else self.body.get("details", self.body)
        return holder, (member,)

    @property
    def obstacle(self) -> Unjudged | None:
        """Why the Station did not take the request for what it was meant to be."""
        if self.ok:
            return None
        if self.status == HTTPStatus.UNAUTHORIZED or self.code == "auth_expired":
            reason = f"the Station refuses the adapter's session or signing key: {self.summary}"
            return SessionRefused(reason, self.exchange)
        if self.code in _NO_SUCH_OPERATION or self.status == HTTPStatus.NOT_IMPLEMENTED:
            reason = f"the Station does not serve this use of {self.op}: {self.summary}"
            return Blocked(reason, self.exchange)
        if self.code in _OVER_A_LIMIT or self.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return Blocked(f"the Station refuses for size or quota: {self.summary}", self.exchange)
        return None

    def ensure_served(self) -> None:
        if obstacle := self.obstacle:
            raise obstacle

    def expect_no_text(self, text: str, what: str, place: str, reader: str) -> Expectation:
        """For a text that it has been found to hold."""
        found = Observation(f"shown to {reader}", text)
        actual = f"one in {place}" if self.ok else "one in a refusal"
        leak = self.expect(False, f"no trace of {what}", actual, self.place_of(text, place))
        return leak.after(found)

    def accepted(self, what: str = "it") -> Expectation:
        self.ensure_served()
        return self.expect(self.ok, f"{what} to be accepted")

    def refused(self, code: str | None = None, of: str = "", at: str | None = None) -> Expectation:
        """Without a code any 4xx will do, so show too that the flawless request succeeds.

        `of` names the request by its flaw, and `at` is where that lies, to be marked if it passed.
        """
        of, at = of and f" of {of}", at if self.ok else None
        if code is None:
            return self.expect(self.is_refusal, f"a refusal (any 4xx){of}", at=at)
        if self.code != code:
            self.ensure_served()
        held = self.is_refusal and self.code == code
        return self.expect(held, f"a refusal with {code}{of}", at=at)

    def accepted_or_refused(self) -> Expectation:
        return self.expect(self.ok or self.is_refusal, "success or a refusal (any 4xx)")

    def repeats_or_conflicts(self, first: State) -> Expectation:
        """The two valid answers to an exact retry of an accepted write."""
        answer = self.confirms(first) if self.ok else self.refused("cas_conflict")
        expected = f"cas_conflict, or the first outcome (revision {first.revision}) again"
        return replace(answer, expected=expected)

    def confirms(self, written: State) -> Expectation:
        revision = self.has_revision(written.revision)
        return revision and self.echoes(written.content) if written.live else revision

    def has_revision(self, revision: int) -> Expectation:
        return self._shows(self.body, "revision", revision)

    def echoes(self, content: Any) -> Expectation:
        return self._holds(self.body, content)

    def has_closed_details(self) -> Expectation:
        expected = "details of account_data_key, current_revision and at most current_entry"
        details = self.details
        if foreign := sorted(details.keys() - _DETAIL_MEMBERS):
            actual = f"details that also hold {', '.join(foreign)}"
            return self.expect(False, expected, actual, self._at(details, foreign[0]))
        if not isinstance(details.get("account_data_key"), str):
            at = self._at(details, "account_data_key")
            return self.expect(False, expected, "details with no account_data_key", at)
        if not is_revision(details.get("current_revision")):
            at = self._at(details, "current_revision")
            return self.expect(False, expected, _member(details, "current_revision"), at)
        return self.expect(True, expected)

    def reports(self, state: State) -> Expectation:
        """The details are closed, and name the key and its true revision."""
        return (
            self.has_closed_details()
            and self._shows(self.details, "account_data_key", state.key)
            and self._shows(self.details, "current_revision", state.revision)
        )

    def carries_entry(self, state: State) -> Expectation:
        entry = self.details.get("current_entry")
        if not isinstance(entry, dict):
            actual = _member(self.details, "current_entry")
            at = self._at(self.details, "current_entry")
            return self.expect(False, "the live value as current_entry", actual, at)
        return self._is_entry_of(entry, state)

    def omits_entry(self) -> Expectation:
        details, name = self.details, "current_entry"
        if name not in details:
            return self.expect(True, f"no {name}")
        return self.expect(False, f"no {name}", _member(details, name), self._at(details, name))

    def _is_entry_of(self, entry: JsonObject, state: State) -> Expectation:
        return (
            self._shows(entry, "account_data_key", state.key)
            and self._shows(entry, "revision", state.revision)
            and self._holds(entry, state.content)
        )

    def _shows(self, holder: JsonObject, member: str, value: object) -> Expectation:
        actual = _member(holder, member) if holder else f"{self.summary} and no {member}"
        held = same_json(holder.get(member), value)
        at = None if held else self._at(holder, member)
        return self.expect(held, f"{member} {show_json(value)}", actual, at)

    def _holds(self, entry: JsonObject, content: Any) -> Expectation:
        if "content" in entry and same_json(entry["content"], content):
            return Expectation(True, "the value that was written", "it", (self.exchange,))
        expected = self.values.describe(content)
        if "content" not in entry:
            return self.expect(
                False, expected, f"{self.summary} and no content", (entry, ("content",))
            )
        found = entry["content"]
        actual = self.values.describe(found, unlike=content)
        other = self.expect(False, expected, actual, (entry, ("content",)))
        return other if self.values.knows(found) else contrasting(other, content, found)


class Reading(Reply):
    """The answer to a GET of one key."""

    @property
    def revision(self) -> int | None:
        shown = self.body.get("revision") if self.ok else self.details.get("current_revision")
        return shown if is_revision(shown) else None

    def has_content(self, content: Any) -> Expectation:
        """None stands for no live value."""
        if content is not None:
            entry = self.body if self.ok else {}
            return self._holds(entry, content) and self._shows(entry, "account_data_key", self.key)
        actual = self.summary
        if self.ok and "content" in self.body:
            actual += f" with {self.values.describe(self.body['content'])}"
        absent = self.is_refusal and self.code == "not_found"
        return self.expect(absent, "not_found", actual, STATUS)

    def has_revision(self, revision: int) -> Expectation:
        if self.ok:
            return self._shows(self.body, "revision", revision)
        return self._shows(self.details, "current_revision", revision)

    def not_below(self, revision: int) -> Expectation:
        fell = self.revision is not None and self.revision < revision
        at = (self.body, ("revision",)) if self.ok else self._at(self.details, "current_revision")
        return self.expect(
            not fell, f"revision {revision} or above", f"revision {self.revision}", at
        )

    def shows(self, state: State) -> Expectation:
        return self.has_content(state.content) and self.has_revision(state.revision)


class Listing(Reply):
    """The answer to a list of the account's keys."""

    @cached_property
    def entries(self) -> list[JsonObject] | None:
        entries = self.body.get(_ENTRIES)
        usable = self.ok and isinstance(entries, list) and all(isinstance(e, dict) for e in entries)
        return entries if usable else None

    def agrees_with(self, state: State, found: list[JsonObject] | None = None) -> Expectation:
        """`found` are its entries of that key, for a caller who has sorted them out."""
        if self.entries is None:
            actual, at = f"{self.summary} without that list", f"/{_ENTRIES}" if self.ok else STATUS
            return self.expect(False, _ENTRIES, actual, at)
        if found is None:
            found = [entry for entry in self.entries if entry.get("account_data_key") == state.key]
        count = f"{len(found)}, among {len(self.entries)} entries in all"
        surplus = (found[-1], ()) if found else f"/{_ENTRIES}/-"
        if state.live:
            once = self.expect(len(found) == 1, f"one entry for {state.key}", count, surplus)
            return once and self._is_entry_of(found[0], state)
        # A list may show a tombstone, but never with a value that was once live.
        expected = f"no live entry for {state.key}"
        for entry in found:
            if self.values.knows(entry.get("content")):
                actual = self.values.describe(entry["content"])
                return self.expect(False, expected, actual, (entry, ("content",)))
            if not (current := self._shows(entry, "revision", state.revision)):
                return current
        return self.expect(len(found) <= 1, expected, count, surplus)


def _member(holder: JsonObject, name: str) -> str:
    return f"{name} {show_json(holder[name])}" if name in holder else f"no {name}"


def path_of(text: str, value: Any) -> JsonPath | None:
    """To the first string that holds the text, or the member whose name does."""
    if isinstance(value, str):
        return () if text in value else None
    inner: Iterable[tuple[str | int, Any]] = (
        value.items() if isinstance(value, dict) else enumerate(elements(value))
    )
    for name, member in inner:
        if (rest := () if text in str(name) else path_of(text, member)) is not None:
            return (name, *rest)
    return None
