"""report.html in Chromium."""

import json
import re
import shlex
import sys

import pytest
from playwright.sync_api import expect

from support.browser import needs_chromium, opened_file
from support.harness import SERVE, serving, stationcheck
from support.hostile import SHOWN, hostile_station

pytestmark = needs_chromium


@pytest.fixture(scope="module")
def failed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failed")
    return stationcheck(
        folder,
        "run",
        "cas_convergence",
        "AD-5.3-*",
        "CS-10.1-11",
        "--mutant",
        "delete_keeps_revision",
    )


def opened(browser, run, fragment="", **how):
    return opened_file(browser, run.folder / "reports/report.html", fragment, **how)


def shown(page):
    return set(page.locator(".clause:visible").evaluate_all("all => all.map(each => each.id)"))


def test_it_opens_on_the_outcome_and_the_map(browser, failed, suite):
    with opened(browser, failed) as page:
        extent = f"{len(failed.report['cases'])} of {len(suite.cases)} cases played"
        expect(page.get_by_role("heading", level=1)).to_have_text(f"Failed, {extent}")
        expect(page).to_have_title(f"FAILED, {extent} · stationcheck")
        expect(page.locator(".causes a").first).to_be_in_viewport()
        expect(page.get_by_role("link", name="AD-5.1-3: fail")).to_be_visible()
        assert page.locator(".tile").count() == len(shown(page)) == len(failed.verdicts)


def test_it_filters_by_verdict_level_and_text(browser, failed):
    forbidding = {c["id"] for c in failed.report["clauses"] if c["level"] == "MUST_NOT"}
    with opened(browser, failed) as page:
        page.get_by_label("Verdict").select_option("fail")
        assert shown(page) == failed.having("fail")
        page.get_by_label("Text").fill("VERSIONED tombstone")
        assert shown(page) == {"AD-5.3-1"}
        expect(page.locator("#shown")).to_have_text(f"1 of {len(failed.verdicts)} clauses")
        page.get_by_label("Verdict").select_option("")
        page.get_by_label("Text").fill("queue_outlives_restart")
        assert shown(page) == {"CS-10.1-11"}
        page.get_by_label("Text").fill("")
        page.get_by_label("Level").select_option("MUST NOT")
        assert shown(page) == forbidding != set()
        page.get_by_role("link", name="AD-5.1-3: fail").click()  # which the filter had hidden
        expect(page.locator('[id="AD-5.1-3"] > summary')).to_be_in_viewport()


@pytest.mark.parametrize("clause", ["AD-5.1-3", "AD-5.3-1"])  # the second shares its exchanges
def test_a_clause_leads_to_its_cases_and_to_the_offending_value(browser, failed, clause):
    with opened(browser, failed) as page:
        page.get_by_role("link", name=f"{clause}: fail").click()
        cases = page.locator(f'[id="{clause}"] .case')
        expect(cases.first).to_contain_text("DELETE")
        expect(cases.first.locator("mark")).to_have_text("7")
        expect(cases.first.locator(".spot")).to_be_in_viewport()
        case = cases.filter(has_text="lifecycle[ak.push_rules]").first
        case.locator("> summary").click()
        expect(case.locator("mark")).to_have_text("2")
        expect(case.locator("mark")).to_be_visible()


def test_by_keyboard_alone(browser, failed):
    with opened(browser, failed) as page:
        focused = page.locator(":focus")
        while "tile" not in ((focused.count() and focused.get_attribute("class")) or ""):
            page.keyboard.press("Tab")
        page.keyboard.press("ArrowRight")
        second = list(failed.verdicts)[1]
        expect(focused).to_have_attribute("href", f"#{second}")
        page.keyboard.press("Tab")
        expect(page.get_by_label("Text")).to_be_focused()
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Enter")
        expect(page.locator(f'[id="{second}"][open] > summary')).to_be_focused()
        page.keyboard.press("Enter")
        expect(page.locator(".clause[open]")).to_have_count(0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_light_and_dark(browser, failed, scheme):
    grounds = {"light": "rgb(255, 255, 255)", "dark": "rgb(20, 23, 28)"}
    with opened(browser, failed, color_scheme=scheme) as page:
        expect(page.locator("body")).to_have_css("background-color", grounds.pop(scheme))
        page.get_by_role("button", name="Dark").click()
        expect(page.locator("body")).to_have_css("background-color", *grounds.values())


def test_on_a_phone_nothing_sticks_out(browser, failed):
    with opened(browser, failed, "#AD-5.1-3", viewport={"width": 320, "height": 640}) as page:
        expect(page.locator("mark").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_without_its_script(browser, failed):
    with opened(browser, failed, java_script_enabled=False) as page:
        page.locator('[id="AD-5.1-3"] > summary').click()
        expect(page.locator("mark").first).to_be_visible()


def test_a_hostile_servers_words_are_shown_and_not_run(browser, cli, station):
    with hostile_station(station) as (url, _):
        run = cli("run", "first_write", "second_create", "--url", url)
    with opened(browser, run) as page:
        page.locator("details").evaluate_all("all => all.forEach(each => { each.open = true; })")
        text = page.locator("body").inner_text()
        assert [words for words in SHOWN if words not in text] == []
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)


def test_a_pass_in_part_is_marked_and_can_be_filtered_for(browser, tmp_path, suite):
    run = stationcheck(tmp_path, "run", "AD-5.1-2", "CS-9-1")
    with opened(browser, run) as page:
        expect(page.locator(".tally")).to_have_text("2 pass (1 in part)")
        expect(page.get_by_role("link", name="CS-9-1: pass in part")).to_be_visible()
        expect(page.get_by_text(suite.clauses["CS-9-1"].not_judged)).to_be_visible()
        page.get_by_label("Verdict").select_option("pass in part")
        assert shown(page) == {"CS-9-1"}
        page.get_by_label("Verdict").select_option("pass")
        assert shown(page) == {"AD-5.1-2", "CS-9-1"}


def test_the_address_follows_the_reader_and_leads_back(browser, failed):
    place = "AD-5.1-3/second_create"
    with opened(browser, failed) as page:
        page.locator(".causes a").first.click()
        first = page.url.partition("#")[2]
        expect(page.locator(f'[id="{first}"][open] .spot')).to_be_in_viewport()
        page.get_by_role("link", name="AD-5.1-3: fail").click()
        expect(page).to_have_url(re.compile("#AD-5.1-3$"))
        page.locator('[id="AD-5.1-3"] > .case:last-child > summary').click()
        page.locator(f'[id="{place}/pass"] a').click()
        expect(page).to_have_url(re.compile(f"#{place}/pass$"))
        page.reload()
        expect(page.locator(f'[id="{place}/pass"]')).to_be_in_viewport()
        page.go_back()
        page.go_back()
        expect(page).to_have_url(re.compile(f"#{re.escape(first)}$"))
        expect(page.locator(f'[id="{first}"] .spot')).to_be_in_viewport()


def test_every_link_leads_to_one_place_or_to_a_file_beside_the_page(browser, failed):
    with opened(browser, failed) as page:
        links = page.locator("a").evaluate_all("all => all.map((a) => a.getAttribute('href'))")
        ids = page.locator("[id]").evaluate_all("all => all.map((each) => each.id)")
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in links if link.startswith("#")} <= set(ids)
    assert {link for link in links if not link.startswith("#")} == {"report.har"}
    assert (failed.folder / "reports/report.har").exists()


def test_filters_outlive_a_reload_and_come_back_with_back(browser, failed):
    with opened(browser, failed) as page:
        page.get_by_label("Verdict").select_option("fail")
        page.get_by_label("Text").fill("versioned tombstone")
        page.reload()
        expect(page.get_by_label("Text")).to_have_value("versioned tombstone")
        assert shown(page) == {"AD-5.3-1"}
        page.get_by_role("link", name="CS-10.1-11: ").click()
        assert len(shown(page)) == len(failed.verdicts)
        page.go_back()
        expect(page.get_by_label("Verdict")).to_have_value("fail")
        assert shown(page) == {"AD-5.3-1"}


@pytest.mark.parametrize(
    "name", ["lifecycle[ak.push_rules]", "queue_outlives_restart", "cas_convergence.v1"]
)
def test_search_opens_a_case_or_a_vector(browser, failed, name):
    with opened(browser, failed) as page:
        page.get_by_label("Text").fill(name)
        page.keyboard.press("Enter")
        found = page.locator(f'[id="{page.url.partition("#")[2].partition("?")[0]}"]')
        expect(found).to_be_in_viewport()
        expect(found).to_contain_text(name)


def copied_and_run(browser, cli, run):
    """The first finding's command fails the same way, and spares the report."""
    before = run.text("report.html")
    with opened(browser, run, permissions=["clipboard-read", "clipboard-write"]) as page:
        page.locator(".causes a").first.click()
        page.get_by_role("button", name="Copy").first.click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        program, *arguments = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    again = cli(*arguments)
    assert (program, again.code, run.text("report.html")) == ("stationcheck", 1, before)
    return {
        c["id"]
        for c in json.loads(run.text("rerun/report.json"))["clauses"]
        if c["verdict"] == "fail"
    }


def test_the_copied_command_runs_after_url(browser, cli):
    with serving("--mutant", "delete_ignores_revision") as url:
        run = cli("run", "replace_then_delete", "--url", url)
        assert copied_and_run(browser, cli, run) == run.having("fail") != set()


def test_the_copied_command_runs_after_start(browser, cli):
    run = cli("run", "replace_then_delete", "--start", f"{SERVE} --mutant delete_ignores_revision")
    assert copied_and_run(browser, cli, run) == run.having("fail") != set()
    assert 'href="server.log"' in run.text("report.html")


def test_the_copied_command_runs_after_client(browser, cli):
    driver = (
        f"{shlex.quote(sys.executable)} -m stationcheck.suites.client.launcher --mutant open_schema"
    )
    run = cli("run", "--suite", "client", "AD-3-7", "--client", driver)
    assert copied_and_run(browser, cli, run) == run.having("fail") != set()
