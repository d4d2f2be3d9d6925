"""The rules of Account Data §5.3 and §5.4 on the key registry."""

import re
from collections.abc import Collection, Iterator

from stationcheck.errors import did_you_mean
from stationcheck.jsondata import JsonPath, elements, members, show_json
from stationcheck.lint import registries
from stationcheck.lint.key_patterns import check_patterns
from stationcheck.lint.registries import KEYS, VECTORS, Row, texts, walk
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document

Breach = tuple[str, JsonPath, str]
"""The rule, the place within the row, and what is wrong."""

_SET = "ak.account_data.set"
_CAS = "server_revision_cas"
_WRITERS, _OPERATIONS = ("holder_event", "station_cas"), ("put", "delete")
_MODES = ("physical_delete", "value_tombstone")
_STORAGES = (
    "encrypted_account_data",
    "plaintext_account_data",
    "encrypted_account_data_or_local",
    "local_only",
)
_VAGUE = re.compile(
    r"(?<![a-z])(cas{0}lww|lww{0}cas)(?![a-z])".format(r"(?: ?[/|+_-] ?| or )"), re.I
)
_FORBIDS = re.compile("MUST NOT|never|forbid|不得|禁止", re.IGNORECASE)
_MERGE = re.compile("(?<![a-z])merge|Merge")
_OF_A_PRIMITIVE = ("version", "transcript", "tombstone", "vector")


def check_keys(tree: Tree) -> None:
    document, rows = registries.document_of(tree, KEYS), registries.rows_of(tree, KEYS)
    if document is None:
        return
    for row in rows:
        for rule, inner, message in (*_declarations(row), *_combinations(row)):
            tree.report(rule, *row.at(*inner), f"{row.id} {message}")
    check_patterns(tree, rows)
    _check_merging(tree, document)


def _declarations(row: Row) -> Iterator[Breach]:
    for name, allowed in (
        ("writer_authorities", _WRITERS),
        ("holder_self_operations", _OPERATIONS),
    ):
        listed = row.members.get(name)
        if not isinstance(listed, list):
            yield "AD-5.4-1", (name,), f"must declare {name}, as a list"
        for index, item in enumerate(elements(listed)):
            if item not in allowed:
                yield "AD-5.4-1", (name, index), _not_one_of(name, item, allowed)
            elif listed and listed.index(item) < index:
                yield "AD-5.4-1", (name, index), f"lists {item} twice"
    if row.members.get("writer_authorities") == []:
        yield "AD-5.4-1", ("writer_authorities",), "must have at least one writer"
    for rule, name, choices, default in (
        ("AD-5.4-1", "deletion_mode", _MODES, None),
        ("key-row", "storage", _STORAGES, None),
        ("key-row", "status", registries.STATUSES, "active"),
    ):
        if name not in row.members and default is None:
            yield rule, (name,), f"must declare {name}"
        elif (value := row.members.get(name, default)) not in choices:
            yield rule, (name,), _not_one_of(name, value, choices)


def _not_one_of(name: str, value: object, choices: Collection[str]) -> str:
    hint = did_you_mean(str(value)[:80].lower(), choices)
    return f"has {show_json(value)} in {name}, which takes only {', '.join(choices)}.{hint}"


def _combinations(row: Row) -> Iterator[Breach]:
    own = row.members
    writers, operations = (
        elements(own.get("writer_authorities")),
        elements(own.get("holder_self_operations")),
    )
    kinds, at_kinds = own.get("write_event_kinds"), ("write_event_kinds",)
    has_kinds = bool(elements(kinds)) and all(isinstance(k, str) and k for k in elements(kinds))
    by_holder, by_station = "holder_event" in writers, "station_cas" in writers
    conflict = ""
    if by_holder and by_station:
        conflict = " (with both writers no row can meet §5.4: the text conflicts)"
    if by_station:
        if own.get("storage") != "plaintext_account_data":
            yield "AD-5.4-2", ("storage",), "is station_cas, so it must be plaintext_account_data"
        if not (isinstance(own.get("plaintext_schema"), str) and own["plaintext_schema"].strip()):
            yield (
                "AD-5.4-2",
                ("plaintext_schema",),
                "is station_cas, so it needs a plaintext_schema",
            )
        if kinds not in (None, []):
            yield (
                "AD-5.4-2",
                at_kinds,
                f"is station_cas, so write_event_kinds must be empty{conflict}",
            )
    if by_holder and not has_kinds:
        yield "AD-5.4-3", at_kinds, f"is holder_event, so it must list write_event_kinds{conflict}"
    if by_station and not by_holder and operations:
        yield (
            "AD-5.1-11",
            ("holder_self_operations",),
            "is the Station's, so it has no self operation",
        )
    by_value = own.get("deletion_mode") == "value_tombstone"
    if by_value and "delete" in operations:
        at = ("holder_self_operations", operations.index("delete"))
        yield "AD-5.3-5", at, "is value_tombstone, so it cannot list delete"
    if by_holder and has_kinds and _SET not in elements(kinds):
        if by_value:
            yield "AD-5.3-5", at_kinds, f"is value_tombstone, so {_SET} must be able to write it"
        elif operations:
            yield "key-event-kind", at_kinds, f"has self operations, so it must list {_SET}"


def _check_merging(tree: Tree, document: Document) -> None:
    merging: JsonPath | None = None
    for path, name, value in walk(document.value):
        for at, text in texts(path, value):
            sentences = re.split(r"(?<=[.;])\s|[。；]", text)  # noqa: RUF001
            if vague := [
                m[0] for s in sentences if (m := _VAGUE.search(s)) and not _FORBIDS.search(s)
            ]:
                message = (
                    f'"{vague[0]}" names neither the comparison key nor the answer to a conflict'
                )
                tree.report("AD-5.4-5", document, at, message)
        is_within = merging and path[: len(merging)] == merging
        if _MERGE.search(name) and not is_within:
            merging = path
            for at, primitive in _primitives(path, value):
                if lacks := _lacks(tree, primitive):
                    message = f"a merge primitive other than {_CAS} must be registered with {lacks}"
                    tree.report("AD-5.4-4", document, at, message)


def _primitives(path: JsonPath, value: object) -> Iterator[tuple[JsonPath, object]]:
    """Those that are not the CAS. A text with spaces is a remark, and no name."""
    listed = isinstance(value, list)
    for index, each in enumerate(elements(value) if listed else [value]):
        is_name = isinstance(each, str) and " " not in each and each != _CAS
        if is_name or (isinstance(each, dict) and _CAS not in (*each, *each.values())):
            yield (*path, index) if listed else path, each


def _lacks(tree: Tree, primitive: object) -> str:
    given = {name.lower(): value for name, value in members(primitive).items() if value}
    absent = [f"its {word}" for word in _OF_A_PRIMITIVE if not any(word in name for name in given)]
    if not absent and registries.document_of(tree, VECTORS):
        active = {row.id for row in registries.rows_of(tree, VECTORS) if row.is_active}
        named = (text for name, v in given.items() if "vector" in name for _, text in texts((), v))
        return "" if active.intersection(named) else "an active vector"
    return ", ".join(absent)
