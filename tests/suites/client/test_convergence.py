"""The reference client against the reference Station, and against each of its variations."""

import asyncio
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from random import Random

import pytest
from aiohttp import web

from stationcheck.arkret.client import DELETE, Client, ClientError, Identity, Keyring, Unreachable
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.arkret.registry import Op
from stationcheck.engine.processes.driver import Killed, Launcher
from stationcheck.engine.processes.process_tree import ProcessTree
from stationcheck.engine.redaction.scrubbing import Secrets
from stationcheck.engine.tasks.waiting import together
from stationcheck.suites.client.actors.conversation import converse
from stationcheck.suites.client.reference.wire import Wire
from stationcheck.suites.station.actors.mail import batch, letter
from stationcheck.suites.station.actors.realms.reads import history
from support.harness import CHECKOUT, SPEC, fake_server, sampled, serving, with_case
from support.watching import REFERENCES, assert_nothing_is_found, recording

DRIVER = [sys.executable, "-m", "stationcheck.suites.client.launcher"]
SHARED_KEY, EDITS = "ak.client.ui_state", 4


class MortalClient:
    """The reference's driver, killed at a random point of every other call."""

    def __init__(self, stack, device, seed, **configuration):
        self.device, self.kills, self._stack, self._random = device, 0, stack, Random(seed)
        self._conversation, session = None, device.session
        self._configuration = configuration | {
            "account_id": device.account.id,
            "device_id": device.id,
            "verification_method": device.verification_method,
            "control_realm_id": device.account.control_realm_id,
            "signing_key": b64u(device.signing_key.seed),
            "hpke_private_key": b64u(device.hpke_key.private),
            "session": {
                "grant": session.token,
                "proof_key": session.proof_key and b64u(session.proof_key.seed),
            },
            "account_secret": b64u(device.account.secret),
            "namespace_keys": [],
        }

    async def call(self, name, seconds=60, **arguments):
        """None if it was killed first. Against an honest Station it refuses nothing."""
        if self._conversation is None:
            launching = converse(SPEC, Launcher(partial(ProcessTree, DRIVER), Secrets(), 120))
            self._conversation = await self._stack.enter_async_context(launching)
            # Past the protocol's schema, which has no Bearer session.
            assert "result" in await self._conversation.driver.call(
                "configure", self._configuration
            )
        answer = asyncio.ensure_future(self._conversation.call(name, **arguments))
        await asyncio.wait([answer], timeout=seconds)
        if answer.done():
            assert answer.result().refused is None
            return answer.result().result
        await self._conversation.driver.kill()
        self._conversation, self.kills = None, self.kills + 1
        with suppress(Killed):
            await answer
        return None

    def deadline(self):
        return self._random.choice([self._random.uniform(0, 0.04), 2])

    async def edit_and_sync(self):
        for number in range(EDITS):
            edit = {f"{self.device.name} {number}": number}
            while await self.call("write", self.deadline(), key=SHARED_KEY, set=edit) is None:
                pass
            await self.call("sync", self.deadline())


@pytest.mark.parametrize(
    "reference",
    sampled(REFERENCES, ["base", "base all_at_once", "base coland_like", "2026-10 sparse"]),
)
def test_three_devices_converge_though_they_are_killed(tmp_path, reference):
    edition, _, variation = reference.partition(" ")

    async def slow_handler(_):
        await asyncio.sleep(0.005)  # so that kills fall inside handlers
        return web.Response()

    async def story(case):
        devices, peer = await case.devices("phone", "laptop", "tablet"), await case.device("peer")
        realm = await case.realm(peer, devices[0])
        streams = [realm, await realm.circle("a Circle", peer, devices[0])]
        letters = {device.name: [letter(device) for _ in range(EDITS)] for device in devices}

        async def keep_busy():
            for round_of_letters in zip(*letters.values(), strict=True):
                assert (await peer.send(batch(*round_of_letters))).ok
                await together(stream.post(3, by=peer) for stream in streams)
                await asyncio.sleep(0.1)

        async with AsyncExitStack() as stack:
            common = {
                **({} if edition == "base" else {"edition": edition}),
                "station_url": url,
                "handler_url": f"{handler_url}/",
                "public_keys": {name: b64u(key) for name, key in case.wire.ledger.keys.items()},
                "realm_ids": [realm.realm_id],
            }
            clients = []
            for device in devices:
                (folder := tmp_path / device.name).mkdir()
                seed = f"{variation}/{device.name}"
                clients.append(MortalClient(stack, device, seed, folder=str(folder), **common))
            await together([keep_busy(), *(client.edit_and_sync() for client in clients)])

            value = {f"{d.name} {number}": number for d in devices for number in range(EDITS)}
            revision = (await devices[0].given_current(SHARED_KEY)).revision
            chains = [[row.id for row in await history(peer, stream)] for stream in streams]

            async def settle(client):
                due = {each.id for each in letters[client.device.name]}
                while True:
                    for stream in (await client.call("state"))["streams"]:
                        await client.call("backfill", stream_ref=stream["stream_ref"])
                    state = await client.call("state")
                    handled = [job["id"] for job in state["handled"]]
                    assert len(handled) == len(set(handled))
                    if (
                        state["account_data"]
                        == {SHARED_KEY: {"revision": revision, "value": value}}
                        and due <= set(handled)
                        and sorted(s["timeline"] for s in state["streams"]) == sorted(chains)
                    ):
                        return
                    await client.call("sync", 5)

            await together(map(settle, clients))
            return sum(client.kills for client in clients)

    chosen = ["--variation", variation] if variation else []
    with (
        serving("--edition", edition, *chosen) as direct,
        recording(direct) as (url, events),
        fake_server(slow_handler) as handler_url,
    ):
        assert with_case(url, story, edition) > 0
    # The same traffic shows that `watch` accuses no valid client, nor its Station.
    passed = assert_nothing_is_found(events, edition, range(20))
    assert {"AD-3-2", "AD-5.1-3", "CS-6-2"} <= passed


def account_of(url):
    async def story(case):
        device = await case.device()
        own = (device.account.id, device.verification_method, device.account.control_realm_id)
        keys = (device.signing_key.seed, device.session.token, device.session.proof_key.seed)
        return Identity(url, *own, *keys), Keyring(device.account.secret)

    return with_case(url, story)


def test_the_manuals_example_of_the_library_works(station, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, example = (CHECKOUT / "docs/clients.md").read_text(encoding="utf-8"), {}
    exec(page.partition("```python\n")[2].partition("```")[0], example)
    identity, keyring = account_of(station)
    assert example["use"](identity, keyring) == {"theme": "dark"}
    assert b"dark" not in b"".join(file.read_bytes() for file in tmp_path.iterdir())
    with Client("client.db", identity, keyring, print) as client:
        assert client.edit("ak.client.ui_state", lambda _: DELETE) == 2
        assert client.account_data() == {}


def test_a_database_is_one_devices(station, tmp_path):
    Client(tmp_path / "db", *account_of(station), print).close()
    with pytest.raises(ClientError, match="another account or device"):
        Client(tmp_path / "db", *account_of(station), print)


def test_a_station_that_is_gone_is_unreachable(tmp_path):
    with serving() as url:
        account = account_of(url)
    with Client(tmp_path / "db", *account, print) as client, pytest.raises(Unreachable):
        client.sync()


def test_a_value_that_is_not_canonical_json_is_a_client_error(station, tmp_path):
    client = Client(tmp_path / "db", *account_of(station), print)
    with client, pytest.raises(ClientError, match="canonical JSON"):
        client.edit(SHARED_KEY, lambda _: {"ratio": float("nan")})


def test_notes_outlast_the_arrival_of_the_accounts_namespace_key(station, tmp_path):
    identity, keyring = account_of(station)
    with Client(tmp_path / "db", identity, keyring, print) as client:
        client.edit_contact("did:web:example.net", lambda _: {"note": "kept"})
    keyring = replace(keyring, namespace_keys=[bytes(32)])
    with Client(tmp_path / "db", identity, keyring, print) as client:
        assert client.contact("did:web:example.net") == {"note": "kept"}


def test_what_a_frame_had_no_room_for_is_fetched_after_a_restart(station, tmp_path):
    asked = []

    class CutOff(Wire):
        def frames(self, query):
            asked.append(Op.SUBSCRIBE)
            yield {"kind": "delta", "cursor": "c", "to_device": {"deliveries": [], "limited": True}}

        def call(self, op, **_):
            asked.append(op)
            raise Unreachable

    account = account_of(station)
    for _ in range(2):
        client = Client(tmp_path / "db", *account, print, parts=[CutOff])
        with client, pytest.raises(Unreachable):
            client.sync()
    assert asked == [Op.SUBSCRIBE, Op.LIST_DELIVERIES, Op.LIST_DELIVERIES]
