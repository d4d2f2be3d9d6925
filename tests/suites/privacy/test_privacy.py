"""The privacy suite against its reference service, and against set-ups that go wrong."""

import json
import re
import sqlite3
import subprocess
import tomllib
from contextlib import closing, contextmanager
from urllib.request import Request, urlopen

import pytest

from stationcheck.suites.privacy.actors.case import TEXTS
from stationcheck.suites.privacy.actors.options import DEFAULT_PATHS
from stationcheck.suites.privacy.adapter import CALLS
from support.harness import (
    CHECKOUT,
    COMMAND,
    environment,
    fake_server,
    forward,
    serving,
    wait_until,
    write,
)

PRIVACY = ("--suite", "privacy")
SCANNED = {"PR-1-4", "PR-2-10", "PR-3.1-4", "PR-3.1-5", "PR-3.1-6", "PR-3.1-11"}
MANUAL = (CHECKOUT / "docs/privacy.md").read_text(encoding="utf-8")


@pytest.fixture
def service(tmp_path_factory):
    """Its URL, and its stores by name. Each test has its own, as a scan reads all that is there."""
    file = tmp_path_factory.mktemp("service") / "service.db"
    stores = {name: f"folder:{file}.files/{name}" for name in ("cache", "objects")}
    with serving(*PRIVACY, "--db", file) as url:
        yield url, stores | {"db": f"sqlite:{file}", "logs": f"logs:{file}.files/logs"}


def flags(stores):
    return [f"--store={name}={url}" for name, url in stores.items()]


@contextmanager
def editing(url, change, seen=None):
    """A proxy that lets `change(path, body)` replace each JSON answer."""

    async def handler(request):
        body = await request.content.read()
        if seen is not None:
            seen.append((request.path, body))
        response = await forward(request, url, body=body)
        if response.content_type == "application/json":
            response.body = json.dumps(change(request.path, json.loads(response.body))).encode()
        return response

    with fake_server(handler) as proxy:
        yield proxy


def test_the_embedded_run_imports_no_store_driver(cli, tmp_path):
    for name in ("psycopg", "redis", "boto3"):
        write(tmp_path, f"absent/{name}.py", "raise ImportError")
    run = cli("run", "PR-3.1-4", *PRIVACY, PYTHONPATH=str(tmp_path / "absent"))
    assert (run.code, set(run.verdicts.values())) == (0, {"pass"})


def test_a_service_of_the_users_is_not_believed_about_its_stores(cli, service):
    run = cli("run", "residue", "roles", *PRIVACY, "--url", service[0])
    assert (run.code, run.having("untested")) == (3, SCANNED)
    without = cli("run", "residue", "roles", *PRIVACY, "--url", service[0], "--without", "stores")
    assert (without.code, without.having("untested")) == (0, SCANNED)


@pytest.mark.parametrize(
    ("unnamed", "untested"),
    [
        ("cache", {"PR-3.1-4"}),
        ("objects", {"PR-3.1-5", "PR-3.1-6"}),
        ("db", {"PR-1-4", "PR-2-10", "PR-3.1-11"}),
        ("logs", {"PR-1-4", "PR-2-10"}),
    ],
)
def test_what_was_not_found_before_a_deletion_earns_no_pass(cli, service, unnamed, untested):
    url, stores = service
    named = {name: store for name, store in stores.items() if name != unnamed}
    run = cli("run", "residue", *PRIVACY, "--url", url, *flags(named))
    assert (run.code, run.having("untested"), run.having("fail")) == (3, untested, set())


@pytest.mark.parametrize(
    "broken", ["sqlite:absent.db", "sqlite:text", "folder:absent", "logs:empty", "logs:zipped"]
)
def test_a_store_that_cannot_be_read_makes_its_clauses_error(cli, service, tmp_path, broken):
    write(tmp_path, "text", "This is no database. " * 20)
    write(tmp_path, "empty/service.log", "")
    write(tmp_path, "zipped/old.zip", b"PK\x03\x04")
    url, stores = service
    run = cli("run", *PRIVACY, *sorted(SCANNED), "--url", url, *flags(stores | {"extra": broken}))
    assert (run.code, run.having("error")) == (3, SCANNED)
    assert "the store extra cannot be searched" in run.reason("PR-3.1-11")
    assert not (tmp_path / "absent.db").exists()


def test_a_finding_names_the_column_and_shows_no_content(cli, tmp_path):
    run = cli("run", "PR-3.1-11", *PRIVACY, "--mutant", "transcript_left_in_json")
    assert "transcripts in database: transcript.words" in run.reason("PR-3.1-11")
    written = run.output + "".join(f.read_text() for f in (tmp_path / "reports").iterdir())
    assert ("金丝雀" in written, "u91d1" in written, "Bearer ey" in written) == (
        False,
        False,
        False,
    )


@pytest.mark.parametrize("lie", ["id", "id and path", "path of another"])
def test_nothing_is_submitted_for_a_subject_that_the_adapter_did_not_just_make(cli, service, lie):
    url, seen = service[0], []
    real = seed(url)

    def swap(path, body):
        if not path.endswith("subjects/create"):
            return body
        swapped = {"id": ["subject_id"], "id and path": ["subject_id", "path"]}.get(lie, ["path"])
        return body | {name: real[name] for name in swapped}

    with editing(url, swap, seen) as proxy:
        run = cli("run", *PRIVACY, "--url", proxy, "--without", "stores")
    assert (run.code, run.having("pass")) == (3, set())
    assert [path for path, body in seen if body and path.endswith("privacy-requests")] == []


def test_a_list_does_not_prove_an_old_subject_and_is_in_no_report(cli, service, tmp_path):
    url, seen = service[0], []
    real = seed(url)

    def swap(path, body):
        if path.endswith("subjects/create"):
            return body | {"subject_id": real["subject_id"]}
        old = {"id": real["subject_id"], "display_name": "Ann Real"}
        return {"items": [old, body]} if "display_name" in body else body

    with editing(url, swap, seen) as proxy:
        run = cli("run", "gates", *PRIVACY, "--url", proxy)
    assert (run.code, run.having("pass")) == (3, set())
    assert [path for path, body in seen if body and path.endswith("privacy-requests")] == []
    assert not any("Ann Real" in file.read_text() for file in (tmp_path / "reports").iterdir())


def test_categories_that_the_service_does_not_see_are_no_failure(cli, service):
    elsewhere = (*PRIVACY, "--url", service[0], "--member", "categories=scope")
    run = cli("run", "inventory", "idempotency", "listing", *elsewhere)
    assert (run.code, run.having("fail")) == (3, set())
    assert "--member categories=PATH" in run.reason("PR-4-4")
    assert cli("doctor", *elsewhere).code == 3


def renamed(path, body):
    """As another product might answer: in an envelope, with names of its own."""
    if not path.startswith("/api/") or "privacy-requests" not in path:
        return body
    text = json.dumps(body).replace('"id"', '"request_no"').replace('"items"', '"rows"')
    return {"data": json.loads(text.replace('"subtasks"', '"steps"'))}


def test_other_names_are_untested_until_they_are_mapped(cli, service, tmp_path):
    selected = ("run", "inventory", "listing", "roles", *PRIVACY)
    with editing(service[0], renamed) as proxy:
        run = cli(*selected, "--url", proxy)
        assert (run.code, run.having("fail")) == (3, set())
        assert "--member id=PATH" in run.reason("PR-3-4")
        mapping = 'envelope = "data"\nID = "request_no"\nitems = "rows"\nsubtasks = "steps"'
        write(tmp_path, "stationcheck.toml", f'\ufeffurl = "{proxy}"\r\n[members]\r\n{mapping}')
        assert cli(*selected).code == 0


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["--member", "statuss=x"], "Did you mean status?"),
        (["--store", "db=mysql://u:hunter2hunter2@127.0.0.1"], "must be sqlite:FILE"),
        (["--store", "db=postgresql://u:hunter2 x@127.0.0.1/db"], "percent-encoded"),
        (["--store", "db=postgresql://u:hunter2/x@127.0.0.1/db"], "percent-encoded"),
        (["--store", "db=redis://u:x@hunter2@127.0.0.1/0"], "percent-encoded"),
        (["--store", "db=sqlite:///a.db"], "right after the colon"),
        (["--store", "postgresql://u:hunter2hunter2@127.0.0.1/db?a=b"], "NAME=VALUE"),
        (["--store", "db=s3://b?endpoint=x"], "endpoint_url"),
        (["--store", "db=sqlite:a.db", "--suite", "station"], "another suite"),
    ],
)
def test_a_bad_setting_is_exit_2(cli, arguments, phrase):
    run = cli("run", *PRIVACY, "--url", "http://127.0.0.1:1", *arguments)
    assert (run.code, phrase in run.output, "hunter2" in run.output) == (2, True, False), run.output


def test_doctor_says_which_texts_no_store_holds(cli, service):
    url, stores = service
    run = cli("doctor", *PRIVACY, "--url", url, *flags({"db": stores["db"]}))
    assert (run.code, "call_leases, exports" in " ".join(run.output.split())) == (0, True)
    every_clause = re.compile(r"\b45 of the 48\b")  # but for the workbench's
    assert not every_clause.search(run.output)
    assert every_clause.search(cli("doctor", *PRIVACY, "--url", url, *flags(stores)).output)


def post(url, body, **headers):
    request = Request(
        url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
    )
    with urlopen(request) as response:
        return json.load(response)


def seed(url):
    family = post(f"{url}/_conformance/v1/families/create", {})
    wanted = {"family_id": family["family_id"], "display_name": "Ann", "consents": 1}
    wanted |= {"conversations": 1, "texts": {kind: ["her own words"] for kind in TEXTS}}
    return post(f"{url}/_conformance/v1/subjects/create", wanted) | family["owner"]


def test_the_service_finishes_a_deletion_after_kill_9(tmp_path):
    file = tmp_path / "service.db"

    def statuses():
        with closing(sqlite3.connect(file)) as connection:
            query = (
                "SELECT status FROM privacy_request UNION ALL SELECT status FROM privacy_subtask"
            )
            return [status for (status,) in connection.execute(query)]

    command = [*COMMAND, "serve", *PRIVACY, "--port", "0", "--db", file]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as server:
        try:
            subject = seed(url := server.stdout.readline().strip())
            outage = {"subject_id": subject["subject_id"], "failing": True}
            post(f"{url}/_conformance/v1/outage/set", outage)
            deletion = {"type": "DELETE", "reason": "Asked for.", "confirmation": "Ann"}
            headers = {"Authorization": f"Bearer {subject['token']}", "Idempotency-Key": "k" * 16}
            first = post(f"{url}{subject['path']}/privacy-requests", deletion, **headers)
            wait_until(lambda: "FAILED" in statuses())
        finally:
            server.kill()
    objects = tmp_path / "service.db.files/objects"
    assert list(objects.iterdir())
    with serving(*PRIVACY, "--db", file) as url:
        wait_until(lambda: set(statuses()) == {"COMPLETED", "SKIPPED"})
        assert (
            post(f"{url}{subject['path']}/privacy-requests", deletion, **headers)["id"]
            == first["id"]
        )
    assert list(objects.iterdir()) == []


def test_the_manual_names_every_call_member_and_text():
    names = [*DEFAULT_PATHS, *TEXTS, *(call.route for call in CALLS.calls)]
    assert [name for name in names if f"`{name}`" not in MANUAL] == []


def test_the_manuals_settings_are_understood(cli, service, tmp_path):
    text = MANUAL.partition("```toml\n")[2].partition("```")[0]
    assert tomllib.loads(text)["stores"].keys() == {"db", "cache", "media", "logs"}
    write(tmp_path, "stationcheck.toml", text)
    write(
        tmp_path,
        "adapter.py",
        "class Adapter:\n    def __init__(self, url): raise OSError('reached')",
    )
    run = cli("run")
    assert (run.code, "reached" in run.report["stopped"]) == (3, True)
