"""The hook `mls`, with real RFC 9420 groups. It takes the MLS extra."""

import asyncio
from abc import abstractmethod
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import urlencode

from stationcheck.arkret import payloads
from stationcheck.arkret.mls import extra
from stationcheck.arkret.mls.library import SHARED, Group, KeyPackage
from stationcheck.arkret.protocol import ids, mls
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.events import MESSAGE_CREATE, MLS_COMMIT, MLS_GENESIS
from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, show_json
from stationcheck.provisioning import key_packages, realm_events
from stationcheck.provisioning.devices import Device
from stationcheck.provisioning.hooks import Submission
from stationcheck.provisioning.realm_hooks import RealmHooks
from stationcheck.spec.editions import BASE

_SNAPSHOT_PATH = "/_arkret/self/realm-state-snapshot/head"

Leaves = dict[Device, Group]
"""One epoch, as each of its members has it."""


@dataclass
class _Scope:
    epochs: dict[str, Leaves] = field(default_factory=dict)
    """By the Event that leads to each, accepted or not."""
    last_genesis: str = ""
    gone: set[str] = field(default_factory=set)
    """The principals that have left it."""
    busy: asyncio.Lock = field(default_factory=asyncio.Lock)


class MlsHooks(RealmHooks):
    def __init__(self) -> None:
        super().__init__()
        self._scopes = defaultdict[str, _Scope](_Scope)
        self._packages: dict[str, KeyPackage] = {}

    @staticmethod
    def has_mls() -> bool:
        """Whether the extra is installed. Only then should `capabilities` list the hook."""
        return extra.lack() is None

    @abstractmethod
    async def upload_blob(self, device: Device, realm_id: str, data: bytes) -> str:
        """Stores a public blob of the Realm, and returns its `blob_ref`."""

    async def claim_key_package(
        self, requester: Device, owner: Device, scope: JsonObject, key_package: str
    ) -> JsonObject:
        """Publishes it, and returns the record of a claim on one of the owner's."""
        await self.submit(key_packages.upload(owner, key_package))
        return dict((await self.submit(key_packages.claim(requester, owner, scope)))["claims"][0])

    async def join_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        joined = await super().join_stream(stream_ref, account_id)
        self._scope(stream_ref).gone.discard(account_id["principal_id"])
        return joined

    async def leave_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        left = await super().leave_stream(stream_ref, account_id)
        self._scope(stream_ref).gone.add(account_id["principal_id"])
        return left

    async def build_genesis(
        self, stream_ref: JsonObject, account_id: JsonObject, verification_method: str
    ) -> JsonObject:
        author, realm_id = self._signer(verification_method), stream_ref["realm_id"]
        own, binding = await self._key_package(author), mls.binding(stream_ref, None, 0, 0)
        # Its title is plaintext, which the scope will no longer take.
        await self._strand(self._realms[realm_id], stream_ref, author)
        await self._permit(self._realms[realm_id], author, MLS_GENESIS)
        made = await asyncio.to_thread(SHARED.create, own, mls.group_id(stream_ref), binding)
        info, tree = [
            await self.upload_blob(author, realm_id, b) for b in (made.group_info, made.tree)
        ]
        endpoint, at = mls.device_endpoint(author.id), author.next_time()
        creator = mls.leaf_authority(author.signing_key, endpoint, author.authorization_event_id)
        payload = mls.genesis_payload(stream_ref, info, tree, creator, at)
        event, scope = author.event(MLS_GENESIS, stream_ref, payload, at), self._scope(stream_ref)
        scope.epochs[event["event_id"]], scope.last_genesis = (
            {author: made.group},
            event["event_id"],
        )
        return {"event": event}

    async def build_commit(
        self,
        stream_ref: JsonObject,
        account_id: JsonObject,
        verification_method: str,
        added: list[JsonObject],
    ) -> JsonObject:
        author, scope = self._signer(verification_method), self._scope(stream_ref)
        await self._permit(self._realms[stream_ref["realm_id"]], author, MLS_COMMIT)
        claims = {}
        for owner in (self._signer(each["verification_method"]) for each in added):
            public = (await self._key_package(owner)).public
            claims[owner] = await self.claim_key_package(author, owner, stream_ref, public)
        base, revision = await self._accepted(stream_ref)
        leaves = scope.epochs[base]
        gone = scope.gone | self._scope(ids.stream_ref(stream_ref["realm_id"])).gone
        # An endpoint that has left and come back still has its old leaf.
        removed = [each for each in leaves if each.principal_id in gone or each in claims]
        binding = mls.binding(stream_ref, base, leaves[author].epoch, revision)

        def build() -> tuple[str, str | None, Leaves]:
            packages = [claim["keypackage"] for claim in claims.values()]
            keys = [each.signing_key.public for each in removed]
            made = SHARED.commit(leaves[author], binding, packages, keys)
            after = {author: made.group}
            for member in leaves.keys() - {author, *removed}:
                if following := SHARED.follow(leaves[member], made.commit):
                    after[member] = following
            for owner, package in zip(claims, packages, strict=True):
                after[owner] = SHARED.join(self._packages.pop(package), str(made.welcome))
            return made.commit, made.welcome, after

        commit, welcome, after = await asyncio.to_thread(build)
        event = author.event(MLS_COMMIT, stream_ref, mls.commit_payload(binding, commit))
        scope.epochs[event["event_id"]] = after
        signer = (author.signing_key, verification_method, event["created_at"])
        bodies = (mls.welcome_delivery(event, claim, str(welcome)) for claim in claims.values())
        welcomes = [WELCOME.sign(BASE, body, *signer) for body in bodies]
        return {"commit_event": event, "welcomes": sorted(welcomes, key=lambda w: w["welcome_id"])}

    async def build_message(
        self,
        stream_ref: JsonObject,
        account_id: JsonObject,
        verification_method: str,
        text: str,
        encrypted: bool,
    ) -> JsonObject:
        author, realm_id = self._signer(verification_method), stream_ref["realm_id"]
        await self._permit(self._realms[realm_id], author, MESSAGE_CREATE)
        strand_id = await self._strand(self._realms[realm_id], stream_ref, author)
        if not encrypted:
            return {"event": realm_events.message(author, stream_ref, strand_id, text)}
        scope, (base, _) = self._scope(stream_ref), await self._accepted(stream_ref)
        async with scope.busy:  # or two messages would use one key
            leaves = scope.epochs[base]
            # One who has no leaf must be refused by what the Station sees, which is not the sender.
            sender = author if author in leaves else next(iter(leaves))
            context = {"epoch": leaves[sender].epoch, "group_state_ref": base}
            content = encode(payloads.message(realm_id, text)["content"])
            header = mls.message_header(stream_ref, author.actor, context)
            sealed = await asyncio.to_thread(SHARED.encrypt, leaves[sender], content, header)
            leaves[sender], ciphertext = sealed
        payload = payloads.encrypted_message(realm_id, context, ciphertext)
        return {
            "event": author.event(MESSAGE_CREATE, stream_ref, payload | {"strand_id": strand_id})
        }

    def _scope(self, ref: JsonObject) -> _Scope:
        return self._scopes[show_json(ref)]

    def _signer(self, method: str) -> Device:
        return next(each for each in self.by_grant.values() if each.verification_method == method)

    async def _key_package(self, owner: Device) -> KeyPackage:
        package = await asyncio.to_thread(SHARED.key_package, owner.actor, owner.signing_key)
        self._packages[package.public] = package
        return package

    async def _accepted(self, ref: JsonObject) -> tuple[str, int]:
        """The Event of the last accepted epoch, or else of our last Genesis, and the revision."""
        scope = self._scope(ref)
        (founder,) = scope.epochs[scope.last_genesis]
        path = f"{_SNAPSHOT_PATH}?{urlencode({'realm_id': ref['realm_id']})}"
        reader, step = self.device_of(founder.account_id), "read the group's state"
        snapshot = await self.submit(Submission(step, reader, Op.SNAPSHOT_HEAD, path, None, "GET"))
        for result in snapshot["current_state_entries"]:
            if result["selector"] == {"kind": "mls_group", "scope_ref": ref}:
                group = result["value"]
                return group["current_mls_commit_event_ref"], group["current_key_access_revision"]
        return scope.last_genesis, 0
