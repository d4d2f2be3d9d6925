"""The account's recovery policy, and the key backups that the client stores under it."""

import secrets
from functools import partial
from math import inf

from stationcheck.arkret import other_chapters as routes
from stationcheck.arkret.description import station_description
from stationcheck.arkret.protocol import handoff, key_backup
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import HOUR_MS, domain_separated
from stationcheck.arkret.protocol.ids import hpke_key_text, multikey, new_id, stream_ref
from stationcheck.arkret.protocol.signing import ALGORITHM, SigningKey
from stationcheck.arkret.registry import Op
from stationcheck.jsondata import JsonObject, members
from stationcheck.suites.client.actors.scripted_station.calls import Call, Refusal
from stationcheck.suites.client.actors.scripted_station.cast import Cast, made_up_id, now
from stationcheck.suites.client.actors.scripted_station.chains import Chain, id_of
from stationcheck.suites.client.actors.scripted_station.server import Serve
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

_LISTED = (
    *("backup_id", "actor_id", "device_id", "backup_kind", "backup_version", "created_at"),
    *("series_id", "series_sequence", "supersedes_id", "supersedes_digest", "ciphertext_digest"),
)
_SUMMARY = ("policy_id", "account_id", "version", "trust_domain", "issued_at", "methods")


def _some(value: object, *names: str) -> JsonObject:
    return {name: member for name, member in members(value).items() if name in names}


class Backups:
    def __init__(self, cast: Cast) -> None:
        self._cast, self.recovery_key = cast, secrets.token_bytes(32)
        self.uploads: dict[str, Call] = {}
        self._pointer: JsonObject = {"state": "absent"}
        self._policy = self._new_policy()
        self._control = Chain(cast, stream_ref(cast.phone.control_realm_id), made_up_id("event"))
        payload = {"policy_id": self._policy["policy_id"], "value": self._policy}
        self._control.commit(cast.phone.event("ak.policy.set", self._control.ref, payload))

    def serve_at(self, station: ScriptedStation) -> None:
        station.offer(routes.READ_RECOVERY_POLICY, self._read_policy)
        station.offer(routes.LIST_BACKUPS, self._list)
        station.offer(routes.PUT_BACKUP, self._put)
        station.offer(routes.CHALLENGE_UNLOCK, partial(self._challenge, station))
        station.offer(routes.UNLOCK_BACKUP, partial(self._stored, routes.UNLOCK_BACKUP))
        station.on(_selects_a_series, self._select, inf)

    def _new_policy(self) -> JsonObject:
        cast, signer = self._cast, self._cast.phone.signer
        term = {"not_before": now(-HOUR_MS), "expires_at": now(24 * HOUR_MS)}
        recipient = term | {
            "key_agreement_ref": f"{signer.did}#backup-hpke",
            "key_agreement_algorithm": "X25519",
            "public_key_multibase": hpke_key_text(handoff.public_key(self.recovery_key)),
            "hpke_suites": [key_backup.SUITE],
            "use": "backup_hpke",
        }
        key = term | {
            "verification_method": f"{signer.did}#recovery-proof",
            "public_key_multibase": multikey(SigningKey.generate().public),
            "signature_algorithm": ALGORITHM,
            "backup_hpke": recipient,
        }
        described = station_description(cast.edition, cast.notary.log.resolution, "")
        policy = {
            "schema": "ak.schema.recovery_policy.v1",
            "policy_id": new_id("policy"),
            "account_id": cast.phone.account_id,
            "version": 1,
            "supersedes_id": None,
            "trust_domain": described["trust_domain"],
            "issued_at": now(),
            "methods": [{"kind": "recovery_unlock", "keys": [key]}],
        }
        signed = domain_separated("ak.identity.recovery_policy.signature.v1", encode(policy))
        proof = {"verification_method": signer.method, "signature_algorithm": ALGORITHM}
        return policy | {"signature_proof": proof | {"signature": signer.key.sign(signed)}}

    def _read_policy(self, _: Call) -> JsonObject:
        basis = {"acceptance_basis_ref": id_of(self._control.rows[0]), "policy": self._policy}
        active = _some(self._policy, *_SUMMARY) | basis
        return {"account_id": self._cast.phone.account_id, "active_policy": active}

    def _list(self, call: Call) -> JsonObject:
        wanted = _some(dict(call.query), "series_id", "backup_kind").items()
        listed = [
            _some(envelope, *_LISTED)
            | {
                "encryption": _some(
                    envelope.get("encryption"), "recipient_method", "recipient_key_ref"
                )
            }
            for envelope in (upload.body for upload in self.uploads.values())
            if wanted <= envelope.items()
        ]
        active = {
            "account_id": self._cast.phone.account_id,
            "control_realm_id": self._cast.phone.control_realm_id,
            "authority_commit_id": id_of(self._control.rows[-1]),
            key_backup.KIND: self._pointer,
        }
        return {"backups": listed, "active_series": active, "has_more": False}

    def _put(self, call: Call) -> JsonObject:
        if members(call.body).get("backup_id") != call.id_in(routes.PUT_BACKUP):
            raise Refusal("param_invalid")
        first = self.uploads.setdefault(call.body["backup_id"], call)
        if first.body != call.body:
            raise Refusal("duplicate_conflict")
        status = "accepted" if first is call else "duplicate"
        return _some(call.body, "backup_id", "ciphertext_digest") | {"status": status}

    async def _select(self, call: Call, _: Serve) -> JsonObject:
        named = _some(call.event["payload"], "active_series_id", "series_pointer_version")
        self._pointer = named | {"state": "active"}
        return {"status": "committed", "commit": self._control.commit(call.event)["commit"]}

    def _stored(self, route: routes.Route, call: Call) -> JsonObject:
        if not (upload := self.uploads.get(call.id_in(route) or "")):
            raise Refusal("not_found")
        return members(upload.body)

    def _challenge(self, station: ScriptedStation, call: Call) -> JsonObject:
        envelope, phone = self._stored(routes.CHALLENGE_UNLOCK, call), self._cast.phone
        return {
            **_some(envelope, "backup_id", "series_id", "ciphertext_digest"),
            **_some(call.body, "request_id"),
            **{name: secrets.token_urlsafe(32) for name in ("challenge_id", "challenge", "nonce")},
            "operation": routes.UNLOCK_BACKUP.operation,
            "account_id": phone.account_id,
            "requesting_device_id": phone.id,
            "audience": station.server.url,
            "service_id": phone.station_id,
            "issued_at": now(),
            "expires_at": now(300_000),
        }


def _selects_a_series(call: Call) -> bool:
    return call.op is Op.SUBMIT_EVENT and call.event.get("kind") == routes.ACTIVE_SERIES
