"""The stand-in admits and refuses as Coland does. Files are of arkret-org/coland at 2e35f802."""

import json
import secrets
from contextlib import contextmanager
from http.client import HTTPConnection

import pytest
from aiohttp import web

from stationcheck.arkret import payloads
from stationcheck.arkret.protocol import dpop, ids
from stationcheck.arkret.protocol.canonical import encode
from stationcheck.arkret.protocol.encoding import (
    b58,
    b64u,
    digest,
    from_b58,
    from_b64u,
    now_ms,
    sha256,
    timestamp,
)
from stationcheck.arkret.protocol.events import sign_event
from stationcheck.arkret.protocol.signed_objects import COMMIT
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import Op
from stationcheck.spec.editions import editions
from stationcheck.suites.station.variations.coland.dids import normalized
from support.harness import fake_server, serving

SECRET = {"Authorization": "Bearer the-shared-secret"}
GENESIS = "/_coland/account-authority/principal-genesis/admit"
ANY_DIGEST = digest(b"")
GRANTS = {}


def hashed(value):
    return digest(encode(value))


def new_id(kind):
    return ids.uuid7_id(kind, now_ms(), secrets.token_bytes(10))


def signed(key, domain, value):
    return key.sign(f"ak.{domain}.v1\n".encode() + encode(value))


def inception(root):
    key, did = ids.multikey(root.public), "did:webvh:{SCID}:example.org:webvh:alice"
    parameters = {
        "method": "did:webvh:1.0",
        "scid": "{SCID}",
        "updateKeys": [key],
        "nextKeyHashes": [ids.multihash(sha256(b""))],
    }
    draft = encode(
        {
            "versionId": "{SCID}",
            "versionTime": "2026-01-01T00:00:00Z",
            "parameters": parameters,
            "state": {"id": did},
        }
    )
    text = draft.replace(b"{SCID}", ids.multihash(sha256(draft)).encode())
    entry = json.loads(text) | {"versionId": f"1-{ids.multihash(sha256(text))}"}
    proof = {
        "type": "DataIntegrityProof",
        "cryptosuite": "eddsa-jcs-2022",
        "verificationMethod": f"did:key:{key}#{key}",
        "proofPurpose": "assertionMethod",
    }
    value = b58(from_b64u(root.sign(sha256(encode(proof)) + sha256(encode(entry)))))
    return entry | {"proof": [proof | {"proofValue": f"z{value}"}]}


class Station:
    def __init__(self, url, authority):
        self.url, self.authority = url, authority
        self.id = self.call("/_arkret/describe", None, {"Arkret-Operation": Op.DESCRIBE})[1][
            "service_id"
        ]

    def call(self, path, body, headers):
        """The status or the Problem's code, and the body."""
        connection = HTTPConnection(self.url.removeprefix("http://"))
        connection.request("POST" if body else "GET", path, body and encode(body), headers)
        reply = connection.getresponse()
        answer = json.load(reply)
        connection.close()
        return answer["type"].rpartition("/")[2] if reply.status >= 400 else reply.status, answer


class Person:
    def __init__(self, station):
        self.station, self.root, self.key = station, SigningKey.generate(), SigningKey.generate()
        self.entry, self.device = inception(self.root), new_id("device")
        self.did = self.entry["state"]["id"]
        self.account = {"principal_id": ids.core_id(self.did), "station_id": station.id}
        self.actor = ids.account_actor(self.account)
        self.operation = {"did": self.did, "did_method": "webvh", "seq": 1, "operation": self.entry}

    def event(self, kind, scope, payload, signer=None, **more):
        at = payload.get("object", {}).get("created_at", timestamp(now_ms()))
        content = {
            "kind": kind,
            "scope_ref": scope,
            "actor_id": self.actor,
            "created_at": at,
            "payload": payload,
        }
        realm = {"realm_id": scope["realm_id"]} if "realm_id" in scope else {}
        return sign_event(
            content | realm | more, *(signer or (self.key, f"{self.did}#{self.device}"))
        )

    def genesis(self, **claims):
        entry, now, root = self.entry, now_ms(), ids.multikey(self.root.public)
        keys = device_keys(self.device, self.key)
        payload = keys | {
            "authorized_by": self.account["principal_id"],
            "authorization_binding_kind": "registration_anchor",
            "authorized_generation_ref": 1,
            "not_before": timestamp(now),
        }
        absent = dict.fromkeys(("expires_at", "scopes", "recovery_session_id"))
        payload["device_signature"] = signed(
            self.key,
            "device_authorize_possession_proof",
            payload | absent | {"account_id": self.account},
        )
        head = {
            "did": self.did,
            "method_history_head": hashed(entry),
            "version_id": entry["versionId"],
        }
        creation = payloads.realm_creation(self.station.id, "since_join")
        creation["object"] |= {
            "purpose": "principal_control",
            "initial_resolution": head,
            "founding_device_descriptor": keys
            | {
                "descriptor_version": 1,
                "device_key_purpose": "event_signing_and_mls_identity",
                "hpke_key_algorithm": "X25519",
                "founding_authorize_payload_digest": hashed(payload),
            },
        }
        refs = [{"id": entry["versionId"], "role": "did_inception", "critical": True}]
        create = self.event(
            "ak.realm.create",
            {"kind": "realm_genesis"},
            creation,
            (self.root, f"did:key:{root}#{root}"),
            semantic_refs=refs,
        )
        self.home = ids.stream_ref(ids.renamed("realm", create["event_id"]))
        self.authorize = self.event("ak.device.authorize", self.home, payload)
        anchor = {
            "anchor_kind": "webvh_registration",
            "registration_did_operation": self.operation,
            "log_entries": [entry],
            "witness_records": [],
            "normalized_did_document": normalized(entry["state"]),
        }
        who = {
            "principal_id": self.account["principal_id"],
            "did": self.did,
            "control_key_digest": digest(self.root.public),
        }
        shared = who | {"pcr_realm_id": self.home["realm_id"], "did_version_id": entry["versionId"]}
        made_up = (
            "challenge_id",
            "challenge",
            "identity_creation_lease_id",
            "dpop_jkt",
            "account_subject",
            "initial_session_request_digest",
        )
        proof = (
            shared
            | dict.fromkeys(made_up, ANY_DIGEST)
            | {
                "proof_kind": "did_webvh_inception_update_key",
                "purpose": "account_binding_and_pcr_genesis",
                "registration_anchor_digest": hashed(anchor),
                "realm_create_payload_digest": hashed(creation),
                "founding_authorize_payload_digest": hashed(payload),
                "genesis_unit_kinds": ["ak.realm.create", "ak.device.authorize"],
                "audience_id": self.station.id,
                "trust_domain": "ak:trust_domain:example.org",
                "origin": self.station.authority,
                "issued_at": timestamp(now),
                "expires_at": timestamp(now + 60_000),
                "verification_key_multibase": root,
                "lease_fence": 1,
                "signature_algorithm": "Ed25519",
                **claims,
            }
        )
        proof["signature"] = signed(self.root, "identity_creation_control_proof", proof)
        return shared | {
            "account_authority_id": self.station.id,
            "idempotency_key": self.device,
            "registration_request_digest": ANY_DIGEST,
            "principal_registration_anchor": anchor,
            "registration_did_evidence": self.evidence(who | head),
            "identity_creation_control_proof": proof,
            "genesis_unit": {"events": [create, self.authorize]},
        }

    def evidence(self, facts):
        log = {
            "kind": "webvh_log",
            "history_head": hashed(self.entry),
            "witnesses": [],
            "witness_proofs_digest": hashed([]),
        }
        method = {
            "kind": "ak.did.binding_evidence.v1",
            "method": "webvh",
            "document_digest": hashed(normalized(self.entry["state"])),
            "method_proofs": [log],
        }
        facts, now = facts | {"adapter_version": "did:webvh:1.0"}, timestamp(now_ms())
        proof = {"verification_method": f"{self.did}#registration-root", "created_at": now}
        context = "ak.registration_did_evidence_control_proof.v1"
        covered = encode(
            facts | proof | {"context": context, "method_evidence_digest": hashed(method)}
        )
        proof["jws"] = self.root.sign(context.encode() + b"\n" + covered)
        return facts | {"method_evidence": method, "control_proof": proof, "accepted_at": now}

    def admit(self, body, **headers):
        return self.station.call(GENESIS, body, SECRET | {"Idempotency-Key": self.device} | headers)

    def enter(self, row=True):
        assert self.admit(self.genesis())[0] == 200
        GRANTS[self.device] = {
            "id": ids.content_id("session_grant", bytes(32)),
            "issuer_id": self.station.id,
            "account_id": self.account,
            "audience_id": self.station.id,
            "scopes": [],
            "expires_at": timestamp(now_ms() + 10**6),
            "revocation_ref": "none",
            "credential_class": "standard",
            "cnf_jkt": dpop.thumbprint(self.key.public),
            "session_public_key": json.dumps({"x": b64u(self.key.public)}),
            "device_id": self.device,
            "holder_binding": {"kind": "human_device", "device_binding": self.device},
            "device_binding": {
                "device_id": self.device,
                "authorization_event_id": self.authorize["event_id"],
                "model_generation_ref": 1,
            },
        }
        assert not row or self.project({"Authorization": "Bearer the-registration"}) == 200
        return self

    def project(self, headers):
        body = {"principal_id": self.account["principal_id"], "did": self.did}
        return self.station.call("/_coland/gate/account/project", body, headers)[0]

    def submit(self, body):
        path = "/_arkret/self/events"
        claims = {
            "htm": "POST",
            "htu": self.station.url + path,
            "iat": now_ms() // 1000,
            "jti": new_id("proof"),
        }
        headers = {
            "Arkret-Operation": Op.SUBMIT_EVENT,
            "Authorization": f"DPoP {self.device}",
            "DPoP": dpop.make_proof(self.key, self.device, claims),
        }
        return self.station.call(path, body, headers)

    def send(self, kind, scope, payload):
        """The Commit, or the code of the refusal."""
        code, answer = self.submit({"event": self.event(f"ak.{kind}", scope, payload)})
        return answer["commit"] if code == 200 else code

    def found(self):
        create = self.event(
            "ak.realm.create",
            {"kind": "realm_genesis"},
            payloads.realm_creation(self.station.id, "since_join"),
        )
        self.realm = ids.stream_ref(ids.renamed("realm", create["event_id"]))
        service = {
            "service_id": self.station.id,
            "data_classes": ["message_content"],
            "visibility": "private_plaintext",
        }
        rest = {
            "realm.profile": payloads.realm_profile("A Realm"),
            "realm.policy_bundle": {"policy_revision": 1},
            "realm.join_rule": {"value": "invite"},
            "realm.history_access": {"from": None, "to": "since_join"},
            "realm.discovery": {"value": {"discoverability": "invite_only"}},
            "realm.plaintext_visible_services": {"services": [service]},
            "member.state": {"member_id": self.actor, "membership": "join"},
        }
        events = [
            create,
            *(self.event(f"ak.{kind}", self.realm, each) for kind, each in rest.items()),
        ]
        return self.submit(
            {
                "unit_kind": "ordinary_realm_bootstrap",
                "idempotency_key": new_id("x")[5:],
                "events": [{"event": each} for each in events],
            }
        )

    def post_in_new_strand(self, scope):
        strand = {
            "schema": "ak.schema.strand.v1",
            "realm_id": scope["realm_id"],
            "tracks": {"discussion": {}},
            "created_by": self.actor,
            "created_at": timestamp(now_ms()),
        }
        inside = {"scope_circle_id": scope["circle_id"]} if "circle_id" in scope else {}
        made = self.send("strand.create", scope, {"object": strand | inside})
        message = payloads.message(scope["realm_id"], "hello") | {
            "strand_id": ids.renamed("strand", made["event_ref"])
        }
        assert (
            self.send("message.create", scope, message)["stream_position"]
            == made["stream_position"] + 1
        )
        return message


def device_keys(device, key):
    return {
        "device_id": device,
        "device_public_key_did": ids.did_key(key.public),
        "hpke_key": ids.hpke_key_text(key.public),
        "algorithms": ["ak.mls.v1"],
        "device_key_algorithm": "Ed25519",
    }


async def introspect(request):
    assert request.headers["Authorization"] == SECRET["Authorization"]
    grant = GRANTS[(await request.json())["grant_jwt"]]
    return web.json_response(
        {
            "active": True,
            "status": "active",
            "proof_required": False,
            "one_time_use_consumed": False,
            "grant": grant,
        }
    )


@contextmanager
def stand_in(*arguments):
    with (
        fake_server(introspect) as authority,
        serving(
            "--variation=coland_like",
            "--no-control-api",
            *arguments,
            COLAND_ACCOUNT_AUTHORITY_URL=authority,
            COLAND_ACCOUNT_AUTHORITY_TRUST_DOMAIN="ak:trust_domain:example.org",
            COLAND_INTERNAL_AUTHORITY_SHARED_SECRET="the-shared-secret",
            COLAND_EMBEDDED_WEBVH_REGISTRATION_BEARER="the-registration",
            COLAND_SESSION_GRANT_INTROSPECTION_URL=f"{authority}/_coauth/internal/session-grants/introspect",
        ) as url,
    ):
        yield Station(url, authority)


@pytest.fixture(scope="module")
def coland():
    with stand_in() as station:
        yield station


def test_a_did_is_published_once(coland):
    """routing/identity/did/endpoints.rs"""
    operation = Person(coland).operation
    changed = operation | {
        "operation": operation["operation"] | {"versionTime": "2026-02-02T00:00:00Z"}
    }
    path = "/_arkret/root/identity/submit-did-operation"
    headers = {"Arkret-Operation": "ak.root.identity.command.submit_did_operation.v1"}
    replies = [
        coland.call(path, each, headers) for each in (changed, operation, operation, changed)
    ]
    assert [body["status"] if code == 200 else code for code, body in replies] == [
        "signature_invalid",
        "accepted",
        "duplicate",
        "cas_conflict",
    ]


def test_genesis_is_bound_to_its_authority_and_its_bytes(coland):
    """routing/events/peer.rs and event_log/submit.rs"""
    person = Person(coland)
    assert person.admit(person.genesis(origin="https://example.org"))[1]["status"] == 409
    assert (
        person.admit(person.genesis(expires_at=timestamp(now_ms() + 400_000)))[0]
        == "signature_invalid"
    )
    body = person.genesis()
    assert person.admit(body, **{"Content-Digest": "sha-256=::"})[0] == "unauthenticated"
    assert person.admit(body, **{"Idempotency-Key": "another"})[1]["status"] == 409
    assert person.admit(body | {"note": 1})[1]["status"] == 400
    first = person.admit(body)
    assert (first[0], person.admit(body)) == (200, first)
    assert person.admit(person.genesis())[0] == "duplicate_conflict"


def test_a_session_needs_a_row_and_the_current_authorization(coland):
    """routing/identity/account.rs, auth/sessions.rs and auth_grant_dpop.rs"""
    person = Person(coland).enter(row=False)
    assert (person.found()[0], person.project(SECRET)) == ("unauthenticated", "unauthenticated")
    assert (
        coland.call("/_coland/self/account/register", {"did": person.did, "handle": "ann"}, {})[0]
        == 200
    )
    assert person.found()[0] == 200
    GRANTS[person.device]["device_binding"]["model_generation_ref"] = 2
    assert person.found()[0] == "auth_expired"
    GRANTS[person.device]["note"] = 1
    assert person.found()[0] == "temporarily_unavailable"


@pytest.mark.parametrize(
    ("generation", "outcome"), [(1, "committed"), (2, "device_generation_fenced")]
)
def test_a_further_device_is_answered_200_either_way(coland, generation, outcome):
    """routing/events/account_authority_private.rs; storage-postgres pcr_accepted_device_unit.rs"""
    person, key = Person(coland).enter(), SigningKey.generate()
    own = device_keys(new_id("device"), key) | {
        "authorization_binding_kind": "accepted_device",
        "pairing_challenge_transcript_digest": ANY_DIGEST,
    }
    signature = signed(
        key,
        "device_authorize_accepted_device_possession_proof",
        own | {"account_id": person.account},
    )
    given = {
        "authorized_by": person.device,
        "authorized_generation_ref": generation,
        "not_before": timestamp(now_ms()),
        "device_signature": signature,
    }
    event = person.event("ak.device.authorize", person.home, own | given)
    code, answer = coland.call(
        "/_coland/account-authority/events/admit",
        {"event": event},
        SECRET | {"Idempotency-Key": event["event_id"]},
    )
    assert (code, answer.get("reason_code", answer["status"])) == (200, outcome)


def test_joining_takes_an_invite_and_posting_a_grant(coland):
    """storage-postgres member_state_admission.rs, invite_current_results.rs and
    realm_authorization_cut.rs"""
    owner, guest = Person(coland).enter(), Person(coland).enter()
    root, realm = owner.found()[1]["commits"][0]["event_ref"], owner.realm
    join = payloads.membership(realm, guest.actor, "join")
    assert owner.send("member.state", realm, join) == "capability_denied"
    assert guest.send("member.state", realm, join) == "failed_precondition"
    invitee = {"invitee_account_id": guest.account}
    invite = owner.send(
        "invite.create",
        realm,
        invitee
        | {"introduction_evidence_digest": ANY_DIGEST, "expires_at": timestamp(now_ms() + 10**6)},
    )
    guest.send(
        "invite.accept",
        realm,
        invitee
        | {"invite_id": ids.renamed("invite", invite["event_ref"]), "previous_state": "pending"},
    )
    message = owner.post_in_new_strand(realm)
    assert guest.send("message.create", realm, message) == "capability_denied"
    authority = {
        "kind": "realm_root",
        "realm_id": realm["realm_id"],
        "authority_event_ref": root,
        "authority_generation": 0,
    }
    grant = {
        "schema": "ak.schema.capability.v1",
        "issuer_id": owner.actor,
        "subject": guest.actor,
        "actions": ["ak.message.create"],
        "resources": [realm | {"match_scope": "realm_wide"}],
        "issuer_authority_refs": [authority],
        "issued_at": timestamp(now_ms()),
    }
    owner.send("capability.grant", realm, {"grant": grant})
    assert guest.send("message.create", realm, message)["stream_position"] == 13
    assert (
        guest.send("member.state", realm, join | {"membership": "leave"})["stream_position"] == 14
    )
    assert guest.send("message.create", realm, message) == "capability_denied"


def test_a_circle_join_names_the_realm_membership_across_a_restart(tmp_path):
    """storage-postgres circle_current_results.rs"""
    with stand_in("--db", str(tmp_path / "db")) as station:
        owner = Person(station).enter()
        joined, realm = owner.found()[1]["commits"][-1], owner.realm
    with stand_in("--db", str(tmp_path / "db")) as owner.station:
        creation = payloads.container_creation(
            "circle", realm["realm_id"], owner.actor, timestamp(now_ms())
        )
        creation["object"]["join_rule"] = "public"
        made = owner.send("circle.create", realm, creation)
        circle = ids.stream_ref(realm["realm_id"], ids.renamed("circle", made["event_ref"]))
        join = payloads.membership(circle, owner.actor, "join")
        assert owner.send("circle.member.state", circle, join) == "failed_precondition"
        join["parent_membership_revision"] = {
            name: joined[name] for name in ("commit_id", "stream_position")
        }
        assert owner.send("circle.member.state", circle, join)["stream_position"] == 0
        owner.post_in_new_strand(circle)


def test_the_stations_log_names_the_key_of_its_commits(coland):
    """state/authority_port.rs; routing/identity/did/endpoints.rs"""
    commit = Person(coland).enter().found()[1]["commits"][0]
    method = COMMIT.signer(commit)
    did, _, name = method.partition("#")
    _, log = coland.call(
        f"/_arkret/root/identity/log?did={did}",
        None,
        {"Arkret-Operation": "ak.root.identity.log.read.list.v1"},
    )
    assert name == "federation-fanout-key"
    assert method in log["entries"][0]["state"]["assertionMethod"]
    asked = {"realm_id": commit["realm_id"], "nonce": b64u(bytes(32))}
    _, bundle = coland.call(
        "/_arkret/open/realm-authority/bundle", asked, {"Arkret-Operation": Op.AUTHORITY_BUNDLE}
    )
    listed = bundle["current_route_record"]["normalized_did_document"]["verification_methods"][0]
    key = from_b58(listed["public_key_material"]["publicKeyMultibase"][1:])[2:]
    assert (listed["verification_method"], COMMIT.fault(editions()["base"], commit, key)) == (
        method,
        None,
    )


def test_without_its_variables_the_link_is_shut():
    """routing/events/peer.rs"""
    with serving("--variation=coland_like") as url:
        assert Station(url, None).call(GENESIS, {"did": ""}, SECRET)[0] == "capability_denied"
