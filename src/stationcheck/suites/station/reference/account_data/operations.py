"""The four account-data operations."""

from dataclasses import dataclass

from stationcheck.arkret.registry import Op, Verb
from stationcheck.suites.station.reference.account_data.key_policy import KeyPolicy
from stationcheck.suites.station.reference.account_data.records import Register
from stationcheck.suites.station.reference.account_data.registers import Registers
from stationcheck.suites.station.reference.account_data.write_requests import SetEvents
from stationcheck.suites.station.reference.messages import Answer, Refusal, Request
from stationcheck.suites.station.reference.routing import serves


@dataclass
class AccountData:
    events: SetEvents
    policy: KeyPolicy
    registers: Registers

    @serves(Op.LIST)
    async def list_entries(self, request: Request) -> Answer:
        entries = [register.entry for register in self.registers.live(request.caller.account)]
        return Answer({"account_data_entries": entries})

    @serves(Op.GET)
    async def get(self, request: Request) -> Answer:
        self.policy.row_of(request.key)
        register = self.registers.read(request.caller.account, request.key)
        if not register.live:
            raise Refusal("not_found", "the key holds no value", self.registers.details(register))
        return Answer(register.entry)

    @serves(Op.REPLACE)
    async def replace(self, request: Request) -> Answer:
        return Answer((await self.write(request, Verb.PUT)).entry)

    @serves(Op.DELETE)
    async def delete(self, request: Request) -> Answer:
        tombstone = await self.write(request, Verb.DELETE)
        return Answer({"account_data_key": tombstone.key, "revision": tombstone.revision})

    async def write(self, request: Request, verb: Verb) -> Register:
        write = self.events.admit(request, verb)
        self.policy.permit(write, verb)
        return self.registers.write(write)
