"""One case's requests and hooks, each seen by the monitors and told to the model."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from stationcheck.engine.adapters.calls import CheckedAdapter, Method
from stationcheck.engine.http.racing import StartingGate
from stationcheck.engine.http.responses import OpenResponse
from stationcheck.engine.http.transcript import narrate
from stationcheck.engine.tasks.waiting import made_progress
from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.jsondata import JsonObject, members, parse_json, show_json
from stationcheck.spec.editions import Edition
from stationcheck.suites.station.actors import monitors
from stationcheck.suites.station.actors.link import Link, Request
from stationcheck.suites.station.actors.realms.ledger import Ledger
from stationcheck.suites.station.actors.sessions import Credentials
from stationcheck.suites.station.model.findings import CONTAINED
from stationcheck.suites.station.model.frames import Frame
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.traffic import Call
from stationcheck.suites.station.model.values import ValueNames
from stationcheck.suites.station.model.world import World

_MOST_NAMES = 4

R = TypeVar("R", bound=Reply)
EnsureOffered = Callable[[Reply], Awaitable[None]]
"""Given an answer that looks like a missing operation, ends the case if it is one."""
AddSpareDevice = Callable[[JsonObject], Awaitable[None]]
"""Given an account's id, may add a device that does nothing but be sent update hints."""


@dataclass(frozen=True)
class Wire:
    link: Link
    adapter: CheckedAdapter
    recorder: Recorder
    ensure_offered: EnsureOffered
    ledger: Ledger
    world: World
    add_spare_device: AddSpareDevice
    values: ValueNames = field(default_factory=ValueNames)
    races: list[StartingGate] = field(default_factory=list)
    changes: list[tuple[Request, Credentials]] = field(default_factory=list)
    """Every request that could have changed something."""
    encrypted: set[str] = field(default_factory=set, kw_only=True)
    """The keys of the streams that may take no plain message any more."""
    hook_bytes: list[int] = field(default_factory=list)
    markers: set[str] = field(default_factory=set)
    """Keys that a reader has written to see its stream move. They are news to no reader."""

    @property
    def edition(self) -> Edition:
        return self.link.registry.edition

    def now(self) -> float:
        """By the model's clock."""
        return self.world.setting.move_to(time.monotonic())

    async def call(
        self,
        kind: type[R],
        request: Request,
        credentials: Credentials,
        *,
        by_holder: bool,
        gate: StartingGate | None = None,
    ) -> R:
        async with self.open(request, credentials, gate) as (call, answer):
            response = await answer.whole()
        reply = kind(request.op, request.key, response, self.values)
        made_progress()
        await self.take(call, reply, by_holder=by_holder)
        return reply

    @asynccontextmanager
    async def open(
        self, request: Request, credentials: Credentials, gate: StartingGate | None = None
    ) -> AsyncIterator[tuple[Call, OpenResponse]]:
        call = self._call_of(request, credentials)
        if request.body and not request.op.traits.large:
            self.changes.append((request, credentials))
        self.world.sent(call, time.monotonic())
        try:
            async with self.link.open(request, credentials, gate) as answer:
                yield call, answer
        except BaseException:
            self.world.lost(call)
            raise

    async def take(self, call: Call, reply: Reply, *, by_holder: bool) -> None:
        if reply.looks_unrouted:
            await self.ensure_offered(reply)
        monitors.watch(self.recorder, self.link.registry, reply, by_holder=by_holder)
        with self._citing(reply):
            self.world.answered(call, reply, time.monotonic())

    def take_frame(self, call: Call, frame: Frame) -> None:
        with self._citing(frame):
            self.world.streamed(call, frame, time.monotonic())

    @contextmanager
    def _citing(self, reply: Reply) -> Iterator[None]:
        """For `explain`: names the answer on which the model tries a clause. It passes nothing."""
        findings = self.world.findings
        before = {clause: findings.standing(clause) for clause in findings.wanted}
        yield
        for clause, standing in before.items():
            if findings.standing(clause) > standing:
                held = findings.compared.get(clause)
                if not held or reply.exchange not in held.evidence:
                    held = Expectation(True, "", "", (reply.exchange,))
                self.recorder.watch(clause, held)

    async def hook(self, method: Method, **arguments: Any) -> JsonObject:
        calling = self.adapter.call(method, **arguments)
        return await self.arrange(method.__name__, arguments, calling) or {}

    async def arrange(
        self, hook: str, arguments: JsonObject, doing: Awaitable[JsonObject | None]
    ) -> JsonObject | None:
        self.hook_bytes.extend(map(len, arguments.get("texts", ())))
        narrate("the adapter", f"{hook}{self._in_words(arguments)}")
        finish = self.world.arranging(hook, arguments, time.monotonic())
        result = await doing
        finish(result or {}, time.monotonic())
        return result

    def report(self) -> str | None:
        """Hands the model's findings to the recorder. Returns the clause of the first breach
        after which the case should not go on.
        """
        findings = self.world.findings
        # Where the scenario has blamed an answer itself, it knows the clause better.
        news = [each for each in findings.breaches if not self.recorder.has_blamed(each.broken)]
        findings.breaches.clear()
        for finding in news:
            self.recorder.infer(finding.clause, finding.broken)
        self.recorder.infer_held(findings.tried)
        ending = (each.clause for each in news if each.clause not in CONTAINED)
        return next(filter(self.recorder.has_failed, ending), None)

    def _in_words(self, arguments: JsonObject) -> str:
        """Whom and what a hook is about, with the actors' names for their ids."""
        said, callers = show_json(arguments), self.world.setting.callers.values()
        by_account = {each.account: each.name for each in reversed(callers)}
        names = [each.name for each in callers if each.endpoint in said]
        words = names or [name for account, name in by_account.items() if account in said]
        stream = members(arguments.get("stream_ref")).get("kind")
        words = [*words[:_MOST_NAMES], *([f"in a {stream}"] if stream else [])]
        words += [f"{n} {v:,}" for n, v in arguments.items() if type(v) is int]
        words += [f"{len(texts)} texts" for texts in filter(None, [arguments.get("texts")])]
        return f" ({', '.join(words)})" if words else ""

    def _call_of(self, request: Request, credentials: Credentials) -> Call:
        body = None
        with suppress(ValueError):
            body = parse_json(request.body) if request.body else None
        return Call(
            request.op,
            credentials.caller,
            request.key or "",
            dict(request.query or {}),
            members(body),
            self.link.now_ms(),
            request.flawless,
            request.under_load,
        )
