"""References by path, each from its own field's base folder."""

from collections.abc import Iterator
from posixpath import normpath
from urllib.parse import unquote

from stationcheck.errors import did_you_mean
from stationcheck.jsondata import JsonPath, elements, members
from stationcheck.lint import registries
from stationcheck.lint.prose import Prose
from stationcheck.lint.registries import KEYS, SCHEMAS, VECTORS, Row, texts, walk
from stationcheck.lint.tree import ARTIFACTS, V1, Tree
from stationcheck.spec.documents import Document
from stationcheck.spec.schema_file import SchemaFile
from stationcheck.spec.schema_set import Dangling, inside

_FIXTURES, _REGISTRY = f"{ARTIFACTS}fixtures/", f"{ARTIFACTS}registry/"
_BASES = {
    "source_refs": "",
    "source_anchor": "",
    "normative_ref": V1,
    "file": ARTIFACTS,
    "encrypted_value_schema": ARTIFACTS,
    "applies_to_fixtures": _FIXTURES,
    "required_fixtures": _FIXTURES,
    "contract_ref": _REGISTRY,
}


def fields_of(tree: Tree) -> Iterator[tuple[Document, JsonPath, str, object]]:
    """Every member that may refer to something. A fixture's cases are data, and may be wrong."""
    for document in (*tree.within("registry"), *tree.within("profiles")):
        yield from ((document, *member) for member in walk(document.value))
    for document in tree.within("fixtures"):
        root = members(document.value)
        yield from ((document, (name,), name, value) for name, value in root.items())
        for index, case in enumerate(elements(root.get("schema_validation_cases"))):
            at = ("schema_validation_cases", index, "schema_ref")
            yield document, at, "schema_ref", members(case).get("schema_ref")


class Paths:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._indexed: dict[Document, SchemaFile] = {}

    def check_all(self) -> None:
        for document, path, name, value in fields_of(self._tree):
            base = ARTIFACTS if name.endswith("schema_ref") else _BASES.get(name)
            for at, text in texts(path, value) if base is not None else ():
                if base is not None and _is_path(name, text):
                    self._check(document, at, name, base, text)
        for row in registries.rows_of(self._tree, SCHEMAS):
            self._check_fragment_of(row)
        for row in registries.rows_of(self._tree, KEYS):
            sources = self._sources(row)
            if sources and all(row.id not in text for _, text in sources):
                self._tree.report(
                    "ref-source", *row.at("source_refs"), f"no source mentions {row.id}"
                )
        for row in registries.rows_of(self._tree, VECTORS):
            for at, text in self._sources(row) if row.is_active else ():
                if row.id not in text:
                    self._tree.report(
                        "ref-source", row.document, at, f"it does not mention {row.id}"
                    )

    def target(self, base: str, reference: str) -> Document | Prose | None:
        file = self._tree.locate(base + reference.partition("#")[0])
        return self._tree.load(file) if file else None

    def _check(self, document: Document, at: JsonPath, name: str, base: str, text: str) -> None:
        tree, (path, _, fragment) = self._tree, text.partition("#")
        if not path:
            self._check_fragment(document, at, text, document, fragment)
        elif file := tree.locate(base + path) or (
            base == _FIXTURES and tree.locate(f"{base}{path}.json")
        ):
            if fragment:
                self._check_fragment(document, at, text, tree.load(file), fragment)
        elif path.startswith("/") or normpath(base + path).startswith(".."):
            tree.report("ref-file", document, at, f"{text} leads out of the checkout")
        else:
            start = base.removeprefix(V1) or base or "the repository"
            mistaken = any(tree.locate(other + path) for other in dict.fromkeys(_BASES.values()))
            hint = f": {name} starts from {start}" if mistaken else ""
            tree.report("ref-file", document, at, f"there is no file {path}{hint}")

    def _check_fragment(
        self,
        document: Document,
        at: JsonPath,
        text: str,
        target: Document | Prose | None,
        fragment: str,
    ) -> None:
        if isinstance(target, Prose) and unquote(fragment) not in target.anchors:
            hint = did_you_mean(unquote(fragment), sorted(target.anchors))
            message = f"{target.file.name} has no heading #{fragment}.{hint}"
            self._tree.report("ref-fragment", document, at, message)
        elif isinstance(target, Document):
            if target not in self._indexed:
                self._indexed[target] = SchemaFile(target, "file:///")
            try:
                inside(self._indexed[target].root, fragment)
            except Dangling as dangling:
                self._tree.report("ref-fragment", document, at, f'"{text}" {dangling}')

    def _check_fragment_of(self, row: Row) -> None:
        file, fragment = row.members.get("file"), row.members.get("fragment")
        if isinstance(file, str) and isinstance(fragment, str):
            if fragment.startswith("#"):
                target = self.target(ARTIFACTS, file)
                self._check_fragment(*row.at("fragment"), fragment, target, fragment[1:])
            else:
                self._tree.report("ref-fragment", *row.at("fragment"), "a fragment starts with #")

    def _sources(self, row: Row) -> list[tuple[JsonPath, str]]:
        """Their texts, or none unless all can be read."""
        cited = texts(row.at("source_refs")[1], row.members.get("source_refs"))
        targets = [(at, self.target("", reference)) for at, reference in cited]
        read = [(at, target.text) for at, target in targets if target]
        return read if len(read) == len(targets) else []


def _is_path(name: str, text: str) -> bool:
    """`file` and `schema_ref` also name other things, such as a schema's id."""
    if "://" in text or text.startswith("ak.schema."):
        return False
    is_ambiguous = name == "file" or name.endswith("schema_ref")
    return not is_ambiguous or (" " not in text and ("/" in text or "." in text))
