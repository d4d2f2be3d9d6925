"""A client as the engine's target."""

from contextlib import AsyncExitStack
from dataclasses import dataclass
from difflib import get_close_matches
from random import Random

from stationcheck.arkret.mls import extra
from stationcheck.arkret.registry import Registry
from stationcheck.engine.authoring.scenario import Case
from stationcheck.engine.processes.driver import Launcher
from stationcheck.engine.verdicts.endings import Lacking
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.jsondata import JsonObject
from stationcheck.spec.bundle import Spec
from stationcheck.suites.client.actors.case import ClientCase
from stationcheck.suites.client.actors.conversation import converse

_TAKE_MLS = ("mls", "clear_plaintexts")


@dataclass(frozen=True)
class ClientTarget:
    spec: Spec
    registry: Registry
    launcher: Launcher
    description: JsonObject
    without: frozenset[str]

    @property
    def name(self) -> str | None:
        return self.description.get("name")

    @property
    def side_effects(self) -> list[str]:
        return []

    @property
    def waivers(self) -> list[str]:
        return []

    def lacks(self, feature: str) -> str | None:
        declared = [name.lower() for name in self.description["capabilities"]]
        if feature in _TAKE_MLS and (lack := extra.lack()):
            return lack
        if feature in declared:
            return None
        alike = "".join(
            f' (only "{name}")' for name in get_close_matches(feature, declared, 1, 0.8)
        )
        return f"the driver does not declare the capability {feature}{alike}"

    async def play(self, case: Case, recorder: Recorder, random: Random) -> None:
        for feature in sorted(case.needs, key=lambda name: (name != "realms", name)):
            if lack := self.lacks(feature):
                raise Lacking(lack, feature)
        async with AsyncExitStack() as stack:
            features = frozenset(map(str.lower, self.description["capabilities"])) - self.without
            playing = ClientCase(
                self.spec, self.registry, self.launcher, recorder, random, stack, features
            )
            await case.scenario.play(playing, **case.arguments)


async def open_client(
    spec: Spec, registry: Registry, launcher: Launcher, without: frozenset[str]
) -> ClientTarget:
    async with converse(spec, launcher) as conversation:
        return ClientTarget(spec, registry, launcher, conversation.hello, without)
