"""The data folders: the bundled ones, with the user's laid over them file by file."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Self

from stationcheck.errors import UsageError
from stationcheck.jsondata import members
from stationcheck.spec.documents import FORMATS, Document, bundled_root, read_document
from stationcheck.spec.editions import Edition

FOLDERS = ("registry", "schemas", "vectors")
_OF_A_CHECKOUT = ("fixtures", "profiles")
# The deepest first: a checkout may have folders of the same names at its top.
ROOTS_IN_A_CHECKOUT = ("spec/v1/artifacts", "v1/artifacts", "artifacts", ".")
_UPSTREAM_IDS = "https://arkret.org/"


@dataclass(frozen=True)
class Supplied:
    """What --spec gives. All is parsed at once, so that a broken file never goes unnoticed."""

    documents: Mapping[str, Document] = field(default_factory=dict)
    is_checkout: bool = False
    """Of the specification itself, or a part of one. It was not written with our files in mind."""

    @classmethod
    def read(cls, overlay: Path) -> Self:
        root, files = _index_overlay(overlay)
        documents = _read(files)
        ids = (str(members(each.value).get("$id")) for each in documents.values())
        if _is_artifacts(root) or any(each.startswith(_UPSTREAM_IDS) for each in ids):
            return cls(documents | _read(_index(root, _OF_A_CHECKOUT)), is_checkout=True)
        return cls(documents)

    def named(self, name: str) -> Document | None:
        return self.documents.get(_slot(name))

    @property
    def schemas(self) -> list[Document]:
        return [each for slot, each in self.documents.items() if slot.startswith("schemas/")]


class Folders:
    """Hands out documents by name, and remembers which were used."""

    def __init__(
        self,
        supplied: Supplied,
        edition: Edition,
        *,
        alone: bool = False,
        suite_data: Path | None = None,
    ) -> None:
        """`alone` leaves the bundled folders out. Those of a suite's own count as bundled."""
        self.supplied, self._edition = supplied, edition
        self._bundled = {} if alone else _index(bundled_root())
        if suite_data:
            self._bundled |= _index(suite_data)
        self._used: dict[str, Document] = {}
        self._used_bundled: dict[str, Document] = {}

    def find(self, name: str) -> Document | None:
        if document := self.supplied.named(name):
            return self._used.setdefault(_slot(name), document)
        return self.find_bundled(name)

    def find_bundled(self, name: str) -> Document | None:
        slot = _slot(name)
        if slot in self._bundled and slot not in self._used_bundled:
            document = read_document(*self._bundled[slot], bundled=True)
            self._used_bundled[slot] = self._edition.amend(document)
        return self._used_bundled.get(slot)

    def get(self, name: str) -> Document:
        document = self.find(name)
        if document is None:
            where = "this installation of stationcheck" if self._bundled else "the folders"
            raise UsageError(f"{name} is missing from {where}.")
        return document

    def all_in(self, folder: str) -> list[Document]:
        """Bundled documents first, so that a clash of names is charged to the user's file."""
        supplied = self.supplied.documents
        slots = sorted({*self._bundled, *supplied}, key=lambda slot: (slot in supplied, slot))
        return [self.get(f"{slot}.json") for slot in slots if slot.startswith(f"{folder}/")]

    def set_aside(self, document: Document) -> None:
        """It was read, but only to find that it is not for this run."""
        (self._used_bundled if document.bundled else self._used).pop(_slot(document.name), None)

    @property
    def digest(self) -> str:
        """Of every document that has been used: the SHA-256 of what sha256sum would list."""
        listing = "".join(f"{document.sha256}  {document.name}\n" for document in self.used)
        return f"sha256:{hashlib.sha256(listing.encode(errors='replace')).hexdigest()}"

    @property
    def used(self) -> list[Document]:
        used = (*self._used.values(), *self._used_bundled.values(), *self._edition.changes)
        return sorted(used, key=lambda document: document.name)

    @property
    def unused(self) -> list[Document]:
        return [each for slot, each in self.supplied.documents.items() if slot not in self._used]


def has_data(overlay: Path) -> bool:
    roots = (overlay / inner for inner in ROOTS_IN_A_CHECKOUT)
    return any(root.is_dir() and _index(root, (*FOLDERS, *_OF_A_CHECKOUT)) for root in roots)


def _read(files: Mapping[str, tuple[str, Path]]) -> dict[str, Document]:
    return {slot: read_document(name, file) for slot, (name, file) in files.items()}


def _is_artifacts(root: Path) -> bool:
    return root.resolve().name == "artifacts"


def _slot(name: str) -> str:
    """Files replace each other regardless of letter case and format."""
    return name.lower().removesuffix(PurePosixPath(name).suffix.lower())


def _index_overlay(overlay: Path) -> tuple[Path, dict[str, tuple[str, Path]]]:
    try:
        if not overlay.is_dir():
            raise UsageError(f"--spec {overlay} is not a folder.")
        for root in (overlay / inner for inner in ROOTS_IN_A_CHECKOUT):
            files = _index(root) if root.is_dir() else {}
            if files or (root.is_dir() and _is_artifacts(root) and _index(root, _OF_A_CHECKOUT)):
                return root, files
    except OSError as error:
        raise UsageError(f"{error.filename}: cannot be read: {error.strerror}") from None
    raise UsageError(
        f"--spec {overlay} has no JSON or YAML file under registry/, schemas/ or vectors/, "
        "nor under artifacts/fixtures/."
    )


def _index(root: Path, names: Sequence[str] = FOLDERS) -> dict[str, tuple[str, Path]]:
    files: dict[str, tuple[str, Path]] = {}
    folders = (each for each in root.iterdir() if each.name.lower() in names and each.is_dir())
    for folder in sorted(folders):
        for file in data_files(folder, FORMATS):
            name = file.relative_to(root).as_posix()
            if twin := files.get(_slot(name)):
                raise UsageError(f"{twin[1]} and {file} have the same name. Keep one of them.")
            files[_slot(name)] = (name, file)
    return files


def data_files(folder: Path, suffixes: Mapping[str, object]) -> Iterator[Path]:
    """In a fixed order, less what is hidden. Links to folders are not followed."""

    def refuse(error: OSError) -> None:
        raise UsageError(f"{error.filename}: cannot be read: {error.strerror}")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if name[0] != "." and name != "node_modules")
        for name in sorted(names):
            if name[0] != "." and name[name.rfind(".") :].lower() in suffixes:
                yield Path(parent, name)
