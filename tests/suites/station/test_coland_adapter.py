"""The Coland adapter against the stand-in, which shares no builder with it."""

import asyncio
import json
import re
import stat
from dataclasses import replace

import pytest

from stationcheck.arkret.protocol import webvh
from stationcheck.arkret.protocol.encoding import b58, from_b58, from_timestamp
from stationcheck.coland.adapter import ColandAdapter
from stationcheck.coland.environment import SHARED_SECRET, completed, given_variables
from stationcheck.coland.link import Link, Refused
from stationcheck.engine.adapters.calls import StepFailed
from stationcheck.engine.processes.started_server import free_port
from stationcheck.engine.verdicts.records import Exchange
from stationcheck.errors import UsageError
from stationcheck.provisioning import StationFacts, new_account, revocation
from stationcheck.report.bodies import evidence_lines
from support.harness import SERVE, fake_server, forward, problem, serving, write
from support.outside import outside_json

STAND_IN = f"{SERVE} --variation coland_like --no-control-api"
SIGNED_STEPS = {
    *("publish the DID", "admit the genesis unit", "admit a further device", "create a Realm"),
    *("set a recovery policy", "publish an Agent's DID", "commit an Agent", "bind an Agent's DID"),
    *("submit ak.realm.create", "offer a runtime key", "approve a runtime key"),
    *("store a key backup", "submit ak.key_backup.active_series", "revoke a device"),
}


def test_the_did_of_the_published_fixture_is_reproduced():
    """arkret-spec, fixtures/did-webvh-v1-fixture.json, 8bce9453."""
    cases = outside_json("arkret-spec/spec/v1/artifacts/fixtures/did-webvh-v1-fixture.json")[
        "cases"
    ]
    (case,) = (each for each in cases if "scid" in each["expected"])
    given, published = case["input"]["preliminary_entry"], case["input"]["published_entry"]
    assert webvh.finalized(given) == published
    assert published["versionId"] == case["expected"]["version_id"]

    (committed,) = (each["input"] for each in cases if "current_key_hashes" in each["input"])
    (key,), at_ms = committed["current_update_keys"], from_timestamp(given["versionTime"])
    assert webvh.preliminary(given["state"], key, key, at_ms + 999) == given


def test_the_digests_of_a_rotation_are_the_sdks():
    """arkret-rust-sdk, crates/models-crypto/src/security_transaction.rs, 03c9973f."""

    def backup(series, own, letter):
        return {
            "series_id": f"ak:backup_series:{uuid}{series}",
            "backup_id": f"ak:backup:{uuid}{own}",
            "ciphertext_digest": f"sha256:{letter * 64}",
        }

    uuid, pointer = (
        "019a7400-0000-7000-8000-00000000000",
        "ak:event:AWKDhmQTc5zyfilaLwPF3xnhoZAjxSha7Z-6grioN9aW",
    )
    binding = revocation.series_binding(backup(1, 5, "b"), backup(2, 3, "a"), pointer)
    digests = revocation.plan_digests(f"ak:transaction:{uuid}6", binding, f"sha256:{'e' * 64}")
    assert [each.removeprefix("sha256:") for each in digests.values()] == [
        "3e7c058a76c28ad2c456d38b6cd039e30e8c6722c82303e7ccf0b6954e58d1fa",
        "2c88de3197cdfcb188ce59f2fe5afe518509b1f5171dff34f585f291800a73f1",
    ]


def test_a_coland_with_the_later_sdk_gets_its_form_of_the_evidence(tmp_path, monkeypatch):
    """arkret-rust-sdk, crates/signatures: webvh/inception.rs at 7dfec369 has a bare signature, and
    protocol_api/webvh/inception.rs at 36faab81 a detached JWS.
    """
    offered = []

    async def later(_link, request, _advice):
        if evidence := (request.body or {}).get("registration_did_evidence"):
            offered.append(".." in evidence["control_proof"]["jws"])
            if not offered[-1]:
                raise Refused(request.step, "no")
        facts = {"service_id": "ak:did_core:webvh:Qm", "trust_domain": "ak:trust_domain:a.b"}
        return facts | {"commits": [{"commit_id": "c"}]}

    monkeypatch.setattr(Link, "send", later)
    adapter = ColandAdapter(
        "http://127.0.0.1", ssl_context=None, headers={}, settings_folder=tmp_path
    )
    for _ in range(2):
        asyncio.run(adapter.create_device())
    assert offered == [False, True, True]


def test_the_anchor_has_the_normalized_document():
    """arkret-rust-sdk, crates/models-identity/src/principal_registration_anchor.rs, b0d563aa."""
    genesis = new_account(StationFacts("ak:did_core:webvh:Qm", "t", "a.b", "coland", "o"))
    document = genesis.admissions[0]["principal_registration_anchor"]["normalized_did_document"]
    assert (len(document), document["did"]) == (13, genesis.device.did)


def test_base58_keeps_leading_zeros():
    """draft-msporny-base58-03, section 5. One signature in 256 begins with one."""
    data = bytes.fromhex("0000287fb4cd")
    assert (b58(data), from_b58("11233QC4")) == ("11233QC4", data)


@pytest.fixture
def initialised(cli, tmp_path):
    """The command that starts the stand-in where the settings look for it."""
    port = free_port()
    assert cli("init", "--adapter", "coland", "--url", f"http://127.0.0.1:{port}").code == 0
    file = tmp_path / "coland.env"
    file.write_text(file.read_text().replace(":8449", f":{free_port()}"))
    return STAND_IN.replace("$PORT", str(port))


def test_the_settings_of_init_pass_on_the_stand_in(cli, tmp_path, suite, initialised, pytestconfig):
    """Without --whole, a case for each set of needs."""
    firsts = {case.needs: case.id for case in reversed(suite.cases) if case.vector != "whole_world"}
    chosen = [] if pytestconfig.getoption("--whole") else [f"{c}*" for c in firsts.values()]
    run = cli("run", "--start", initialised, "--timeout", 120, *chosen)
    assert run.code == 0, run.output
    assert len(run.having("pass")) >= (30 if chosen else 135)
    assert "has not been run against Coland itself" in run.output

    assert stat.S_IMODE((tmp_path / "coland.env").stat().st_mode) == 0o600
    secret = given_variables(tmp_path / "coland.env")[SHARED_SECRET]
    assert secret not in run.output + run.text("report.json") + run.text("server.log")


def test_with_start_it_needs_no_settings(cli):
    assert cli("run", "--adapter", "coland", "--start", STAND_IN, "first_write").code == 0


@pytest.mark.parametrize(
    ("change", "step", "path"),
    [
        (f"{SHARED_SECRET}=another", "admit the genesis unit", "principal-genesis/admit"),
        ("COLAND_EMBEDDED_WEBVH_REGISTRATION_BEARER=another", "make the account row", "/project"),
    ],
)
def test_doctor_names_the_step_that_failed(cli, tmp_path, initialised, change, step, path):
    doctor = cli("doctor", "--start", f"{change} {initialised}")
    said = " ".join(doctor.output.split())
    assert doctor.code == 3
    assert all(text in said for text in (step, path, change.partition("=")[0]))
    assert given_variables(tmp_path / "coland.env")[change.partition("=")[0]] not in said


def test_another_station_is_not_taken_for_coland(cli, station):
    doctor = cli("doctor", "--url", station, "--adapter", "coland")
    assert doctor.code == 3
    assert "Is this Coland" in " ".join(doctor.output.split())


def test_the_file_of_variables_is_read_as_editors_save_it(tmp_path):
    text = "\ufeffexport A=1\r\n\r\n# a note\r\nB = 'two words'\r\n"
    assert given_variables(write(tmp_path, "e", text)) == {"A": "1", "B": "two words"}
    with pytest.raises(UsageError, match="e:3: "):
        given_variables(write(tmp_path, "e", "A=1\n\nthe secret\n"))


def spoilt(value):
    """With its first signature changed in one place."""
    text = json.dumps(value)
    found = re.search(r'"(signature|jws|proofValue|device_signature)": "[^"]*?([^"]{9})"', text)
    start = found.start(2)
    return json.loads(text[:start] + ("2" if text[start] != "2" else "3") + text[start + 1 :])


def test_the_stand_in_refuses_each_step_whose_signature_is_spoilt(tmp_path, monkeypatch):
    """Or its agreeing with the adapter would show nothing."""
    port, refused, send = free_port(), set(), Link.send

    async def spoilt_first(link, request, advice):
        if request.step in SIGNED_STEPS - refused:
            with pytest.raises(StepFailed):
                await send(link, replace(request, body=spoilt(request.body)), advice)
            refused.add(request.step)
        return await send(link, request, advice)

    async def provision():
        adapter = ColandAdapter(
            f"http://127.0.0.1:{port}", ssl_context=None, headers={}, settings_folder=tmp_path
        )
        options = ("--variation", "coland_like", "--no-control-api", "--port", port)
        with serving(*options, **await adapter.start()):
            try:
                first = await adapter.create_device()
                await adapter.create_realm([first["account_id"]], "since_join")
                await adapter.create_agent(first["account_id"])
                await adapter.revoke_device(first["account_id"], first["device_id"])
            finally:
                await adapter.stop()

    monkeypatch.setattr(Link, "send", spoilt_first)
    asyncio.run(provision())
    assert refused == SIGNED_STEPS


def test_a_full_realm_leaves_its_case_untested(cli):
    """coland, crates/http/src/state/authority_port.rs, 2e35f802."""

    async def handler(request):
        if request.path.endswith("/self/events"):
            return problem(409, "failed_precondition", reason_code="snapshot_capacity_exceeded")
        return await forward(request, station)

    variables = completed({}, "http://127.0.0.1", free_port())
    with serving("--variation", "coland_like", **variables) as station, fake_server(handler) as url:
        options = ("--url", url, "--adapter", "coland", "--edition", "base")
        run = cli("run", *options, "long_messages", **variables)
    assert (run.code, set(run.case_verdicts.values())) == (3, {"untested"})
    assert "the Realm is full" in run.output


def test_evidence_shows_a_url_whose_host_is_redacted():
    exchange = Exchange("GET", "http://[redacted]/a?b=c", (), "", 200, (), "")
    assert ("request", "GET /a?b=c") in list(evidence_lines(exchange))


def test_init_refuses_a_host_with_which_coland_would_not_start(cli, tmp_path):
    """coland, crates/server/src/bootstrap.rs, 2e35f802."""
    assert cli("init", "--adapter", "coland", "--url", "https://localhost").code == 2
    assert not list(tmp_path.iterdir())
