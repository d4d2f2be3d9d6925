"""The reference client meets a Realm's new Station where no frame has told of it."""

import asyncio

from stationcheck.arkret import payloads
from stationcheck.arkret.client import Client, Identity, Keyring
from stationcheck.arkret.protocol.events import MESSAGE_CREATE
from stationcheck.suites.client.actors.scripted_station.handing_over import hand_over
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation
from support.client_world import registry


def test_the_receipt_of_a_submission_may_be_of_a_new_term(tmp_path):
    station = ScriptedStation(registry())
    cast, realm = station.cast, station.realm()

    def submit_around_a_handoff():
        phone = cast.phone
        named = (phone.account_id, phone.signer.method, phone.control_realm_id)
        keys = (phone.signer.key.seed, cast.grant, cast.proof_key.seed)
        identity = Identity(station.server.url, *named, *keys)
        keyring = Keyring(
            cast.account_secret, (), {s.method: s.key.public for s in cast.signers}.get
        )
        with Client(
            tmp_path / "client.db", identity, keyring, print, registry=registry()
        ) as client:
            client.submit(realm.id, MESSAGE_CREATE, payloads.message(realm.id, "before"))
            hand_over(realm)
            return client.submit(realm.id, MESSAGE_CREATE, payloads.message(realm.id, "after"))

    async def play():
        async with station.server.listening():
            return await asyncio.to_thread(submit_around_a_handoff)

    target = asyncio.run(play())
    commit = realm.main.rows[-1]["commit"]
    assert (target["commit_id"], commit["governance_generation"]) == (commit["commit_id"], 1)
    assert commit["signature"]["verification_method"] == cast.foreign_notary.method
