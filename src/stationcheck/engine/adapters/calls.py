"""Adapters arrange state on a target, by the calls in a suite's table. They never judge."""

import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive, Unjudged
from stationcheck.engine.verdicts.records import Evidence
from stationcheck.jsondata import JsonObject, JsonPath, members, show_json
from stationcheck.spec.bundle import Spec

Method = Callable[..., Any]
"""Of a capability's Protocol."""
M = TypeVar("M", bound=Method)


@dataclass(frozen=True)
class Call:
    """One row of the table from which client, routes and OpenAPI document all derive."""

    route: str
    """`<capability>/<method>` in the control API."""
    method: Method
    """It lends its name and its docstring."""
    arguments: str
    result: str
    """Both are definitions in the suite's control schema."""

    @property
    def name(self) -> str:
        return self.method.__name__


@dataclass(frozen=True)
class CallTable:
    title: str
    schema: str
    secret_members: frozenset[str]
    calls: list[Call] = field(default_factory=list)

    def add(self, route: str, arguments: str, result: str) -> Callable[[M], M]:
        """Declares the decorated method as a call."""

        def declare(method: M) -> M:
            self.calls.append(Call(route, method, arguments, result))
            return method

        return declare

    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset(call.route.partition("/")[0] for call in self.calls)

    def register_secrets(self, secrets: Secrets, result: Any) -> None:
        for name, member in members(result).items():
            if name in self.secret_members and isinstance(member, str):
                secrets.add(member)
            self.register_secrets(secrets, member)


Backend = Callable[[Call, JsonObject], Awaitable[Any]]


class StepFailed(Inconclusive):
    """A step of a built-in adapter, whose exchanges hold no keys."""

    ends_as: type[Unjudged] = Inconclusive

    def __init__(self, step: str, why: str, *evidence: Evidence) -> None:
        super().__init__(f'the step "{step}" failed: {why}', *evidence)


class NoAdapter(Blocked):
    """The user has named none, and no control API answers."""


@asynccontextmanager
async def adapter_call(name: str, timeout: float) -> AsyncIterator[None]:
    """Gives the call a deadline of its own, and its name to whatever goes wrong."""
    returned = False
    try:
        async with deadline(timeout):
            try:
                yield
            except Inconclusive:
                returned = True
                raise
    except Inconclusive as ending:
        advice = "" if returned else ". If it only needs longer, raise --adapter-timeout"
        reason = f"adapter call {name}: {ending.reason}{advice}"
        if isinstance(ending, StepFailed):
            raise ending.ends_as(reason, *ending.evidence) from None
        # No evidence: the bodies of control calls hold keys.
        raise type(ending)(reason) from None


@dataclass(frozen=True)
class CheckedAdapter:
    """Either kind of adapter, with its results checked and its credentials registered."""

    backend: Backend
    table: CallTable
    spec: Spec
    secrets: Secrets
    timeout: float

    async def call(self, method: Method, **arguments: Any) -> JsonObject:
        (call,) = (each for each in self.table.calls if each.method is method)
        try:
            async with adapter_call(call.name, self.timeout):
                result = await self.backend(call, arguments)
        except Inconclusive as ending:
            # An exception may quote a result that never reached us.
            names = "|".join(self.table.secret_members)
            for secret in re.findall(rf"""(?:{names})['"]?\s*[:=]\s*['"]([^'"]+)""", ending.reason):
                self.secrets.add(secret)
            raise
        self.table.register_secrets(self.secrets, result)
        if violation := self.spec.own_schema(self.table.schema, call.result).violation(result):
            found = self._quote(result, violation.path)
            raise Inconclusive(
                f"adapter call {call.name} gave an unusable result: {violation}{found}"
            )
        return dict(result)

    def _quote(self, value: Any, path: JsonPath) -> str:
        """Only an id: anything else may be a credential under a wrong name."""
        for part in path:
            value = members(value).get(str(part))
        is_id = isinstance(value, str) and path and str(path[-1]).endswith(("_id", "_method"))
        return f". It is {show_json(value[:200])}" if is_id else ""
