"""The edition 2026-10 against a checkout of the specification: its answers and its schemas."""

import asyncio
from copy import deepcopy
from functools import reduce
from operator import getitem

import pytest

from stationcheck.arkret.protocol import handoffs, signed_objects
from stationcheck.arkret.protocol.encoding import from_b64u
from stationcheck.arkret.protocol.signing import SigningKey
from stationcheck.arkret.registry import Op, Registry
from stationcheck.engine.commands.loading import load_suite
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.processes.started_server import free_port
from stationcheck.engine.settings import Settings
from stationcheck.engine.verdicts.judge import Outcome
from stationcheck.jsondata import parse_json
from stationcheck.spec.bundle import Spec
from stationcheck.suites.client.actors import monitors
from stationcheck.suites.station.actors.wire import Wire
from support.certificates import Authority
from support.harness import sample_of, serving
from support.outside import outside, outside_json
from support.proxies import Proxy

ARTIFACTS = "spec/v1/artifacts"
LATER = Spec(None, "2026-10")
SIGNED = {
    "realm_commit": (signed_objects.COMMIT, "realm-commit.schema.json#/$defs/commit"),
    "realm_snapshot": (signed_objects.SNAPSHOT, "realm-operations.schema.json#/$defs/snapshot"),
    "realm_authority_current_assertion": (
        signed_objects.ASSERTION,
        "realm-operations.schema.json#/$defs/bundle/properties/current_assertion",
    ),
    "mls_welcome_delivery": (
        signed_objects.WELCOME,
        "device-message-operations.schema.json#/$defs/mls_welcome",
    ),
}
FRAME = "account-subscribe-frame.schema.json"
COUNTERPARTS = {
    "account_data_set_payload": "event-payload.schema.json#/$defs/account_data_set_payload",
    "agent_draft_propose_payload": "event-payload.schema.json#/$defs/agent_draft_propose_payload",
    "ActorPrivateEventSubmitResponseBody": "pending-intent.schema.json#/$defs/proposal_reply",
    "agent_draft_pending_intent": "pending-intent.schema.json#/$defs/intent",
    "agent_draft_pending_intent_terminal_redacted": "pending-intent.schema.json#/$defs/intent",
    "account_baseline_segment": f"{FRAME}#/properties/baseline",
    "agent_draft_pending_intent_container": f"{FRAME}#/properties/agent_draft_pending_intents",
    "service-describe.schema.json": "service-describe.schema.json",
    "DeviceMessagesSendResponseBody": "device-message-operations.schema.json#/$defs/send_reply",
}


@pytest.fixture(scope="module")
def sample(pytestconfig):
    return sample_of(load_suite("station", None, "2026-10"), pytestconfig)


@pytest.mark.parametrize("name", SIGNED)
def test_a_published_signature_verifies_and_is_reproduced(name):
    known = outside_json(
        f"arkret-spec/{ARTIFACTS}/fixtures/detached-object-signature-kat-fixture.json"
    )
    case = next(each for each in known["cases"] if each["case_id"] == name)
    (form, schema), signed = SIGNED[name], case["host_object"]
    public_key = from_b64u(case["public_key_base64url"])
    assert form.fault(LATER.edition, signed, public_key) is None
    assert form.fault(Spec().edition, signed, public_key)
    assert all(form.fault(LATER.edition, signed | {member: "x"}, public_key) for member in signed)
    assert LATER.schemas.get(f"schemas/{schema}").violation(signed) is None

    seeds = {key["test_key_ref"]: key["private_seed_hex"] for key in known["test_keys"]}
    key, proof = (
        SigningKey(bytes.fromhex(seeds[case["test_key_ref"]])),
        signed[form.signature_member],
    )
    fields = {member: proof[member] for member in ("context", "verification_method", "created_at")}
    unsigned = case["unsigned_projection"]
    assert signed_objects.object_signature(LATER.edition, key, unsigned, fields) == proof


def test_the_published_handoff_verifies_and_is_reproduced():
    known = outside_json(
        f"arkret-spec/{ARTIFACTS}/fixtures/detached-object-signature-kat-fixture.json"
    )
    cases = {case["context"]: case for case in known["cases"]}
    seeds = {key["test_key_ref"]: key["private_seed_hex"] for key in known["test_keys"]}
    signed, made = (
        cases[handoffs.RELEASE.context][n] for n in ("host_object", "unsigned_projection")
    )
    for side in (handoffs.RELEASE, handoffs.ACCEPTANCE):
        key = SigningKey(bytes.fromhex(seeds[cases[side.context]["test_key_ref"]]))
        assert side.fault(LATER.edition, signed, key.public) is None
        assert side.fault(LATER.edition, signed | {"to_generation": "3"}, key.public)
        proof = signed[side.signature_member]
        made = side.sign(
            LATER.edition, made, key, proof["verification_method"], proof["created_at"]
        )
    assert made == signed


def instance_of(case, cases):
    if "instance" in case:
        return deepcopy(case["instance"])
    value = instance_of(
        next(each for each in cases if each["name"] == case["instance_from"]), cases
    )
    for mutation in case["mutations"]:
        *steps, last = mutation["path"].split("/")[1:]
        parent = reduce(getitem, steps, value)
        if mutation["op"] == "remove":
            del parent[last]
        else:
            parent[last] = mutation["value"]
    return value


def test_the_published_instances_get_their_verdicts_from_our_schemas():
    due, given = {}, {}
    for file in sorted(outside(f"arkret-spec/{ARTIFACTS}/fixtures").glob("*.json")):
        cases = outside_json(file).get("schema_validation_cases", [])
        for case in cases:
            if ours := COUNTERPARTS.get(case["schema_ref"].rpartition("/")[2]):
                violation = LATER.schemas.get(f"schemas/{ours}").violation(instance_of(case, cases))
                due[case["name"]], given[case["name"]] = case["expect_valid"], violation is None
    assert len(due) == 30
    assert given == due


def play(suite_name, *selectors):
    suite = load_suite(suite_name, None, "2026-10")
    runner = Runner(suite, make_plan(suite, selectors), Settings(1))
    run = asyncio.run(runner.run(asyncio.Event()))
    assert (run.stopped, run.judgement.outcome) == (None, Outcome.PASSED)


def test_the_scripted_stations_honest_answers_are_valid_in_the_checkout(closed, monkeypatch):
    theirs, calls = Registry(Spec(closed)), []
    monkeypatch.setattr(monitors, "watch", lambda _, station: calls.extend(station.server.calls))
    play("client", "again*", "intents", "tails", "handoffs")
    answers = [(theirs.operations[c.op].response, told) for c in calls if c.op for told in c.told]
    answers += [(theirs.problem, parse_json(c.answer)) for c in calls if c.status >= 400]
    assert {call.op for call in calls} >= {Op.SUBSCRIBE, Op.SCAN, Op.SNAPSHOT_BY_REF, Op.ACK}
    assert any(told.get("authority_transitions") for _, told in answers)
    assert {str(schema.violation(answer)) for schema, answer in answers} == {"None"}


def test_the_runners_requests_are_valid_in_the_checkout(closed, monkeypatch, sample):
    """Those aside that are flawed on purpose, which the reference calls schema_violation."""
    theirs, usual, sent = Registry(Spec(closed)), Wire.take, []

    async def take(wire, call, reply, **more):
        if call.body and reply.code != "schema_violation":
            sent.append(call)
        await usual(wire, call, reply, **more)

    monkeypatch.setattr(Wire, "take", take)
    play("station", *sample)
    assert {call.op for call in sent} >= {Op.REPLACE, Op.SEND_MESSAGES, Op.SUBMIT_EVENT, Op.SCAN}
    assert {str(theirs.operations[c.op].request.violation(c.body)) for c in sent} == {"None"}


def test_the_reference_and_the_runner_keep_to_the_checkouts_schemas(cli, closed, sample):
    with serving("--spec", closed) as url:
        run = cli("run", *sample, "--url", url, "--spec", closed)
    report = run.report
    assert (run.code, run.having("warn"), report["edition"]) == (0, set(), "2026-10")
    assert report.keys().isdisjoint({"violations", "unchecked"})
    assert (report["edition_reason"], len(report["waivers"])) == (
        "chosen by the --spec checkout",
        1,
    )


def test_behind_tls_describe_needs_no_waiver(cli, closed, tmp_path):
    authority, port = Authority(tmp_path), free_port()
    public = f"https://127.0.0.1:{port}"
    with (
        serving("--edition", "2026-10", "--public-url", public) as url,
        Proxy().before(url, authority.server_context(), port),
    ):
        run = cli(
            "run", "first_write", "--url", public, "--ca-file", authority.file, "--spec", closed
        )
    assert (run.code, run.having("warn")) == (0, set())
    assert run.report.keys().isdisjoint({"violations", "waivers"})


def test_without_the_stand_ins_it_judges_and_says_what_it_could_not_check(cli):
    run = cli("run", "first_write", "CS-5.2-22", "--spec", outside("arkret-spec"))
    assert (run.code, run.having("warn"), run.report["edition"]) == (0, set(), "2026-10")
    assert any(name.startswith("event-payload.schema.json#") for name in run.report["unchecked"])
