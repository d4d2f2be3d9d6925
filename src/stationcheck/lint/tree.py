"""What is being linted: its files, where its references start from, and the findings so far."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from posixpath import normpath

from stationcheck.diagnostics.finding import Finding, Severity
from stationcheck.errors import FileError, UsageError
from stationcheck.jsondata import JsonPath
from stationcheck.lint.absences import Absences, slip_of
from stationcheck.lint.prose import Prose
from stationcheck.lint.rules import RULES
from stationcheck.spec.chapters import chapter_files
from stationcheck.spec.documents import FORMATS, Document, read_document
from stationcheck.spec.folders import ROOTS_IN_A_CHECKOUT, data_files
from stationcheck.textfile import Lines, as_text, read_bytes

V1, ARTIFACTS = "spec/v1/", "spec/v1/artifacts/"
PUBLISHED = "https://arkret.org/v1/"
"""The artifacts folder, as a schema's `$id` names it."""

_FOLDERS = ("registry", "schemas", "vectors", "fixtures", "profiles")


class Tree:
    """Files go by the names that they have in a whole checkout, wherever the folder stands."""

    def __init__(self, path: Path, *, is_partial: bool = False) -> None:
        self.path, self.is_partial = path, is_partial
        self.absences = Absences()
        self.absent_at: set[tuple[str, JsonPath]] = set()
        self.findings: list[Finding] = []
        self.documents: dict[str, Document] = {}
        """By name within the artifacts folder, less those that cannot be read."""
        self.names: list[str] = []
        self.is_single = not path.is_dir()
        self.root = path.parent if self.is_single else _artifacts_in(path)
        self._lines: dict[Document | Prose, Lines] = {}
        self._listings: dict[Path, dict[str, str]] = {}
        self._located: dict[str, Path | None] = {}
        self._loaded: dict[Path, Document | Prose | None] = {}
        if self.is_single and not path.exists():
            raise UsageError(f"{path}: there is no such file or folder.")
        for name, file in self._files(path):
            self.names.append(name)
            if isinstance(document := self.load(file, name), Document):
                self.documents[name] = document

    def _files(self, path: Path) -> Iterator[tuple[str, Path]]:
        if self.is_single:
            yield f"registry/{path.name}", path
            return
        for folder in _folders_in(self.root) if self.root.is_dir() else ():
            for file in data_files(folder, FORMATS):
                yield f"{folder.name.lower()}/{file.relative_to(folder).as_posix()}", file

    @cached_property
    def is_ours(self) -> bool:
        """Laid out as stationcheck's own folders, and not as the specification's."""
        ours = ("vectors/", "registry/clause-registry.")
        return any(name.lower().startswith(ours) for name in self.names)

    def within(self, folder: str) -> list[Document]:
        return [d for name, d in self.documents.items() if name.startswith(f"{folder}/")]

    def named(self, stem: str) -> str | None:
        """The name of the file that has this one less its extension, in any letter case."""
        return self._by_stem.get(stem)

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        return {name.lower().rpartition(".")[0]: name for name in self.names}

    def locate(self, reference: str) -> Path | None:
        """A path from the root of the repository. Its extension may be in any letter case."""
        if reference not in self._located:
            self._located[reference] = self._look_up(normpath(reference))
        return self._located[reference]

    def _look_up(self, reference: str) -> Path | None:
        for prefix, steps_up in ((ARTIFACTS, 0), (V1, 1), ("", 3)):
            if f"{reference}/".startswith(prefix):
                known = steps_up < 3 or self.root.resolve().as_posix().endswith(ARTIFACTS[:-1])
                base = Path(os.path.normpath(self.root.joinpath(*[".."] * steps_up)))
                parts = reference[len(prefix) :].split("/")
                return self._descend(base, parts) if known else None
        return None

    def _descend(self, place: Path, parts: list[str]) -> Path | None:
        """By listings, so that letter case counts on every system, and `..` leads nowhere."""
        if not parts[0]:
            return None
        for part in filter(None, parts):
            if _folded(part) not in self._listing(place):
                return None
            place /= self._listing(place)[_folded(part)]
        return place

    def _listing(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            self._listings[folder] = {}
            with suppress(OSError):
                self._listings[folder] = {_folded(e.name): e.name for e in folder.iterdir()}
        return self._listings[folder]

    def load(self, file: Path, name: str = "") -> Document | Prose | None:
        """None for a file that is neither data nor prose, or that has been reported as broken."""
        file, suffix = Path(os.path.normpath(file)), file.suffix.lower()
        if file not in self._loaded:
            self._loaded[file] = None
            try:
                if suffix in (".md", ".mdx"):
                    self._loaded[file] = Prose(file, as_text(read_bytes(file, 32), file))
                elif suffix in FORMATS or name:
                    self._loaded[file] = read_document(name or file.name, file)
            except UsageError as error:
                fault = error if isinstance(error, FileError) else FileError(file, 1, 1, str(error))
                self.report_fault("syntax", fault)
        return self._loaded[file]

    def report(
        self, rule: str, document: Document, path: JsonPath, message: str, *, doubtful: bool = False
    ) -> None:
        """What is `doubtful` may be meant so, and is at most a warning."""
        finding = self._finding(rule, document, path, message)
        self.findings.append(replace(finding, severity=Severity.WARNING) if doubtful else finding)

    def report_absent(
        self,
        rule: str,
        place: tuple[Document, JsonPath],
        message: str,
        what: tuple[str, str],
        *,
        slip: str | None = None,
    ) -> None:
        """`what` is a noun and a name. `slip` is something present that may have been meant."""
        if self.is_partial and not slip:
            self.absent_at.add((str(place[0].file), place[1]))
            self.absences.add(*what, self._finding(rule, *place, message))
            return
        hint = f". Did you mean {slip}?" if slip and "Did you mean" not in message else ""
        self.report(rule, *place, message.removesuffix(hint[:1]) + hint, doubtful=self.is_partial)

    def report_missing_file(
        self, rule: str, place: tuple[Document, JsonPath], message: str, reference: str
    ) -> None:
        """`reference` is from the root of the repository."""
        folder, _, name = normpath(reference).rpartition("/")
        found = self.locate(folder) if folder else None
        slip = slip_of(name, self._listing(found).values()) if found else None
        self.report_absent(rule, place, message, ("file", normpath(reference)), slip=slip)

    def _finding(self, rule: str, document: Document, path: JsonPath, message: str) -> Finding:
        line, column = document.positions.of(path)
        place, source = (str(document.file), line, column, path), self._line_of(document, line)
        return Finding(rule, RULES[rule].severity, *place, message, source)

    def report_in_prose(
        self, rule: str, severity: Severity, prose: Prose, line: int, message: str
    ) -> None:
        source = self._line_of(prose, line)
        self.findings.append(Finding(rule, severity, str(prose.file), line, 1, (), message, source))

    def report_fault(self, rule: str, fault: FileError) -> None:
        text = ""
        with suppress(UsageError):
            text = read_bytes(Path(str(fault.file)), 32).decode("utf-8-sig", errors="replace")
        self.findings.append(Finding.of_error(rule, fault, Lines(text)))

    def _line_of(self, file: Document | Prose, number: int) -> str:
        if file not in self._lines:
            self._lines[file] = Lines(file.text)
        return self._lines[file].line(number)


def _folded(name: str) -> str:
    stem, dot, suffix = name.rpartition(".")
    return f"{stem}.{suffix.lower()}" if dot else name.lower() if name.lower() in _FOLDERS else name


def _folders_in(root: Path) -> list[Path]:
    try:
        return sorted(e for e in root.iterdir() if e.name.lower() in _FOLDERS and e.is_dir())
    except OSError as error:
        raise UsageError(f"{root}: cannot be read: {error.strerror}") from None


def _artifacts_in(path: Path) -> Path:
    for root in (path / inner for inner in ROOTS_IN_A_CHECKOUT):
        if root.is_dir() and any(any(data_files(f, FORMATS)) for f in _folders_in(root)):
            return root
    if chapter_files(path):  # the prose alone
        return path / ARTIFACTS if (path / V1).is_dir() else path
    above = f" Did you mean {path.parent}?" if path.name.lower() in _FOLDERS else ""
    folders = ", ".join(f"{name}/" for name in _FOLDERS)
    raise UsageError(f"{path} has no JSON or YAML file under {folders}.{above}")
