"""The clauses about a client's user interface: listed in each format, and never judged."""

import json

import pytest

from support.harness import stationcheck

UI = ["CS-2.1-2", "CS-6-3", "CS-14.1-4", "CS-15.1-2"]
HEADING = "For a person to check"


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("person")
    arguments = ("run", "saved_cursor[running]", "--suite", "client", "--out", "out")
    return stationcheck(folder, *arguments), folder / "out"


def test_each_format_lists_them_and_no_count_has_them(ran):
    run, out = ran
    report = json.loads((out / "report.json").read_text("utf-8"))
    assert run.code == 0
    assert f"for a person to check in the user interface: {', '.join(UI)}.\n" in run.output
    assert [clause["id"] for clause in report["for_a_person"]] == UI
    assert not any("verdict" in clause for clause in report["for_a_person"])
    assert {clause["id"] for clause in report["clauses"]}.isdisjoint(UI)
    for name in ("report.html", "report.md"):
        before, _, listed = (out / name).read_text("utf-8").partition(HEADING)
        assert all(each["requirement"][:35] in listed for each in report["for_a_person"])
        assert not any(clause in before for clause in UI)
    assert not any(clause in (out / "report.xml").read_text("utf-8") for clause in UI)


def test_a_stored_report_renders_them_and_an_earlier_one_does_without(cli, ran, tmp_path):
    _, out = ran
    rendered = cli("report", "render", out, "--format", "markdown")
    assert rendered.output == (out / "report.md").read_text("utf-8")

    earlier = json.loads((out / "report.json").read_text("utf-8")) | {"format_minor": 6}
    del earlier["for_a_person"]
    (tmp_path / "earlier.json").write_text(json.dumps(earlier), "utf-8")
    assert cli("report", "render", "earlier.json", "--out", "again").code == 0
    assert HEADING not in (tmp_path / "again/report.html").read_text("utf-8")
