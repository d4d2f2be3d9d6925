"""--against: what has changed since an older checkout, and which findings are new."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stationcheck.diagnostics.finding import Finding, Severity
from stationcheck.jsondata import JsonPath, elements, members, same_json, show_json
from stationcheck.lint import registries as kinds
from stationcheck.lint.clauses import anchor_of
from stationcheck.lint.fixtures.expectations import check_changed_expectations
from stationcheck.lint.key_patterns import shape_of
from stationcheck.lint.member_use import cases_using
from stationcheck.lint.profiles import check_profile_changes
from stationcheck.lint.prose import Prose, Section
from stationcheck.lint.registries import Kind, Row, label_of
from stationcheck.lint.schema_changes import Change, Comparison, Side
from stationcheck.lint.schema_folder import SchemaFolder
from stationcheck.lint.tree import V1, Tree
from stationcheck.report.wording import some
from stationcheck.spec.documents import Document
from stationcheck.spec.folders import data_files

_MUST_STAY = {
    kinds.KEYS: (
        "storage",
        "deletion_mode",
        "plaintext_schema",
        "encrypted_value_schema",
        "scope",
        "key_encoding",
    ),
    kinds.OPERATIONS: (
        *("http", "grpc", "mq", "body_class", "success_shape_kind"),
        *("request_schema_ref", "response_schema_ref", "idempotency_mechanism", "retry_safe"),
        *("canonical_hash_input", "durable_effect", "auth_requirements"),
    ),
    kinds.OPERATION_CLAUSES: ("selector",),
    kinds.AEAD: ("algorithm", "key_length_bytes", "nonce_length_bytes", "tag_length_bytes"),
    kinds.CODES: ("http_status",),
    kinds.EVENT_KINDS: ("wire_scope", "payload_schema_ref"),
    kinds.SCHEMAS: ("file", "fragment"),
}
_MUST_NOT_SHRINK = {
    kinds.KEYS: ("writer_authorities", "holder_self_operations", "write_event_kinds"),
    kinds.CLAUSES: ("evidence_refs",),
    kinds.OPERATION_CLAUSES: ("required_evidence",),
}
_COMMENTS = ("description", "rationale", "note", "notes")
_SETS = ("event_kind_sources", "effect_branches")
_IN_FORCE = ("active", "deprecated")
_MOST_CASES = 8
_WHO = {Side.SENDERS: "senders", Side.READERS: "readers", Side.BOTH: "senders and readers"}


def only_new(old: Tree, new: Tree) -> list[Finding]:
    """A finding is the same if it is about the same row, on whatever line that now stands."""
    had, identify = Counter(map(_Identities(old), old.findings)), _Identities(new)
    news = []
    for finding in new.findings:
        identity = identify(finding)
        had[identity] -= 1
        if had[identity] < 0:
            news.append(finding)
    return news


class _Identities:
    def __init__(self, tree: Tree) -> None:
        self._documents = {str(document.file): document for document in tree.documents.values()}
        self._is_single = tree.is_single

    def __call__(self, finding: Finding) -> tuple[object, ...]:
        document, steps = self._documents.get(finding.file), list[str]()
        value: Any = document.value if document else None
        for step in finding.path:
            is_item = isinstance(step, int) and step < len(elements(value))
            value = value[step] if is_item else members(value).get(str(step))
            steps.append(label_of(value) if is_item else str(step))
        name = "" if self._is_single else Path(finding.file).name.lower()
        # A hint depends on the other ids, and a note stands wherever its subject comes first.
        message = finding.message.partition(" Did you mean")[0].rstrip(".")
        return (
            finding.rule,
            message,
            *(() if finding.severity is Severity.NOTE else (name, *steps)),
        )


def check_changes(old: Tree, new: Tree) -> None:
    closed = {
        str(row.members.get("file")).lower()
        for row in kinds.rows_of(old, kinds.MANIFEST)
        if row.members.get("value_set_evolution") == "closed"
    }
    for kind in kinds.KINDS:
        before = kinds.document_of(old, kind)
        if before and kind is not kinds.MANIFEST:
            for place, message in _breaks(old, new, kind, before, before.name.lower() in closed):
                new.report("breaking-change", *place, message)
    if not new.is_single:
        check_profile_changes(old, new)
        check_changed_expectations(old, new)
        _check_schemas(old, new)
        _check_prose(old, new)


def _check_schemas(old: Tree, new: Tree) -> None:
    before, after = SchemaFolder(old), SchemaFolder(new)
    comparison = Comparison(before.set, after.set)
    twins = {file.document.name.lower().rpartition(".")[0]: file for file in after.files}
    for file in before.files:
        stem = file.document.name.lower().rpartition(".")[0]
        if not new.named(stem) and new.documents:
            new.report("schema-change", file.document, (), f"{file.document.name} is gone")
        elif (twin := twins.get(stem)) and twin.document.data != file.document.data:
            for change in comparison.of_files(file.root, twin.root):
                place = (change.schema.file.document, (*change.schema.path, *change.at))
                new.report("schema-change", *place, _in_words(change), doubtful=change.is_addition)


def _in_words(change: Change) -> str:
    who = "readers that take only what they know" if change.is_addition else _WHO[change.breaks]
    cases = cases_using(change.member) if change.member else []
    ours = f". Our cases that use {change.member}: {some(cases, _MOST_CASES)}" if cases else ""
    return f"{change.what}, which breaks {who}{ours}"


def _by_identity(tree: Tree, kind: Kind) -> dict[str, Row]:
    rows = reversed(kinds.rows_of(tree, kind))
    return {shape_of(row.id) if kind is kinds.KEYS else row.id: row for row in rows}


def _breaks(
    old: Tree, new: Tree, kind: Kind, before: Document, is_closed: bool
) -> Iterator[tuple[tuple[Document, JsonPath], str]]:
    after = kinds.document_of(new, kind)
    if after is None:
        if not new.named(f"registry/{kind.stem}") and not kind.optional and new.documents:
            yield (before, ()), f"{before.name} is gone"
        return
    olds, news = _by_identity(old, kind), _by_identity(new, kind)
    for identity, was in olds.items():
        now, what = news.get(identity), f"the {kind.noun} {was.id}"
        if was.members.get("status", "active") not in _IN_FORCE:
            continue
        if now is None:
            yield (after, (kind.rows,)), f"{what} is gone"
            continue
        if (status := now.members.get("status", "active")) not in _IN_FORCE:
            yield now.at("status"), f"{what} is now {show_json(status)}"
        for name in _MUST_STAY.get(kind, ()):
            if name not in was.members:
                continue
            for path, *values in _differences(was.members[name], now.members.get(name), (name,)):
                earlier, later = (show_json(value)[:200] for value in values)
                member = ".".join(map(str, path))
                yield now.at(*path), f"{what} had {member} {earlier}, and now has {later}"
        for name in _MUST_NOT_SHRINK.get(kind, ()):
            for item in elements(was.members.get(name)):
                if item not in elements(now.members.get(name)):
                    yield now.at(name), f"{what} has lost {show_json(item)} from {name}"
    if is_closed:
        for identity in news.keys() - olds.keys():
            yield news[identity].at(), f"the {kind.noun} {news[identity].id} is new in a closed set"


def _differences(was: Any, now: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Any, Any]]:
    """Each at the deepest place that both have."""
    if isinstance(was, dict) and isinstance(now, dict):
        for name in (name for name in was | now if name not in _COMMENTS):
            yield from _differences(was.get(name), now.get(name), (*path, name))
    elif isinstance(was, list) and isinstance(now, list) and len(was) == len(now):
        if path[-1] in _SETS and all(each in now for each in was):
            return
        for index, pair in enumerate(zip(was, now, strict=True)):
            yield from _differences(*pair, (*path, index))
    elif not same_json(was, now):
        yield path, was, now


def _check_prose(old: Tree, new: Tree) -> None:
    folder = old.locate(f"{V1}zh")
    if folder is None:
        return
    anchored = defaultdict[tuple[str, str], list[str]](list)
    for row in (*kinds.rows_of(old, kinds.CLAUSES), *kinds.rows_of(new, kinds.CLAUSES)):
        anchored[anchor_of(row)].append(row.id)
    for file in data_files(folder, {".md": None}):
        name = f"{V1}zh/{file.relative_to(folder).as_posix()}"
        before, twin = old.load(file), new.locate(name)
        after = new.load(twin) if twin else None
        if not isinstance(before, Prose) or (twin and not isinstance(after, Prose)):
            continue
        for prose, section, how in _changed(before, after if isinstance(after, Prose) else None):
            review = [clause for slug in section.lineage for clause in anchored[name, slug]]
            advice = f". Review {', '.join(dict.fromkeys(review))}" if review else ""
            severity = Severity.WARNING if review else Severity.NOTE
            message = f'"{section.title}" {how}{advice}'
            new.report_in_prose("prose-changed", severity, prose, section.line, message)


def _changed(before: Prose, after: Prose | None) -> Iterator[tuple[Prose, Section, str]]:
    if not before.sections or (after and before.lines == after.lines):
        return
    now = after.sections if after else {}
    for slug, section in now.items():
        was = before.sections.get(slug)
        if after and (was is None or was.own_text != section.own_text):
            yield after, section, "has changed" if was else "is new"
    yield from ((before, s, "is gone") for slug, s in before.sections.items() if slug not in now)
