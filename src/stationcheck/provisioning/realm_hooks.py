"""The hooks `realms` and `circles`, through the public protocol alone."""

import asyncio
import secrets
from dataclasses import dataclass, field

from stationcheck.arkret.protocol import ids
from stationcheck.arkret.protocol.encoding import b64u
from stationcheck.jsondata import JsonObject
from stationcheck.provisioning import realm_events as events
from stationcheck.provisioning.devices import Device
from stationcheck.provisioning.hooks import SUBMIT_EVENT, Hooks, Submission

_BUNDLE = ("ak.open.realm_authority.read.bundle.v1", "/_arkret/open/realm-authority/bundle")


@dataclass
class _Realm:
    ref: JsonObject
    founder: JsonObject
    joins: dict[str, JsonObject] = field(default_factory=dict)
    """By principal, the Commit by which it last joined."""
    granted: set[tuple[str, str]] = field(default_factory=set)
    strands: dict[str | None, str] = field(default_factory=dict)
    """By Circle."""
    in_circles: dict[tuple[str, str], str] = field(default_factory=dict)
    preparing: asyncio.Lock = field(default_factory=asyncio.Lock)


class RealmHooks(Hooks):
    def __init__(self) -> None:
        super().__init__()
        self._realms: dict[str, _Realm] = {}

    async def create_realm(
        self, member_account_ids: list[JsonObject], history_access: str
    ) -> JsonObject:
        founder, *others = map(self.device_of, member_account_ids)
        unit = events.bootstrap_unit(founder, (await self.station()).trust_domain, history_access)
        made = await self.submit(
            Submission("create a Realm", founder, *SUBMIT_EVENT, unit, needs=("commits",))
        )
        realm_id = ids.renamed("realm", unit["events"][0]["event"]["event_id"])
        realm = self._realms[realm_id] = _Realm(ids.stream_ref(realm_id), founder.account_id)
        realm.joins[founder.principal_id] = made["commits"][-1]
        for member in others:
            await self.join_stream(realm.ref, member.account_id)
        return {"realm_id": realm_id, "station_keys": await self._station_keys(realm_id)}

    async def join_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        realm, member = self._realms[stream_ref["realm_id"]], self.device_of(account_id)
        if "circle_id" in stream_ref:
            # One who has left the Realm meanwhile still counts as joined here.
            if realm.in_circles.get((stream_ref["circle_id"], member.principal_id)) == "join":
                await self._move(member, stream_ref, "leave")
            parent = realm.joins[member.principal_id]
            revision = {name: parent[name] for name in ("commit_id", "stream_position")}
            return await self._move(member, stream_ref, "join", parent_membership_revision=revision)
        founder = self.device_of(realm.founder)
        invite = events.invitation(founder, realm.ref, member)
        await self.commit(founder, invite)
        commit = await self.commit(member, events.acceptance(member, invite))
        realm.joins[member.principal_id] = commit
        return {"event_id": commit["event_ref"]}

    async def leave_stream(self, stream_ref: JsonObject, account_id: JsonObject) -> JsonObject:
        realm, member = self._realms[stream_ref["realm_id"]], self.device_of(account_id)
        if "circle_id" in stream_ref:
            return await self._move(member, stream_ref, "leave")
        commit = await self.commit(member, events.membership(member, stream_ref, "leave"))
        # A grant need not outlast the membership under which it was given.
        realm.granted = {each for each in realm.granted if each[0] != member.principal_id}
        return {"event_id": commit["event_ref"]}

    async def post_messages(
        self, stream_ref: JsonObject, account_id: JsonObject, texts: list[str]
    ) -> JsonObject:
        realm, author = self._realms[stream_ref["realm_id"]], self.device_of(account_id)
        await self._permit(realm, author, "ak.message.create")
        strand_id = await self._strand(realm, stream_ref, author)
        messages = (events.message(author, stream_ref, strand_id, text) for text in texts)
        return {"event_ids": [(await self.commit(author, each))["event_ref"] for each in messages]}

    async def create_circle(
        self, realm_id: str, account_id: JsonObject, member_account_ids: list[JsonObject]
    ) -> JsonObject:
        realm, creator = self._realms[realm_id], self.device_of(account_id)
        await self._permit(realm, creator, "ak.circle.create")
        event = events.circle(creator, realm.ref)
        await self.commit(creator, event)
        circle_id = ids.renamed("circle", event["event_id"])
        for member in member_account_ids:
            await self.join_stream(ids.stream_ref(realm_id, circle_id), member)
        return {"circle_id": circle_id}

    async def _station_keys(self, realm_id: str) -> dict[str, str]:
        """On the Station's own word, which is enough to tell whether it signs consistently."""
        body = {"realm_id": realm_id, "nonce": secrets.token_urlsafe(32)}
        path = "current_route_record.normalized_did_document.verification_methods"
        request = Submission("read the Station's keys", None, *_BUNDLE, body, needs=(path,))
        document = (await self.submit(request))["current_route_record"]["normalized_did_document"]
        return {
            each["verification_method"]: b64u(key)
            for each in document["verification_methods"]
            if (key := ids.key_in(each["public_key_material"].get("publicKeyMultibase", "")))
        }

    async def _move(
        self, member: Device, circle: JsonObject, state: str, **more: object
    ) -> JsonObject:
        realm = self._realms[circle["realm_id"]]
        await self._permit(realm, member, "ak.circle.member.add")  # to leave takes it too
        states = realm.in_circles
        key = (circle["circle_id"], member.principal_id)
        event = events.membership(
            member, circle, state, expected_membership=states.get(key), **more
        )
        await self.commit(member, event)
        states[key] = state
        return {"event_id": event["event_id"]}

    async def _permit(self, realm: _Realm, member: Device, action: str) -> None:
        """The founder may do anything."""
        async with realm.preparing:
            if member.account_id == realm.founder or (member.principal_id, action) in realm.granted:
                return
            founder = self.device_of(realm.founder)
            await self.commit(founder, events.capability(founder, realm.ref, member, action))
            realm.granted.add((member.principal_id, action))

    async def _strand(self, realm: _Realm, stream: JsonObject, author: Device) -> str:
        if (place := stream.get("circle_id")) not in realm.strands:
            await self._permit(realm, author, "ak.strand.create")
        async with realm.preparing:
            if place not in realm.strands:
                commit = await self.commit(author, events.strand(author, stream))
                realm.strands[place] = ids.renamed("strand", commit["event_ref"])
        return realm.strands[place]
