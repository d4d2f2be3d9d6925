"""The editions of the specification. Each but the first is a file that says what it changes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import Any, Self

from stationcheck.jsondata import JsonObject
from stationcheck.spec.documents import Document, bundled_root, read_document

_DECIMAL = re.compile("0|[1-9][0-9]{0,19}")  # as long as an unsigned 64-bit number


@dataclass(frozen=True)
class Edition:
    """Code names each member as `base` does, and asks the edition how that is written."""

    lineage: tuple[str, ...]
    """The ids of all editions up to this one, the oldest first."""
    spellings: Mapping[str, str] = field(default_factory=dict, compare=False)
    decimal_strings: frozenset[str] = field(default=frozenset(), compare=False)
    """The members whose whole numbers are written as strings."""
    changes: tuple[Document, ...] = field(default=(), compare=False)

    @property
    def id(self) -> str:
        return self.lineage[-1]

    def name(self, member: str) -> str:
        return self.spellings.get(member, member)

    def spell(self, value: JsonObject) -> JsonObject:
        """One object's own members as this edition writes them. Doing it twice does no harm."""
        return {
            self.name(name): str(v) if name in self.decimal_strings and type(v) is int else v
            for name, v in value.items()
        }

    def get(self, value: JsonObject, member: str) -> Any:
        """One member as `base` has it. None for a number that is not in this edition's form."""
        found = value.get(self.name(member))
        if member not in self.decimal_strings:
            return found
        return int(found) if isinstance(found, str) and _DECIMAL.fullmatch(found) else None

    def amend(self, document: Document) -> Document:
        """A bundled file as it is in this edition."""
        value = document.value
        for change in (each.value for each in self.changes):
            if document.name.startswith("schemas/"):
                value = _respelt(value, change["spellings"])
            if document.name in change["patches"]:
                value = _merged(value, change["patches"][document.name])
        return replace(document, value=value)

    def followed_by(self, edition_id: str, changes: Document) -> Self:
        renamed = changes.value["spellings"]
        return replace(
            self,
            lineage=(*self.lineage, edition_id),
            spellings=renamed | {old: renamed.get(n, n) for old, n in self.spellings.items()},
            decimal_strings=self.decimal_strings.union(changes.value["decimal_strings"]),
            changes=(*self.changes, changes),
        )


@dataclass(frozen=True)
class Span:
    """The editions in which a clause, a case, a mutant or a part exists."""

    since: str | None = None
    before: str | None = None

    @classmethod
    def of(cls, row: JsonObject) -> Self:
        return cls(row.get("since"), row.get("before"))

    def __contains__(self, edition: Edition) -> bool:
        return self.since in (None, *edition.lineage) and self.before not in edition.lineage


BASE = Edition(("base",))
EVERY_EDITION = Span()


@cache
def editions() -> dict[str, Edition]:
    """By id, the oldest first. A file's name is its id, and those sort by age."""
    found = [BASE]
    for file in sorted((bundled_root() / "editions").glob("*.json")):
        changes = read_document(f"editions/{file.name}", file, bundled=True)
        found.append(found[-1].followed_by(file.stem, changes))
    return {edition.id: edition for edition in found}


def parts_in(edition: Edition, parts: Iterable[type]) -> tuple[type, ...]:
    """A part that is not for every edition says so in its attribute `editions`."""
    return tuple(part for part in parts if edition in getattr(part, "editions", EVERY_EDITION))


def edition_of(schemas: list[Document]) -> Edition | None:
    """The newest whose telling members these schemas name as it does."""

    def have(names: list[str]) -> bool:
        return any(f'"{name}"' in document.text for name in names for document in schemas)

    known = list(editions().values())
    for earlier, edition in reversed(list(pairwise(known))):
        telling = edition.changes[-1].value["telling_members"]
        if have([edition.name(member) for member in telling]):
            return edition
        if earlier is BASE and have(telling):
            return BASE
    return None


def _respelt(value: Any, spellings: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {spellings.get(name, name): _respelt(v, spellings) for name, v in value.items()}
    if isinstance(value, list):
        return [_respelt(item, spellings) for item in value]
    return spellings.get(value, value) if isinstance(value, str) else value


def _merged(value: Any, patch: Any) -> Any:
    """JSON Merge Patch (RFC 7386)."""
    if not isinstance(patch, dict):
        return patch
    target = value if isinstance(value, dict) else {}
    changed = {name: _merged(target.get(name), v) for name, v in patch.items() if v is not None}
    return {name: v for name, v in target.items() if patch.get(name, True) is not None} | changed
