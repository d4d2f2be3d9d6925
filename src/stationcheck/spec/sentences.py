"""A chapter as sentences, each with a digest that neither markup nor line wrapping changes."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from markdown_it import MarkdownIt

_NUMBERED = re.compile(r"§?(\d+(?:\.\d+)*)\.?\s")
_PLAIN_HEADING = re.compile(r"\d+(?:\.\d+)*\.? [^。；：\t]{1,120}")  # noqa: RUF001
_PLAIN_ITEM = re.compile(r"(\d+\.|•)\s+")
_FRONT_MATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)
_MARKDOWN_HEADING = re.compile("^#{1,6}[ \t]", re.MULTILINE)
_PUNCTUATION = re.compile("[（）]|[。；！？]")  # noqa: RUF001
_WITHOUT_MEANING = re.compile(r"(?![.-]\d|!=)[^\w=<>≤≥≠+]")
_BINDS = re.compile("MUST|SHALL|SHOULD|REQUIRED|必须|不得|禁止")
_ON_THE_KEYWORDS = "0"


@dataclass(frozen=True)
class Sentence:
    text: str
    section: str
    number: int
    """Within its section, from 1."""
    line: int

    @property
    def place(self) -> str:
        return f"{self.section}/{self.number}"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(_WITHOUT_MEANING.sub("", self.text).encode()).hexdigest()[:12]

    @property
    def is_binding(self) -> bool:
        return self.section != _ON_THE_KEYWORDS and bool(_BINDS.search(self.text))


@dataclass
class Block:
    """A heading, a paragraph, an item of a list, a row of a table or a line of code."""

    kind: str
    text: str
    line: int
    sentences: list[Sentence] = field(default_factory=list)


def blocks_of(text: str) -> list[Block]:
    """Of Markdown, or of the plain text that a rendered page gives."""
    text, section, counts = text.replace("\r\n", "\n"), _ON_THE_KEYWORDS, Counter[str]()
    blocks = list(_of_markdown(text) if _MARKDOWN_HEADING.search(text) else _of_plain_text(text))
    for block in blocks:
        if block.kind == "heading":
            section = found[1] if (found := _NUMBERED.match(block.text)) else section
            if "MUST" not in block.text:  # SHOULD there only names the level of what follows
                continue
        line = block.line
        for part in _split(block.text):
            words = part.strip()
            if _WITHOUT_MEANING.sub("", words):
                counts[section] += 1
                start = line + part[: part.index(words)].count("\n")
                block.sentences.append(
                    Sentence(words.replace("\n", " "), section, counts[section], start)
                )
            line += part.count("\n")
    return blocks


def _split(text: str) -> Iterator[str]:
    """At semicolons too, as one Chinese sentence often holds several duties."""
    start = depth = 0
    for mark in _PUNCTUATION.finditer(text):
        if mark[0] in "（）":  # noqa: RUF001
            depth = max(depth + (1 if mark[0] == "（" else -1), 0)  # noqa: RUF001
        elif not depth:
            yield text[start : mark.end()]
            start = mark.end()
    yield text[start:]


def _of_plain_text(text: str) -> Iterator[Block]:
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if _PLAIN_HEADING.fullmatch(line):
            yield Block("heading", line, number)
        elif marker := _PLAIN_ITEM.match(line):
            yield Block("item", line[marker.end() :], number)
        elif line:
            yield Block("paragraph", line, number)


def _of_markdown(text: str) -> Iterator[Block]:
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    within: list[str] = []
    cells: list[str] = []
    line = 1
    for token in MarkdownIt("commonmark").enable("table").parse(text):
        line = token.map[0] + 1 if token.map else line
        if token.nesting:
            within = [*within, token.type] if token.nesting > 0 else within[:-1]
        if token.type == "tr_close":
            yield Block("row", " | ".join(cells), line)
            cells = []
        elif token.type in ("fence", "code_block"):
            lines = enumerate(token.content.splitlines(), line + (token.type == "fence"))
            yield from (Block("code", each, number) for number, each in lines)
        elif token.type == "inline":
            inner = (each for each in token.children or () if each.type != "html_inline")
            words = "".join("\n" if each.type.endswith("break") else each.content for each in inner)
            if "tr_open" in within:
                cells.append(words)
            else:
                kind = "item" if "list_item_open" in within else "paragraph"
                yield Block("heading" if "heading_open" in within else kind, words, line)
