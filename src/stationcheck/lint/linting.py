"""Applies every rule to a tree."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from stationcheck.diagnostics.finding import Finding
from stationcheck.errors import UsageError, did_you_mean
from stationcheck.lint import clauses, comparing, manifest, registries
from stationcheck.lint.chain import check_chain
from stationcheck.lint.engines import check_engines
from stationcheck.lint.fixtures.answers import check_answers
from stationcheck.lint.fixtures.expectations import check_expectations
from stationcheck.lint.fixtures.mapping import check_mapping
from stationcheck.lint.fixtures.outline import check_outlines
from stationcheck.lint.fixtures.references import check_references
from stationcheck.lint.fixtures.schema_cases import check_schema_cases
from stationcheck.lint.ids import check_ids
from stationcheck.lint.key_rows import check_keys
from stationcheck.lint.paths import Paths
from stationcheck.lint.profiles import check_profiles
from stationcheck.lint.rules import RULES, find_rule
from stationcheck.lint.schema_folder import SchemaFolder
from stationcheck.lint.schemas import check_schemas
from stationcheck.lint.tracing import check_sentences
from stationcheck.lint.tree import Tree


@dataclass(frozen=True)
class Linted:
    findings: list[Finding]
    files: int
    old_findings: int
    """Those that the older checkout has too, and that are left out."""


def lint(
    path: Path,
    against: Path | None = None,
    disabled: Collection[str] = (),
    *,
    partial: bool = False,
) -> Linted:
    off = set(map(_rule_id, disabled))
    tree = _checked(Tree(path, is_partial=partial))
    found, shared = len(tree.findings), 0
    old = _checked(Tree(against, is_partial=partial)) if against else None
    if old:
        if old.is_single != tree.is_single:
            raise UsageError("--against compares two folders, or two files.")
        tree.findings = comparing.only_new(old, tree)
        shared = found - len(tree.findings)
        comparing.check_changes(old, tree)
        tree.findings += tree.absences.since(old.absences) if old.documents else ()
    if not tree.is_single:
        check_sentences(tree, old)
    tree.findings += tree.absences.note()
    findings = {finding for finding in tree.findings if finding.rule not in off}
    ordered = sorted(findings, key=lambda f: (f.file, f.line, f.column, f.rule, f.message))
    return Linted(ordered, len(tree.names), shared)


def _rule_id(name: str) -> str:
    if rule := find_rule(name):
        return rule.id
    hint = did_you_mean(name, RULES) or " See `stationcheck list rules`."
    raise UsageError(f'There is no rule "{name}" to disable.{hint}')


def _checked(tree: Tree) -> Tree:
    is_known = any(registries.document_of(tree, kind) for kind in registries.KINDS)
    if tree.is_single and tree.documents and not is_known:
        raise UsageError(
            f"{tree.path} is no registry that lint knows by itself. Lint its checkout."
        )
    registries.check_registries(tree)
    check_keys(tree)
    clauses.check_evidence(tree)
    clauses.check_categories(tree)
    if tree.is_single:
        return tree
    paths, schemas = Paths(tree), SchemaFolder(tree)
    paths.check_all()
    check_ids(tree)
    check_profiles(tree)
    clauses.check_digests(tree, paths)
    manifest.check_manifest(tree)
    manifest.check_generated(tree)
    check_schemas(tree, schemas)
    check_engines(tree, schemas)
    clauses.check_cited_fixtures(tree)
    check_outlines(tree)
    check_expectations(tree)
    check_references(tree)
    check_schema_cases(tree, schemas)
    check_answers(tree, schemas)
    check_mapping(tree)
    if tree.is_ours:
        check_chain(tree)
    return tree
