"""The specification's sentences in `explain`, in a report and on the page of `report trace`."""

import pytest
from playwright.sync_api import expect

from stationcheck.report.stored import read_run
from support.browser import needs_chromium, opened_file
from support.harness import write
from support.outside import outside


def test_a_checkout_lends_its_sentences(cli):
    checkout = outside("arkret-spec")
    assert "revision = 0" in cli("explain", "AD-5.1-2", "--spec", checkout).output
    assert "specification's words" not in cli("explain", "AD-5.1-2").output
    run = cli("run", "first_write", "--spec", checkout)
    clauses = read_run(run.folder / "reports/report.json").scope.clauses.values()
    assert all(each.clause.sentences for each in clauses if each.clause.id.startswith("AD"))
    assert '<blockquote lang="zh">' in run.text("report.html")


def test_explain_takes_the_text_alone_and_says_what_has_changed(cli, tmp_path):
    text = outside("spec/account-data.md").read_text(encoding="utf-8")
    write(tmp_path, "same/account-data.md", text)
    write(tmp_path, "changed/account-data.md", text.replace("revision = 0", "revision = 1"))
    same, changed = (cli("explain", "AD-5.1-2", "--spec", n).output for n in ("same", "changed"))
    assert ("revision = 0" in same, "has changed" in same) == (True, False)
    assert "has changed or dropped its sentence 5.1/" in changed
    assert cli("run", "--spec", "same").code == 2


@needs_chromium
def test_a_sentence_has_its_verdict_and_opens_its_tests(cli, browser, tmp_path):
    cli("run", "AD-5.1-14", "--mutant", "delete_ignores_revision")
    assert cli("report", "trace", "--spec", outside("spec"), "reports").code == 0
    with opened_file(browser, tmp_path / "reports/trace.html") as page:
        expect(page.locator("aside:not(.hint):visible")).to_have_count(0)
        page.locator(".sentence.fail", has_text="cas_conflict").first.click()
        panel = page.locator("aside:target")
        for words in ("AD-5.1-14", "stale_write", "delete_ignores_revision"):
            expect(panel).to_contain_text(words)
        panel.get_by_role("link", name="Close").click()
        expect(page.locator("aside:not(.hint):visible")).to_have_count(0)
        assert page.locator(".sentence[title='not run']").count() > 100


def test_without_a_report_it_shows_coverage_and_what_has_no_clause(cli, tmp_path):
    text = "# 猫\n\n## 5.1 鱼\n\n猫 MUST 吃 `<script>`。\n"
    write(tmp_path, "zh/models/account-data.md", text)
    for _ in range(2):  # it replaces its own page
        run = cli("report", "trace", "--spec", ".")
        assert run.code == 0
    page = run.text("trace.html")
    assert ('title="no clause"' in page, "<script>" in page) == (True, False)
    assert "This text has no sentence of AD-1-1," in page


@pytest.mark.parametrize("flags", [(), ("--spec", ".")])
def test_it_needs_the_text(cli, flags):
    run = cli("report", "trace", *flags)
    assert (run.code, "Give --spec a checkout with the text" in run.output) == (2, True)


def test_a_report_of_another_edition_colours_nothing_unasked(cli):
    cli("run", "first_write")
    run = cli("report", "trace", "--spec", outside("arkret-spec"), "reports")
    assert (run.code, "give --edition base" in run.output) == (2, True)
