"""`list`, `explain`, and what the docs claim."""

import re

import pytest

from support.harness import CHECKOUT


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ([], "cas_convergence"),
        (["cases"], "lifecycle[ak.push_rules]"),
        (["clauses"], "AD-5.1-14"),
        (["mutants"], "delete_ignores_revision"),
        (["variations"], "nested_details"),
        (["features"], "gc"),
    ],
)
def test_list_starts_each_line_with_a_name(cli, kind, name):
    listed = cli("list", *kind)
    assert listed.code == 0
    assert name in [line.split()[0] for line in listed.output.splitlines()]


@pytest.mark.parametrize(
    ("clause", "phrases"),
    [
        ("ad-5.1-14", ["§5.1", "cas_conflict", "stale_write", "delete_ignores_revision"]),
        ("CS-3.1.3-1", ["not on the wire"]),
        ("PR-2-1", ["reading_roles", "editors_read", "--suite privacy --url URL"]),
        ("AD-3-2", ["fresh_nonces", "--suite client --client COMMAND"]),
        ("CS-2.1-2", ["binds the ui"]),
        ("WIRE-PROBLEM", ["our own rule"]),
    ],
)
def test_explain(cli, clause, phrases):
    explained = cli("explain", clause)
    assert explained.code == 0
    assert [phrase for phrase in phrases if phrase not in explained.output] == []


def test_explain_works_in_an_ascii_locale(cli):
    assert cli("explain", "AD-5.1-14", PYTHONIOENCODING="ascii").code == 0


def test_an_unknown_clause_is_exit_2(cli):
    explained = cli("explain", "AD-5.1-99")
    assert (explained.code, "Did you mean" in explained.output) == (2, True)


def text_of(name):
    return (CHECKOUT / name).read_text(encoding="utf-8")


def test_ci_calls_the_readmes_test_command():
    (command,) = [line for line in text_of("README.md").splitlines() if line.endswith("pytest")]
    assert command in text_of(".ci/run")


def test_links_between_the_docs_lead_somewhere():
    for page in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https:)([^)#]+)", text_of(page)):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
