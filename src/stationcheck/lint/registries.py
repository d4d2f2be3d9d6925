"""The registries whose rows we understand, and the rules on their ids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from posixpath import normpath

from stationcheck.jsondata import JsonObject, JsonPath, elements, members, show_json
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document

STATUSES = ("active", "reserved", "deprecated", "inactive")

_NAME = r"[a-z0-9][a-z0-9_-]*"
_OPERATION_KINDS = "read|stream|resource|command|upload|exchange"
_ROUTE = re.compile(r"(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) /\S*")
_SCOPES = ("scope", "applies_to_profiles", "applies_to_vector_groups", "applies_to_fixtures")


@dataclass(frozen=True)
class Kind:
    noun: str
    stem: str
    rows: str
    id: str
    grammar: str = ""
    example: str = ""
    optional: bool = False


KEYS = Kind("key", "account-data-key-registry", "account_data_key_patterns", "key_pattern")
VECTORS = Kind(
    "vector",
    "vector-registry",
    "vectors",
    "vector_id",
    rf"ak\.vector(\.{_NAME})+\.v[0-9]+",
    "ak.vector.<domain>.<name>.v1",
)
CLAUSES = Kind(
    "clause", "normative-clause-registry", "clauses", "clause_id", "AK-NC-[0-9]{3,}", "AK-NC-001"
)
OPERATIONS = Kind(
    "operation",
    "operation-registry",
    "operations",
    "operation_id",
    rf"ak(\.{_NAME})+\.({_OPERATION_KINDS})\.{_NAME}\.v[0-9]+",
    f"ak.<surface>.<{_OPERATION_KINDS}>.<action>.v1",
)
CODES = Kind("error code", "error-code-registry", "codes", "code", "[a-z][a-z0-9_]*", "not_found")
REASONS = Kind(
    "reason code", CODES.stem, "reason_codes", "code", CODES.grammar, CODES.example, optional=True
)
SCHEMAS = Kind(
    "schema id",
    "schema-registry",
    "schemas",
    "schema_id",
    rf"ak\.schema(\.{_NAME})+\.v[0-9]+",
    "ak.schema.<name>.v1",
)
EVENT_KINDS = Kind(
    "Event kind",
    "event-kind-registry",
    "event_kinds",
    "event_kind",
    r"ak(\.[a-z0-9_]+)+",
    "ak.<name>.<verb>",
)
OPERATION_CLAUSES = Kind(
    "operation clause",
    "operation-clause-registry",
    "clauses",
    "clause_id",
    "AK-OP-[0-9]{3,}",
    "AK-OP-001",
)
AEAD = Kind("AEAD profile", "aead-profile-registry", "profiles", "canonical_id")
RUNNERS = Kind("runner kind", "runner-kind-registry", "runner_kinds", "kind")
MANIFEST = Kind("registry name", "registry-manifest", "registries", "name")
OUR_CLAUSES = Kind("clause", "clause-registry", "clauses", "id")
KINDS = (
    KEYS,
    VECTORS,
    CLAUSES,
    OPERATIONS,
    CODES,
    REASONS,
    SCHEMAS,
    EVENT_KINDS,
    OPERATION_CLAUSES,
    AEAD,
    RUNNERS,
    MANIFEST,
    OUR_CLAUSES,
)


@dataclass(frozen=True)
class Row:
    document: Document
    path: JsonPath
    id: str
    members: JsonObject

    @property
    def is_active(self) -> bool:
        return bool(self.members.get("status", "active") == "active")

    def at(self, *inner: str | int) -> tuple[Document, JsonPath]:
        return self.document, (*self.path, *inner)


def document_of(tree: Tree, kind: Kind) -> Document | None:
    if document := tree.documents.get(tree.named(f"registry/{kind.stem}") or ""):
        return document
    # Other files have rows of the same shape, so only a lone file or the keys go by their content.
    is_known = any(tree.named(f"registry/{other.stem}") for other in KINDS)
    if kind is not KEYS and (is_known or not tree.is_single):
        return None
    for document in tree.within("registry"):
        rows = elements(members(document.value).get(kind.rows))
        if any(kind.id in members(row) for row in rows):
            return document
    return None


def rows_of(tree: Tree, kind: Kind) -> list[Row]:
    """Those that have an id."""
    document = document_of(tree, kind)
    rows = elements(members(document.value).get(kind.rows)) if document else ()
    return [
        Row(document, (kind.rows, index), row[kind.id], row)
        for index, row in enumerate(rows)
        if document and isinstance(members(row).get(kind.id), str)
    ]


def check_registries(tree: Tree) -> None:
    for kind in KINDS:
        if document := document_of(tree, kind):
            for path, message in _shape_flaws(document, kind):
                tree.report("registry-shape", document, path, message)
        if kind is not KEYS:
            _check_ids(tree, kind)
    _check_schema_rows(tree)
    _check_bindings(tree)
    for row in rows_of(tree, VECTORS):
        _check_vector(tree, row)
    for row in rows_of(tree, CODES):
        due = f"https://arkret.org/problems/{row.id}"
        if row.members.get("type_uri", due) != due:
            tree.report(
                "id-grammar", *row.at("type_uri"), f"the type_uri of {row.id} must be {due}"
            )


def _shape_flaws(document: Document, kind: Kind) -> Iterator[tuple[JsonPath, str]]:
    rows = members(document.value).get(kind.rows, [] if kind.optional else None)
    if not isinstance(rows, list):
        yield (kind.rows,), f"{kind.rows} must be a list of rows"
    for index, row in enumerate(elements(rows)):
        if not isinstance(members(row).get(kind.id), str):
            yield (kind.rows, index, kind.id), f"each row of {kind.rows} needs {kind.id}, as text"
        # Any other word would read as "not active", which switches rules off.
        has_status = kind in (VECTORS, CLAUSES, OPERATION_CLAUSES)
        if has_status and members(row).get("status", "active") not in STATUSES:
            yield (kind.rows, index, "status"), f"status must be one of {', '.join(STATUSES)}"
        for name, value in members(row).items():
            if names_a_schema(name) and not isinstance(value, str | None):
                yield (kind.rows, index, name), f"{name} must be text"


def _check_ids(tree: Tree, kind: Kind) -> None:
    seen = set()
    for row in rows_of(tree, kind):
        if kind.grammar and not re.fullmatch(kind.grammar, row.id):
            message = f'the {kind.noun} "{row.id}" is not of the form {kind.example}'
            tree.report("id-grammar", *row.at(kind.id), message)
        if row.id in seen:
            message = f"the {kind.noun} {row.id} stands in an earlier row too"
            tree.report("id-duplicate", *row.at(kind.id), message)
        seen.add(row.id)


def _check_schema_rows(tree: Tree) -> None:
    whole_files: dict[str, str] = {}
    for row in rows_of(tree, SCHEMAS):
        file = row.members.get("file")
        if not isinstance(file, str):
            # Ours may name an id for which it holds no schema.
            if file is not None or not (tree.is_ours or tree.is_single):
                tree.report("registry-shape", *row.at("file"), f"{row.id} needs file, as text")
        elif not row.members.get("fragment"):
            first = whole_files.setdefault(normpath(file), row.id)
            if first != row.id:
                message = f"{row.id} and {first} both name all of {file}"
                tree.report("id-duplicate", *row.at("file"), message)


def _check_bindings(tree: Tree) -> None:
    taken: dict[tuple[str, str], Row] = {}
    for row in rows_of(tree, OPERATIONS):
        route = row.members.get("http")
        if isinstance(route, str) and not _ROUTE.fullmatch(route):
            message = f"the route of {row.id} is not of the form GET /path"
            tree.report("id-grammar", *row.at("http"), message, doubtful=True)
        for name in ("http", "grpc", "mq"):
            if isinstance(bound := row.members.get(name), str) and row.is_active:
                first = taken.setdefault((name, re.sub(r"\{\w*\}", "{}", bound)), row)
                if first.id != row.id:
                    message = f"{first.id} has {bound} too"
                    tree.report("id-duplicate", *row.at(name), message, doubtful=True)


def _check_vector(tree: Tree, row: Row) -> None:
    if re.fullmatch(VECTORS.grammar, row.id):
        domain = row.id.split(".")[2]
        if row.members.get("domain", domain) != domain:
            tree.report("id-grammar", *row.at("domain"), f"the domain of {row.id} must be {domain}")
    given = [name for name in _SCOPES if row.members.get(name)]
    if len(given) > 1 or (not given and row.is_active):
        message = f"{row.id} needs exactly one of {', '.join(_SCOPES)}"
        tree.report("vector-scope", *row.at(*given[1:2]), message)
    elif given == ["scope"] and row.members["scope"] != "universal":
        tree.report(
            "vector-scope", *row.at("scope"), f'the scope of {row.id} can only be "universal"'
        )


def names_a_schema(field: str) -> bool:
    return field.endswith("schema_ref") or field == "encrypted_value_schema"


def walk(value: object, path: JsonPath = ()) -> Iterator[tuple[JsonPath, str, object]]:
    """Every member at any depth: its path, its name and its value."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield (*path, name), name, member
            if isinstance(member, dict | list):
                yield from walk(member, (*path, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            if isinstance(item, dict | list):
                yield from walk(item, (*path, index))


def texts(path: JsonPath, value: object) -> Iterator[tuple[JsonPath, str]]:
    """Of a member that holds one text or a list of them."""
    if isinstance(value, str):
        yield path, value
    for index, item in enumerate(elements(value)):
        if isinstance(item, str):
            yield (*path, index), item


def label_of(item: object) -> str:
    """What identifies an item of a list, wherever it stands in it."""
    own = members(item)
    for name in (*(kind.id for kind in KINDS if kind is not RUNNERS), *own):
        if isinstance(own.get(name), str):
            return str(own[name])
    return item if isinstance(item, str) else show_json(item)[:200]
