"""What a scenario is handed: its devices, its keys, the hooks and the recorder."""

import secrets
import weakref
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from random import Random

from stationcheck.arkret.protocol import handoff, ids
from stationcheck.arkret.protocol.encoding import b64u, from_b64u
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import History, KeyRow, Verb
from stationcheck.engine.tasks.waiting import in_turns, together
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.engine.verdicts.recorder import Recorder
from stationcheck.engine.verdicts.records import Observation
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.suites.station import adapter
from stationcheck.suites.station.actors import keys
from stationcheck.suites.station.actors.connection import Connection
from stationcheck.suites.station.actors.devices import Account, Device, HpkeKey
from stationcheck.suites.station.actors.link import Link
from stationcheck.suites.station.actors.mail import Letter
from stationcheck.suites.station.actors.realms.ledger import Ledger
from stationcheck.suites.station.actors.realms.streams import Realm, Stream
from stationcheck.suites.station.actors.sessions import NOBODY, Session
from stationcheck.suites.station.actors.wire import AddSpareDevice, EnsureOffered, Wire
from stationcheck.suites.station.model.replies import Reply
from stationcheck.suites.station.model.traffic import Caller, Role
from stationcheck.suites.station.model.values import State
from stationcheck.suites.station.model.world import World

_MOST_SPARES = 3


@dataclass(frozen=True)
class Collection:
    keys: list[str]
    evidence: Observation


class StationCase:
    def __init__(
        self,
        connection: Connection,
        recorder: Recorder,
        random: Random,
        ensure_offered: EnsureOffered,
        readable: Callable[..., Awaitable[set[str]]],
    ) -> None:
        """Of the features without a hook that it is given, `readable` returns those that work."""
        self.connection = connection
        self.registry = connection.link.registry
        self.edition = self.registry.edition
        # Without a cycle, all that the case has read is freed as it ends.
        add_spare = partial(StationCase._add_spare, weakref.proxy(self))
        self.wire = _wire(connection, connection.link, recorder, ensure_offered, add_spare)
        self.realms: list[Realm] = []
        self.cast: list[Device] = []
        """Every device and Agent of the case."""
        self._extras: list[Device] = []
        self._spares = Counter[str]()
        self.readable = readable
        self.ends_in_audit = True
        self.random = random
        self.recorder = recorder
        self.hook = self.wire.hook
        self.check = recorder.check
        self.require = recorder.require
        self.expect = recorder.expect

    def is_in(self, device: Device, stream: Stream) -> bool:
        """Whether it is an active device of a member, as the model has it."""
        known = self.wire.world.society.streams[stream.key]
        return device.caller.role is Role.HUMAN and known.admits(device.caller, self.wire.now())

    def stop_at_breach(self) -> None:
        """Ends the case if the model has found a failure that could spoil what follows."""
        if clause := self.wire.report():
            self.recorder.end(clause)

    async def devices(self, *names: str) -> list[Device]:
        """Devices of one new account."""
        first = await self.connection.create_device(None)
        account = _account(first)
        provisioned = [first] + [await self.connection.create_device(account.id) for _ in names[1:]]
        if len({device["device_id"] for device in provisioned}) < len(names):
            raise Inconclusive("adapter call create_device gave the same device_id twice")
        return [
            self._enter(self._device(n, account, d), new=True)
            for n, d in zip(names, provisioned, strict=True)
        ]

    async def device(self, name: str = "phone") -> Device:
        return (await self.devices(name))[0]

    async def another_device(self, account: Account, name: str) -> Device:
        made = await self.connection.create_device(account.id)
        return self._enter(self._device(name, account, made))

    async def _add_spare(self, account_id: JsonObject) -> None:
        """It takes no part in the closing audit."""
        name = account_id["principal_id"]
        account = next((each.account for each in self.cast if each.account.id == account_id), None)
        if account and self._spares[name] < _MOST_SPARES:
            self._spares[name] += 1
            self.cast.remove(spare := await self.another_device(account, "a spare device"))
            self._extras.append(spare)

    def invented_device(self) -> Device:
        """Of an account that nobody made. It takes no adapter, and has no session that works."""
        did = ids.webvh_did(secrets.token_bytes(32), "nobody.example.net")
        station_id = self.connection.description["service_id"]
        account_id = {"principal_id": ids.core_id(did), "station_id": station_id}
        account = Account(account_id, ids.content_id("realm", secrets.token_bytes(32)))
        device_id = ids.uuid7_id("device", self.wire.link.now_ms(), secrets.token_bytes(10))
        made = {
            "verification_method": f"{did}#{device_id}",
            "signing_key": b64u(secrets.token_bytes(32)),
            "session": {"scheme": "Bearer", "token": secrets.token_urlsafe(32)},
        }
        return self._device("a nobody", account, made)

    def fresh_key(self, row: KeyRow) -> str:
        return keys.fresh_key(row, self.random)

    def ordinary_key(self) -> str:
        return self.fresh_key(keys.given_ordinary_row(self.registry.rows))

    async def given_working(self, device: Device, *then: Verb) -> None:
        """Creates a spare key, and writes on. What goes wrong even there is not the case's news,
        and a refusal proves something only if the same kind of request can succeed.
        """
        state = State(self.ordinary_key())
        for verb in (Verb.PUT, *then):
            state = await device.given_written(verb, state)

    async def agent(self, controller: Account, name: str = "the Agent") -> Device:
        made = await self.hook(adapter.Agents.create_agent, controller_account_id=controller.id)
        agent = self._device(name, _account(made), made)
        return self._enter(agent, new=True, controller=controller.id["principal_id"])

    async def rekeyed(self, agent: Device) -> Device:
        made = await self.hook(adapter.Agents.replace_agent_key, account_id=agent.account.id)
        renewed = self._device(f"{agent.name} under its new key", agent.account, made)
        return self._enter(renewed, controller=agent.caller.controller)

    async def peer_session(self) -> Session:
        made = await self.hook(adapter.Federation.create_peer)
        return _session(made["session"], Caller("a peer", Role.PEER))

    async def revoke(self, device: Device) -> None:
        await self.hook(
            adapter.Revocation.revoke_device, account_id=device.account.id, device_id=device.id
        )

    async def people(self, *names: str) -> list[Device]:
        """One device each, of as many new accounts."""
        made = await together(self.connection.create_device(None) for _ in names)
        devices = (self._device(n, _account(d), d) for n, d in zip(names, made, strict=True))
        return [self._enter(device, new=True) for device in devices]

    async def extras(self, count: int, name: str) -> list[Device]:
        """As many new accounts, which take no part in the closing audit."""
        made = await in_turns(self.connection.create_device(None) for _ in range(count))
        devices = [self._enter(self._device(name, _account(d), d), new=True) for d in made]
        self._extras += devices
        del self.cast[-count:]
        return devices

    async def realm(self, *members: Device, history: History = History.ALL) -> Realm:
        made = await self.hook(
            adapter.Realms.create_realm,
            member_account_ids=[member.account.id for member in members],
            history_access=history.value,
        )
        self.wire.ledger.keys |= {vm: _key_bytes(key) for vm, key in made["station_keys"].items()}
        self.realms.append(Realm("the Realm stream", ids.stream_ref(made["realm_id"]), members[0]))
        return self.realms[-1]

    async def twin(self, device: Device) -> Device:
        """The same principal at a second Station, whose answers are set-up and never judged."""
        made = await self.hook(
            adapter.SecondStation.create_twin, account_id=device.account.id, device_id=device.id
        )
        link, url = self.wire.link, made["url"].rstrip("/")
        there = replace(link, url=link.url + url if made["url"].startswith("/") else url)
        if made["device"]["account_id"]["station_id"] == device.account.id["station_id"]:
            raise Inconclusive("adapter call create_twin gave an account of this very Station")
        wire = _wire(self.connection, there, Recorder.deaf(), _take_as_it_comes, self._add_spare)
        return replace(
            self._device("its twin", _account(made["device"]), made["device"]), wire=wire
        )

    async def welcome(self, recipient: Device) -> Letter | None:
        """None if the recipient's queue had no room."""
        endpoint = {"verification_method": recipient.verification_method}
        made = await self.hook(
            adapter.Welcomes.deliver_welcome, account_id=recipient.account.id, **endpoint
        )
        return Letter(recipient, "mls_welcome", made["welcome"]) if made["welcome"] else None

    async def given_welcome(self, recipient: Device) -> Letter:
        welcome = await self.welcome(recipient)
        if welcome is None:
            raise Blocked("the Station refused a Welcome for a queue that has room")
        return welcome

    async def collect(self, account: Account, *, after_ms: int) -> Collection:
        result = await self.hook(adapter.Gc.collect, account_id=account.id, after_ms=after_ms)
        collected = result["collected_keys"]
        name = f"keys that the gc hook collected after {after_ms} ms"
        return Collection(collected, Observation(name, show_json(collected)))

    async def restart(self, hook: str = "restart") -> None:
        await self.wire.arrange(hook, {}, self.connection.restart(hook))

    async def advance_clock(self, ms: int) -> None:
        """Moves the Station's clock, and renews the session of each active device."""
        await self.wire.arrange("advance_clock", {"ms": ms}, self.connection.advance_clock(ms))
        for device in (*self.cast, *self._extras):
            if device.id and not device.caller.is_revoked(self.wire.now()):
                await self.renew_session(device)

    async def renew_session(self, device: Device) -> None:
        renewed = await self.hook(
            adapter.Clock.renew_session, account_id=device.account.id, device_id=device.id
        )
        device.session.renew(_session(renewed["session"]))

    def _enter(self, device: Device, *, new: bool = False, controller: str | None = None) -> Device:
        """Makes it known to the model, and to the closing audit."""
        role, endpoint = (
            (Role.AGENT, device.verification_method) if controller else (Role.HUMAN, str(device.id))
        )
        device.session.caller = caller = Caller(
            device.name, role, device.account.id, endpoint, controller
        )
        self.wire.world.meet(caller, has_new_account=new)
        self.cast.append(device)
        return device

    def _device(self, name: str, account: Account, made: JsonObject) -> Device:
        hpke_key = None
        if "hpke_private_key" in made:
            private = _key_bytes(made["hpke_private_key"])
            usual_digest = handoff.key_digest(handoff.public_key(private))
            hpke_key = HpkeKey(private, made.get("hpke_key_digest", usual_digest))
        return Device(
            name,
            account,
            made["verification_method"],
            SigningKey(_key_bytes(made["signing_key"])),
            _session(made["session"]),
            self.wire,
            Random(self.random.random()),
            made.get("device_id"),
            hpke_key,
        )


def _account(made: JsonObject) -> Account:
    return Account(made["account_id"], made["control_realm_id"])


async def _take_as_it_comes(_: Reply) -> None:
    pass


def _wire(
    connection: Connection,
    link: Link,
    recorder: Recorder,
    ensure_offered: EnsureOffered,
    add_spare: AddSpareDevice,
) -> Wire:
    registry = link.registry
    ledger = Ledger(recorder, registry)
    world = World(registry.rows, connection.limits, registry.edition)
    return Wire(link, connection.adapter, recorder, ensure_offered, ledger, world, add_spare)


def _session(given: JsonObject, caller: Caller = NOBODY) -> Session:
    if given["scheme"] == "DPoP":
        return Session(given["grant"], SigningKey(_key_bytes(given["proof_key"])), caller=caller)
    return Session(given["token"], None, caller=caller)


def _key_bytes(text: str) -> bytes:
    try:
        return from_b64u(text)
    except ValueError:
        raise Inconclusive("the adapter gave a key that is not canonical base64url") from None
