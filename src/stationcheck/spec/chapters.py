"""Finds the chapters' text in a checkout, and the clauses that each sentence is the source of.

We hold no text of the specification: only the place and the digest of each such sentence.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from stationcheck.spec.documents import bundled_root, read_document
from stationcheck.spec.editions import BASE, editions
from stationcheck.textfile import as_text, read_bytes

if TYPE_CHECKING:
    from stationcheck.spec.sentences import Block, Sentence

REGISTRY = "registry/sentence-registry.json"
FILES = {
    "AD": "models/account-data.md",
    "CS": "sync/client-sync.md",
    "PR": "docs/privacy-requests.md",
}

_PROSE_FOLDERS = ("spec/v1/zh", "v1/zh", "zh", ".")
_MOST_MIB = 2


@dataclass(frozen=True)
class Sources:
    """Of one chapter in one edition."""

    edition: str
    clauses: Mapping[str, Mapping[str, str]]
    """By clause: the digests of its sentences, by their places."""
    uncovered: Mapping[str, str]
    """The binding sentences that no clause restates."""

    @cached_property
    def by_digest(self) -> dict[str, list[str]]:
        found = defaultdict[str, list[str]](list)
        for clause, sentences in self.clauses.items():
            for digest in dict.fromkeys(sentences.values()):
                found[digest].append(clause)
        return dict(found)


@dataclass(frozen=True, eq=False)
class Chapter:
    id: str
    file: Path
    text: str

    @cached_property
    def blocks(self) -> list["Block"]:
        from stationcheck.spec.sentences import blocks_of

        return blocks_of(self.text)

    @cached_property
    def sentences(self) -> list["Sentence"]:
        return [sentence for block in self.blocks for sentence in block.sentences]

    @cached_property
    def digests(self) -> frozenset[str]:
        return frozenset(sentence.digest for sentence in self.sentences)

    @cached_property
    def sources(self) -> Sources | None:
        """Those of the edition that it is nearest to. None if it has no sentence of any."""

        def nearness(sources: Sources) -> tuple[int, int]:
            known = sources.by_digest.keys()
            return len(known & self.digests), -len(known - self.digests)

        nearest = max(sources_of(self.id), key=nearness)
        return nearest if nearness(nearest)[0] else None

    def lost_by(self, clause: str) -> list[str]:
        """The places of those of its sentences that this text has changed or dropped."""
        own = self.sources.clauses.get(clause, {}) if self.sources else {}
        return [place for place, digest in own.items() if digest not in self.digests]

    @cached_property
    def words_by_clause(self) -> dict[str, tuple[str, ...]]:
        """A sentence that stands twice counts once."""
        found = defaultdict[str, dict[str, str]](dict)
        for sentence in self.sentences:
            for clause in self.clauses_of(sentence):
                found[clause][sentence.digest] = sentence.text
        return {clause: tuple(own.values()) for clause, own in found.items()}

    def clauses_of(self, sentence: "Sentence") -> list[str]:
        """A text between two editions has sentences of both."""
        editions = [*filter(None, [self.sources]), *sources_of(self.id)]
        return next(filter(None, (each.by_digest.get(sentence.digest) for each in editions)), [])


@cache
def sources_of(chapter: str) -> list[Sources]:
    editions = read_document(REGISTRY, bundled_root() / REGISTRY, bundled=True).value["editions"]
    return [
        Sources(edition, own[chapter]["clauses"], own[chapter]["uncovered"])
        for edition, own in editions.items()
        if chapter in own
    ]


def chapter_files(checkout: Path) -> dict[str, Path]:
    """In a checkout, beside its artifacts folder, or loose in a folder."""
    beside = ["../zh"] if checkout.resolve().name == "artifacts" else []
    found = {}
    for chapter, name in FILES.items():
        places = [f"{folder}/{name}" for folder in (*_PROSE_FOLDERS, *beside)]
        files = (checkout / place for place in (*places, name.rpartition("/")[2]))
        if file := next(filter(os.path.isfile, files), None):
            found[chapter] = Path(os.path.normpath(file))
    return found


def read_chapters(checkout: Path) -> list[Chapter]:
    return [
        Chapter(chapter, file, as_text(read_bytes(file, _MOST_MIB), file))
        for chapter, file in chapter_files(checkout).items()
    ]


def edition_of_text(chapters: Iterable[Chapter]) -> str:
    known = {chapter.sources.edition for chapter in chapters if chapter.sources}
    return max(known, key=list(editions()).index, default=BASE.id)
