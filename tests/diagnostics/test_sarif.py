"""SARIF as its standard and GitHub want it."""

import json

from stationcheck.diagnostics.finding import Finding, Severity
from stationcheck.diagnostics.output import show


def finding(line, severity=Severity.ERROR, message="wrong"):
    return Finding("r", severity, "a.json", line, 1, (), message)


def printed(capsys, findings):
    counts = show(findings, "sarif", {"r": "Keys read like {name}."})
    output = capsys.readouterr()
    (run,) = json.loads(output.out)["runs"]
    return run, output.err, counts


def test_braces_and_brackets_stay_text(capsys):
    run, complaint, _ = printed(capsys, [finding(1, message='does not match "^[a](b){0}$"')])
    assert run["results"][0]["message"]["text"] == r'does not match "^\[a\](b){{0}}$"'
    assert run["tool"]["driver"]["rules"][0]["shortDescription"]["text"].endswith("{{name}}.")
    assert (complaint, "invocations" in run) == ("", False)


def test_past_githubs_limit_the_most_severe_are_kept_and_the_rest_are_counted(capsys):
    severities = [Severity.NOTE] * 3 + [Severity.WARNING] * 25_000 + [Severity.ERROR] * 2
    run, complaint, counts = printed(capsys, map(finding, range(1, 25_006), severities))
    lines = [r["locations"][0]["physicalLocation"]["region"]["startLine"] for r in run["results"]]
    assert lines == [*range(4, 25_002), 25_004, 25_005]
    (notice,) = run["invocations"][0]["toolExecutionNotifications"]
    assert "Left out: 2 warnings, 3 notes." in notice["message"]["text"]
    assert (complaint.strip(), counts.total()) == (notice["message"]["text"], 25_005)
