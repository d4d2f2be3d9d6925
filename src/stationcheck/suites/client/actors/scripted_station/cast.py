"""The Stations and devices of one case, with fresh keys."""

import secrets
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from stationcheck.arkret.protocol import ids
from stationcheck.arkret.protocol.encoding import now_ms, timestamp
from stationcheck.arkret.protocol.events import sign_event
from stationcheck.arkret.protocol.ids import new_id
from stationcheck.arkret.protocol.signed_objects import Form
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.station_log import KEY_NAME, StationLog
from stationcheck.jsondata import JsonObject, present
from stationcheck.spec.editions import Edition

_HOST = "scripted.stationcheck.internal"


def now(later_by_ms: int = 0) -> str:
    return timestamp(now_ms() + later_by_ms)


def made_up_id(kind: str) -> str:
    """It has the form of an id that is bound to content."""
    return ids.content_id(kind, secrets.token_bytes(32))


def new_did() -> str:
    return ids.webvh_did(secrets.token_bytes(32), _HOST)


@dataclass(frozen=True)
class Signer:
    edition: Edition
    did: str
    fragment: str
    key: SigningKey = field(default_factory=SigningKey.generate)

    @property
    def id(self) -> str:
        return ids.core_id(self.did)

    @property
    def method(self) -> str:
        return f"{self.did}#{self.fragment}"

    def sign(self, form: Form, body: JsonObject) -> JsonObject:
        return form.sign(self.edition, body, self.key, self.method, now())


@dataclass(frozen=True)
class Notary(Signer):
    """A Station's signer, whose DID derives from a log that names its key."""

    log: StationLog = field(kw_only=True, compare=False)

    @classmethod
    def new(cls, edition: Edition) -> Self:
        log = StationLog.of(_HOST, key := SigningKey.generate())
        return cls(edition, log.did, KEY_NAME, key, log=log)


@dataclass(frozen=True)
class Device:
    signer: Signer
    station_id: str
    control_realm_id: str

    @classmethod
    def of(cls, did: str, station: Signer, control_realm_id: str | None = None) -> Self:
        signer = Signer(station.edition, did, new_id("device"))
        return cls(signer, station.id, control_realm_id or made_up_id("realm"))

    @property
    def id(self) -> str:
        return self.signer.fragment

    @property
    def account_id(self) -> JsonObject:
        return {"principal_id": self.signer.id, "station_id": self.station_id}

    @property
    def actor(self) -> JsonObject:
        return ids.account_actor(self.account_id)

    @cached_property
    def authorization(self) -> JsonObject:
        """Where its key was authorized. No case reads a control Realm, so that is made up."""
        named = {"event_id": made_up_id("event"), "commit_id": made_up_id("realm_commit")}
        return named | {"stream_ref": ids.stream_ref(self.control_realm_id), "stream_position": 1}

    def event(
        self, kind: str, scope: JsonObject, payload: JsonObject, created_at: str | None = None
    ) -> JsonObject:
        content = present(
            kind=kind,
            realm_id=scope.get("realm_id"),
            scope_ref=scope,
            actor_id=self.actor,
            created_at=created_at or now(),
            payload=payload,
        )
        return sign_event(content, self.signer.key, self.signer.method)


class Cast:
    def __init__(self, edition: Edition) -> None:
        self.edition = edition
        self.notary = Notary.new(edition)
        self.foreign_notary = Notary.new(edition)
        """Another Station's, which the client can resolve. It governs only what is handed to it."""
        self.successors: dict[tuple[str, int], Notary] = {}
        """By the Realm and the generation that a handoff has given them."""
        self.phone = phone = Device.of(new_did(), self.notary)
        """The client under test."""
        self.laptop = Device.of(phone.signer.did, self.notary, phone.control_realm_id)
        self.peer, self.second_peer = (Device.of(new_did(), self.notary) for _ in range(2))
        self.agent, self.second_agent = (
            Signer(edition, new_did(), "runtime-key") for _ in range(2)
        )
        self.account_secret, self.hpke_private_key = (secrets.token_bytes(32) for _ in range(2))
        self.namespace_keys = [secrets.token_bytes(32)]
        """The newest first."""
        self.notarized: dict[str, JsonObject] = {}
        """Every row, by its Commit's id."""
        self.grant, self.proof_key = secrets.token_urlsafe(32), SigningKey.generate()

    def governor(self, realm_id: str, generation: int) -> Notary:
        return self.successors.get((realm_id, generation), self.notary)

    def notarize(self, form: Form, body: JsonObject) -> JsonObject:
        """A Commit or a snapshot, as the Station of the term that it names signs it."""
        generation = int(body["governance_generation"])
        return self.governor(body["realm_id"], generation).sign(form, body)

    @property
    def devices(self) -> list[Device]:
        return [self.phone, self.laptop, self.peer, self.second_peer]

    @property
    def signers(self) -> list[Signer]:
        agents = (self.agent, self.second_agent)
        return [self.notary, self.foreign_notary, *agents, *(each.signer for each in self.devices)]
