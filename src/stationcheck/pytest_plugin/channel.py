"""What passes between pytest-xdist's controller and a worker, over a channel of their own.

The adapter stays with the controller, since it may hold state and ports, so workers send their
calls there. Whatever a worker sends is JSON.
"""

import asyncio
import json
from collections.abc import Callable, Iterable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Protocol

from stationcheck.engine.adapters.calls import Call, NoAdapter
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.settings import Settings
from stationcheck.engine.tasks.waiting import deadline
from stationcheck.engine.verdicts.endings import Inconclusive, Unanswered, Unjudged
from stationcheck.engine.verdicts.known_failures import KnownFailures
from stationcheck.engine.verdicts.records import CaseRecord, Timed
from stationcheck.jsondata import JsonObject
from stationcheck.pytest_plugin.background import BackgroundRun
from stationcheck.report.stored import case_to_json, from_json

ASSIGNMENT, CHANNEL = "stationcheck_assignment", "stationcheck_channel"

_TROUBLES: dict[str, type[Unjudged]] = {"NoAdapter": NoAdapter, "Unanswered": Unanswered}


class Channel(Protocol):
    def send(self, item: str) -> None: ...

    def setcallback(self, callback: Callable[[str], None]) -> None: ...


@dataclass(frozen=True)
class Assignment:
    suite: str
    overlay: Path | None
    edition: str
    digest: str
    settings: Settings
    secrets: Secrets
    """Also those of the settings that stay with the controller."""
    without: frozenset[str]
    case_ids: frozenset[str]
    known: KnownFailures | None
    rerun_flags: tuple[str, ...]
    stopped: str | None
    """Why the controller could not open the target."""


@dataclass
class Choice:
    """The ids of the cases that -k and its kin have kept, and of those that they have not."""

    selected: set[str] = field(default_factory=set)
    deselected: set[str] = field(default_factory=set)


class ToController:
    def __init__(self, channel: Channel) -> None:
        self._channel, self._numbers = channel, count()
        self._pending: dict[int, Future[JsonObject]] = {}
        channel.setcallback(self._receive)

    def chosen(self, selected: Iterable[str] = (), deselected: Iterable[str] = ()) -> None:
        self._channel.send(json.dumps({"selected": [*selected], "deselected": [*deselected]}))

    def record(self, record: CaseRecord) -> None:
        transcript = [asdict(timed) for timed in record.transcript]
        self._channel.send(json.dumps({"record": case_to_json(record), "transcript": transcript}))

    async def adapter_backend(self, call: Call, arguments: JsonObject) -> Any:
        number = next(self._numbers)
        self._pending[number] = pending = Future[JsonObject]()
        self._channel.send(json.dumps({"number": number, "call": call.route, "with": arguments}))
        answer = await asyncio.wrap_future(pending)
        if "trouble" in answer:
            raise _TROUBLES.get(answer["trouble"], Inconclusive)(answer["reason"])
        return answer["result"]

    def _receive(self, text: str) -> None:
        answer = json.loads(text)
        with suppress(InvalidStateError):  # its deadline has passed
            self._pending.pop(answer["number"]).set_result(answer)


class ToWorker:
    """Its callback runs in xdist's receiving thread, and must not block."""

    def __init__(self, channel: Channel, run: BackgroundRun, choice: Choice) -> None:
        self._channel, self._run, self._choice = channel, run, choice
        channel.setcallback(self._receive)

    def _receive(self, text: str) -> None:
        match json.loads(text):
            case {"selected": selected, "deselected": deselected}:
                self._choice.selected.update(selected)
                self._choice.deselected.update(deselected)
            case {"record": case, "transcript": transcript}:
                timings = tuple(from_json(row, Timed) for row in transcript)
                record = replace(from_json(case, CaseRecord), transcript=timings)
                # A server may echo to one worker the credentials of another.
                self._run.keep(self._run.runner.secrets.scrub_record(record))
            case {"number": number, "call": route, "with": arguments}:
                if self._run.open():
                    self._run.spawn(self._call(number, route, arguments))
                else:
                    self._answer(number, trouble="", reason=str(self._run.runner.stopped))

    async def _call(self, number: int, route: str, arguments: JsonObject) -> None:
        runner, access = self._run.runner, self._run.access if self._run.open() else None
        (call,) = (call for call in runner.suite.server.calls.calls if call.route == route)
        try:
            if access is None:
                raise Inconclusive(str(runner.stopped))
            # Later than the worker's own, which words the timeout as `run` does.
            async with deadline(access.adapter_timeout + 1):
                result = await access.backend(call, arguments)
        except Unjudged as trouble:
            reason = runner.secrets.scrub(trouble.reason)
            self._answer(number, trouble=type(trouble).__name__, reason=reason)
        else:
            runner.suite.server.calls.register_secrets(runner.secrets, result)
            self._answer(number, result=result)

    def _answer(self, number: int, **answer: object) -> None:
        with suppress(OSError):  # the worker has gone
            self._channel.send(json.dumps({"number": number, **answer}))
