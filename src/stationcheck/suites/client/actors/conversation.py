"""The driver protocol, over one process."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

from stationcheck.engine.processes.driver import Driver, Launcher
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.spec.bundle import Spec

VERSION = 1

_STATE_MEMBERS = {
    **dict.fromkeys(("deliveries", "welcomes", "notifications"), ("handled",)),
    "intents": ("intents",),
    "realms": ("streams", "current"),
    "roster": ("members",),
}


@dataclass(frozen=True)
class Outcome:
    result: JsonObject
    refused: str | None = None
    """Why the client did not do all of it."""


@dataclass
class Conversation:
    spec: Spec
    driver: Driver
    hello: JsonObject

    async def call(self, name: str, **arguments: Any) -> Outcome:
        self.spec.own_schema("driver", f"{name}_arguments").validator.validate(arguments)
        return _outcome(self.spec, self.driver, name, await self.driver.call(name, arguments))

    def check_state(self, state: JsonObject) -> None:
        """A member that is missing would read as a client that has kept nothing."""
        for capability in map(str.lower, self.hello["capabilities"]):
            for name in _STATE_MEMBERS.get(capability, ()):
                if name not in state:
                    raise self.driver.fault(f'declares {capability}, but its state has no "{name}"')


@asynccontextmanager
async def converse(spec: Spec, launcher: Launcher) -> AsyncIterator[Conversation]:
    async with launcher.launch("hello", {"protocol": VERSION}) as (driver, reply):
        hello = _outcome(spec, driver, "hello", reply)
        if hello.refused is not None:
            raise driver.fault(f"refused version {VERSION} of the protocol: {hello.refused}")
        yield Conversation(spec, driver, hello.result)


def _outcome(spec: Spec, driver: Driver, name: str, reply: JsonObject) -> Outcome:
    if spec.own_schema("driver", "reply").violation(reply):
        due = 'a "result" object or a "refused" text'
        raise driver.fault(f"answered {name} with {show_json(reply)[:100]}, and not with {due}")
    if "refused" in reply:
        return Outcome({}, reply["refused"])
    if violation := spec.own_schema("driver", f"{name}_result").violation(reply["result"]):
        raise driver.fault(f"gave an unusable result for {name}: {violation}")
    return Outcome(reply["result"])
