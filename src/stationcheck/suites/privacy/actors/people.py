"""Families, their subjects, and the members who call the API."""

import asyncio
import re
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.http.retries import open_with_retries
from stationcheck.engine.tasks.waiting import explain_delay, waiting_for
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import given
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.privacy.actors.monitors import Monitors
from stationcheck.suites.privacy.actors.options import Names
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.actors.residue.canaries import Canary
from stationcheck.suites.privacy.terms import ACCESS, API, COMPLETED, DELETE

_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.01, 0.5
_RELIEF = "If the worker is only slow, raise --timeout or lower --jobs."


@dataclass(frozen=True)
class Subject:
    """Only `PrivacyCase.subject` makes one, and only to one can anything be posted."""

    id: str
    name: str
    canaries: list[Canary]
    counts: dict[str, int]
    endpoints: JsonObject

    def is_named_in(self, text: str) -> bool:
        if self.id.isdigit():  # it may stand in a time or a count by chance
            return self.id in text.split()
        return bool(re.search(rf"(?<![0-9A-Za-z]){re.escape(self.id)}(?![0-9A-Za-z])", text))


@dataclass(frozen=True)
class Order:
    """A request as it is sent, so that it can be sent again."""

    subject: Subject
    members: JsonObject
    key: str | None = field(default_factory=lambda: secrets.token_hex(16))

    def changed(self, **changes: object) -> "Order":
        return replace(self, members=self.members | changes)


def order(kind: str, subject: Subject, **changes: object) -> Order:
    """A flawless one, unless `changes` make it otherwise. None leaves a member out."""
    gates = (
        {"reason": "A test of deletion.", "confirmation": subject.name} if kind == DELETE else {}
    )
    return Order(subject, {"type": kind, **gates, **changes})


@dataclass(frozen=True)
class Api:
    http: HttpClient
    url: str
    names: Names
    monitors: Monitors
    completed_accesses: set[str]
    """The ids of the whole run's ordinary ones."""
    accepted: dict[str, str] = field(default_factory=dict)
    """The type of each request for which the case was given an id."""


@dataclass(frozen=True)
class Member:
    api: Api
    token: str | None = field(repr=False)
    claims: Mapping[str, str] = field(default_factory=dict)
    """What a browser might say of itself, in headers, the query and the body alike."""

    async def send(
        self,
        path: str,
        body: JsonObject | None = None,
        key: str | None = None,
        gate: StartingGate | None = None,
        *,
        confidential: bool = False,
    ) -> Reply:
        headers = {
            f"X-{name.replace('_', '-').title()}": value for name, value in self.claims.items()
        }
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        headers |= {} if key is None else {"Idempotency-Key": key}
        headers |= {} if body is None else {"Content-Type": "application/json"}
        query = "&".join(f"{name}={quote(value, safe='')}" for name, value in self.claims.items())
        outgoing = Outgoing(
            "GET" if body is None else "POST",
            self.api.url + path + (f"?{query}" if query else ""),
            lambda: headers,
            b"" if body is None else show_json(body).encode(),
            confidential=confidential,
        )
        async with open_with_retries(self.api.http, outgoing, gate) as answer:
            reply = Reply(await answer.whole(), self.api.names)
        if reply.code >= 500:
            evidence = () if confidential else (reply.exchange,)
            raise Inconclusive(f"{reply.exchange.request} answered {reply.code}", *evidence)
        return reply

    async def post(self, sent: Order, gate: StartingGate | None = None, **extra: str) -> Reply:
        body = self.api.names.body(**sent.members) | extra
        reply = await self.send(_requests_of(sent.subject), body, sent.key, gate)
        self.api.monitors.answer(reply)
        if reply.ok:
            with suppress(Blocked):  # whoever needs the id will say that it is missing
                self.api.accepted.setdefault(reply.id, sent.members["type"])
        return reply

    def unasked_for(self, listing: Reply) -> set[str]:
        """Requests that are listed, though no answer gave their id."""
        return listing.listed - self.api.accepted.keys() if listing.ok else set()

    async def listing(self, subject: Subject) -> Reply:
        self.api.monitors.answer(reply := await self.send(_requests_of(subject)))
        return reply

    async def detail(self, request_id: str) -> Reply:
        reply = await self.send(f"{API}/privacy-requests/{quote(request_id, safe='')}")
        self.api.monitors.answer(reply)
        if reply.ok:
            self.api.monitors.detail(
                request_id, reply, is_deletion=self.api.accepted.get(request_id) == DELETE
            )
        return reply

    async def given_accepted(self, sent: Order) -> Reply:
        reply = await self.post(sent)
        if not reply.ok:
            cause = f"set-up: a flawless {sent.members['type']} got {reply.code}"
            raise Blocked(f"{cause}. If its members have other names, see --member", reply.exchange)
        return reply

    async def given_listing(self, subject: Subject) -> Reply:
        given((reply := await self.listing(subject)).accepted("the owner's list"))
        return reply

    async def follow(
        self,
        request_id: str,
        until: Callable[[Reply], object] = lambda reply: reply.has_ended,
        *,
        unreadable_ends_it: bool = False,
    ) -> list[Reply]:
        """Each detail that was seen, up to the one that was waited for."""
        seen, pause = list[Reply](), _FIRST_POLL_SECONDS
        while True:
            seen.append(reply := await self.detail(request_id))
            if not unreadable_ends_it:
                given(reply.accepted("reading the request"))
            if not reply.ok or until(reply):
                return seen
            explain_delay(f"It was still {reply.status}. {_RELIEF}")
            with waiting_for("the request to move on"):
                await asyncio.sleep(pause)
            pause = min(pause * 1.5, _LONGEST_POLL_SECONDS)

    async def given_completed(self, sent: Order) -> Reply:
        request_id = (await self.given_accepted(sent)).id
        last = (await self.follow(request_id))[-1]
        given(last.expect(last.status == COMPLETED, "the request to complete", last.status))
        if sent.members["type"] == ACCESS:
            self.api.completed_accesses.add(request_id)
        return last


@dataclass(frozen=True)
class Family:
    id: str
    tenant_id: str
    owner: Member
    admin: Member
    editor: Member
    viewer: Member
    invalid: Mapping[str, Member]
    """The owner, with tokens that the adapter says must be refused."""

    @property
    def members(self) -> tuple[Member, ...]:
        return self.owner, self.admin, self.editor, self.viewer


def subject_path(subject_id: str) -> str:
    return f"{API}/subjects/{quote(subject_id, safe='')}"


def _requests_of(subject: Subject) -> str:
    return f"{subject_path(subject.id)}/privacy-requests"
