"""The hook `mls` of the provisioning builders, on a Station that only keeps what it is told."""

import asyncio
from collections import deque

from stationcheck.arkret.mls.library import SHARED
from stationcheck.arkret.protocol import ids, mls
from stationcheck.arkret.protocol.canonical import decode, encode
from stationcheck.arkret.protocol.encoding import digest, from_b64u
from stationcheck.arkret.protocol.signed_objects import WELCOME
from stationcheck.arkret.protocol.signing import verifies
from stationcheck.provisioning import MlsHooks, StationFacts, new_account
from stationcheck.spec.editions import BASE
from support.harness import SERVE, write
from support.mls import needs_mls

pytestmark = needs_mls

FACTS = StationFacts(
    "ak:did_core:web:example.org", "ak:trust_domain:example.org", "example.org", "x", "https://x"
)
ADAPTER = """
from stationcheck.coland.adapter import ColandAdapter
from stationcheck.provisioning import MlsHooks

class Adapter(ColandAdapter, MlsHooks):
    async def capabilities(self):
        usual = await super().capabilities()
        return usual | {"hooks": usual["hooks"] + ["mls"] * self.has_mls()}

    async def upload_blob(self, device, realm_id, data):
        return "ak:blob:sha256:" + __import__("hashlib").sha256(data).hexdigest()
"""


def is_signed(device, domain, body, signature):
    signed = f"{domain}\n".encode() + encode(body)
    return verifies(device.signing_key.public, signed, signature["sig"])


class Hooks(MlsHooks):
    def __init__(self):
        super().__init__()
        self.published, self.results, self.private = deque(), [], {}

    async def create_device(self, account_id=None):
        return self.admitted(new_account(FACTS).device, "a commit")

    async def station(self):
        return FACTS

    async def upload_blob(self, device, realm_id, data):
        return f"ak:blob:{digest(data)}"

    async def submit(self, submission):
        body, device = dict(submission.body or {}), submission.device
        if submission.path.endswith("/upload"):
            signature = body.pop("endpoint_signature")
            assert is_signed(device, submission.operation, body, signature)
            public = body["keypackages"][0]["keypackage"]
            self.private[device.principal_id] = self._packages[public]
            self.published.append(body | {"keypackage": public})
            return {"accepted": 1}
        if submission.path.endswith("/claim"):
            proof, route = dict(body.pop("requester_authorization")), body.pop("service_binding")
            signature = proof.pop("signature")
            signed = {"authorization": proof, "request": body, "service_binding": route}
            assert is_signed(device, "ak.keypackage-claim-authorization-v1", signed, signature)
            return {"claims": [self.published.popleft() | {"claim_id": ids.new_id("claim")}]}
        commit = {"event_ref": body.get("event", {}).get("event_id")}
        keys = {"normalized_did_document": {"verification_methods": []}}
        answers = {"commit": commit, "commits": [commit], "current_route_record": keys}
        return answers | {"current_state_entries": self.results}

    def accept(self, event, revision=0):
        selector = {"kind": "mls_group", "scope_ref": event["scope_ref"]}
        value = {"current_mls_commit_event_ref": event["event_id"]}
        self.results = [
            {"selector": selector, "value": value | {"current_key_access_revision": revision}}
        ]


def opened(group, event):
    envelope = event["payload"]["encrypted_content"]
    context = envelope["encryption_context"]
    header = mls.message_header(event["scope_ref"], event["actor_id"], context)
    return decode(SHARED.decrypt(group, envelope["ciphertext"], header)[1])["body"]


def test_a_member_can_follow_what_was_accepted_until_it_leaves():
    async def play():
        hooks = Hooks()
        host, reader, third = [
            {name: made[name] for name in ("account_id", "verification_method")}
            for made in [await hooks.create_device() for _ in range(3)]
        ]
        accounts = [each["account_id"] for each in (host, reader, third)]
        scope = ids.stream_ref((await hooks.create_realm(accounts, "since_join"))["realm_id"])
        hooks.accept((await hooks.build_genesis(scope, **host))["event"])

        adding = await hooks.build_commit(scope, **host, added=[reader, third])
        await hooks.build_commit(scope, **host, added=[])  # it is never accepted
        hooks.accept(adding["commit_event"])
        own = hooks.device_of(reader["account_id"])
        (welcome,) = (w for w in adding["welcomes"] if w["recipient_actor_id"] == own.actor)
        assert welcome["recipient_endpoint"] == {"kind": "device", "device_id": own.id}
        assert not WELCOME.fault(BASE, welcome, hooks.device_of(accounts[0]).signing_key.public)
        group = SHARED.join(hooks.private[own.principal_id], welcome["ciphertext_b64"])
        assert group.binding == mls.cbor(adding["commit_event"]["payload"]["governance_binding"])
        message = await hooks.build_message(scope, **third, text="hello", encrypted=True)
        assert opened(group, message["event"]) == "hello"

        # It comes back before any Commit has removed its old leaf.
        await hooks.leave_stream(scope, third["account_id"])
        await hooks.join_stream(scope, third["account_id"])
        hooks.accept(adding["commit_event"], revision=2)
        again = (await hooks.build_commit(scope, **host, added=[third]))["commit_event"]
        assert again["payload"]["covers_key_access_revision"] == 2
        assert from_b64u(hooks.private[accounts[2]["principal_id"]].public) in from_b64u(
            again["payload"]["commit_bytes_b64"]
        )
        group = SHARED.follow(group, again["payload"]["commit_bytes_b64"])
        assert group.epoch == 2

        await hooks.leave_stream(scope, reader["account_id"])
        hooks.accept(again, revision=3)
        removing = (await hooks.build_commit(scope, **third, added=[]))["commit_event"]
        assert SHARED.follow(group, removing["payload"]["commit_bytes_b64"]) is None

    asyncio.run(play())


def test_an_adapter_that_inherits_it_has_its_station_judged(cli, tmp_path):
    """The stand-in has no KeyPackages, so the case is one that adds nobody."""
    write(tmp_path, "mine.py", ADAPTER)
    start = f"{SERVE} --variation coland_like --no-control-api"
    arguments = ("--adapter", "mine.py:Adapter", "--start", start, "--timeout", 120)
    run = cli("run", *arguments, "scopes_activate_apart")
    assert run.code == 0, run.output
    assert "CS-14-4" in run.having("pass")
