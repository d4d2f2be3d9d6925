"""Finds on disk the schema that a URI names: by path, by `$id`, or under a folder given for it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from posixpath import relpath
from urllib.parse import unquote, urlsplit

from stationcheck.errors import UsageError
from stationcheck.jsondata import members
from stationcheck.spec.documents import FORMATS, Document, read_document
from stationcheck.spec.drafts import DEFAULT_DRAFT, draft_of, id_keyword
from stationcheck.spec.folders import data_files
from stationcheck.spec.schema_file import join

_MOST_FILES_SEARCHED = 20_000
_MAY_HAVE_AN_ID = re.compile(rb"\$id|draft-04")


class SchemaFinder:
    def __init__(self, folders: Sequence[Path], mounts: Mapping[str, Path]) -> None:
        """`folders` are searched for an `$id`. `mounts` maps the start of a URI to a folder."""
        self._folders, self._mounts = folders, mounts
        self._documents: dict[Path, Document] = {}
        self._homes: dict[str, Path] = {}
        """The folder of each `$id` seen so far, by that `$id` less its last segment."""

    def read(self, file: Path) -> Document:
        file = Path(os.path.normpath(file))
        if file not in self._documents:
            self._documents[file] = document = read_document(file.name, file, exact=True)
            self._homes.setdefault(join(_id_of(document), "."), file.parent)
        return self._documents[file]

    def find(self, uri: str) -> Document | None:
        for prefix, folder in self._mounts.items():
            if uri.startswith(prefix) and _is_file(file := folder / unquote(uri[len(prefix) :])):
                return self.read(file)
        by_path = next((self.read(file) for file in self._paths_of(uri) if _is_file(file)), None)
        if by_path and (uri.startswith("file:") or _id_of(by_path) in (uri, _uri_of(by_path))):
            return by_path
        named = self._by_id.get(uri, [])
        if len(named) > 1:
            raise UsageError(f"{named[0]} and {named[1]} both have the $id {uri}.")
        return self.read(named[0]) if named else by_path

    def _paths_of(self, uri: str) -> Iterator[Path]:
        """Where it would be, if the files are laid out as their `$id`s are."""
        wanted = urlsplit(uri)
        if wanted.scheme == "file":
            path = _path_of(uri)
            # To look on another share would be to use the network.
            shares = {_share_of(os.path.abspath(each)) for each in self._documents}  # noqa: PTH100
            if _share_of(path) in {"", *shares}:
                with suppress(ValueError):  # it is on another drive than the working folder
                    path = os.path.relpath(path)
                yield Path(path)
            return
        for home, folder in list(self._homes.items()):
            known = urlsplit(home)
            if wanted[:2] == known[:2] and wanted.path.startswith("/") and known.path[:1] == "/":
                yield folder / unquote(relpath(wanted.path, known.path))

    @cached_property
    def _by_id(self) -> Mapping[str, list[Path]]:
        index = defaultdict[str, dict[Path, Path]](dict)
        for folder in self._folders:
            for file in islice(data_files(folder, FORMATS), _MOST_FILES_SEARCHED):
                # The documents to validate may stand here too, broken ones among them.
                with suppress(UsageError, OSError):
                    if file.stat().st_size < 2**25 and _MAY_HAVE_AN_ID.search(file.read_bytes()):
                        index[_id_of(read_document(file.name, file))][file.resolve()] = file
        return {uri: list(files.values()) for uri, files in index.items()}


def _path_of(uri: str) -> str:
    """Only Windows has drives, which stand in a URI as `/C:` or as the host of a share."""
    _, host, path, *_ = urlsplit(uri)
    name = unquote(path, errors="surrogateescape")
    on_a_drive = name[1:] if host in ("", "localhost") else f"//{host}{name}"
    return os.path.normpath(on_a_drive if os.path.splitdrive(on_a_drive)[0] else name)


def _share_of(path: str) -> str:
    drive = os.path.splitdrive(path)[0].lower()
    return "" if drive.endswith(":") else drive


def _is_file(file: Path) -> bool:
    return os.path.isfile(file)  # noqa: PTH113 - Path's own raises for a name that is too long


def _uri_of(document: Document) -> str:
    return document.file.absolute().as_uri()


def _id_of(document: Document) -> str:
    root = members(document.value)
    declared = root.get(id_keyword(root, draft_of(root, DEFAULT_DRAFT)))
    return join(_uri_of(document), declared if isinstance(declared, str) else "").partition("#")[0]
