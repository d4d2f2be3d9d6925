"""The scripted Station's honest answers, held to what the real client's sources demand.

Nothing here runs that client. Each test restates the checks of the files that it names, which are
in arkret-org/arkret-rust-sdk under crates/, or in arkret-org/garth, the client that is built on it.
The checks use none of our encoders or builders.
"""

import asyncio
import base64
import hashlib
import json
from datetime import UTC, datetime
from itertools import pairwise
from types import SimpleNamespace
from urllib.parse import urlsplit

import aiohttp
import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from stationcheck.arkret.protocol.did_documents import normalized
from stationcheck.arkret.registry import Registry
from stationcheck.spec.bundle import Spec
from stationcheck.suites.client.actors.forgeries import BUNDLE_FORGERIES
from stationcheck.suites.client.actors.scripted_station.station import ScriptedStation

BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
NONCE = "n" * 43
LATER = "2026-10"
later_only = pytest.mark.parametrize("heard", [LATER], indirect=True)


def jcs(value):
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()


def hashed(value):
    return hashlib.sha256(jcs(value)).digest()


def digest(value):
    return f"sha256:{hashed(value).hex()}"


def without(value, *names):
    return {name: member for name, member in value.items() if name not in names}


def unbase58(text, size):
    return sum(BASE58.index(c) * 58**at for at, c in enumerate(reversed(text))).to_bytes(size)


def unbase64(text):
    return base64.urlsafe_b64decode(text + "==")


def names(identifier, content):
    return unbase64(identifier.rpartition(":")[2]) == b"\x01" + hashed(content)


def key_in(multikey):
    raw = unbase58(multikey.removeprefix("z"), 34)
    assert raw[:2] == b"\xed\x01"
    return Ed25519PublicKey.from_public_bytes(raw[2:])


def moment(text):
    return datetime.fromisoformat(text)


def core(did):
    return f"ak:did_core:webvh:{did.split(':')[2]}"


def has(value, required, optional=""):
    """As a struct that denies unknown fields."""
    return {*required.split()} <= value.keys() <= {*required.split(), *optional.split()}


async def record(edition):
    station = ScriptedStation(Registry(Spec(edition=edition)))
    realm = station.realm()
    for chain in (realm.main, realm.add_stream("circle"), realm.add_stream("sidecar")):
        chain.has_wild_clock = True
        chain.post(7)
    heard = SimpleNamespace(edition=edition, station=station, cast=station.cast, realm_id=realm.id)
    async with station.server.listening(), aiohttp.ClientSession() as http:
        heard.base = f"{station.server.url}/"

        async def send(path, body=None, **query):
            url, method = f"{heard.base}_arkret/{path}", "POST" if body else "GET"
            async with http.request(method, url, params=query, json=body) as reply:
                assert not reply.history
                assert "Content-Encoding" not in reply.headers
                return reply.status, reply.content_type, await reply.read()

        async def ask(path, body=None, **query):
            status, _, data = await send(path, body, **query)
            return json.loads(data) if status == 200 else None

        heard.describe = await ask("describe", service_kind="station")
        chosen = jcs({"realm_ids": [realm.id]}).decode()
        heard.round = await send("self/account/subscribe", catchup="true", filter=chosen)
        heard.frames = [*map(json.loads, heard.round[2].splitlines())]
        (heard.bucket,) = (f["realms"][realm.id] for f in heard.frames if f.get("realms"))
        own = {"realm_id": realm.id}
        heard.bundle = await ask("open/realm-authority/bundle", own | {"nonce": NONCE})
        scan = own | {"stream_ref": realm.main.ref, "limit": 100}
        heard.up = await ask("self/streams/scan", scan | {"after_position": None})
        heard.down = await ask("self/streams/scan", scan | {"before_position": 2})
        heard.rows = [*heard.bucket["committed_events"], *heard.up["committed_events"]]
        heard.head = await ask("self/realm-state-snapshot/head", **own)
        heard.bases, heard.events = [], {}
        for window in heard.bucket["streams"]:
            basis = window["window_start_basis"]
            snapshot = await ask(f"self/realm-state-snapshot/{basis['snapshot_ref']}", **own)
            heard.bases.append((window["stream_ref"], basis, snapshot))
            for ref in basis.get("accepted_dependency_refs", ()):
                event_id = ref["event_id"]
                heard.events[event_id] = await ask(f"self/committed-events/{event_id}")
        heard.other_event = await ask(f"self/committed-events/{heard.rows[0]['event']['event_id']}")
        heard.query = own | {
            "request_id": "ak:request:019b0000-0000-7000-8000-000000000001",
            "recipient_account_id": station.cast.phone.account_id,
            "queries": [*map(selector_of, heard.rows)],
        }
        heard.keys = await ask("self/signer-keys/query", heard.query)
        stranger = selector_of(heard.rows[0]) | {"actor": station.cast.phone.actor}
        heard.no_key = await ask("self/signer-keys/query", heard.query | {"queries": [stranger]})
    return heard


def ref_of(row):
    place = {name: row["commit"][name] for name in ("commit_id", "stream_ref", "stream_position")}
    return place | {"event_id": row["event"]["event_id"]}


def selector_of(row):
    method = row["event"]["producer_proof"]["verification_method"]
    return {
        "verification_mode": "historical_event",
        "sender_kind": "account_device",
        "actor": row["event"]["actor_id"],
        "device_id": method.partition("#")[2],
        "verification_method": method,
        "committed_event_ref": ref_of(row),
    }


@pytest.fixture(scope="module", params=["base", LATER])
def heard(request):
    return asyncio.run(record(request.param))


def log_entry(route):
    (entry,) = route["method_history_evidence"]["log_entries"]
    return entry


def verify_signed(heard, value, context, at):
    """By a key that the route record's log allows to assert at that time."""
    entry, signature = log_entry(heard.bundle["current_route_record"]), value["signature"]
    document, method = entry["state"], signature["verification_method"]
    assert moment(entry["versionTime"]) <= moment(at)
    assert method in document["assertionMethod"]
    (key,) = (each for each in document["verificationMethod"] if each["id"] == method)
    assert signature["context"] == context
    assert signature["signed_digest"] == digest(without(value, "signature"))
    proof = "signature" if heard.edition == LATER else "sig"
    message = f"{context}\n".encode() + jcs(without(signature, proof))
    key_in(key["publicKeyMultibase"]).verify(unbase64(signature[proof]), message)


def flaws_in(heard, bundle):
    assertion, genesis = bundle["current_assertion"], bundle["genesis_commit"]
    issued, expires = moment(bundle["bundle_issued_at"]), moment(assertion["expires_at"])
    repeated = ("realm_id", "current_generation", "current_service_id", "realm_stream_head")
    event_id = bundle["genesis_event"]["event_id"]
    held = {
        "nonce": assertion["nonce"] == NONCE,
        "issue": issued <= datetime.now(UTC) and issued < expires,
        "expiry": datetime.now(UTC) < expires,
        "binding": all(assertion[name] == bundle[name] for name in repeated),
        "genesis": genesis["event_ref"] == genesis["authority_ref"] == event_id
        and bundle["realm_id"] == event_id.replace("event", "realm", 1)
        and core(genesis["signature"]["verification_method"]) == bundle["current_service_id"],
        "route": bundle["current_route_record"]["service_id"] == bundle["current_service_id"],
    }
    context = "ak.realm_authority_current_assertion_signature.v1"
    try:
        verify_signed(heard, assertion, context, bundle["bundle_issued_at"])
    except InvalidSignature:
        held["signature"] = False
    return [name for name, holds in held.items() if not holds]


def test_describe_confirms_the_base_that_the_client_chose(heard):
    """http-client/src/station_connection.rs, b0d563aa.
    models-discovery/src/station_connection.rs, b747713b.
    """
    bindings = heard.describe["transport_bindings"]
    assert [each["base_url"] for each in bindings if each["kind"] == "http_json"] == [heard.base]
    metadata = "authentication_metadata" if heard.edition == LATER else "auth_metadata"
    authority = heard.describe[metadata]["account_authority"]
    gate = urlsplit(authority["gate_account_base_url"])
    assert (gate.hostname, gate.query, gate.fragment) == ("127.0.0.1", "", "")
    assert authority["origin"] == f"{gate.scheme}://{gate.netloc}"
    assert heard.describe["service_id"] == heard.cast.phone.account_id["station_id"]


def test_describe_is_consistent(heard):
    """models-discovery/src/service_description.rs, b0d563aa."""
    told, route = heard.describe, heard.bundle["current_route_record"]
    entry = log_entry(route)
    assert told["service_resolution"] == {
        "did": entry["state"]["id"],
        "method_history_head": digest(entry),
        "version_id": entry["versionId"],
    }
    assert told["service_id"] == core(entry["state"]["id"])
    assert (told["service_kind"], told["protocol_version"]) == ("station", "1.0")
    assert "ak.operation_bundle.station.describe.v1" in told["supported_operation_bundles"]
    assert told["transport_bindings"][0]["extension_profile_required"] is None
    assert told["supported_features"] == told["verified_profiles"] == []
    assert "rate_limit_policy" in told


def test_no_name_is_reserved_for_tests(heard):
    """identity/src/test_material.rs, 1039810f."""
    top_label = heard.describe["trust_domain"].rpartition(".")[2]
    assert top_label not in ("example", "invalid", "localhost", "test")
    assert not heard.rows[0]["commit"]["signature"]["verification_method"].endswith("-fixture")


def test_the_log_certifies_its_did(heard):
    """identity/src/resolvers/did_webvh.rs, 7ea3fc57."""
    entry = log_entry(heard.bundle["current_route_record"])
    parameters, unsigned, (proof,) = entry["parameters"], without(entry, "proof"), entry["proof"]
    scid, (root,) = parameters["scid"], parameters["updateKeys"]
    assert entry["state"]["id"].split(":")[:3] == ["did", "webvh", scid]
    assert parameters["method"] == "did:webvh:1.0"
    blanked = json.loads(json.dumps(unsigned | {"versionId": scid}).replace(scid, "{SCID}"))
    assert unbase58(scid, 34) == b"\x12\x20" + hashed(blanked)
    number, version = entry["versionId"].split("-")
    assert number == "1"
    assert unbase58(version, 34) == b"\x12\x20" + hashed(unsigned | {"versionId": scid})
    (next_root,) = parameters["nextKeyHashes"]
    assert unbase58(next_root, 34)[2:] != hashlib.sha256(root.encode()).digest()
    options = without(proof, "proofValue")
    assert options == {
        "type": "DataIntegrityProof",
        "cryptosuite": "eddsa-jcs-2022",
        "proofPurpose": "assertionMethod",
        "verificationMethod": f"did:key:{root}#{root}",
    }
    signature = unbase58(proof["proofValue"].removeprefix("z"), 64)
    key_in(root).verify(signature, hashed(options) + hashed(unsigned))


def test_a_document_is_normalized_as_the_sdk_has_it():
    """The known answer in models-identity/src/did_document.rs. Its commit is not known."""
    did = "did:web:alice.example"
    key = {"id": f"{did}#key-1", "controller": did, "type": "Multikey"}
    key["publicKeyMultibase"] = "z6MkfixtureAlicePublicKey1111111111111111111"
    service = {"id": f"{did}#station", "type": "ArkretService", "serviceKind": "station"}
    document = dict.fromkeys(("authentication", "assertionMethod"), (key["id"],)) | {
        "@context": ["https://www.w3.org/ns/did/v1"],
        "id": did,
        "alsoKnownAs": ["acct:alice@example.com"],
        "verificationMethod": [key],
        "service": [service | {"serviceEndpoint": "https://ps.alice.example/"}],
        "metadata": {"primary_handle": "alice:example.com"},
    }
    known = "10b3e107d51b7428103becb9345faf5c250f89832aac173657b16fb3dc0328ee"
    assert hashed(normalized(document)).hex() == known


def test_the_route_record_is_an_authenticated_resolution(heard):
    """identity/src/service_resolution_evidence.rs and models-identity/src/identity_resolution.rs,
    both e309b047. The test above vouches for `normalized`.
    """
    route = heard.bundle["current_route_record"]
    assert has(route, "service_id service_kind method_history_evidence normalized_did_document")
    entry, document = log_entry(route), route["normalized_did_document"]
    assert document == normalized(entry["state"])
    assert (route["service_id"], route["service_kind"]) == (core(document["did"]), "station")
    proof = {"kind": "webvh_log", "history_head": digest(entry), "witnesses": []}
    assert route["method_history_evidence"] == {
        "evidence_kind": "webvh_log",
        "boundary": {
            "from_method_history_head": digest(entry),
            "to_method_history_head": digest(entry),
            "from_version_id": entry["versionId"],
            "to_version_id": entry["versionId"],
        },
        "evidence": {
            "kind": "ak.did.binding_evidence.v1",
            "method": "webvh",
            "document_digest": digest(document),
            "method_proofs": [proof | {"witness_proofs_digest": digest([])}],
        },
        "log_entries": [entry],
        "witness_records": [],
    }
    (service,) = document["services"]
    assert service["protocol_names"] == ["ArkretService"]
    assert {"name": "serviceKind", "value": "station"} in service["extensions"]
    assert service["uri"].startswith(f"{document['did']}#")
    assert service["endpoint"] == f"https://{urlsplit(service['endpoint']).hostname}/"


def test_the_bundle_verifies(heard):
    """identity/src/realm_authority_chain.rs, e5e23dde. wire/src/authority_commit.rs, bcd125e0."""
    assert flaws_in(heard, heard.bundle) == []
    assert heard.bundle["authority_transitions"] == []
    assert heard.bundle["current_assertion"]["last_handoff_ref"] is None
    assert heard.bundle["genesis_commit"] == heard.up["committed_events"][0]["commit"]


@pytest.mark.parametrize("forgery", BUNDLE_FORGERIES)
def test_a_forged_bundle_has_one_flaw(heard, forgery):
    flaws = {
        "replayed_bundle": "nonce",
        "expired_bundle": "expiry",
        "forged_bundle": "signature",
        "bundle_of_other_realm": "binding",
    }
    forged = BUNDLE_FORGERIES[forgery](heard.cast, heard.bundle)
    assert flaws_in(heard, forged) == [flaws[forgery]]


def test_the_log_has_the_key_of_each_commit_and_snapshot_at_its_own_time(heard):
    """identity/src/realm_authority_chain.rs, e5e23dde.
    garth's src/historical_station_keys.rs, bf1dc4ea.
    """
    for row in heard.rows:
        commit, event = row["commit"], row["event"]
        verify_signed(heard, commit, "ak.realm_commit_signature.v1", commit["committed_at"])
        assert names(commit["commit_id"], without(commit, "commit_id", "signature"))
        assert names(commit["event_ref"], without(event, "event_id", "producer_proof"))
        assert commit["authority_ref"] == heard.bundle["genesis_event"]["event_id"]
    for snapshot in (heard.head, *(each for *_, each in heard.bases)):
        at = snapshot["signature"]["created_at"]
        verify_signed(heard, snapshot, "ak.realm_snapshot_signature.v1", at)
        assert names(snapshot["snapshot_id"], without(snapshot, "snapshot_id", "signature"))


def test_a_round_is_canonical_and_complete(heard):
    """http-client/src/endpoints/account.rs, b0d563aa.
    models-collaboration/src/sync_frames/account_subscribe.rs, 03c9973f.
    """
    _, content_type, data = heard.round
    assert content_type == "application/x-ndjson"
    assert data.splitlines() == [*map(jcs, heard.frames)]
    *deltas, last = heard.frames
    assert 0 < len(deltas) < 16
    assert has(last, "kind cursor")
    assert last["kind"] == "catchup_complete"
    intents = "agent_draft_pending_intents"
    channels = f"realms to_device device_lists account_data notifications baseline {intents}"
    for frame in deltas:
        assert has(frame, "kind cursor", channels)
        assert frame["cursor"].startswith("ak:cursor:")
        assert (intents in frame) == (intents in frame["baseline"]["channels"])


def test_a_bucket_has_only_known_members(heard):
    """models-collaboration/src/sync_frames/account_subscribe.rs, 03c9973f, and account_sync.rs
    beside it, 7d1f4018.
    """
    assert has(heard.bucket, "streams committed_events current")
    refs = [jcs(window["stream_ref"]) for window in heard.bucket["streams"]]
    assert refs == sorted({*refs})
    for window in heard.bucket["streams"]:
        always = "stream_ref head_commit_ref next_position limited window_limit complete"
        assert has(window, always, "preview_only window_start_basis e2ee_epoch")
        always = "anchor_position anchor_commit_ref snapshot_ref governance_generation"
        assert has(window["window_start_basis"], always, "accepted_dependency_refs")


def test_a_scan_is_anchored_at_its_floor(heard):
    """wire/src/authority_commit.rs, bcd125e0."""
    assert (heard.up["truncated"], heard.down["truncated"]) == (True, False)
    for page, step in ((heard.up, 1), (heard.down, -1)):
        assert has(page, "committed_events truncated readable_floor")
        commits = [row["commit"] for row in page["committed_events"][::step]]
        assert page["readable_floor"] == {
            "oldest_position": 0,
            "floor_commit_id": commits[0]["commit_id"],
            "floor_reason": "stream_start",
        }
        for earlier, later in pairwise(commits):
            assert later["previous_commit_ref"] == earlier["commit_id"]


def test_a_snapshot_lists_its_streams_by_kind(heard):
    """garth's src/replica.rs, bf1dc4ea, by the order of CommitStreamRef's variants in
    wire/src/authority_commit.rs, 7d1f4018.
    """
    kinds = ["realm", "circle", "sidecar"]
    assert len(heard.head["visible_stream_heads"]) == len(kinds)
    for snapshot in (heard.head, *(each for *_, each in heard.bases)):
        refs = [head["stream_ref"] for head in snapshot["visible_stream_heads"]]
        assert refs == sorted(refs, key=lambda ref: kinds.index(ref["kind"]))
        floors = snapshot["retention_and_history_floor"]["stream_floors"]
        assert sorted(jcs(each["stream_ref"]) for each in floors) == sorted(map(jcs, refs))
        selectors = [jcs(each["selector"]) for each in snapshot["current_state_entries"]]
        assert len({*selectors}) == len(selectors)


def test_only_the_later_commits_digest_a_signer(heard):
    """A Commit is closed, and an earlier client need not know the member."""
    digests = {"producer_signer_fact_digest" in row["commit"] for row in heard.rows}
    assert digests == {heard.edition == LATER}


@later_only
def test_the_station_names_the_key_that_each_commit_digests(heard):
    """garth's src/own_station_results.rs, bf1dc4ea. models-identity/src/signer_key_operations.rs
    and models-collaboration/src/authority_commit.rs, both 7d1f4018.
    """
    assert without(heard.keys, "resolutions") == without(heard.query, "queries")
    for row, answer in zip(heard.rows, heard.keys["resolutions"], strict=True):
        assert has(answer, "selector status key accepted_at")
        assert (answer["selector"], answer["status"]) == (selector_of(row), "resolved")
        key, proof = answer["key"], row["event"]["producer_proof"]
        assert has(key, "public_key_base64url authorization_ref revision governance_generation")
        assert key["governance_generation"] == "0"
        assert key["revision"].items() <= key["authorization_ref"].items()
        fact = {name: answer["selector"][name] for name in ("actor", "device_id")}
        fact |= {"verification_method": proof["verification_method"], "key": key}
        fact |= {"event_id": row["event"]["event_id"], "accepted_at": answer["accepted_at"]}
        assert row["commit"]["producer_signer_fact_digest"] == digest(fact)
        assert unbase64(key["public_key_base64url"]) in (
            each.key.public
            for each in heard.cast.signers
            if each.method == fact["verification_method"]
        )
    (refusal,) = heard.no_key["resolutions"]
    assert without(refusal, "selector") == {"status": "unavailable"}


@later_only
def test_a_basis_holds_what_access_to_its_stream_rests_on(heard):
    """wire/src/authority_commit.rs, 7d1f4018. garth's src/own_station_results.rs, bf1dc4ea."""
    member = {"kind": "member_state", "actor_id": heard.cast.phone.actor}
    assert [ref["kind"] for ref, *_ in heard.bases] == ["circle", "realm", "sidecar"]
    for ref, basis, snapshot in heard.bases:
        dependencies = snapshot["history_basis"]["accepted_dependency_refs"]
        assert dependencies == basis.get("accepted_dependency_refs", [])
        assert dependencies == sorted(dependencies, key=lambda each: each["event_id"])
        results = snapshot["current_state_entries"]
        others = [each for each in results if each["source_stream_ref"] != ref]
        due = [] if ref["kind"] == "realm" else [without(ref, "realm_id"), member]
        assert sorted(jcs(each["selector"]) for each in others) == sorted(map(jcs, due))
        assert sorted(jcs(without(each, "event_id")) for each in dependencies) == sorted(
            jcs(each["revision"] | {"stream_ref": each["source_stream_ref"]}) for each in others
        )
        sources = sorted({jcs(ref), *(jcs(each["source_stream_ref"]) for each in others)})
        heads = {
            jcs(h["stream_ref"]): h["stream_position"] for h in snapshot["visible_stream_heads"]
        }
        floors = snapshot["retention_and_history_floor"]["stream_floors"]
        assert sorted(heads) == sorted(jcs(each["stream_ref"]) for each in floors) == sources
        for each in dependencies:
            assert ref_of(heard.events[each["event_id"]]) == each
            assert each["stream_position"] <= heads[jcs(each["stream_ref"])]
    assert heard.other_event is None
