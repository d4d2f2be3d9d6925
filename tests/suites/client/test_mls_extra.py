"""The client suite without the MLS extra, and the reference's MLS state on disk."""

import asyncio

import pytest

from stationcheck.arkret.client import Client, ClientError, Identity, Keyring
from stationcheck.arkret.mls import extra
from stationcheck.engine.commands.plan import make_plan
from stationcheck.engine.commands.run import Runner
from stationcheck.engine.settings import Settings
from stationcheck.suites.client.suite import load_suite
from support.harness import SPEC
from support.mls import needs_mls

CLAUSES = {"CS-14-2", "CS-14.1-2", "CS-14.1-3", "CS-15-3", "CS-15-5", "CS-15.1-1"}


@pytest.mark.parametrize("is_named", [False, True])
def test_without_it_its_clauses_name_the_command_and_gate_only_by_name(
    tmp_path, monkeypatch, is_named
):
    monkeypatch.setattr(extra, "folder", lambda: tmp_path)
    suite = load_suite(SPEC)
    named = [case.id for case in suite.cases if case.vector == "mls"]
    plan = make_plan(suite, ["saved_cursor[running]", *(named if is_named else ["mls"])])
    run = asyncio.run(Runner(suite, plan, Settings(1)).run(asyncio.Event()))
    judged = [each for each in run.judgement.clauses if each.clause.id in CLAUSES]
    assert len(judged) == len(CLAUSES)
    for each in judged:
        assert (each.verdict, bool(each.gating)) == ("untested", is_named)
        assert "stationcheck install mls" in each.reason
    assert not suite.can_catch(suite.mutants["claim_unread"])
    assert suite.can_catch(suite.mutants["open_schema"])


@needs_mls
def test_the_reference_keeps_its_mls_state_encrypted(tmp_path):
    account = {"principal_id": "ak:did_core:web:a.example", "station_id": "ak:did_core:web:b"}
    identity = Identity("", account, "did:web:a.example#d", "", bytes(32), "", None, "an event")
    with Client(tmp_path / "client.db", identity, Keyring(bytes(32)), print) as client:
        public = client.key_package()
    assert not any(public.encode() in file.read_bytes() for file in tmp_path.iterdir())
    with (
        Client(tmp_path / "client.db", identity, Keyring(b"x" * 32), print) as client,
        pytest.raises(ClientError, match="does not open"),
    ):
        client.groups()


@needs_mls
def test_installing_again_leaves_it_alone(cli):
    before = extra.modules().stat().st_ctime_ns
    assert cli("install", "mls").code == 0
    assert extra.modules().stat().st_ctime_ns == before
