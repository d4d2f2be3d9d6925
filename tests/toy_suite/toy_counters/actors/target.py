"""A counter service as the engine's target, and what a scenario does with it."""

from dataclasses import dataclass

from stationcheck.engine.adapters.calls import CheckedAdapter
from stationcheck.engine.authoring.suite import Access
from stationcheck.engine.http.client import Outgoing
from stationcheck.engine.http.retries import send_with_retries
from stationcheck.engine.verdicts.recorder import Expectation, Recorder
from stationcheck.jsondata import members
from toy_counters.adapter import CALLS, Adapter


def read_options(tables):
    given = tables.get("paths", {}).get("counters")
    return given.value if given else "/counters"


@dataclass
class Counter:
    access: Access
    id: str

    async def add(self):
        await self._send("POST")

    async def stands_at(self, number):
        answer = await self._send("GET")
        count = members(answer.json).get("count")
        expected, actual = f"count {number}", f"count {count}"
        return Expectation(count == number, expected, actual, (answer.exchange,), "/count")

    def _send(self, method):
        url = f"{self.access.url}{self.access.options}/{self.id}"
        return send_with_retries(self.access.http, Outgoing(method, url, dict))


@dataclass
class CounterCase:
    service: "Service"
    recorder: Recorder

    async def counter(self):
        made = await self.service.adapter.call(Adapter.create_counter)
        return Counter(self.service.access, made["id"])


@dataclass
class Service:
    access: Access
    adapter: CheckedAdapter
    name = None
    side_effects = waivers = ()

    @property
    def description(self):
        return {}

    def lacks(self, feature):
        return None

    async def play(self, case, recorder, random):
        await case.scenario.play(CounterCase(self, recorder), **case.arguments)


async def open_service(spec, access):
    adapter = CheckedAdapter(access.backend, CALLS, spec, access.secrets, access.adapter_timeout)
    return Service(access, adapter)


async def examine(spec, access, exam):
    async with exam.step("adapter") as step:
        made = await (await open_service(spec, access)).adapter.call(Adapter.create_counter)
        step.found(f"it made the counter {made['id']}")
