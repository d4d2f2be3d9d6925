"""A Realm with a real MLS group, which the peer founds and runs."""

import asyncio
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from stationcheck.arkret import payloads
from stationcheck.arkret.mls.helper import Invalid, Unavailable
from stationcheck.arkret.mls.library import SHARED, Group, Spoil
from stationcheck.arkret.protocol import mls
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import digest
from stationcheck.arkret.protocol.events import MESSAGE_CREATE, MLS_COMMIT, MLS_GENESIS
from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.engine.verdicts.endings import Blocked, Inconclusive
from stationcheck.jsondata import JsonObject
from stationcheck.suites.client.actors.mls.claims import Claim
from stationcheck.suites.client.actors.scripted_station.cast import Device, now
from stationcheck.suites.client.actors.scripted_station.chains import Row
from stationcheck.suites.client.actors.scripted_station.queue import Delivery
from stationcheck.suites.client.actors.scripted_station.realm import result_of
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

Given = ParamSpec("Given")
Made = TypeVar("Made")


async def built(make: Callable[Given, Made], *args: Given.args, **more: Given.kwargs) -> Made:
    """All that the library could refuse is a client's KeyPackage or Commit."""
    try:
        return await asyncio.to_thread(make, *args, **more)
    except Invalid as flaw:
        raise Blocked(f"set-up: our MLS library refused what the client made: {flaw}") from None
    except Unavailable as trouble:
        raise Inconclusive(str(trouble)) from None


@dataclass(frozen=True)
class Step:
    """A Commit of the peer's, which the Station may or may not accept."""

    event: JsonObject
    group: Group
    welcome: str | None


@dataclass(frozen=True)
class Said:
    event_id: str
    text: str


class Room:
    group: Group
    """The peer's."""

    def __init__(self, station: ScriptedStation) -> None:
        """Before the client starts. Nobody joins later, so the key access revision stays 0."""
        self._cast = cast = station.cast
        self.realm = station.realm()
        self.realm.window_rows = 20
        self.scope = self.realm.main.ref
        self._public: JsonObject = {}
        for member in (cast.peer, cast.second_peer, cast.phone):
            self.realm.move(self.realm.main, member.actor, "join")

    async def found(self, group_id: str | None = None) -> None:
        peer, scope = self._cast.peer, self.scope
        own = await built(SHARED.key_package, peer.actor, peer.signer.key)
        binding = mls.binding(scope, None, 0, 0)
        made = await built(SHARED.create, own, group_id or mls.group_id(scope), binding)
        info_ref, tree_ref = (f"ak:blob:{digest(each)}" for each in (made.group_info, made.tree))
        endpoint, authorized_by = mls.device_endpoint(peer.id), peer.authorization["event_id"]
        creator = mls.leaf_authority(peer.signer.key, endpoint, authorized_by)
        payload = mls.genesis_payload(scope, info_ref, tree_ref, creator, now())
        event = peer.event(MLS_GENESIS, scope, payload)
        self._public = {
            "effective_scope": scope,
            "cipher_suite": mls.CIPHER_SUITE,
            "genesis_event_ref": event["event_id"],
            "public_tree_ref": tree_ref,
            **dict.fromkeys(("current_key_access_revision", "covered_key_access_revision"), 0),
        }
        self.accept(Step(event, made.group, None))

    @property
    def _base(self) -> str:
        return str(self._public["current_mls_commit_event_ref"])

    async def prepare(
        self, *claims: Claim, spoil: Spoil | None = None, inside: JsonObject | None = None
    ) -> Step:
        """`inside` has members that the extension's binding gets, and the Event's does not."""
        binding = mls.binding(self.scope, self._base, self.group.epoch, 0)
        added = [claim.record["keypackage"] for claim in claims]
        made = await built(SHARED.commit, self.group, binding | (inside or {}), added, spoil=spoil)
        payload = mls.commit_payload(binding, made.commit)
        return Step(
            self._cast.peer.event(MLS_COMMIT, self.scope, payload), made.group, made.welcome
        )

    def accept(self, step: Step) -> Row:
        self.group = step.group
        return self.enter(step.event, step.group.epoch)

    def enter(self, event: JsonObject, epoch: int) -> Row:
        """The Station's side: the row, and the public state after it."""
        row = self.realm.main.commit(event)
        self.realm.dependencies[event["event_id"]] = row  # so that it can be fetched by its id
        self._public = self._public | {"current_mls_commit_event_ref": event["event_id"]}
        selector = {"kind": "mls_group", "scope_ref": self.scope}
        self.realm.results.append(result_of(row, selector, self._public | {"epoch": epoch}))
        return row

    async def commit(self) -> Row:
        return self.accept(await self.prepare())

    async def follow(self, commit: str) -> None:
        """The peer takes in a Commit of the client's."""
        if not (group := await built(SHARED.follow, self.group, commit)):
            raise Blocked("set-up: the client's Commit removes a member")
        self.group = group

    def claim(self, key_package: str, owner: Device, by: Device | None = None) -> Claim:
        return Claim.of(key_package, owner, by or self._cast.peer, self.scope)

    def welcome(self, step: Step, claim: Claim) -> Delivery:
        assert step.welcome
        body = mls.welcome_delivery(step.event, claim.record, step.welcome)
        signed = self._cast.peer.signer.sign(WELCOME, body)
        return Delivery.of(self._cast.edition, "mls_welcome", signed)

    async def say(self) -> Said:
        peer, realm_id, text = self._cast.peer, self.realm.id, secrets.token_hex(8)
        context = {"epoch": self.group.epoch, "group_state_ref": self._base}
        content = encode(payloads.message(realm_id, text)["content"])
        header = mls.message_header(self.scope, peer.actor, context)
        self.group, ciphertext = await built(SHARED.encrypt, self.group, content, header)
        payload = payloads.encrypted_message(realm_id, context, ciphertext)
        self.realm.main.commit(event := peer.event(MESSAGE_CREATE, self.scope, payload))
        return Said(event["event_id"], text)
