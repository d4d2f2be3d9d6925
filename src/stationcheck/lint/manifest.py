"""The manifest against the folder, and generated registries against their source."""

from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from stationcheck.jsondata import JsonPath, elements, members, pointer, same_json, show_json
from stationcheck.lint import registries
from stationcheck.lint.registries import MANIFEST
from stationcheck.lint.tree import Tree
from stationcheck.spec.documents import Document

_SECTIONS = ("event_kind_registry", "schema_registry", "id_kind_registry", "operation_registry")
_ABOUT_THE_FILE = ("version", "source_of_truth", "description", "generated", "$")


def check_manifest(tree: Tree) -> None:
    manifest = registries.document_of(tree, MANIFEST)
    if manifest is None:
        return
    listed = set[str]()
    for index, row in enumerate(elements(members(manifest.value).get(MANIFEST.rows))):
        file, at = members(row).get("file"), (MANIFEST.rows, index, "file")
        if not isinstance(file, str):
            tree.report("manifest", manifest, at, "each row needs file, as text")
        elif file.lower() in listed:
            tree.report("manifest", manifest, at, f"{file} is listed twice")
        listed.add(str(file).lower())
    for name in tree.names:
        if name.startswith("registry/") and name != manifest.name and name.lower() not in listed:
            tree.report("manifest", manifest, (MANIFEST.rows,), f"{name} is not listed")


def check_generated(tree: Tree) -> None:
    contract = tree.documents.get(tree.named("registry/contract-registry") or "")
    if contract is None:
        return
    rows = registries.rows_of(tree, MANIFEST)
    canonical = {
        str(r.members.get("file")).lower()
        for r in rows
        if r.members.get("source_role") == "canonical"
    }
    for name, section in members(contract.value).items():
        file = tree.named(f"registry/{name.replace('_', '-')}")
        generated = tree.documents.get(file or "")
        if generated and name.endswith("_registry") and generated.name.lower() not in canonical:
            _compare(tree, generated, name, members(section))
    for row in rows:
        stem = PurePosixPath(str(row.members.get("file"))).stem.lower().replace("-", "_")
        is_generated = row.members.get("source_role") == "generated" and stem in _SECTIONS
        if is_generated and stem not in members(contract.value):
            message = f"{row.id} is generated, but contract-registry.json has no {stem}"
            tree.report("generated", *row.at("source_role"), message)


def _compare(tree: Tree, generated: Document, section: str, source: dict[str, Any]) -> None:
    own = members(generated.value)
    for name, value in (own | source).items():
        has_rows = any(isinstance(row, dict) for row in elements(value))
        if name.startswith(_ABOUT_THE_FILE) or not (has_rows or (name in own and name in source)):
            continue
        for path, cause in _differences(own.get(name, []), source.get(name, []), (name,)):
            message = f"{cause} in contract-registry.json#{pointer((section, name))}"
            tree.report("generated", generated, path, message)


def _differences(own: Any, source: Any, path: JsonPath) -> Iterator[tuple[JsonPath, str]]:
    if own == source and show_json(own) == show_json(source):
        return
    if isinstance(own, dict) and isinstance(source, dict):
        for name in own | source:
            if name not in source:
                yield (*path, name), f"{name} is not"
            elif name not in own:
                yield path, f"{name} is missing, which is"
            else:
                yield from _differences(own[name], source[name], (*path, name))
    elif isinstance(own, list) and isinstance(source, list):
        yield from _row_differences(own, source, path)
    elif not same_json(own, source):
        yield path, f"this is {show_json(source)[:200]}"


def _row_differences(
    own: list[Any], source: list[Any], path: JsonPath
) -> Iterator[tuple[JsonPath, str]]:
    """By id, so that one row more or less is one finding."""
    ours, theirs = (
        {registries.label_of(row): i for i, row in enumerate(rows)} for rows in (own, source)
    )
    if len(ours) < len(own) or len(theirs) < len(source):
        yield path, "this list is another"
        return
    for label, index in ours.items():
        if label in theirs:
            yield from _differences(own[index], source[theirs[label]], (*path, index))
        else:
            yield (*path, index), f"{label} is not"
    yield from ((path, f"{label} is missing, which is") for label in theirs if label not in ours)
    if ours.keys() == theirs.keys() and list(ours) != list(theirs):
        yield path, "these rows have another order"
