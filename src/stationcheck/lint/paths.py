"""References by path, each from its own field's base folder."""

import re
from collections.abc import Iterator
from posixpath import normpath
from urllib.parse import unquote

from stationcheck.errors import did_you_mean
from stationcheck.jsondata import JsonPath, elements, members, show_json
from stationcheck.lint import registries
from stationcheck.lint.absences import slip_of
from stationcheck.lint.prose import Prose
from stationcheck.lint.registries import KEYS, SCHEMAS, VECTORS, Row, names_a_schema, texts, walk
from stationcheck.lint.tree import ARTIFACTS, PUBLISHED, V1, Tree
from stationcheck.spec.documents import FORMATS, Document
from stationcheck.spec.schema_file import SchemaFile
from stationcheck.spec.schema_set import Absent, Dangling, inside

CASES = "schema_validation_cases"

_FIXTURES, _REGISTRY = f"{ARTIFACTS}fixtures/", f"{ARTIFACTS}registry/"
_NO_DATA = ("vector_id", "clause_id")
_GOES_ON = re.compile("[A-Za-z0-9_]")
_BASES = {
    "source_refs": "",
    "source_anchor": "",
    "normative_ref": V1,
    "file": ARTIFACTS,
    "applies_to_fixtures": _FIXTURES,
    "required_fixtures": _FIXTURES,
    "artifact_fixture": _FIXTURES,
    "contract_ref": _REGISTRY,
    "machine_contracts": ARTIFACTS,
    "spec_anchor": "",
}


def fields_of(tree: Tree) -> Iterator[tuple[Document, JsonPath, str, object]]:
    """Every member that may refer to something. A fixture's cases are data, and may be wrong."""
    for document in (*tree.within("registry"), *tree.within("profiles")):
        yield from ((document, *member) for member in walk(document.value))
    for document in tree.within("fixtures"):
        root = members(document.value)
        yield from ((document, (name,), name, value) for name, value in root.items())
        inner = (member for member in walk(root) if len(member[0]) > 1)
        yield from ((document, *member) for member in inner if member[1] in _NO_DATA)
        for path, cases in case_lists_of(document):
            for index, case in enumerate(map(members, elements(cases))):
                yield document, (*path, index, "schema_ref"), "schema_ref", case.get("schema_ref")


def case_lists_of(fixture: Document) -> Iterator[tuple[JsonPath, object]]:
    """At its root, or in one of its named sections."""
    root = members(fixture.value)
    for path, owner in (((), root), *(((name,), members(value)) for name, value in root.items())):
        if CASES in owner:
            yield (*path, CASES), owner[CASES]


class Paths:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._indexed: dict[Document, SchemaFile] = {}

    def check_all(self) -> None:
        known_rows = {
            (row.document, row.path)
            for kind in registries.KINDS
            for row in registries.rows_of(self._tree, kind)
        }
        for document, path, name, value in fields_of(self._tree):
            base = ARTIFACTS if names_a_schema(name) else _BASES.get(name)
            if base is None:
                continue
            is_known = (document, path[:-1]) in known_rows or path[-3:-2] == (CASES,)
            for at, text in texts(path, value):
                if _is_path(name, text, is_known):
                    self._check(document, at, name, base, text)
        for row in registries.rows_of(self._tree, SCHEMAS):
            self._check_fragment_of(row)
        for row in registries.rows_of(self._tree, KEYS):
            sources = self._sources(row)
            if sources and not any(_mentions(text, row.id) for _, text in sources):
                self._tree.report(
                    "ref-source", *row.at("source_refs"), f"no source mentions {row.id}"
                )
        for row in registries.rows_of(self._tree, VECTORS):
            if row.is_active:
                for at, text in self._sources(row):
                    if not _mentions(text, row.id):
                        self._tree.report(
                            "ref-source", row.document, at, f"it does not mention {row.id}"
                        )

    def target(self, base: str, reference: str) -> Document | Prose | None:
        file = self._tree.locate(base + reference.partition("#")[0])
        return self._tree.load(file) if file else None

    def _check(self, document: Document, at: JsonPath, name: str, base: str, text: str) -> None:
        tree, is_schema = self._tree, names_a_schema(name)
        path, _, fragment = text.removeprefix(PUBLISHED if is_schema else "").partition("#")
        if not text:
            tree.report("ref-file", document, at, f"{name} is empty")
        elif not path:
            self._check_fragment(document, at, text, document, fragment)
        elif file := tree.locate(base + path) or (
            base == _FIXTURES and tree.locate(f"{base}{path}.json")
        ):
            if is_schema and (file.is_dir() or file.suffix.lower() not in FORMATS):
                tree.report("ref-file", document, at, f"{path} is no schema")
            elif fragment:
                self._check_fragment(document, at, text, tree.load(file), fragment, is_schema)
        elif path.startswith("/") or normpath(base + path).startswith(".."):
            tree.report("ref-file", document, at, f"{text} leads out of the checkout")
        else:
            start = base.removeprefix(V1) or base or "the repository"
            mistaken = any(tree.locate(other + path) for other in dict.fromkeys(_BASES.values()))
            message = f"there is no file {show_json(path)}"
            if mistaken:
                tree.report("ref-file", document, at, f"{message}: {name} starts from {start}")
            else:
                tree.report_missing_file("ref-file", (document, at), message, base + path)

    def _check_fragment(
        self,
        document: Document,
        at: JsonPath,
        text: str,
        target: Document | Prose | None,
        fragment: str,
        is_schema: bool = False,
    ) -> None:
        if isinstance(target, Prose) and unquote(fragment) not in target.anchors:
            hint = did_you_mean(unquote(fragment), sorted(target.anchors))
            message = f"{target.file.name} has no heading #{fragment}.{hint}"
            self._tree.report("ref-fragment", document, at, message)
        elif isinstance(target, Document):
            if target not in self._indexed:
                self._indexed[target] = SchemaFile(target, "file:///")
            try:
                if not inside(self._indexed[target].root, fragment).is_schema and is_schema:
                    raise Dangling("points at something that is no schema")
            except Absent as absent:
                message, file = f'"{text}" {absent}', ARTIFACTS + target.name
                report_dangling(self._tree, "ref-fragment", (document, at), message, file, absent)
            except Dangling as dangling:
                self._tree.report("ref-fragment", document, at, f'"{text}" {dangling}')

    def _check_fragment_of(self, row: Row) -> None:
        file, fragment = row.members.get("file"), row.members.get("fragment")
        if isinstance(file, str) and isinstance(fragment, str):
            if fragment.startswith("#"):
                target = self.target(ARTIFACTS, file)
                self._check_fragment(
                    *row.at("fragment"), fragment, target, fragment[1:], is_schema=True
                )
            else:
                self._tree.report("ref-fragment", *row.at("fragment"), "a fragment starts with #")

    def _sources(self, row: Row) -> list[tuple[JsonPath, str]]:
        """Their texts, or none unless all can be read."""
        cited = texts(row.at("source_refs")[1], row.members.get("source_refs"))
        targets = [(at, self.target("", reference)) for at, reference in cited]
        read = [(at, target.text) for at, target in targets if target]
        return read if len(read) == len(targets) else []


def report_dangling(
    tree: Tree, rule: str, place: tuple[Document, JsonPath], message: str, file: str, absent: Absent
) -> None:
    if name := absent.definition:
        what = ("definition", f"{file}#{name}")
        tree.report_absent(rule, place, message, what, slip=slip_of(name, absent.beside))
    else:
        tree.report_missing_file(rule, place, message, file)


def _mentions(text: str, name: str) -> bool:
    """ak.foo does not mention ak.fo."""
    return not name or any(not _GOES_ON.match(rest) for rest in text.split(name)[1:])


def _is_path(name: str, text: str, is_known: bool) -> bool:
    """In rows that we do not know, `file` and `schema_ref` may name other things."""
    if text.startswith("ak.schema.") and (names_a_schema(name) or not is_known):
        return False
    is_ambiguous = name == "file" or names_a_schema(name)
    if is_known and is_ambiguous:
        return True
    looks_like_one = " " not in text.strip() and ("/" in text or "." in text)
    return "://" not in text and (looks_like_one or not is_ambiguous)
