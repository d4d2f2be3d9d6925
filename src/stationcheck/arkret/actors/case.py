"""What a scenario is handed: its devices, its keys, the hooks and the recorder."""

from dataclasses import dataclass
from random import Random

from stationcheck.arkret import adapter
from stationcheck.arkret.actors import keys
from stationcheck.arkret.actors.connection import Connection
from stationcheck.arkret.actors.devices import Account, Device
from stationcheck.arkret.actors.sessions import Session
from stationcheck.arkret.actors.values import State
from stationcheck.arkret.actors.wire import Wire
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import KeyRow, Verb
from stationcheck.engine.endings import Blocked, Inconclusive
from stationcheck.engine.recorder import Recorder
from stationcheck.engine.records import Observation
from stationcheck.jsondata import JsonObject, show_json

NO_ORDINARY_ROW = "the key registry has no encrypted row with put, delete and a placeholder we know"


@dataclass(frozen=True)
class Collection:
    keys: list[str]
    evidence: Observation


class StationCase:
    def __init__(self, connection: Connection, recorder: Recorder, random: Random) -> None:
        self.connection = connection
        self.registry = connection.link.registry
        self.wire = Wire(connection.link, recorder)
        self.random = random
        self.recorder = recorder
        self.check = recorder.check
        self.require = recorder.require

    async def devices(self, *names: str) -> list[Device]:
        """Devices of one new account."""
        first = await self.connection.create_device(None)
        account = Account(first["account_id"], first["control_realm_id"])
        provisioned = [first] + [await self.connection.create_device(account.id) for _ in names[1:]]
        if len({device["device_id"] for device in provisioned}) < len(names):
            raise Inconclusive("adapter call create_device gave the same device_id twice")
        return [self._device(n, account, d) for n, d in zip(names, provisioned, strict=True)]

    async def device(self, name: str = "phone") -> Device:
        return (await self.devices(name))[0]

    def fresh_key(self, row: KeyRow) -> str:
        return keys.fresh_key(row, self.random)

    def ordinary_key(self) -> str:
        row = keys.ordinary_row(self.registry.rows)
        if row is None:
            raise Blocked(NO_ORDINARY_ROW)
        return self.fresh_key(row)

    async def given_working(self, device: Device, *then: Verb) -> None:
        """Creates a spare key, and writes on. What goes wrong even there is not the case's news,
        and a refusal proves something only if the same kind of request can succeed.
        """
        state = State(self.ordinary_key())
        for verb in (Verb.PUT, *then):
            state = await device.given_written(verb, state)

    async def collect_tombstones(self, account: Account, *, after_ms: int) -> Collection:
        result = await self.connection.adapter.call(
            adapter.COLLECT_TOMBSTONES, account_id=account.id, after_ms=after_ms
        )
        collected = result["collected_keys"]
        name = f"keys that the gc hook collected after {after_ms} ms"
        return Collection(collected, Observation(name, show_json(collected)))

    def _device(self, name: str, account: Account, provisioned: JsonObject) -> Device:
        session = provisioned["session"]
        if session["scheme"] == "DPoP":
            credentials = Session(session["grant"], _signing_key(session["proof_key"]))
        else:
            credentials = Session(session["token"], None)
        return Device(
            name,
            account,
            provisioned["verification_method"],
            _signing_key(provisioned["signing_key"]),
            credentials,
            self.wire,
            Random(self.random.random()),
        )


def _signing_key(seed: str) -> SigningKey:
    try:
        return SigningKey(from_b64u(seed))
    except ValueError:
        raise Inconclusive("adapter call create_device gave a key that is no seed") from None
