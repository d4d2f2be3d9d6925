"""The workbench's cases on a user's own page, and without what they need. Selftests do the rest."""

import os
import tomllib
from contextlib import contextmanager

import pytest
from aiohttp import web

from stationcheck.engine.settings import Given
from stationcheck.errors import UsageError
from stationcheck.suites.privacy.actors.workbench.panel import absent_words
from stationcheck.suites.privacy.actors.workbench.settings import (
    OPTIONAL,
    REQUIRED,
    read_page_settings,
)
from support.browser import CHROMIUM, needs_chromium
from support.harness import CHECKOUT, fake_server, forward, serving, write

PRIVACY = ("--suite", "privacy")
CLAUSES = {"PR-6-3", "PR-6-4", "PR-6-5"}
MANUAL = (CHECKOUT / "docs/workbench.md").read_text(encoding="utf-8")
SETTINGS = MANUAL.partition("```toml\n")[2].partition("```")[0]


@pytest.fixture(scope="module")
def service():
    with serving(*PRIVACY) as url:
        yield url


@pytest.fixture
def counted(tmp_path):
    """A PATH whose Chromium notes each start in the file `starts`."""
    script = f'#!/bin/sh\necho >>"{tmp_path}/starts"\nexec "{CHROMIUM}" "$@"\n'
    write(tmp_path, "bin/chromium", script)
    (tmp_path / "bin/chromium").chmod(0o755)
    return f"{tmp_path}/bin{os.pathsep}{os.environ['PATH']}"


@contextmanager
def page_with(service, addition, redirect_to=None, seen=None):
    """The service behind a proxy that adds to its page."""

    async def handler(request):
        if seen is not None:
            seen.append((request.path, request.headers.get("X-Gate")))
        if request.path == "/moved":
            return web.Response(status=302, headers={"Location": redirect_to})
        response = await forward(request, service)
        if request.path == "/workbench":
            response.body = response.body.replace(b"</body>", f"{addition}</body>".encode())
        return response

    with fake_server(handler) as url:
        yield url


@contextmanager
def bystander():
    asked = []

    async def handler(request):
        asked.append((request.path, request.headers.get("X-Gate")))
        return web.Response()

    with fake_server(handler) as url:
        yield url, asked


def evidence_of(run):
    return [e for case in run.report["cases"] for r in case["results"] for e in r["evidence"]]


def test_without_the_extra_the_clauses_say_what_to_install(cli, tmp_path):
    write(tmp_path, "absent/sitecustomize.py", "import sys\nsys.modules['playwright'] = None")
    run = cli("run", "workbench", "PR-4-5", *PRIVACY, PYTHONPATH=str(tmp_path / "absent"))
    assert (run.code, run.having("untested")) == (0, CLAUSES)
    assert "pip install '.[workbench]'" in run.reason("PR-6-4")
    assert "pip install '.[workbench]'" in run.output


def test_without_a_browser_the_clauses_say_how_to_get_one(cli, tmp_path):
    nowhere = dict.fromkeys(("PATH", "PLAYWRIGHT_BROWSERS_PATH"), str(tmp_path))
    run = cli("run", "PR-6-4", "PR-4-5", *PRIVACY, **nowhere)
    assert (run.code, run.having("untested")) == (0, {"PR-6-4"})
    assert "playwright install chromium" in run.reason("PR-6-4")


def test_without_settings_no_browser_starts(cli, service, counted, tmp_path):
    selected = ("run", "workbench", "PR-4-5", *PRIVACY, "--url", service)
    run = cli(*selected, PATH=counted)
    assert (run.code, run.having("untested")) == (0, CLAUSES)
    assert "[workbench]" in run.reason("PR-6-5")
    strict = cli(*selected, "--strict", "--workbench", "panel=form", PATH=counted)
    assert (strict.code, "lacks confirm, submit" in strict.reason("PR-6-5")) == (3, True)
    assert not (tmp_path / "starts").exists()


@needs_chromium
def test_one_browser_serves_a_run_and_reaches_only_named_origins(cli, service, counted, tmp_path):
    write(tmp_path, "stationcheck.toml", SETTINGS)
    seen = []
    with bystander() as (other, asked), bystander() as (named, allowed):
        socket = f"<script>new WebSocket('{other.replace('http', 'ws')}')</script>"
        images = f'<img src="{other}/a"><img src="/moved"><img src="{named}/b">'
        with page_with(service, images + socket, other, seen) as url:
            more = ("--workbench", f"other_origins={named}", "--header", "X-Gate: open-sesame")
            run = cli("run", "PR-6-3", "PR-6-4", *PRIVACY, "--url", url, *more, PATH=counted)
    # The socket's failure is an error in the console, and not the page's fault.
    assert run.verdicts == {"PR-6-3": "untested", "PR-6-4": "pass"}
    assert f"kept the page from {other}" in run.reason("PR-6-3")
    assert (asked, set(allowed)) == ([], {("/b", None)})
    assert {("/moved", "open-sesame"), ("/workbench", "open-sesame")} <= set(seen)
    assert (tmp_path / "starts").read_text() == "\n"


@needs_chromium
def test_a_failure_has_a_screenshot_unless_the_page_shows_a_credential(cli, service, tmp_path):
    write(tmp_path, "stationcheck.toml", SETTINGS)
    script = """<script>
      console.error("a known nuisance");
      document.getElementById("panel").addEventListener("submit", () => {
        document.body.append(sessionStorage.token);
        console.error(`sent with ${sessionStorage.token}`);
      });
    </script>"""
    more = ("--workbench", "stories=Tales", "--workbench", "expected_errors=other | nuisance")
    with page_with(service, script) as url:
        run = cli("run", "fixed_scope", *PRIVACY, "--url", url, *more)
    picture, _, withheld, errors = evidence_of(run)
    assert (run.code, 'stories ("Tales")' in run.reason("PR-6-3")) == (1, True)
    assert (withheld["value"], errors["value"]) == (
        "The page shows a credential.",
        '["sent with [redacted]"]',
    )
    image = f'<img src="data:image/jpeg;base64,{picture["jpeg"]}"'
    assert (picture["jpeg"].startswith("/9j/"), image in run.text("report.html")) == (True, True)
    assert picture["jpeg"][:40] not in run.output + run.text("report.md") + run.text("report.xml")
    assert image in cli("report", "render", "reports", "--format", "html").output


@needs_chromium
def test_doctor_names_a_control_that_the_page_lacks(cli, service, tmp_path):
    write(tmp_path, "stationcheck.toml", SETTINGS)
    doctor = cli("doctor", *PRIVACY, "--url", service, "--workbench", "cancel=button: 取消")
    assert (doctor.code, "see cancel in [workbench]" in " ".join(doctor.output.split())) == (
        3,
        True,
    )


@pytest.mark.parametrize(
    ("text", "absent"),
    [
        ("通话摘要\n通 话\nSTORIES", []),
        ("通话摘要 stories", ["conversations"]),
        ("通话 摘 stories", ["summaries"]),
    ],
)
def test_a_word_inside_another_settings_words_does_not_count(text, absent):
    words = {"conversations": "通话", "summaries": "通话摘要", "stories": "Stories"}
    assert absent_words(words, text) == absent


@pytest.mark.parametrize(
    ("name", "value", "phrase"),
    [
        ("sumbit", "button: Go", "Did you mean submit?"),
        ("submit", "Go", "ROLE: NAME"),
        ("confirm", "textbox: Type yes", "checkbox, switch, button"),
        ("switch", "combobox: Elder > row: {name}", "ROLE: NAME"),
        ("stories", " ", "is empty"),
        ("widths", "1280, 10", "pixels"),
        ("origin", "http://127.0.0.1:3000/app", "without a path"),
        ("origin", "file:///tmp", "without a path"),
        ("other_origins", "http://*.example", "without a path"),
        ("other_origins", "http://user:word@127.0.0.1", "without a path"),
    ],
)
def test_a_bad_setting_is_refused(name, value, phrase):
    with pytest.raises(UsageError, match=phrase.replace("?", r"\?")):
        read_page_settings({name: Given(value, name)})


def test_the_manual_names_every_setting():
    shown = tomllib.loads(SETTINGS)["workbench"]
    assert [n for n in (*REQUIRED, *OPTIONAL) if n not in shown and f"`{n}`" not in MANUAL] == []
