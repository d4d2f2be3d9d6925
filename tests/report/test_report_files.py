"""Every format stays well-formed and leaks nothing, and no file is half-written or left over."""

import errno
import json
import os
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from stationcheck.errors import UsageError, printable
from stationcheck.report import files
from stationcheck.report.markdown import foreign_text
from stationcheck.report.marking import Look, laid_out
from support.harness import CHECKOUT, SERVE, write
from support.hostile import SHOWN, hostile_station

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_a_hostile_servers_words_stay_text_in_every_format(cli, station):
    with hostile_station(station) as (url, secrets):
        run = cli("run", "first_write", "second_create", "--url", url, "--transcripts", "all")
    texts = {name: run.text(name) for name in files.OF_A_RUN} | {"terminal": run.output}
    assert (run.code, len(secrets) > 2) == (1, True)
    for name, text in texts.items():
        assert [secret for secret in secrets if secret[-12:] in text] == [], name
        assert "redacted" in text, name
        assert all(character.isprintable() or character == "\n" for character in text), name

    page, summary = Page(texts["report.html"]), Page(MARKDOWN.render(texts["report.md"]))
    assert (page.tags.count("script"), page.tags.count("img")) == (1, 0)
    assert not {"script", "img", "a", "em"} & set(summary.tags)
    junit = "".join(ElementTree.fromstring(texts["report.xml"]).itertext())
    for shown in (page.text, summary.text, junit, run.output):
        assert [words for words in SHOWN if words not in shown] == []
    for name in ("report.json", "report.har"):
        decoded = json.dumps(json.loads(texts[name]), ensure_ascii=False).encode()
        assert b"<script>" in decoded
    assert cli("report", "accept").code == 0
    assert cli("report", "accept").code == 0  # reads what it wrote


@given(st.text(st.sampled_from("\\`*_[]()<>&#!|~$:/@.w a1\n\x1b"), min_size=1))
def test_no_text_becomes_markdown(text):
    for source in (f"- {foreign_text(text)}", f"| a |\n| --- |\n| {foreign_text(text)} |"):
        page = Page(MARKDOWN.render(source))
        assert set(page.tags) <= {"ul", "li", "table", "thead", "tbody", "tr", "th", "td", "code"}
        assert printable(text) in page.text


@pytest.mark.parametrize(
    ("body", "offending", "marked"),
    [
        ('{"a": [1, {"b/c": 2}], "b/c": 2}', "/a/1/b~1c", ["2"]),
        ('{"a": {"b": 1}}', "/a", ['{\n    "b": 1\n  }']),
        ('{"a": {"b": 1}}', "/a/c", ["(no c)"]),
        ('{"a": {"b": 1, "c... (cut)', "/a/c", []),
        ('{"type": "/x", "status": 400}', "status", ['"/x"']),
        ('{"status": 400}', None, []),
        ("not JSON", "", ["not JSON"]),
    ],
)
def test_the_offending_value_is_marked(body, offending, marked):
    assert [text for text, look in laid_out(body, offending) if look is Look.OFFENDING] == marked


def test_reports_say_what_was_judged_and_by_what(cli, station):
    run = cli("run", "first_write", "--url", station, "--seed", 4242)
    report = run.report
    facts = (station, "4242", report["digest"], report["describe"]["service_id"], report["version"])
    shown = (
        run.text("report.xml"),
        run.text("report.html"),
        MARKDOWN.render(run.text("report.md")),
    )
    assert [fact for fact in facts for text in shown if fact not in text] == []


def test_the_digest_follows_the_vectors(cli, tmp_path):
    before = cli("run", "first_write").report["digest"]
    assert cli("run", "stale_write").report["digest"] == before
    write(tmp_path, "s/vectors/a.yaml", "id: a\nname: a\ncases: [{id: b, scenario: first_write}]")
    assert cli("run", "first_write", "--spec", "s").report["digest"] != before


def test_transcripts_are_of_failed_cases_or_of_all(cli, tmp_path):
    run = ("run", "five_channels", "future_revision", "--mutant", "future_revision_accepted")
    log = json.loads(cli(*run).text("report.har"))["log"]
    assert [page["id"] for page in log["pages"]] == ["future_revision"]
    assert [entry["request"]["method"] for entry in log["entries"]][:2] == ["GET", "PUT"]
    log = json.loads(cli(*run, "--transcripts", "all").text("report.har"))["log"]
    assert {entry["pageref"] for entry in log["entries"]} == {"five_channels", "future_revision"}
    assert all("/_arkret/" in entry["request"]["url"] for entry in log["entries"])
    assert any("catchup_complete" in e["response"]["content"]["text"] for e in log["entries"])
    cli(*run, "--transcripts", "none")
    assert not (tmp_path / "reports/report.har").exists()


OTHERS = {"junit.xml", "summary.md", "report.txt", "server.log", "selftest.json", "a/report.json"}


def fill(folder):
    for name in OTHERS:
        write(folder, name, "old")
    for name in files.OF_A_RUN:
        write(folder, name, (CHECKOUT / "tests/stored/format-1/started" / name).read_bytes())
    os.utime(folder / "server.log", (0, 0))


def left_in(folder):
    found = {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}
    assert {name: found.pop(name) for name in OTHERS} == dict.fromkeys(OTHERS, "old")
    return found


@pytest.mark.parametrize(
    "mistake", [["--jobz", "1"], ["--jobs", "0"], ["nothing_matches"], ["--timeout"]]
)
def test_bad_usage_leaves_no_old_report(cli, tmp_path, mistake):
    fill(tmp_path / "mine")
    assert (cli("run", "--out", "mine", *mistake).code, left_in(tmp_path / "mine")) == (2, {})


def test_a_run_replaces_its_own_files_alone(cli, tmp_path):
    fill(tmp_path / "reports")
    assert cli("run", "first_write").code == 0
    left = left_in(tmp_path / "reports")
    assert left.keys() == set(files.OF_A_RUN) - {"report.har"}
    assert [name for name, text in left.items() if "future_revision" in text] == []


def test_a_disk_that_fills_up_leaves_no_report_at_all(cli, station, tmp_path):
    fill(tmp_path / "reports")
    small_files = ("/bin/sh", "-c", 'ulimit -f 16 && exec "$@"', "sh")
    run = cli("run", "first_write", "--url", station, under=small_files)
    assert (run.code, "Cannot write reports/report.html" in run.output) == (2, True)
    assert left_in(tmp_path / "reports") == {}


def test_a_full_stdout_does_not_cost_the_reports(cli):
    run = cli("run", "first_write", under=("/bin/sh", "-c", 'exec "$@" > /dev/full', "sh"))
    assert (run.code, run.report["outcome"]) == (0, "passed")


def test_a_log_that_the_started_command_writes_itself_is_kept(cli):
    run = cli("run", "first_write", "--start", f"{SERVE} > reports/server.log")
    assert (run.text("server.log")[:4], "log" in run.report["target"]) == ("http", False)


@pytest.mark.parametrize(
    ("mutant", "clause", "observed"),
    [
        ("long_ciphertext_cut", "AD-1-3", "found at /ciphertext"),
        ("content_loses_nulls", "CS-10-1", "found at /content/gone"),
        ("keeps_first_recipient_only", "CS-3.3-9", "found at /content_handoff/recipients/1"),
    ],
)
def test_a_fault_deep_in_a_large_answer_is_shown_on_its_own(cli, mutant, clause, observed):
    results = (
        r for c in cli("run", clause, "--mutant", mutant).report["cases"] for r in c["results"]
    )
    failure = next(r for r in results if (r["clause"], r["verdict"]) == (clause, "fail"))
    assert (observed in failure["evidence"][-1]["name"], failure["offending"]) == (True, "")


def test_a_name_that_cannot_be_cleared_stops_the_run_but_not_the_clearing(cli, tmp_path):
    fill(tmp_path / "reports")
    (tmp_path / "reports/report.json").unlink()
    (tmp_path / "reports/report.json").mkdir()
    assert (cli("run", "first_write").code, left_in(tmp_path / "reports")) == (2, {})


def test_a_failure_to_put_one_file_in_place_takes_the_others_back(tmp_path, monkeypatch):
    def replace(self, target):
        if target.name == "second":
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return self.rename(target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(UsageError, match="second"):
        files.write_all(tmp_path, {"first": "1", "second": "2"})
    assert list(tmp_path.iterdir()) == []
