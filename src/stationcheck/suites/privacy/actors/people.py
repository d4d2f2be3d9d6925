"""Families, and their members who call the API."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from stationcheck.engine.http.client import HttpClient, Outgoing
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.http.retries import open_with_retries
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.tasks.waiting import explain_delay, waiting_for
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import Expectation, given
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.privacy.actors.model import Elder, Model
from stationcheck.suites.privacy.actors.monitors import Monitors
from stationcheck.suites.privacy.actors.options import Names
from stationcheck.suites.privacy.actors.orders import Order, Subject
from stationcheck.suites.privacy.actors.replies import Reply
from stationcheck.suites.privacy.terms import ACCESS, API, COMPLETED, DELETE, KEY_HEADER

_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.01, 0.5
_RELIEF = "If the worker is only slow, raise --timeout or lower --jobs."


@dataclass(frozen=True)
class Api:
    http: HttpClient
    url: str
    names: Names
    monitors: Monitors
    completed_accesses: set[str]
    """The ids of the whole run's ordinary ones."""
    model: Model = field(default_factory=Model)


@dataclass(frozen=True)
class Member:
    api: Api
    token: str | None = field(repr=False)
    name: str
    """What a report calls it, within its own family."""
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
        about: Elder | None = None,
    ) -> Reply:
        headers = {
            f"X-{name.replace('_', '-').title()}": value for name, value in self.claims.items()
        }
        headers |= {"Authorization": f"Bearer {self.token}"} if self.token else {}
        headers |= {} if key is None else {KEY_HEADER: key}
        headers |= {} if body is None else {"Content-Type": "application/json"}
        query = "&".join(f"{name}={quote(value, safe='')}" for name, value in self.claims.items())
        outgoing = Outgoing(
            "GET" if body is None else "POST",
            self.api.url + path + (f"?{query}" if query else ""),
            lambda: headers,
            b"" if body is None else show_json(body).encode(),
            confidential=confidential,
            sender=self._name_towards(about),
        )
        async with open_with_retries(self.api.http, outgoing, gate) as answer:
            reply = Reply(await answer.whole(), self.api.names)
        if reply.code >= 500:
            evidence = () if confidential else (reply.exchange,)
            raise Inconclusive(f"{reply.exchange.request} answered {reply.code}", *evidence)
        return reply

    def _name_towards(self, elder: Elder | None) -> str:
        role = elder and self.api.model.role_elsewhere(self.token, elder)
        return f"another family's {role}" if role else self.name

    async def post(self, sent: Order, gate: StartingGate | None = None, **extra: str) -> Reply:
        body = self.api.names.body(**sent.members) | extra
        posting = self.api.model.posting(self.token, sent)
        elder = self.api.model.elders[sent.subject.id]
        reply = await self.send(_requests_of(sent.subject), body, sent.key, gate, about=elder)
        self.api.monitors.answer(reply)
        self.api.model.posted(posting, reply)
        # A step shows neither a request's type nor its id.
        if (deletion := elder.deletion) and deletion.accepted is reply:
            narrate("the service", f"has accepted {deletion.id}, a DELETE of {sent.subject.id}")
        return reply

    def unasked_for(self, listing: Reply) -> set[str]:
        """Requests that are listed, though no answer gave their id."""
        return listing.listed - self.api.model.requests.keys() if listing.ok else set()

    def has_none_unasked_for(self, listing: Reply, expected: str) -> Expectation:
        actual = "a listed request whose id no answer gave"
        return listing.lists_none_of(self.unasked_for(listing), expected, actual)

    async def listing(self, subject: Subject) -> Reply:
        elder = self.api.model.elders[subject.id]
        known = {request.id for request in elder.requests}
        self.api.monitors.answer(reply := await self.send(_requests_of(subject), about=elder))
        self.api.model.listed(self.token, subject, reply, known)
        return reply

    async def detail(self, request_id: str) -> Reply:
        request = self.api.model.requests.get(request_id)
        path = f"{API}/privacy-requests/{quote(request_id, safe='')}"
        reply = await self.send(path, about=request.elder if request else None)
        self.api.monitors.answer(reply)
        self.api.model.detailed(self.token, request_id, reply)
        if reply.ok:
            is_deletion = bool(request and request.kind == DELETE)
            self.api.monitors.detail(request_id, reply, is_deletion=is_deletion)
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
        given(last.expect_status(last.status == COMPLETED, "the request to complete"))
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
