"""A Markdown file's sections, with the slugs and digests that Arkret's registries hold."""

import hashlib
import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_HEADING = re.compile(r"(#{1,6})[ \t]+(.*)")
_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
_EXPLICIT_ANCHOR = re.compile(r"""<a\s+(?:id|name)=["']([^"']+)["']|\{#([\w-]+)\}""")


@dataclass(frozen=True)
class Section:
    title: str
    line: int
    text: str
    """From its heading to the next of the same or a higher rank."""
    own_text: str
    """Without its subsections."""
    lineage: tuple[str, ...]
    """The slugs of the sections that hold it, and its own."""

    @property
    def digest(self) -> str:
        return f"sha256:{hashlib.sha256(f'{self.text}{chr(10)}'.encode()).hexdigest()}"


@dataclass(frozen=True, eq=False)
class Prose:
    file: Path
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.replace("\r\n", "\n").split("\n")

    @cached_property
    def sections(self) -> dict[str, Section]:
        """By slug; a repeated one gets -1, -2 and so on. Code fences get no care, as upstream."""
        lines, sections, seen = self.lines, dict[str, Section](), Counter[str]()
        matches = ((index, _HEADING.match(line)) for index, line in enumerate(lines))
        heads = [(index, len(found[1]), found[2].strip()) for index, found in matches if found]
        heads.append((len(lines), 0, ""))
        above: list[tuple[int, str]] = []
        for position, (start, rank, title) in enumerate(heads[:-1]):
            slug = plain = slug_of(title)
            if seen[plain]:
                slug = f"{plain}-{seen[plain]}"
            seen[plain] += 1
            later = range(position + 1, len(heads))
            end = next(heads[other][0] for other in later if heads[other][1] <= rank)
            above = [*(each for each in above if each[0] < rank), (rank, slug)]
            whole, own = (
                "\n".join(lines[start:stop]).rstrip() for stop in (end, heads[position + 1][0])
            )
            sections[slug] = Section(title, start + 1, whole, own, tuple(s for _, s in above))
        return sections

    @cached_property
    def anchors(self) -> set[str]:
        explicit = {first or second for first, second in _EXPLICIT_ANCHOR.findall(self.text)}
        return explicit | self.sections.keys()


def slug_of(title: str) -> str:
    unwrapped = _LINK.sub(r"\1", title).replace("`", "").replace("**", "").strip().lower()
    return re.sub(r"\s", "-", re.sub(r"[^\w\s-]", "", unwrapped))
