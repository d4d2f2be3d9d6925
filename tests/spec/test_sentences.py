"""Each clause's source sentences, and the texts that they are found in."""

import pytest

from stationcheck.spec.bundle import Spec
from stationcheck.spec.chapters import read_chapters, sources_of
from stationcheck.spec.clauses import load_clauses
from stationcheck.spec.editions import editions
from stationcheck.spec.sentences import blocks_of
from support.outside import outside

MARKDOWN = """\
---
title: x
---
## 2.1 猫

猫 **MUST** 吃 [`鱼`](fish.md)（一；二）；狗
不吃。

1. 喝水；

| 甲 | 乙 |
|---|---|
| 丙 | 丁 |
"""  # noqa: RUF001
PLAIN = "2.1 猫\n\n猫 MUST 吃 鱼（一；二）；狗不吃。\n1. 喝水；\n甲\t乙\n丙\t丁\n"  # noqa: RUF001


def sentences(text):
    return [sentence for block in blocks_of(text) for sentence in block.sentences]


def test_a_sentence_has_its_place_and_its_line():
    found = [(each.place, each.line, each.is_binding) for each in sentences(MARKDOWN)]
    lines = [6, 6, 9, 11, 13]
    assert found == [(f"2.1/{n}", line, n == 1) for n, line in enumerate(lines, 1)]


@pytest.mark.parametrize("text", [PLAIN, MARKDOWN.replace("\n", "\r\n")])
def test_markup_and_line_ends_change_no_digest(text):
    assert [s.digest for s in sentences(text)] == [s.digest for s in sentences(MARKDOWN)]


@pytest.mark.parametrize(
    ("one", "other"),
    [("n > 0", "n >= 0"), ("in 1.5 s", "in 15 s"), ("n = -1", "n = 1"), ("a != b", "a = b")],
)
def test_a_sign_changes_the_digest(one, other):
    assert sentences(one)[0].digest != sentences(other)[0].digest


@pytest.mark.parametrize("edition", editions())
def test_every_clause_has_a_source(edition):
    own = (each for c in ("AD", "CS") for each in sources_of(c) if each.edition == edition)
    traced = {c for each in (*own, *sources_of("PR")) for c, found in each.clauses.items() if found}
    assert traced == load_clauses(Spec(None, edition)).keys()


@pytest.mark.parametrize(("folder", "edition"), [("spec", "base"), ("arkret-spec", "2026-10")])
def test_the_real_text_has_each_sentence_at_its_place(folder, edition):
    chapters = read_chapters(outside(folder))
    assert len(chapters) >= 2
    for chapter in chapters:
        sources, by_place = chapter.sources, {s.place: s.digest for s in chapter.sentences}
        assert sources.edition == edition
        assert all(own.items() <= by_place.items() for own in sources.clauses.values())
        bare = {s.place for s in chapter.sentences if s.is_binding and not chapter.clauses_of(s)}
        assert bare == sources.uncovered.keys()
